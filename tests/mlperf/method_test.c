/* Schedules, against the benchmark's worked values and its submitters' logs, and the closed division. */
#include "mlperf/rules.h"
#include "support/testing.h"

#include <string.h>

/* `settings` is JSON with single quotes. */
static ptk_mlperf_setup set_up(ptk_mlperf_kind kind, const char *preset, const char *settings)
{
    ptk_mlperf_setup setup;
    char *text = (char *)test_text("{%s}", settings);
    for (char *quote; (quote = strchr(text, '\''));)
        *quote = '"';
    json_t *object = json_loads(text, 0, NULL);
    assert_ok(ptk_mlperf_start_setup(&setup, kind, preset, &(ptk_recipe_shorthand){0}));
    assert_ok(ptk_settings_check(ptk_mlperf_settings(kind), object));
    ptk_mlperf_read_setup(&setup, object);
    json_decref(object);
    return setup;
}

enum { EPOCH = 10 };

static void expect_rate(ptk_mlperf_setup setup, int64_t step, double rate)
{
    assert_near(ptk_mlperf_rate(&setup, EPOCH, step).lr, rate, 1e-12);
}

static void cosmoflows_rate_is_set_once_in_an_epoch(void **state)
{
    (void)state;
    static const double RATES[][2] = {{0, 0.001},  {1, 0.00275}, {4, 0.008}, {32, 0.008},
                                      {33, 0.002}, {64, 0.002},  {65, 0.001}};
    const ptk_mlperf_setup usual = set_up(PTK_COSMOFLOW, NULL, "'batch_size': 512, 'warmup_steps': 40");
    for (int r = 0; r < PTK_COUNT(RATES); r++) {
        expect_rate(usual, (int64_t)RATES[r][0] * EPOCH + 1, RATES[r][1]);
        expect_rate(usual, (int64_t)RATES[r][0] * EPOCH + EPOCH, RATES[r][1]);
    }
    const ptk_mlperf_setup linear =
        set_up(PTK_COSMOFLOW, NULL, "'batch_size': 2048, 'warmup_steps': 80, 'lr_schedule': 'linear'");
    expect_rate(linear, 1, 0.0032);
    expect_rate(linear, 8 * EPOCH + 1, 0.032);
    expect_rate(linear, (8 + 85) * EPOCH + 1, (0.032 + 0.00032) / 2);
    expect_rate(linear, 500 * EPOCH, 0.00032);
}

static void deepcams_rate_counts_from_the_end_of_the_warm_up(void **state)
{
    (void)state;
    const ptk_mlperf_setup logged =
        set_up(PTK_DEEPCAM, "deepcam-v0.7", "'lr': 0.0055, 'warmup_steps': 400, 'milestones': [800]");
    expect_rate(logged, 10, 0.00012375);
    expect_rate(logged, 400, 0.00548625);
    expect_rate(logged, 1200, 0.0055);
    expect_rate(logged, 1201, 0.00055);
    const ptk_mlperf_setup cosine =
        set_up(PTK_DEEPCAM, NULL, "'lr': 1, 'warmup_steps': 10, 'warmup_factor': 3, 't_max': 100, 'eta_min': 0.5");
    expect_rate(cosine, 6, 2);
    expect_rate(cosine, 61, 1.75);
    expect_rate(cosine, 111, 0.5);
}

static void the_closed_division_refuses_what_its_rules_forbid(void **state)
{
    (void)state;
    static const struct {
        ptk_mlperf_kind kind;
        int preset;
        const char *settings, *refusal; /* NULL if they are allowed */
    } CASES[] = {
        {PTK_COSMOFLOW, 0, "'dropout': 0, 'l2': 0.01, 'decay_epochs': [19], 'decay_factors': [0.5], 'dtype': 'fp16'",
         NULL},
        {PTK_COSMOFLOW, 1, "'partition': [4, 1], 'batch_size': 512, 'lr': 0.002", NULL},
        {PTK_COSMOFLOW, 1, "'dropout': 0", "another dropout"},
        {PTK_COSMOFLOW, 2, "'lr': 1", "another size"},
        {PTK_COSMOFLOW, 0, "'augment': true", "augment"},
        {PTK_COSMOFLOW, 0, "'lr_schedule': 'linear'", "stepwise"},
        {PTK_COSMOFLOW, 0, "'decay_factors': [0.5, 1]", "between 0 and 1"},
        {PTK_COSMOFLOW, 0, "'beta1': 0.91", "beta1 of 0.9"},
        {PTK_COSMOFLOW, 0, "'target_quality': 0.2", "another target"},
        {PTK_DEEPCAM, 0, "'optimizer': 'adam', 'beta1': 0.8, 'weight_decay': 0, 'batchnorm_group_size': 2", NULL},
        {PTK_DEEPCAM, 1, "'optimizer': 'adamw', 'epsilon': 1e-8", NULL},
        {PTK_DEEPCAM, 0, "'epsilon': 1e-8", "epsilon"},
        {PTK_DEEPCAM, 1, "'optimizer': 'adam'", "in v0.7 adam"},
        {PTK_DEEPCAM, 1, "'lr_schedule': 'cosine_annealing'", "multistep"},
        {PTK_DEEPCAM, 1, "'weight_decay': 0.1", "weight_decay"},
        {PTK_DEEPCAM, 1, "'val_freq': 200", "validating at other times"},
        {PTK_DEEPCAM, 0, "'gradskip': 'variance'", "GradSkip"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        ptk_mlperf_setup setup =
            set_up(CASES[c].kind, ptk_mlperf_preset_names[CASES[c].kind][CASES[c].preset], CASES[c].settings);
        assert_ok(ptk_check_setup(&setup, (ptk_run_facts){.ranks = 4, .has_given_seed = true}));
        setup.method.division = PTK_CLOSED_DIVISION;
        const ptk_status status = ptk_check_setup(&setup, (ptk_run_facts){.ranks = 4});
        if (CASES[c].refusal)
            assert_fails(status, PTK_ERR_ARGUMENT, CASES[c].refusal);
        else
            assert_fails(status == PTK_OK ? ptk_check_setup(&setup, (ptk_run_facts){4, .has_given_seed = true})
                                          : status,
                         PTK_ERR_ARGUMENT, "a chosen seed");
    }
}

static void a_grid_that_does_not_fit_is_refused_with_those_that_would(void **state)
{
    (void)state;
    const ptk_mlperf_setup setup = set_up(PTK_COSMOFLOW, NULL, "'partition': [8, 1]");
    assert_fails(ptk_check_setup(&setup, (ptk_run_facts){.ranks = 8}), PTK_ERR_ARGUMENT,
                 "These would: 1x1, 1x2, 1x4, 2x1, 2x2, 2x4, 4x1, 4x2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cosmoflows_rate_is_set_once_in_an_epoch),
        cmocka_unit_test(deepcams_rate_counts_from_the_end_of_the_warm_up),
        cmocka_unit_test(the_closed_division_refuses_what_its_rules_forbid),
        cmocka_unit_test(a_grid_that_does_not_fit_is_refused_with_those_that_would),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
