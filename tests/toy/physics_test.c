/* Sizes and responses over many events. The bounds leave room for the spread between samples of this size. */
#include "survey.h"

#include "support/testing.h"

static test_survey clic, cms;

static int run_surveys(void **state)
{
    (void)state;
    clic = test_survey_toy(PTK_DETECTOR_CLIC, 600, 20);
    cms = test_survey_toy(PTK_DETECTOR_CMS, 40, 60); /* softer jets are mostly pile-up */
    return 0;
}

static void events_have_the_real_sizes(void **state)
{
    (void)state;
    assert_near(clic.elements.mean, 130, 6);
    assert_near(clic.elements.iqr, 45, 15);
    assert_near(clic.per_type[1], 42, 5);
    assert_near(cms.elements.mean, 3700, 250);
    assert_near(cms.elements.iqr, 700, 300);
}

static void every_class_but_the_tau_occurs(void **state)
{
    (void)state;
    for (int i = 0; i < 6; i++)
        assert_true(clic.targets[i] > 0 && clic.candidates[i] > 0);
    for (int i = 0; i < 9; i++)
        assert_true((cms.targets[i] > 0) == (i != 8) && (cms.candidates[i] > 0) == (i != 8));
}

static void targets_carry_the_generated_jets_and_missing_momentum(void **state)
{
    (void)state;
    assert_near(clic.generator_to_target.ratio.median, 1, 0.005);
    assert_true(clic.generator_to_target.matched > 0.98);
    assert_true(clic.target_met.count > 50);
    assert_near(clic.target_met.median, 1, 0.01);
    assert_near(clic.baseline_met.median, 1, 0.04);
    assert_true(cms.generator_to_target.matched > 0.95);
    assert_near(cms.generator_to_target.ratio.median, 1.15, 0.08); /* pile-up adds to the targets' jets */
}

static void the_baseline_has_the_right_energy_scale(void **state)
{
    (void)state;
    assert_near(clic.target_to_baseline.ratio.median, 1, 0.015);
    assert_near(clic.generator_to_baseline.ratio.median, 1, 0.015);
    assert_near(cms.target_to_baseline.ratio.median, 1, 0.03);
    assert_true(clic.target_to_baseline.matched > 0.98 && cms.target_to_baseline.matched > 0.95);
}

static double resolution(test_response response)
{
    return response.ratio.iqr / response.ratio.median;
}

static void the_baseline_beats_the_calorimeters_and_can_be_beaten(void **state)
{
    (void)state;
    const test_survey *surveys[] = {&clic, &cms};
    for (int i = 0; i < PTK_COUNT(surveys); i++) {
        assert_true(resolution(surveys[i]->target_to_baseline) < 0.7 * resolution(surveys[i]->target_to_clusters));
        assert_near(resolution(surveys[i]->target_to_baseline), 0.06, 0.03);
        assert_near(surveys[i]->same_class, 0.9, 0.04);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(events_have_the_real_sizes),
        cmocka_unit_test(every_class_but_the_tau_occurs),
        cmocka_unit_test(targets_carry_the_generated_jets_and_missing_momentum),
        cmocka_unit_test(the_baseline_has_the_right_energy_scale),
        cmocka_unit_test(the_baseline_beats_the_calorimeters_and_can_be_beaten),
    };
    return cmocka_run_group_tests(tests, run_surveys, NULL);
}
