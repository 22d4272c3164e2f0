#include "base/random.h"
#include "jedinet/roc.h"
#include "support/testing.h"

enum { MOST_JETS = 600, CLASSES = 3 };

static double probability(const ptk_jet_scores *scores, int64_t jet)
{
    const float *logits = scores->logits + jet * CLASSES;
    return 1 / (1 + (exp((double)logits[1] - logits[0]) + exp((double)logits[2] - logits[0])));
}

/* The jet's share of the other kind that it is rightly ordered against, pair by pair. */
static double find_placement(const ptk_jet_scores *scores, int64_t jet)
{
    double right = 0, others = 0;
    for (int64_t other = 0; other < scores->jets; other++) {
        const double lead = (probability(scores, jet) - probability(scores, other)) * (scores->labels[jet] ? -1 : 1);
        if ((scores->labels[other] == 0) != (scores->labels[jet] == 0)) {
            right += lead > 0 ? 1 : lead == 0 ? 0.5 : 0;
            others++;
        }
    }
    return right / others;
}

static void check_area(const ptk_jet_scores *scores, const ptk_roc *roc)
{
    double area = 0, variance = 0;
    for (int64_t jet = 0; jet < scores->jets; jet++) {
        const double placement = find_placement(scores, jet);
        const double alike = (double)(scores->labels[jet] == 0 ? roc->signal : roc->background);
        area += scores->labels[jet] == 0 ? placement / alike : 0;
        variance += (placement - roc->area) * (placement - roc->area) / (alike * (alike - 1));
    }
    assert_near(roc->area, area, 1e-12);
    assert_near(roc->area_error, sqrt(variance), 1e-7);
}

/* Whether some jet's probability is a cut that gives it. */
static bool is_reached(const ptk_jet_scores *scores, const ptk_roc *roc, struct ptk_roc_point point)
{
    for (int64_t cut = 0; cut < scores->jets; cut++) {
        double passed[2] = {0};
        for (int64_t jet = 0; scores->labels[cut] == 0 && jet < scores->jets; jet++)
            passed[scores->labels[jet] != 0] += probability(scores, jet) >= probability(scores, cut);
        if (passed[0] / (double)roc->signal == point.efficiency &&
            passed[1] / (double)roc->background == point.mistag_rate)
            return true;
    }
    return false;
}

static void curves_and_areas_follow_their_definitions(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 12; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        float logits[MOST_JETS * CLASSES] = {0};
        int32_t labels[MOST_JETS];
        const ptk_jet_scores scores = {seed ? 6 + (int64_t)ptk_random_below(&random, 60) : MOST_JETS, CLASSES, logits,
                                       .labels = labels};
        for (int64_t jet = 0; jet < scores.jets; jet++) {
            const double logit = ptk_random_normal(&random) + (jet % 2 == 0);
            labels[jet] = jet % 2 == 0 ? 0 : 1 + (int32_t)ptk_random_below(&random, 2);
            logits[jet * CLASSES] = (float)(seed % 2 ? round(logit) : logit); /* with many ties */
            logits[jet * CLASSES + 1] = seed % 2 ? 0 : (float)ptk_random_normal(&random);
        }
        ptk_roc roc;
        assert_ok(ptk_measure_roc(&scores, 0, &roc));
        check_area(&scores, &roc);
        assert_true(roc.count > 0 && roc.points[roc.count - 1].efficiency == 1);
        assert_true(seed > 0 || roc.count == PTK_ROC_STEPS);
        for (int p = 0; p < roc.count; p += seed ? 1 : 50)
            assert_true(is_reached(&scores, &roc, roc.points[p]));
    }
}

static void probabilities_that_round_to_one_stay_apart(void **state)
{
    (void)state;
    const ptk_jet_scores scores = {2, 2, (float[]){2000, 0, 1000, 0}, .labels = (int32_t[]){0, 1}};
    ptk_roc roc;
    assert_ok(ptk_measure_roc(&scores, 0, &roc));
    assert_true(roc.area == 1 && isnan(roc.area_error));
}

static void a_class_without_jets_has_no_curve(void **state)
{
    (void)state;
    const ptk_jet_scores scores = {2, 2, (float[]){1, 0, 0, 1}, .labels = (int32_t[]){1, 1}};
    for (int number = 0; number < 2; number++) {
        ptk_roc roc;
        assert_ok(ptk_measure_roc(&scores, number, &roc));
        assert_true(isnan(roc.area) && roc.count == 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(curves_and_areas_follow_their_definitions),
        cmocka_unit_test(probabilities_that_round_to_one_stay_apart),
        cmocka_unit_test(a_class_without_jets_has_no_curve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
