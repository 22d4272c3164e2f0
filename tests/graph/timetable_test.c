/* Steps that copy between random places of one buffer, on a device that runs each queue as late as it may. */
#include "base/random.h"
#include "graph/timetable.h"
#include "test_queue.h"

#include <stdlib.h>
#include <string.h>

enum { VALUES = 96, MAX_STEPS = 60, FAILING_LENGTH = 13 };

static ptk_queue *used_queues[MAX_STEPS];
static int copies;

static ptk_status copy_input(ptk_queue *queue, const ptk_call *call)
{
    if (ptk_shape_count(&call->in[1].shape) == FAILING_LENGTH)
        return ptk_fail(PTK_ERR_MEMORY, "on request");
    used_queues[copies++] = queue;
    return ptk_copy(queue, call->out[0].values, call->in[1].values, ptk_shape_bytes(&call->in[1].shape));
}

static const ptk_op COPY = {.name = "copy", .forward = copy_input};
static const ptk_node NODE = {.op = &COPY};

typedef struct program {
    ptk_queue *queue;
    ptk_buffer *buffer;
    ptk_step steps[MAX_STEPS];
    int count;
    float wanted[VALUES];
} program;

static void begin(program *p, ptk_queue *queue)
{
    *p = (program){.queue = queue};
    for (int i = 0; i < VALUES; i++)
        p->wanted[i] = (float)i;
    assert_ok(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, sizeof p->wanted, &p->buffer));
    assert_ok(ptk_upload(queue, (ptk_view){p->buffer, 0}, p->wanted, sizeof p->wanted));
}

static void add_copy(program *p, int to, int from, int length)
{
    ptk_step *step = &p->steps[p->count++];
    *step = (ptk_step){.node = &NODE};
    step->call.in[1] =
        (ptk_operand){ptk_matrix(PTK_F32, length, 1), .values = {p->buffer, (size_t)from * sizeof(float)}};
    step->call.out[0] =
        (ptk_operand){ptk_matrix(PTK_F32, length, 1), .values = {p->buffer, (size_t)to * sizeof(float)}};
    if (length != FAILING_LENGTH)
        memcpy(p->wanted + to, p->wanted + from, (size_t)length * sizeof(float));
}

/* Reads the result through the first track alone. */
static ptk_status run_and_check(program *p, int track_count)
{
    ptk_tracks tracks;
    ptk_timetable table;
    copies = 0;
    assert_ok(ptk_tracks_open(&tracks, p->queue, track_count));
    assert_ok(ptk_timetable_build(&table, &tracks, p->steps, p->count));
    const ptk_status status = ptk_timetable_run(&table);
    float *got = test_download(p->queue, p->buffer, VALUES);
    assert_memory_equal(got, p->wanted, sizeof p->wanted);
    free(got);
    ptk_tracks_close(&tracks);
    ptk_timetable_release(&table);
    ptk_buffer_destroy(p->buffer);
    return status;
}

static void random_copies_end_as_in_order(void **state)
{
    static program p;
    for (uint64_t seed = 0; seed < 200; seed++) {
        ptk_random random = ptk_random_stream(seed, 0);
        begin(&p, *state);
        while (p.count < 1 + (int)(seed % MAX_STEPS)) {
            const int length = 1 + (int)ptk_random_below(&random, 8);
            const int to = (int)ptk_random_below(&random, VALUES - 8),
                      from = (int)ptk_random_below(&random, VALUES - 8);
            if (abs(to - from) >= length)
                add_copy(&p, to, from, length);
        }
        assert_ok(run_and_check(&p, 2 + (int)(seed % (PTK_MAX_TRACKS - 1))));
    }
}

static void readers_of_one_result_part_and_a_chain_stays_on_its_track(void **state)
{
    static program p;
    begin(&p, *state);
    add_copy(&p, 4, 0, 4);
    for (int branch = 0; branch < 3; branch++) {
        add_copy(&p, 8 + 8 * branch, 4, 4);
        add_copy(&p, 12 + 8 * branch, 8 + 8 * branch, 4);
    }
    assert_ok(run_and_check(&p, 4));
    assert_ptr_equal(used_queues[1], used_queues[0]);
    for (int first = 1; first < p.count; first += 2) {
        assert_ptr_equal(used_queues[first + 1], used_queues[first]);
        for (int other = 1; other < first; other += 2)
            assert_ptr_not_equal(used_queues[first], used_queues[other]);
    }
}

static void a_failure_leaves_no_work_beside_the_first_track(void **state)
{
    static program p;
    begin(&p, *state);
    add_copy(&p, 4, 0, 4);
    add_copy(&p, 12, 8, 4);
    add_copy(&p, 40, 20, FAILING_LENGTH);
    assert_fails(run_and_check(&p, 3), PTK_ERR_MEMORY, "on request");
    assert_ptr_not_equal(used_queues[1], *state);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_copies_end_as_in_order),
        cmocka_unit_test(readers_of_one_result_part_and_a_chain_stays_on_its_track),
        cmocka_unit_test(a_failure_leaves_no_work_beside_the_first_track),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
