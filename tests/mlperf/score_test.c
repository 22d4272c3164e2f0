#include "base/random.h"
#include "mlperf/score.h"
#include "test_files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RUNS = 10, NOT_LOGGED = -1 };

static double take_number(char **fields)
{
    const char *text = strsep(fields, ",");
    return *text ? strtod(text, NULL) : NAN;
}

/* From the lines that have the system's name. */
static int read_runs(const char *system, ptk_logged_run *runs)
{
    char *text = test_read_file(test_shared_path("reference/mlperf-hpc/results_v0.7_runs.csv"), NULL);
    int count = 0;
    for (char *rest = text; rest && *rest;) {
        char *fields = strsep(&rest, "\n");
        strsep(&fields, ",");
        if (strncmp(strsep(&fields, ","), system, strlen(system)) != 0)
            continue;
        assert_in_range(count, 0, MOST_RUNS - 1);
        ptk_logged_run *run = &runs[count++];
        *run = (ptk_logged_run){system, .benchmark = ptk_find_benchmark(strsep(&fields, ","))};
        strsep(&fields, ",");
        run->batch = take_number(&fields);
        strsep(&fields, ",");
        run->stop_ms = take_number(&fields);
        run->staging_ms = take_number(&fields);
        run->epochs = (int)take_number(&fields);
        run->quality = take_number(&fields);
        run->has_converged = take_number(&fields) == 1;
    }
    free(text);
    return count;
}

static void the_135_runs_of_the_first_round_give_its_15_results(void **state)
{
    (void)state;
    static const struct {
        const char *system;
        double minutes, epochs, staging_minutes;
    } RESULTS[] = {
        {"abci_512x", 34.42, 99.6, 0.76},
        {"fugaku_8192x", 101.49, 92.4, 3.77},
        {"fugaku_512x", 249.35, 102.1, 1.55},
        {"halv100", 265.59, 55.4, NOT_LOGGED},
        {"daint_gpu_n256", 327.01, 113.1, 0},
        {"corigpu_n64_tf", 364.73, 53.9, 16.49},
        {"daint_gpu_n128", 461.01, 70.2, 0},
        {"coriknl_n512", 536.06, 111.9, 0},
        {"frontera", 602.23, 49.9, 0.01},
        {"abci_2048x", 13.21, 98.5, 0.20},
        {"fugaku_16384x", 30.07, 158.0, 0.88},
        {"coriknl_n1024", 419.69, 163.2, 0},
        {"abci_1024xV100_pytorch", 11.71, 24.0, 2.20},
        {"corigpu_n64_pt", 139.29, 10.0, NOT_LOGGED},
        {"abci_1024xV100_fjpytorch", 10.49, 23.7, 1.96},
    };
    int total = 0;
    for (int r = 0; r < PTK_COUNT(RESULTS); r++) {
        ptk_logged_run runs[MOST_RUNS];
        json_t *faults = json_array();
        const int count = read_runs(RESULTS[r].system, runs);
        const ptk_time_to_train result = ptk_score_time(runs, count, faults);
        assert_near(result.minutes, RESULTS[r].minutes, 0.005);
        assert_near(result.epochs, RESULTS[r].epochs, 0.05 + 1e-9);
        assert_near(isnan(result.staging_minutes) ? NOT_LOGGED : result.staging_minutes, RESULTS[r].staging_minutes,
                    0.005);
        total += count;
        json_decref(faults);
    }
    assert_int_equal(total, 135);
}

/* They start a second apart, and take these minutes. */
static void make_runs(ptk_logged_run *runs, const int64_t *minutes, int count)
{
    for (int r = 0; r < count; r++)
        runs[r] = (ptk_logged_run){test_text("run%d", r),
                                   &ptk_deepcam_benchmark,
                                   "closed",
                                   .seed = r,
                                   .nodes = 2,
                                   .accelerators_per_node = 4,
                                   .start_ms = 1e3 * r,
                                   .stop_ms = 1e3 * r + 6e4 * (double)minutes[r],
                                   .has_converged = true};
}

static void the_extremes_are_dropped_and_a_miss_is_the_slowest(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 500; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        const int missed = (int)ptk_random_below(&random, 10);
        int64_t minutes[5], sum = 0, least = INT64_MAX, most = 0;
        for (int r = 0; r < 5; r++) {
            minutes[r] = 1 + (int64_t)ptk_random_below(&random, 3);
            sum += r == missed ? 0 : minutes[r];
            least = r == missed ? least : ptk_min(least, minutes[r]);
            most = ptk_max(most, minutes[r]);
        }
        ptk_logged_run runs[10];
        make_runs(runs, minutes, 5);
        runs[missed].has_converged = false;
        json_t *faults = json_array();
        assert_near(ptk_score_time(runs, 5, faults).minutes, (double)(sum - least - (missed < 5 ? 0 : most)) / 3,
                    1e-12);
        json_decref(faults);
    }
}

static void expect_fault(const ptk_logged_run *runs, int count, bool is_throughput, const char *fault)
{
    json_t *faults = json_array();
    assert_true(isnan(is_throughput ? ptk_score_throughput(runs, count, faults).minutes
                                    : ptk_score_time(runs, count, faults).minutes));
    assert_int_equal(json_array_size(faults), 1);
    assert_contains(json_string_value(json_array_get(faults, 0)), fault);
    json_decref(faults);
}

static void an_invalid_set_is_explained(void **state)
{
    (void)state;
    ptk_logged_run runs[6];
    make_runs(runs, (const int64_t[]){1, 2, 3, 4, 5, 6}, 6);
    expect_fault(runs, 4, false, "deepcam needs 5 runs, and this set has 4");
    runs[1].batch = 8;
    expect_fault(runs, 5, false, "run1 has another global batch than run0");
    runs[1] = runs[2];
    expect_fault(runs, 5, false, "is the same run as");
    runs[1].start_ms = 0;
    expect_fault(runs, 5, true, "has the seed of");
    runs[1].seed = 9;
    runs[0].has_converged = runs[3].has_converged = false;
    expect_fault(runs, 5, false, "2 runs have missed the target");
    expect_fault(runs, 6, true, "at least 5 runs that converge, and this set has 4");
}

static void throughput_spans_the_runs_that_converge(void **state)
{
    (void)state;
    ptk_logged_run runs[6];
    make_runs(runs, (const int64_t[]){9, 2, 3, 5, 4, 1}, 6);
    runs[0].has_converged = false;
    json_t *faults = json_array();
    const ptk_throughput result = ptk_score_throughput(runs, 6, faults);
    assert_int_equal(result.models, 5);
    assert_near(result.minutes, 5 + 2 / 60.0, 1e-12);
    assert_near(result.scale, 8, 0);
    assert_near(result.units, 48, 0);
    json_decref(faults);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_135_runs_of_the_first_round_give_its_15_results),
        cmocka_unit_test(the_extremes_are_dropped_and_a_miss_is_the_slowest),
        cmocka_unit_test(an_invalid_set_is_explained),
        cmocka_unit_test(throughput_spans_the_runs_that_converge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
