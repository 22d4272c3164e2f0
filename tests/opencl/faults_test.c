/* Oclgrind's silence means something: it reports real kernels that are launched wrongly. */
#include "oclgrind.h"

#include "conformance/harness/run.h"
#include "support/testing.h"

#include <string.h>

static ptk_status (*backend_start)(ptk_queue *queue, const ptk_grid *grid);

/* Results are not looked at, and no guard band lies between a tensor and the end of its buffer. */
static const char *run_with(ptk_status (*start)(ptk_queue *, const ptk_grid *), ptk_kernel_set set, const char *op,
                            const char *purpose)
{
    ptk_simt *simt = opencl_simt(oclgrind_queue());
    problem *p = draw_named_problem(op, purpose);
    choose_opencl_kernels(oclgrind_queue(), set);
    backend_start = simt->start;
    simt->start = start;
    run_result result = run_problem(p, oclgrind_queue(), (run_options){.unguarded = true});
    simt->start = backend_start;
    free_result(&result);
    free_problem(p);
    return take_oclgrind_reports();
}

/* The first group then also takes the items of the others, and writes the same values. */
static ptk_status start_with_short_step(ptk_queue *queue, const ptk_grid *grid)
{
    ptk_grid wrong = *grid;
    wrong.item_step = PTK_SUBGROUPS;
    return backend_start(queue, &wrong);
}

static void a_race_between_groups_is_reported(void **state)
{
    (void)state;
    assert_contains(run_with(start_with_short_step, PTK_ITEM_SET, "linear", "below every tile"),
                    "Write-write data race at global memory");
}

static ptk_status start_with_shifted_output(ptk_queue *queue, const ptk_grid *grid)
{
    ptk_view buffers[PTK_MAX_KERNEL_BUFFERS];
    memcpy(buffers, grid->buffers, (size_t)grid->buffer_count * sizeof *buffers);
    int last = grid->buffer_count - 1;
    while (last > 0 && !buffers[last].buffer)
        last--;
    buffers[last].offset += sizeof(float);
    ptk_grid wrong = *grid;
    wrong.buffers = buffers;
    return backend_start(queue, &wrong);
}

static void a_write_past_a_buffer_is_reported(void **state)
{
    (void)state;
    assert_contains(run_with(start_with_shifted_output, PTK_ITEM_SET, "linear", "below every tile"),
                    "Invalid write of size 4 at global memory");
}

static ptk_status start_with_less_shared_memory(ptk_queue *queue, const ptk_grid *grid)
{
    ptk_grid wrong = *grid;
    wrong.shared_bytes /= 4;
    return backend_start(queue, &wrong);
}

static void a_write_past_shared_memory_is_reported(void **state)
{
    (void)state;
    const char *reports = run_with(start_with_less_shared_memory, PTK_SMALL_SET, "linear", "below every tile");
    assert_contains(reports, "Invalid write");
    assert_contains(reports, "at local memory");
}

int main(void)
{
    /* The last of them makes more reports than Oclgrind prints. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_race_between_groups_is_reported),
        cmocka_unit_test(a_write_past_a_buffer_is_reported),
        cmocka_unit_test(a_write_past_shared_memory_is_reported),
    };
    return cmocka_run_group_tests(tests, open_oclgrind, close_oclgrind);
}
