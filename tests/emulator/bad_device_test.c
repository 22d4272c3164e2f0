/* What the program tells a user whose GPU is absent, of another kind, too small or failing. */
#include "backends/gpu/vendor.h"
#include "environment.h"

#include <stdlib.h>
#include <string.h>

#define ON_GPU "info --device gpu"
#define TRAIN_ON(device) TRAIN " --out run --force --steps 1 --validate-every 0 --device " device

static const char *either(const char *cuda, const char *hip)
{
    return strcmp(ptk_gpu_vendor.interface, "CUDA") == 0 ? cuda : hip;
}

static const char *failing(const char *cuda, const char *hip, int call, int error)
{
    return test_text("PTK_EMULATOR_FAIL=%s:%d:%d", either(cuda, hip), call, error);
}

static void the_name_says_that_it_is_emulated(void **state)
{
    (void)state;
    assert_contains(RUN(ON_GPU).out, "(emulated)");
}

static void no_driver(void **state)
{
    (void)state;
    const char *settings = without_libraries(ptk_gpu_vendor.driver_files);
    const outcome got = run_with(settings, ON_GPU);
    assert_outcome(got, 2, "driver cannot be loaded");
    assert_contains(got.err, ptk_gpu_vendor.driver_remedy);
    assert_outcome(run_with(settings, TRAIN_ON("auto")), 0, "driver cannot be loaded");
}

static void old_driver(void **state)
{
    (void)state;
    assert_outcome(run_with(with_empty_libraries(ptk_gpu_vendor.driver_files), ON_GPU), 2, "is too old: it has no ");
}

static void driver_that_does_not_start(void **state)
{
    (void)state;
    assert_outcome(run_with(failing("cuInit", "hipInit", 1, 999), ON_GPU), 2,
                   "does not start: unknown error (error 999)");
}

static void no_device(void **state)
{
    (void)state;
    const char *variable = ptk_gpu_vendor.visibility_variable;
    unsetenv(variable);
    assert_outcome(run_with("PTK_EMULATOR_DEVICE_COUNT=0", ON_GPU), 2, "finds no GPU. Run on a node that has one");
    assert_outcome(run_with(test_text("PTK_EMULATOR_DEVICE_COUNT=0 %s=7", variable), ON_GPU), 2,
                   test_text("%s is '7'", variable));
}

static void auto_takes_the_gpu_or_says_why_not(void **state)
{
    (void)state;
    assert_outcome(RUN(TRAIN_ON("auto")), 0, "(emulated)");
    const outcome got = run_with("PTK_EMULATOR_DEVICE_COUNT=0", TRAIN_ON("auto"));
    assert_outcome(got, 0, "device: cpu");
    assert_contains(got.err, "finds no GPU");
}

static void index_out_of_range(void **state)
{
    (void)state;
    assert_outcome(run_with("PTK_EMULATOR_DEVICE_COUNT=2", TRAIN_ON("gpu:1")), 0, "(emulated)");
    assert_outcome(run_with("PTK_EMULATOR_DEVICE_COUNT=2", ON_GPU ":2"), 2, "there is no gpu:2. This process sees 2");
}

static void bad_set_of_kernels(void **state)
{
    (void)state;
    assert_outcome(run_with("PTK_GPU_KERNELS=best", ON_GPU), 2, "PTK_GPU_KERNELS is 'best'");
    assert_outcome(run_with("PTK_GPU_STREAMS=12", ON_GPU), 2, "PTK_GPU_STREAMS is '12', expected 1 to 8");
    assert_outcome(run_with("PTK_EARLY_LAUNCH=y", ON_GPU), 2, "PTK_EARLY_LAUNCH is 'y', expected 0 to 1");
}

static void other_chips_run_or_name_their_preset(void **state)
{
    (void)state;
    static const struct {
        const char *preset, *chip;
        int status;
        const char *message;
    } CASES[] = {
        {"cuda-volta", "P100", 2, "is sm_60, but this program's kernels are for sm_70. No preset serves that GPU"},
        {"cuda-volta", "T4", 0, "T4 (emulated)"},
        {"cuda-volta", "H100", 0, "the preset cuda-hopper suits an sm_90 better"},
        {"cuda-ampere", "V100", 2, "Build with the preset cuda-volta"},
        {"cuda-ampere", "L4", 0, "L4 (emulated)"},
        {"cuda-ampere", "B200", 0, "the preset cuda-hopper suits an sm_100 better"},
        {"cuda-hopper", "P100", 2, "No preset serves that GPU"},
        {"cuda-hopper", "T4", 2, "Build with the preset cuda-volta"},
        {"cuda-hopper", "L4", 2,
         "is sm_89, but this program's kernels are for sm_90. Build with the preset cuda-ampere"},
        {"cuda-hopper", "B200", 0, "B200 (emulated)"},
        {"hip-gfx90a", "MI100", 2, "is gfx908, but this program's kernels are for gfx90a. No preset serves that GPU"},
        {"hip-gfx90a", "MI300X", 2, "Build with the preset hip-gfx942"},
        {"hip-gfx942", "MI250X", 2, "Build with the preset hip-gfx90a"},
        {"hip-gfx942", "MI355X", 2, "with -DPTK_ARCHITECTURES=gfx950"},
    };
    int tried = 0;
    for (int c = 0; c < PTK_COUNT(CASES); c++)
        if (strcmp(CASES[c].preset, PTK_PRESET) == 0) {
            assert_outcome(run_with(test_text("PTK_EMULATOR_DEVICE=%s", CASES[c].chip), TRAIN_ON("gpu")),
                           CASES[c].status, CASES[c].message);
            tried++;
        }
    assert_true(tried > 0);
}

static void image_that_the_driver_refuses(void **state)
{
    (void)state;
    assert_outcome(run_with(failing("cuModuleLoadData", "hipModuleLoadData", 1, 209), ON_GPU), 2,
                   "Configure the preset " PTK_PRESET " with -DPTK_ARCHITECTURES=");
    assert_outcome(run_with(failing("cuModuleLoadData", "hipModuleLoadData", 2, 200), ON_GPU), 2,
                   "It may be older than their compiler");
}

static int64_t count_graph_launches(const char *settings, const char *note)
{
    json_t *statistics;
    assert_outcome(run_with(test_text("%s PTK_EMULATOR_STATISTICS=statistics.json", settings),
                            TRAIN " --out run --force --steps 8 --validate-every 0 --device gpu"),
                   0, note);
    assert_ok(ptk_json_load("statistics.json", &statistics));
    const int64_t count = (int64_t)test_number(statistics, "graph_launches");
    json_decref(statistics);
    return count;
}

static void steps_are_replayed_unless_that_is_off_or_unsafe(void **state)
{
    (void)state;
    assert_true(count_graph_launches("PTK_REPLAY=1", "") > 0);
    assert_int_equal(count_graph_launches("PTK_REPLAY=0", ""), 0);
    assert_outcome(run_with("PTK_REPLAY=off", TRAIN_ON("gpu")), 2, "PTK_REPLAY is 'off'");
    if (strcmp(ptk_gpu_vendor.interface, "HIP") == 0)
        assert_int_equal(count_graph_launches("PTK_EMULATOR_ROCM=5", "graphs need ROCm 6"), 0);
}

static void allocation_that_fails_with_memory_to_spare(void **state)
{
    (void)state;
    assert_outcome(run_with(failing("cuMemAlloc_v2", "hipMalloc", 1, 2), TRAIN_ON("gpu")), 1, "Another process");
}

static void memory_that_no_batch_fits(void **state)
{
    (void)state;
    const outcome got = run_with("PTK_EMULATOR_MEMORY=20000", TRAIN_ON("gpu"));
    assert_outcome(got, 1, "MB free");
    assert_contains(got.err, "batch");
}

static void the_advised_batch_fits(void **state)
{
    (void)state;
    const char *const memory = "PTK_EMULATOR_MEMORY=4000000", *const advice = "Use --batch ";
    const outcome got = run_with(memory, TRAIN_ON("gpu") " --batch 3000");
    assert_outcome(got, 1, advice);
    const long batch = strtol(strstr(got.err, advice) + strlen(advice), NULL, 10);
    assert_contains(got.err, "add --force");
    assert_true(batch > 1 && batch < 3000);
    assert_outcome(run_with(memory, test_text(TRAIN_ON("gpu") " --batch %ld", batch)), 0, "");
}

static void device_error_in_the_first_step(void **state)
{
    (void)state;
    const char *launch = failing("cuLaunchKernel", "hipModuleLaunchKernel", 20, 700);
    assert_outcome(run_with(test_text("PTK_EARLY_LAUNCH=0 %s", launch), TRAIN_ON("gpu")), 1,
                   "an illegal memory access was encountered");
}

static void device_error_keeps_the_last_checkpoint(void **state)
{
    (void)state;
    const char *const train = TRAIN " --steps 12 --checkpoint-every 2 --validate-every 0 --device gpu --resume --out";
    const outcome got = run_with(failing("cuGraphLaunch", "hipGraphLaunch", 5, 214), test_text("%s failed", train));
    assert_outcome(got, 1, "error 214");
    const int64_t step = test_stored_step("failed", "weights.safetensors");
    assert_true(step >= 2 && step < 12);
    assert_contains(got.err, ptk_run_checkpoint_path("failed", step).text);

    assert_succeeds("%s failed", train);
    assert_succeeds("%s whole", train);
    assert_same_file("failed/weights.safetensors", "whole/weights.safetensors");
    assert_int_equal(test_log_length("failed"), 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(the_name_says_that_it_is_emulated),
        WORKSPACE_TEST(no_driver),
        WORKSPACE_TEST(old_driver),
        WORKSPACE_TEST(driver_that_does_not_start),
        WORKSPACE_TEST(no_device),
        WORKSPACE_TEST(auto_takes_the_gpu_or_says_why_not),
        WORKSPACE_TEST(index_out_of_range),
        WORKSPACE_TEST(bad_set_of_kernels),
        WORKSPACE_TEST(other_chips_run_or_name_their_preset),
        WORKSPACE_TEST(image_that_the_driver_refuses),
        WORKSPACE_TEST(steps_are_replayed_unless_that_is_off_or_unsafe),
        WORKSPACE_TEST(allocation_that_fails_with_memory_to_spare),
        WORKSPACE_TEST(memory_that_no_batch_fits),
        WORKSPACE_TEST(the_advised_batch_fits),
        WORKSPACE_TEST(device_error_in_the_first_step),
        WORKSPACE_TEST(device_error_keeps_the_last_checkpoint),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
