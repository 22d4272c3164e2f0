#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/product.h"
#include "backends/cpu/vector/slabs.h"

/* A batch may be one event, so sums over a segment are shared out by columns. */
enum { TASK_COLS = 64, TASK_VECTORS = TASK_COLS / LANES, SLAB_ROWS = 32 * STRIP_ROWS };

typedef struct column_task {
    int64_t segment, col, cols;
    ptk_span rows;
} column_task;

/* Narrow tasks are slower, and only for threads that would otherwise idle. */
static int64_t choose_task_cols(const ptk_cpu_call *call, ptk_rows rows, int64_t cols)
{
    return rows.segments * ptk_ceil_div(cols, TASK_COLS) < call->team->threads ? LANES : TASK_COLS;
}

static column_task find_columns(const int32_t *offsets, ptk_rows rows, int64_t cols, int64_t task_cols, int64_t task)
{
    const int64_t blocks = ptk_ceil_div(cols, task_cols), segment = task / blocks, col = task % blocks * task_cols;
    return (column_task){segment, col, ptk_min(task_cols, cols - col), ptk_segment_span(offsets, rows, segment)};
}

typedef struct sum_job {
    const int32_t *offsets;
    const void *x;
    float *sums;
    ptk_segment_args a;
    int64_t task_cols;
} sum_job;

static void sum_columns(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const sum_job job = *(const sum_job *)context;
    const column_task own = find_columns(job.offsets, job.a.rows, job.a.cols, job.task_cols, task);
    const int64_t cols = own.cols;
    vec sums[TASK_VECTORS] = {0}, excess[TASK_VECTORS] = {0};
    for (int64_t row = own.rows.begin; row < own.rows.end; row++) {
        for (int64_t c = 0, v = 0; c < cols; c += LANES, v++) {
            const vec term = vec_read(job.x, job.a.type, row * job.a.cols + own.col + c, cols - c) - excess[v];
            const vec next = sums[v] + term;
            excess[v] = (next - sums[v]) - term;
            sums[v] = next;
        }
    }
    for (int64_t c = 0; c < cols; c += LANES)
        vec_put(job.sums, PTK_F32, own.segment * job.a.cols + own.col + c, cols - c, sums[c / LANES], job.a.add);
}

VECTOR_KERNEL(segment_sum)
{
    sum_job job;
    PTK_BIND(job, call);
    job.task_cols = choose_task_cols(call, job.a.rows, job.a.cols);
    return ptk_run_tasks(call, job.a.rows.segments * ptk_ceil_div(job.a.cols, job.task_cols), 0, sum_columns, &job);
}

typedef struct broadcast_job {
    const int32_t *offsets;
    const void *x;
    const float *shared;
    void *y;
    ptk_segment_args a;
} broadcast_job;

static void broadcast_rows(const void *context, int64_t begin, int64_t end)
{
    const broadcast_job job = *(const broadcast_job *)context;
    const int64_t cols = job.a.cols;
    for (int64_t row = begin; row < end; row++) {
        const float *shared = job.shared + ptk_segment_of(job.offsets, job.a.rows, row) * cols;
        for (int64_t c = 0; c < cols; c += LANES) {
            const vec own = job.x ? vec_read(job.x, job.a.type, row * cols + c, cols - c) : vec_zero();
            vec_put(job.y, job.a.type, row * cols + c, cols - c, own + vec_read(shared, PTK_F32, c, cols - c),
                    job.a.add);
        }
    }
}

VECTOR_KERNEL(segment_broadcast)
{
    broadcast_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows), ptk_row_grain(job.a.cols), broadcast_rows,
                          &job);
}

typedef struct pool_job {
    const int32_t *offsets;
    const void *x;
    const float *weights;
    float *y;
    ptk_pool_args a;
    int64_t task_cols;
} pool_job;

static void pool_columns(const void *context, int64_t task, float *scratch)
{
    const pool_job *job = context;
    const ptk_pool_args *a = &job->a;
    const column_task own = find_columns(job->offsets, a->rows, a->cols, job->task_cols, task);
    const matrix weights = row_major(job->weights, PTK_F32, own.rows.end, a->heads, a->heads);
    const matrix x = row_major(job->x, a->type, own.rows.end, a->cols, a->cols);
    multiply(transposed(block_of(weights, own.rows.begin, 0, weights.rows, a->heads)),
             block_of(x, own.rows.begin, own.col, x.rows, own.cols),
             plain_destination(job->y + own.segment * a->heads * a->cols + own.col, PTK_F32, a->cols, false), PTK_F32,
             scratch);
}

VECTOR_KERNEL(segment_pool_forward)
{
    pool_job job;
    PTK_BIND(job, call);
    job.task_cols = choose_task_cols(call, job.a.rows, job.a.cols);
    return ptk_run_tasks(call, job.a.rows.segments * ptk_ceil_div(job.a.cols, job.task_cols), MULTIPLY_SCRATCH,
                         pool_columns, &job);
}

typedef struct unpool_job {
    const int32_t *offsets;
    const void *x;
    const float *weights, *dy;
    void *dx;
    float *dweights;
    ptk_pool_args a;
    slabs slabs;
} unpool_job;

static void unpool_slab(const void *context, int64_t task, float *scratch)
{
    const unpool_job *job = context;
    const ptk_pool_args *a = &job->a;
    const slab own = find_slab(&job->slabs, task);
    if (own.rows == 0)
        return;
    const matrix dy = row_major(job->dy + own.group * a->heads * a->cols, PTK_F32, a->heads, a->cols, a->cols);
    if (job->dx) {
        const destination dx = plain_destination(job->dx, a->type, a->cols, PTK_ACCUMULATES(*a, PTK_POOL_X));
        multiply(row_major(job->weights + own.begin * a->heads, PTK_F32, own.rows, a->heads, a->heads), dy,
                 destination_at(dx, own.begin, 0), PTK_F32, scratch);
    }
    if (job->dweights)
        multiply(row_major(advance(job->x, a->type, own.begin * a->cols), a->type, own.rows, a->cols, a->cols),
                 transposed(dy),
                 plain_destination(job->dweights + own.begin * a->heads, PTK_F32, a->heads,
                                   PTK_ACCUMULATES(*a, PTK_POOL_WEIGHTS)),
                 PTK_F32, scratch);
}

VECTOR_KERNEL(segment_pool_backward)
{
    unpool_job job;
    PTK_BIND(job, call);
    job.slabs = slabs_of_segments(job.offsets, job.a.rows, SLAB_ROWS);
    return ptk_run_tasks(call, count_slabs(&job.slabs), MULTIPLY_SCRATCH, unpool_slab, &job);
}
