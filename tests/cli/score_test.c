#include "workspace.h"

#include <string.h>

#define EVENT(time, key, value) ":::MLLOG {\"time_ms\": " time ", \"key\": \"" key "\", \"value\": " value "}\n"

/* Run n takes n minutes, of which staging is 6 s. */
static void write_logs(void)
{
    assert_ok(ptk_make_folder("set"));
    for (int n = 1; n <= 10; n++)
        test_write_text(test_text("set/result_%d.txt", n),
                        test_text("a launcher's line\n" EVENT("0", "submission_benchmark", "\"cosmoflow\"")
                                      EVENT("0", "run_start", "null") EVENT("0", "staging_start", "null")
                                          EVENT("6000", "staging_stop", "null") EVENT("7000", "eval_error", "0.124")
                                              EVENT("%d", "run_stop", "null"),
                                  60000 * n));
}

static void ten_logs_give_a_result_with_its_staging(void **state)
{
    (void)state;
    write_logs();
    test_write_text("set/compliance_checker.log", "no events\n");
    const outcome got = RUN("score set --json");
    assert_outcome(got, 0, "set/result_1.txt: by the rules 3.0.0, cache_clear is missing");
    assert_contains(got.out, "\"minutes\": 5.5, \"staging_minutes\": 0.1, \"staging_share\": 0.01818");
    const char *each = "";
    for (int n = 1; n <= 10; n++)
        each = test_text("%s set/result_%d.txt", each, n);
    assert_string_equal(RUN("score%s --json", each).out, got.out);
    assert_contains(RUN("score set --throughput --json").out, "\"models\": 10, \"minutes\": 10.0");
}

static void an_invalid_set_still_shows_its_runs(void **state)
{
    (void)state;
    write_logs();
    const outcome got = RUN("score set/result_2.txt");
    assert_outcome(got, 1, "invalid: cosmoflow needs 10 runs, and this set has 1");
    assert_contains(got.out, "120000");
    assert_null(strstr(got.out, "minutes"));
}

static void a_diverged_run_has_no_quality_and_a_late_one_is_pointed_out(void **state)
{
    (void)state;
    write_logs();
    test_write_text("late", EVENT("0", "submission_benchmark", "\"cosmoflow\"") EVENT("70000", "run_start", "null")
                                EVENT("70001", "eval_error", "-Infinity") EVENT("70002", "eval_error", "NaN"));
    const outcome got = RUN("score set late --throughput --json");
    assert_outcome(got, 0, "some runs start after others have stopped");
    assert_contains(got.out, "\"last_quality\": null");
}

static void a_broken_log_is_refused_with_the_line(void **state)
{
    (void)state;
    test_write_text("cut", "text\n" EVENT("1", "seed", "1") ":::MLLOG {\"time_ms\": 2, \"ke");
    assert_refused("cut, line 3: the event is not JSON", "score cut");
    test_write_text("timeless", EVENT("\"noon\"", "seed", "1"));
    assert_refused("timeless, line 1: the event lacks its time_ms", "score timeless");
    test_write_text("other", EVENT("1", "submission_benchmark", "\"oc20\""));
    assert_refused("other: its submission_benchmark is oc20", "score other");
    test_write_text("two", EVENT("1", "submission_benchmark", "\"deepcam\"") EVENT("1", "run_start", "0")
                               EVENT("2", "run_stop", "0") EVENT("3", "run_start", "0"));
    assert_refused("two, line 4: a second run starts", "score two");
    assert_refused("small.json has no line with :::MLLOG", "score small.json");
    assert_refused("events has no result_*.txt", "score events");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(ten_logs_give_a_result_with_its_staging),
        WORKSPACE_TEST(an_invalid_set_still_shows_its_runs),
        WORKSPACE_TEST(a_diverged_run_has_no_quality_and_a_late_one_is_pointed_out),
        WORKSPACE_TEST(a_broken_log_is_refused_with_the_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
