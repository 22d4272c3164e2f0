#include "backends/cpu/vector/edges.h"
#include "backends/cpu/vector/slabs.h"

enum { Y = PTK_EDGE_COUNTS + 1 };
/* Enough receivers to hide the setting up of their senders. */
enum { TASK_RECEIVERS = 10 * STRIP, SMALL_TASK_RECEIVERS = 2 * STRIP };

typedef struct job {
    void *const *buffers;
    ptk_edge_layers layers;
    slabs receivers;
} job;

static void sum_over_senders(edge_task *t, vec *sums, float *y)
{
    const int64_t width = t->layers.third;
    memset(sums, 0, (size_t)width * STRIP * sizeof *sums);
    for (int64_t vector = 0; vector < t->vectors; vector++) {
        compute_strip(t, vector);
        for (int64_t row = 0; row < width * STRIP; row += STRIP) {
            PTK_UNROLL
            for (int r = 0; r < STRIP; r++)
                sums[row + r] = vec_fma(t->edge_counts[r], t->third[row + r], sums[row + r]);
        }
    }
    for (int64_t r = 0; r < ptk_min(STRIP, t->length - t->receiver); r++)
        for (int64_t o = 0; o < width; o++)
            y[r * width + o] = vec_sum(sums[o * STRIP + r]);
}

static void run_task(const void *context, int64_t task, float *scratch)
{
    const job *j = context;
    const slab own = find_slab(&j->receivers, task);
    if (own.rows == 0)
        return;
    const ptk_span span = ptk_segment_span(j->receivers.offsets, j->receivers.rows, own.group);
    edge_task t;
    vec *sums = start_edge_task(&t, j->buffers, j->layers, span, scratch);
    for (int64_t row = own.begin; row < own.begin + own.rows; row += STRIP) {
        take_receivers(&t, row - span.begin);
        sum_over_senders(&t, sums, (float *)j->buffers[Y] + row * j->layers.third);
    }
}

VECTOR_KERNEL(edges_forward)
{
    const ptk_edges_args *a = call->args;
    const int32_t *offsets = call->buffers[0];
    const bool has_few_tasks = ptk_live_rows(offsets, a->rows) < (int64_t)4 * TASK_RECEIVERS * call->team->threads;
    const job j = {call->buffers, a->layers,
                   slabs_of_segments(offsets, a->rows, has_few_tasks ? SMALL_TASK_RECEIVERS : TASK_RECEIVERS)};
    const int64_t scratch =
        count_edge_scratch(a->layers, longest_segment(offsets, a->rows)) + (int64_t)LANES * STRIP * a->layers.third;
    return ptk_run_tasks(call, count_slabs(&j.receivers), scratch, run_task, &j);
}
