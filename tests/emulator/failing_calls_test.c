/* The GPU backend when any one call of the driver fails. */
#include "small_run.h"

#include "backends/registry.h"
#include "child.h"
#include "emulator/driver/errors.h"
#include "ops/launch.h"

#include <string.h>

/* The message names the error. A failure to release something need not stop the run. */
static bool is_clean(const child_outcome *got, int error)
{
    const char *failure = strstr(got->err, "failed: ");
    if (failure)
        return got->status == 0 &&
               (strstr(failure, test_text("error %d)", error)) || strstr(failure, "cuBLAS failed") ||
                (error == EMU_OUT_OF_MEMORY && strstr(failure, "MB free")));
    return got->status == 0 && strstr(got->err, "correct");
}

static void fail_each_call(int error, const char *settings)
{
    int call = 1, failures = 0;
    for (;; call++) {
        const child_outcome got =
            run_in_child(run_small, test_text("%s PTK_EMULATOR_FAIL=any:%d:%d", settings, call, error));
        if (!is_clean(&got, error))
            test_fail("with error %d at call %d, the status is %d:\n%s", error, call, got.status, got.err);
        if (!strstr(got.err, "fails on request"))
            break;
        failures += strstr(got.err, "failed: ") != NULL;
    }
    assert_true(failures > call / 2);
}

static void nothing_fails(void **state)
{
    (void)state;
    assert_child(run_small, "", 0, "correct");
    assert_child(run_small, "PTK_GPU_KERNELS=item", 0, "correct");
}

static void a_passing_error_is_clean(void **state)
{
    (void)state;
    fail_each_call(EMU_UNKNOWN, "PTK_CUBLAS=faster"); /* the race uses every call of cuBLAS, and HIP ignores it */
}

static void a_lack_of_memory_is_clean(void **state)
{
    (void)state;
    fail_each_call(EMU_OUT_OF_MEMORY, "");
}

static void a_sticky_error_is_clean(void **state)
{
    (void)state;
    fail_each_call(EMU_ECC, "");
}

static void launch_too_many_rows(void)
{
    ptk_device *device;
    ptk_queue *queue;
    const ptk_norm_args args = {.rows = {1 << 30, 1}, .cols = 1, .groups = 1};
    assert_ok(ptk_open_chosen_device("gpu", 1, &device));
    assert_ok(ptk_queue_create(device, &queue));
    assert_fails(ptk_launch_norm_forward(queue, args.rows.capacity, PTK_NO_VIEW, PTK_NO_VIEW, PTK_NO_VIEW, PTK_NO_VIEW,
                                         PTK_NO_VIEW, PTK_NO_VIEW, args),
                 PTK_ERR_UNSUPPORTED, "more than a grid holds");
    ptk_queue_destroy(queue);
    ptk_device_close(device);
}

static void an_oversized_grid_never_reaches_the_driver(void **state)
{
    (void)state;
    assert_child(launch_too_many_rows, "", 0, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_fails),
        cmocka_unit_test(a_passing_error_is_clean),
        cmocka_unit_test(a_lack_of_memory_is_clean),
        cmocka_unit_test(a_sticky_error_is_clean),
        cmocka_unit_test(an_oversized_grid_never_reaches_the_driver),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
