#include "io/json.h"
#include "simulate/scaling/network.h"
#include "workspace.h"

#include <stdlib.h>
#include <string.h>

#define OFFLOAD "simulate offload --data-flow toy"
#define SCALING "simulate scaling --steps 1"

static int enter(void **state)
{
    const int status = enter_workspace(state);
    link_here(test_source_path("examples/toy-workflow.graphml"), "toy");
    link_here(test_source_path("tests/cli/fixtures/v1"), "v1");
    return status;
}

static double take(json_t *line, const char *key)
{
    assert_true(json_is_number(json_object_get(line, key)));
    const double value = json_number_value(json_object_get(line, key));
    json_decref(line);
    return value;
}

static void expect_in_file(const char *path, const char *present, const char *absent)
{
    char *text = test_read_file(path, NULL);
    assert_contains(text, present);
    assert_null(strstr(text, absent));
    free(text);
}

static void nothing_is_offloaded_unless_asked(void **state)
{
    (void)state;
    assert_near(take(RUN_FOR_JSON(OFFLOAD), "algorithms"), 7, 0);
    assert_near(take(RUN_FOR_JSON(OFFLOAD), "work_s"), 1, 1e-12);
    assert_near(take(RUN_FOR_JSON(OFFLOAD), "critical_path_s"), 0.88, 1e-12);
    assert_near(take(RUN_FOR_JSON(OFFLOAD " --speedup 9"), "makespan_ns"), 1e9, 0);
    assert_outcome(RUN(OFFLOAD " --min-share 0.1"), 0, "nothing is offloaded without --mode");
    assert_near(take(RUN_FOR_JSON(OFFLOAD " --mode blocking --algorithms Tr* --speedup 9"), "gain"), 1 / 0.6, 1e-9);
    assert_contains(RUN(OFFLOAD).out, "A prediction");
}

static void a_node_sets_what_the_options_leave_open(void **state)
{
    (void)state;
    assert_contains(RUN(OFFLOAD " --node summit --json").out,
                    "\"threads\": 42, \"slots\": 84, \"events\": 1680, \"lanes\": 6");
    assert_contains(RUN(OFFLOAD " --threads 16 --node summit --cores-per-gpu 8 --events 5 --json").out,
                    "\"threads\": 16, \"slots\": 32, \"events\": 5, \"lanes\": 2");
}

static void parameters_out_of_range_are_refused(void **state)
{
    (void)state;
    static const char *const WRONG[] = {"--threads 0",    "--slots -1",    "--events 0",    "--lanes -1",
                                        "--fraction 1.1", "--min-share 2", "--speedup 0",   "--latency -1",
                                        "--bytes nan",    "--mode fibres", "--bandwidth 0", "--node titan",
                                        "--threads 1.5"};
    for (int w = 0; w < PTK_COUNT(WRONG); w++)
        assert_refused(test_text("%.*s", (int)strcspn(WRONG[w], " "), WRONG[w]), OFFLOAD " %s", WRONG[w]);
    assert_refused("8 algorithms cannot be drawn from 7", OFFLOAD " --mode async --random 8");
    assert_refused("more work than the clock can count", OFFLOAD " --mode async --latency 1e6 --events 1000000");
    assert_refused("--sweep: --fraction", OFFLOAD " --sweep fraction=0:2:0.5");
    assert_refused("Did you mean --threads?", OFFLOAD " --sweep thraeds=1,2");
    assert_refused("does not rise", OFFLOAD " --sweep threads=1:8:x1");
    assert_refused("more than 10000 points", OFFLOAD " --sweep threads=1:200:1 slots=1:200:1");
    assert_refused("takes no value", OFFLOAD " --sweep critical-path=0,1");
    assert_refused("Give one", OFFLOAD " --speedup 2 --speedup-from a b");
    assert_refused("excludes --elements", SCALING " --data events --spread 0");
    assert_refused("needs --control-flow", OFFLOAD " --pass-rates Jets=0");
    assert_refused("Did you mean offload?", "simulate ofload");
    assert_refused("from 1 to 48", SCALING " --platform juwels-cluster --nodes 49");
    assert_refused("rising order", SCALING " --nodes 4,2");
    assert_refused("is no file, and none of", SCALING " --sweep platform=jupiter,saturn");
    assert_refused("it is no platform", SCALING " --platform small.json");
    assert_refused("small.json: it is not the output of", SCALING " --profile small.json");
    assert_refused("not a timeline", SCALING " --timeline small.json");
    assert_refused("fewer than two sizes", "simulate platform --calibrate small.json");
}

static void a_sweep_has_a_row_for_each_point_and_replaces_nothing(void **state)
{
    (void)state;
    const outcome got =
        RUN(OFFLOAD " --slots 8 --events 16 --sweep speedup=1:8:x2 mode=blocking,async --out study --json");
    assert_outcome(got, 0, "wrote");
    assert_int_equal(count_character(got.out, '\n'), 8);
    expect_in_file("study/predictions.csv", "\nprediction,8,async,7,0,1,0.88,", "nan");
    expect_in_file("study/report.html", "mode async", "nan");
    assert_refused("--force", OFFLOAD " --out study");
    assert_succeeds(OFFLOAD " --out study --force --sweep mode=blocking,async");
    assert_contains(RUN(OFFLOAD " --mode async --sweep algorithms=Jets,Tracks --json").out,
                    "\"chosen\": \"Tracks\", \"algorithms\": 7");
    assert_outcome(RUN(OFFLOAD " --sweep speedup=1,2"), 0, "nothing is offloaded without --mode");
    test_write_text("times", "{\"Jets\": 1}");
    assert_refused("this command's input", OFFLOAD " --timing times --trace times --force");
}

static void a_device_that_is_full_gains_nothing_from_more(void **state)
{
    (void)state;
    const outcome got = RUN(OFFLOAD " --node perlmutter --mode async --algorithms Tracks --speedup 4 --top 1");
    assert_contains(got.out, "\nParticleFlow ");
    assert_contains(got.out, "No further algorithm would gain");
}

static void names_stay_text(void **state)
{
    (void)state;
    test_write_text("evil", "digraph { 1 [label=\"=<script>\\\"x_{1}\"] }");
    test_write_text("times", "{\"=<script>\\\"x_{1}\": 1}");
    assert_succeeds("simulate offload --data-flow evil --timing times --threads 2 --slots 2 --events 2 --instances *=1 "
                    "--out study --trace trace.json");
    expect_in_file("study/report.html", "=&#60;script&#62;", "=<script>");
    expect_in_file("study/predictions.csv", "\"'=<script>\"\"x_{1}\"", ",=<");
    json_t *trace;
    assert_ok(ptk_json_load("trace.json", &trace));
    const json_t *second = json_array_get(json_object_get(trace, "traceEvents"), 4);
    assert_string_equal(json_string_value(json_object_get(second, "name")), "=<script>\"x_{1}");
    assert_near(json_number_value(json_object_get(second, "ts")), 1e6, 0);
    json_decref(trace);
    assert_succeeds("simulate offload --data-flow evil --out untimed");
    expect_in_file("untimed/report.html", "Is --timing missing?", "nan");
}

static void a_speed_up_from_two_results_is_over_one_core(void **state)
{
    (void)state;
    json_t *all, *row;
    size_t index;
    assert_ok(ptk_json_load("v1/suite.json", &all));
    const double threads = json_number_value(json_object_get(json_object_get(all, "device"), "threads"));
    json_array_foreach (json_object_get(all, "results"), index, row) {
        json_object_set_new(row, "events_per_s", json_real(5));
        if (strcmp(json_string_value(json_object_get(row, "name")), "mlpf tiny train") == 0)
            json_object_set_new(row, "name", json_string("fit"));
    }
    assert_ok(ptk_json_save("host", all));
    json_array_foreach (json_object_get(all, "results"), index, row)
        json_object_set_new(row, "events_per_s", json_real(15));
    assert_ok(ptk_json_save("device", all));
    json_decref(all);
    assert_near(take(RUN_FOR_JSON(OFFLOAD " --speedup-from host device --benchmark fit"), "speedup"), 3 * threads,
                1e-9);
    assert_refused("'fit'", OFFLOAD " --speedup-from host device");
}

static void need_simgrid(void)
{
    if (!ptk_has_network_simulator()) {
        assert_refused("libsimgrid-dev", SCALING);
        skip();
    }
}

static void scaling_compares_two_gpus_and_accounts_for_an_epoch(void **state)
{
    (void)state;
    need_simgrid();
    const outcome got = RUN(SCALING " --nodes 1,3 --sweep platform=juwels-cluster,v1/platform.json --out curves");
    assert_outcome(got, 0, "wrote");
    assert_contains(got.out, "A prediction");
    expect_in_file("curves/predictions.csv", "\nprediction,v1/platform.json,strong,3,12,48,", "nan");
    expect_in_file("curves/predictions.csv", ",assumed_jitter,", "nan");
    test_write_text("too_fast", "allreduce,8,4,1,1\nallreduce,8,4000000,1,2\n");
    assert_refused("too_fast: no network gives", "simulate platform --calibrate too_fast");
    expect_in_file("curves/report.html", "reduce_latency", "nan");
#define ONE_POINT SCALING " --nodes 2 --scaling weak --epoch-events 3200"
    const double step = take(RUN_FOR_JSON(ONE_POINT), "step_ms");
    assert_near(take(RUN_FOR_JSON(ONE_POINT " --epoch-serial 2 --epoch-shared 8"), "epoch_s"), step / 10 + 2 + 1, 1e-9);
    assert_near(take(RUN_FOR_JSON(ONE_POINT " --read 0.01"), "input_ms"), 40 - step, 1e-9);
    assert_near(take(RUN_FOR_JSON(ONE_POINT " --tflops 50"), "compute_ms") /
                    take(RUN_FOR_JSON(ONE_POINT), "compute_ms"),
                2, 1e-9);
}

static void scaling_takes_what_real_runs_have_measured(void **state)
{
    (void)state;
    need_simgrid();
    const outcome timed = RUN("bench mlpf --preset tiny --mode train --profile --threads 1 --repeats 2");
    test_write_text("profile", timed.out);
    assert_succeeds(TRAIN " --out run --steps 2 --validate-every 1 --trace timeline");
    assert_succeeds("simulate platform --gpus-per-node 1 --out single.json");
#define ALONE SCALING " --platform single.json --profile profile --nodes 1 --scaling weak"
    const double measured = take(only_json_line(timed), "median_ms");
    assert_near(take(RUN_FOR_JSON(ALONE " --spread 0"), "step_ms"), measured, 1e-9 * measured);
    json_t *line = RUN_FOR_JSON(ALONE " --timeline timeline --data events");
    const json_t *assumptions = json_object_get(line, "assumptions");
    assert_true(json_number_value(json_object_get(assumptions, "epoch_serial")) > 0);
    assert_true(json_number_value(json_object_get(assumptions, "epoch_shared")) > 0);
    assert_near(json_number_value(json_object_get(assumptions, "mean_elements")),
                take(RUN_FOR_JSON("inspect events"), "elements") / 30, 1e-9);
    json_decref(line);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(nothing_is_offloaded_unless_asked, enter),
        cmocka_unit_test_setup(a_node_sets_what_the_options_leave_open, enter),
        cmocka_unit_test_setup(parameters_out_of_range_are_refused, enter),
        cmocka_unit_test_setup(a_sweep_has_a_row_for_each_point_and_replaces_nothing, enter),
        cmocka_unit_test_setup(a_device_that_is_full_gains_nothing_from_more, enter),
        cmocka_unit_test_setup(names_stay_text, enter),
        cmocka_unit_test_setup(a_speed_up_from_two_results_is_over_one_core, enter),
        cmocka_unit_test_setup(scaling_compares_two_gpus_and_accounts_for_an_epoch, enter),
        cmocka_unit_test_setup(scaling_takes_what_real_runs_have_measured, enter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
