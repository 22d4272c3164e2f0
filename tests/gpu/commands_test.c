/* The program with --device gpu, as its users run it. */
#include "agreement.h"
#include "gpu.h"
#include "hal/backend.h"
#include "workspace.h"

#include <string.h>

static const rival GPU = {.device = "gpu"};

static void every_case_passes(void **state)
{
    (void)state;
    require_gpu();
    assert_cases_pass(GPU, default_gpu_kernels());
}

static void a_tiny_model_trains_resumes_and_infers_as_on_the_cpu(void **state)
{
    (void)state;
    require_gpu();
    assert_tiny_model_agrees(GPU, (rival){.device = "cpu"});
}

static void it_trains_in_the_16_bit_types_that_the_gpu_has(void **state)
{
    (void)state;
    require_gpu();
    assert_succeeds(TINY " --device cpu --out cpu");
    assert_succeeds(TINY " --device gpu --dtype fp16 --out fp16");
    assert_same_losses("fp16", "cpu", 3e-2);
    if (gpu_has_type(PTK_BF16)) {
        assert_succeeds(TINY " --device gpu --dtype bf16 --out bf16");
        assert_same_losses("bf16", "cpu", 3e-2);
    } else {
        assert_refused("--dtype fp16", TINY " --device gpu --dtype bf16 --out bf16");
    }
}

static void auto_takes_the_gpu_and_info_describes_it(void **state)
{
    (void)state;
    require_gpu();
    json_t *info = RUN_FOR_JSON("info --device auto"), *device = json_object_get(info, "device");
    assert_string_equal(json_string_value(json_object_get(device, "backend")), ptk_backend_gpu.name);
    assert_true(test_number(info, "gpus") >= 1);
    assert_int_equal(json_array_size(json_object_get(device, "dtypes")), 2 + gpu_has_type(PTK_BF16));
    json_decref(info);
}

/* The suite checks every operator against the host before it times it. */
static void the_suite_sweeps_the_batch(void **state)
{
    (void)state;
    require_gpu();
    const outcome got = RUN("bench suite --device gpu --size tiny --out suite.json");
    assert_outcome(got, 0, "wrote suite.json");
    assert_contains(got.out, "4 x 24");
    assert_contains(got.out, "tile");
}

static void it_shares_the_events_of_a_fit_with_the_cpu(void **state)
{
    (void)state;
    require_gpu();
    json_t *line = RUN_FOR_JSON(
        "fit hcal --data toy --channels 300 --events 200 --device gpu --streams 1 --cpu-streams 2 --out hits.csv");
    assert_int_equal(test_number(line, "events"), 200);
    assert_in_range(test_number(line, "events_beside_on_cpu"), 2, 199);
    char *rows = test_read_file("hits.csv", NULL);
    assert_null(strstr(rows, ",0,0,0,0,0,0,0,0,0,0,0,0,0\n")); /* a hit that nobody wrote */
    assert_int_equal(count_character(rows, '\n'), test_number(line, "digis") + 1);
    free(rows);
    json_decref(line);
}

static void without_offloading_openmp_has_no_device(void **state)
{
    (void)state;
    const conditions disabled = {.before = "env OMP_TARGET_OFFLOAD=disabled"};
    assert_outcome(run_program(disabled, TINY " --device gpu --out run"), 2, "OMP_TARGET_OFFLOAD is DISABLED");
    assert_outcome(run_program(disabled, TINY " --device auto --out run"), 0, "device: cpu");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(every_case_passes),
        WORKSPACE_TEST(a_tiny_model_trains_resumes_and_infers_as_on_the_cpu),
        WORKSPACE_TEST(it_trains_in_the_16_bit_types_that_the_gpu_has),
        WORKSPACE_TEST(the_suite_sweeps_the_batch),
        WORKSPACE_TEST(it_shares_the_events_of_a_fit_with_the_cpu),
        WORKSPACE_TEST(auto_takes_the_gpu_and_info_describes_it),
    };
    const struct CMUnitTest of_openmp[] = {WORKSPACE_TEST(without_offloading_openmp_has_no_device)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return has_group_kernels() ? failures : failures + cmocka_run_group_tests(of_openmp, NULL, NULL);
}
