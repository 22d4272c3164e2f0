/* Faults planted in kernels, which this build's sanitizer must report through the fibres. */
#include "child.h"
#include "emulator/executor/host_memory.h"
#include "test_kernels.h"

enum { BYTES = PTK_GROUP_SIZE * sizeof(float) };
static float *global;

#ifdef EMU_ASAN
#include "backends/simt/kernels/quads.h"

TEST_KERNEL(write_past_global)
{
    global[ptk_thread() + 1] = 0.0f;
}

TEST_KERNEL(read_past_shared)
{
    ptk_barrier();
    global[ptk_thread()] = ((float *)emu_shared())[ptk_thread() + 1];
}

TEST_KERNEL(load_misaligned_quad)
{
    global[ptk_thread()] = ptk_load_quad(emu_shared(), PTK_F32, ptk_lane(), PTK_QUAD).at[0];
}

#define FAULTS(X)                                                 \
    X(write_past_global, 1, "AddressSanitizer: use-after-poison") \
    X(read_past_shared, 1, "AddressSanitizer: use-after-poison")  \
    X(load_misaligned_quad, 1, "which requires 16 byte alignment")
#else
/* Within a subgroup the numbers are right, so only the sanitizer can tell. */
TEST_KERNEL(shuffle_for_barrier)
{
    float *shared = emu_shared();
    shared[ptk_thread()] = 1.0f;
    ptk_shuffle(0.0f, 0);
    global[ptk_thread()] = shared[ptk_thread() ^ 1];
}

TEST_KERNEL(overwrite_without_barrier)
{
    float *shared = emu_shared();
    shared[ptk_thread()] = 1.0f;
    ptk_barrier();
    shared[ptk_thread()] += shared[ptk_thread() ^ PTK_LANES];
}

TEST_KERNEL(share_output_between_groups)
{
    global[ptk_thread()] = (float)ptk_group();
}

#define FAULTS(X)                                                 \
    X(shuffle_for_barrier, 1, "ThreadSanitizer: data race")       \
    X(overwrite_without_barrier, 1, "ThreadSanitizer: data race") \
    X(share_output_between_groups, 2, "ThreadSanitizer: data race")
#endif

typedef struct fault {
    void (*kernel)(const void *);
    int groups;
    const char *report;
} fault;

static const fault *planted;

static void run_planted(void)
{
    global = (float *)emu_guarded_allocate(BYTES);
    run_kernel(planted->kernel, planted->groups, BYTES);
}

static void is_reported(void **state)
{
    planted = *state;
    const child_outcome got = run_in_child(run_planted, "");
    assert_contains(got.err, planted->report);
    assert_int_not_equal(got.status, 0);
}

#define FAULT_TEST(kernel, groups, report) {#kernel, is_reported, NULL, NULL, &(fault){kernel, groups, report}},

int main(void)
{
    const struct CMUnitTest tests[] = {FAULTS(FAULT_TEST)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
