/* Real submissions, with the verdicts of MLCommons' checker on them and on changed copies. */
#include "mlperf/compliance.h"
#include "mlperf/run.h"
#include "test_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *path_of(const char *name)
{
    return test_shared_path(test_text("data/mlperf-logs/%s.log", name));
}

static void four_real_logs_give_their_known_values(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int lines, events, batch, run_ms, staging_ms, epochs;
        double quality;
        int missing_keys;
    } LOGS[] = {{"v0.7-cosmoflow-cori-gpu", 256, 256, 64, 19238348, 964456, 47, 0.123471, 2},
                {"v0.7-deepcam-abci", 606, 580, 2048, 714052, 146796, 24, 0.820255, 13},
                {"v1.0-cosmoflow-dgxa100", 144, 144, 128, 1456298, 346045, 17, 0.123415, 0},
                {"v3.0-deepcam-xe8545", 143, 143, 256, 776873, -1, 9, 0.824282, 0}};
    for (int n = 0; n < PTK_COUNT(LOGS); n++) {
        ptk_mllog log;
        ptk_logged_run run;
        assert_ok(ptk_mllog_read(path_of(LOGS[n].name), &log));
        assert_ok(ptk_summarise_log(&log, "", &run));
        assert_int_equal(log.lines, LOGS[n].lines);
        assert_int_equal(log.event_count, LOGS[n].events);
        assert_near(run.batch, LOGS[n].batch, 0);
        assert_near(run.stop_ms - run.start_ms, LOGS[n].run_ms, 0);
        assert_near(isnan(run.staging_ms) ? -1 : run.staging_ms, LOGS[n].staging_ms, 0);
        assert_int_equal(run.epochs, LOGS[n].epochs);
        assert_near(run.quality, LOGS[n].quality, 5e-7);
        assert_true(run.has_converged);
        json_t *unmet = ptk_list_unmet_demands(&log, run.benchmark);
        assert_int_equal(json_array_size(unmet), LOGS[n].missing_keys);
        for (size_t u = 0; u < json_array_size(unmet); u++)
            assert_contains(json_string_value(json_array_get(unmet, u)), " is missing");
        json_decref(unmet);
        ptk_mllog_release(&log);
    }
}

/* Replaces the last `old`. `complaint` is NULL if the log should still pass. */
static void expect_after_change(const char *name, const char *old, const char *new, const char *complaint)
{
    char *text = test_read_file(path_of(name), NULL), *last = NULL;
    for (char *at = text; (at = strstr(at, old)); at++)
        last = at;
    if (!last)
        test_fail("the log lacks %s", old);
    const char *path = test_scratch_path("changed");
    test_write_text(path, test_text("%.*s%s%s", (int)(last - text), text, new, last + strlen(old)));
    free(text);
    ptk_mllog log;
    ptk_logged_run run;
    assert_ok(ptk_mllog_read(path, &log));
    assert_ok(ptk_summarise_log(&log, "", &run));
    json_t *unmet = ptk_list_unmet_demands(&log, run.benchmark);
    assert_int_equal(json_array_size(unmet), complaint != NULL);
    if (complaint)
        assert_contains(json_string_value(json_array_get(unmet, 0)), complaint);
    json_decref(unmet);
    ptk_mllog_release(&log);
}

#define BEFORE_IT(key, value) ":::MLLOG {\"time_ms\": 1, \"key\": \"" key "\", \"value\": " value "}\n:::MLLOG"

static void a_change_passes_or_fails_as_with_the_checker(void **state)
{
    (void)state;
    const char *cosmoflow = "v1.0-cosmoflow-dgxa100", *deepcam = "v3.0-deepcam-xe8545";
    expect_after_change(cosmoflow, ":::MLLOG", " 12: :::MLLOG {\"cut 7: :::MLLOG", NULL);
    expect_after_change(cosmoflow, "\"success\"", "\"aborted\"", NULL);
    expect_after_change(cosmoflow, ":::MLLOG", BEFORE_IT("global_batch_size", "128"), NULL);
    expect_after_change(cosmoflow, ":::MLLOG", BEFORE_IT("train_loss", "NaN"), NULL);
    expect_after_change(cosmoflow, ":::MLLOG", BEFORE_IT("global_batch_size", "64"),
                        "line 144: global_batch_size is repeated");
    expect_after_change(cosmoflow, ":::MLLOG", BEFORE_IT("dropout", "1"), "dropout has a value that");
    expect_after_change(cosmoflow, ":::MLLOG", BEFORE_IT("epoch_stop", "null"),
                        "epoch_stop lacks the metadata epoch_num");
    expect_after_change(cosmoflow, "\"run_stop\"", "\"other\"", "run_stop is missing");
    expect_after_change(cosmoflow, "\"eval_error\"", "\"other\"", "no eval_error meets the target");
    expect_after_change(cosmoflow, "\"staging_start\"", "\"other\"", "no staging_start before it");
    expect_after_change(cosmoflow, "\"sgd\"", "\"gd\"", "opt_name has a value");
    expect_after_change(cosmoflow, "\"opt_name\", \"value\": \"sgd\"",
                        "\"opt_name\", \"value\": \"sgd\"}\n:::MLLOG {\"time_ms\": 1, \"key\": \"init_start\"",
                        "30 minutes");
    expect_after_change(deepcam, "\"value\": 1e-06", "\"value\": 1e-08", "opt_eps has a value");
    expect_after_change(deepcam, "121266", "121216", "train_samples has a value");
    expect_after_change(deepcam, "\"scheduler_milestones\"", "\"other\"", "scheduler_milestones is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_real_logs_give_their_known_values),
        cmocka_unit_test(a_change_passes_or_fails_as_with_the_checker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
