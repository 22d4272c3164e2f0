/* The executor runs a correct kernel correctly, and a faulty one visibly wrong. */
#include "test_kernels.h"

#include <string.h>

enum { GROUPS = 13, THREADS = GROUPS * PTK_GROUP_SIZE, SHARED_BYTES = PTK_GROUP_SIZE * sizeof(float) };
static float results[THREADS];

TEST_KERNEL(count_visit)
{
    results[ptk_global_thread()] += 1.0f;
}

static void every_thread_runs_once(void **state)
{
    (void)state;
    memset(results, 0, sizeof results);
    assert_runs(count_visit, GROUPS, 0);
    emu_run_grid(&(emu_grid){.run_thread = count_visit, .groups = GROUPS, .is_item_kernel = true, .host_threads = 2});
    for (int t = 0; t < THREADS; t++)
        assert_near(results[t], 2, 0);
}

TEST_KERNEL(sum_lanes)
{
    results[ptk_global_thread()] = ptk_lanes_sum((float)ptk_thread(), PTK_ALL_LANES);
}

static void shuffles_span_the_whole_subgroup(void **state)
{
    (void)state;
    const emu_outcome got = run_kernel(sum_lanes, GROUPS, 0);
    for (int t = 0; t < THREADS; t++) {
        const int first = t % PTK_GROUP_SIZE / PTK_LANES * PTK_LANES;
        assert_near(results[t], PTK_LANES * (first + (PTK_LANES - 1) / 2.0), 0);
    }
    assert_int_equal(got.executions[EMU_SHUFFLE], GROUPS * PTK_SUBGROUPS * __builtin_ctz(PTK_LANES));
}

/* Each thread reads what the same lane of the first subgroup wrote. */
static void pass_on(bool has_barrier)
{
    float *shared = emu_shared();
    shared[ptk_thread()] = (float)ptk_group();
    if (has_barrier)
        ptk_barrier();
    else
        ptk_shuffle(0.0f, 0);
    results[ptk_global_thread()] = shared[ptk_lane()];
}

TEST_KERNEL(pass_with_barrier)
{
    pass_on(true);
}

static int count_wrong(int groups)
{
    int wrong = 0;
    for (int group = 0; group < groups; group++)
        for (int t = 0; t < PTK_GROUP_SIZE; t++)
            wrong += results[group * PTK_GROUP_SIZE + t] != (float)group;
    return wrong;
}

static void a_barrier_orders_shared_memory(void **state)
{
    (void)state;
    assert_runs(pass_with_barrier, GROUPS, SHARED_BYTES);
    assert_int_equal(count_wrong(GROUPS), 0);
}

TEST_KERNEL(read_unwritten)
{
    float *shared = emu_shared();
    results[ptk_global_thread()] = shared[ptk_thread()];
    shared[ptk_thread()] = 1.0f;
}

static void each_group_finds_nan_in_shared_memory(void **state)
{
    (void)state;
    assert_runs(read_unwritten, GROUPS, SHARED_BYTES);
    for (int t = 0; t < THREADS; t++)
        assert_true(isnan(results[t]));
}

TEST_KERNEL(skip_barrier)
{
    if (ptk_subgroup() != 1)
        ptk_barrier();
}

TEST_KERNEL(take_either_barrier)
{
    if (ptk_subgroup() == 2) /* NOLINT(bugprone-branch-clone): that is the fault */
        ptk_barrier();
    else
        ptk_barrier();
}

TEST_KERNEL(skip_shuffle)
{
    if (ptk_lane() != 5)
        ptk_shuffle(0.0f, 0);
    ptk_barrier();
}

static void divergence_stops_the_kernel_but_not_the_next(void **state)
{
    (void)state;
    assert_stops(skip_barrier, GROUPS, 0, "it is at the kernel's end, and an earlier one at the barrier at ");
    assert_stops(take_either_barrier, 1, 0, "diverges: it is at the barrier at ");
    assert_stops(skip_shuffle, 1, 0, "thread 5 of group 0 diverges");
    a_barrier_orders_shared_memory(state);
}

/* A sanitizer ends the process over these faults, which sanitizers_test.c checks. */
#if !defined(EMU_ASAN) && !defined(EMU_TSAN)
TEST_KERNEL(pass_without_barrier)
{
    pass_on(false);
}

static void a_missing_barrier_gives_wrong_numbers_even_where_the_writer_is_first(void **state)
{
    (void)state;
    assert_runs(pass_without_barrier, 2, SHARED_BYTES);
    assert_int_equal(count_wrong(2), PTK_GROUP_SIZE - PTK_LANES);
}

static void a_write_past_shared_memory_stops_the_kernel(void **state)
{
    (void)state;
    assert_stops(pass_with_barrier, 1, SHARED_BYTES - sizeof(float), "writes outside its");
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_thread_runs_once),
        cmocka_unit_test(shuffles_span_the_whole_subgroup),
        cmocka_unit_test(a_barrier_orders_shared_memory),
        cmocka_unit_test(each_group_finds_nan_in_shared_memory),
        cmocka_unit_test(divergence_stops_the_kernel_but_not_the_next),
#if !defined(EMU_ASAN) && !defined(EMU_TSAN)
        cmocka_unit_test(a_missing_barrier_gives_wrong_numbers_even_where_the_writer_is_first),
        cmocka_unit_test(a_write_past_shared_memory_stops_the_kernel),
#endif
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
