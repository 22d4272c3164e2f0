/* The gradients of a linear layer's weights and bias. Each slab of rows sums its own part, and the parts are added in
 * order. */
#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/product.h"
#include "backends/cpu/vector/slabs.h"

/* A part is as large as the weights, so it must stand for many rows. */
enum { MIN_SLAB_ROWS = 8 * BLOCK_DEPTH, MAX_SLABS = 32, SUM_GRAIN = 4096 };

typedef struct weight_job {
    const int32_t *offsets;
    const void *x, *dz;
    float *dweight, *dbias;
    ptk_linear_args a;

    slabs slabs;
    int64_t weight_rows, weight_cols; /* as stored */
    int64_t block_rows, block_cols, row_blocks, col_blocks;
    float *parts; /* for each slab, the weights' part and then the bias's */
    int64_t part_size;
} weight_job;

/* A few rows at a time, so that memory is read in order. */
VECTOR_INLINE void add_rows(matrix m, float *sums)
{
    enum { ROWS = 4 };
    for (int64_t first = 0; first < m.rows; first += ROWS) {
        for (int64_t c = 0; c < m.cols; c += LANES) {
            vec sum = vec_zero();
            PTK_UNROLL
            for (int r = 0; r < ROWS; r++)
                sum += vec_read(m.data, m.type, (first + r) * m.row_step + c, first + r < m.rows ? m.cols - c : 0);
            vec_put(sums, PTK_F32, c, m.cols - c, sum, first > 0);
        }
    }
}

static void sum_part(const void *context, int64_t task, float *scratch)
{
    const weight_job *job = context;
    const ptk_linear_args *a = &job->a;
    const int64_t blocks = job->row_blocks * job->col_blocks, index = task / blocks;
    const int64_t row = task % blocks / job->col_blocks * job->block_rows,
                  col = task % job->col_blocks * job->block_cols;
    const slab own = find_slab(&job->slabs, index);
    if (own.group >= a->groups || own.rows == 0)
        return;
    const int64_t block = a->by_segment ? 0 : own.group, end = own.begin + own.rows;
    const matrix x = row_major(advance(job->x, a->x_type, block * a->inputs), a->x_type, end, a->inputs, a->x_cols);
    const matrix dz = row_major(advance(job->dz, a->y_type, block * a->outputs), a->y_type, end, a->outputs, a->y_cols);
    float *part = job->parts + index * job->part_size, *bias_part = part + a->inputs * a->outputs;

    const matrix left = block_of(a->transposed ? x : dz, own.begin, row, own.rows, job->block_rows);
    const matrix right = block_of(a->transposed ? dz : x, own.begin, col, own.rows, job->block_cols);
    multiply(transposed(left), right,
             plain_destination(part + row * job->weight_cols + col, PTK_F32, job->weight_cols, false), a->x_type,
             scratch);
    matrix own_dz = a->transposed ? right : left;
    if (job->dbias && (a->transposed ? row : col) == 0) {
        FOR_ITS_FLOAT_TYPE(own_dz.type, add_rows(own_dz, bias_part + (a->transposed ? col : row)))
    }
}

/* Each group has a task for each piece of its weights, and one more for its bias. */
static void add_parts(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const weight_job *job = context;
    const ptk_linear_args *a = &job->a;
    const int64_t size = a->inputs * a->outputs, tasks = ptk_ceil_div(size, SUM_GRAIN) + 1;
    const int64_t group = task / tasks, first = task % tasks * SUM_GRAIN;
    if (first < size && job->dweight)
        add_up_slabs(&job->slabs, group, job->parts + first, job->part_size, ptk_min(SUM_GRAIN, size - first),
                     job->dweight + group * size + first, PTK_ACCUMULATES(*a, PTK_LINEAR_WEIGHT));
    else if (first >= size && job->dbias)
        add_up_slabs(&job->slabs, group, job->parts + size, job->part_size, a->outputs, job->dbias + group * a->outputs,
                     PTK_ACCUMULATES(*a, PTK_LINEAR_BIAS));
}

/* Blocks do not change a sum, so they may be cut finer for more threads. */
static void cut_weights(weight_job *job, int64_t threads)
{
    enum { LEAST_BLOCK_ROWS = 4 * STRIP_ROWS };
    const int64_t wanted = threads == 1 ? 1 : ptk_ceil_div(4 * threads, ptk_max(1, count_slabs(&job->slabs)));
    job->row_blocks = ptk_ceil_div(job->weight_rows, BLOCK_ROWS);
    job->col_blocks = ptk_ceil_div(job->weight_cols, BLOCK_COLS);
    while (job->row_blocks * job->col_blocks < wanted) {
        const int64_t rows = job->weight_rows / job->row_blocks, cols = job->weight_cols / job->col_blocks;
        if (cols > rows && cols >= 2 * PANEL_WIDTH)
            job->col_blocks *= 2;
        else if (rows >= 2 * LEAST_BLOCK_ROWS)
            job->row_blocks *= 2;
        else
            break;
    }
    job->block_rows = ptk_round_up(ptk_ceil_div(job->weight_rows, job->row_blocks), 2);
    job->block_cols = ptk_round_up(ptk_ceil_div(job->weight_cols, job->col_blocks), PANEL_WIDTH);
    job->row_blocks = ptk_ceil_div(job->weight_rows, job->block_rows);
    job->col_blocks = ptk_ceil_div(job->weight_cols, job->block_cols);
}

VECTOR_KERNEL(linear_backward_weight)
{
    weight_job job;
    PTK_BIND(job, call);
    const ptk_linear_args *a = &job.a;
    const int64_t share = ptk_round_up(ptk_ceil_div(ptk_live_rows(job.offsets, a->rows), MAX_SLABS), BLOCK_DEPTH);
    job.slabs = (slabs){job.offsets, a->rows, a->by_segment, a->groups, ptk_max(MIN_SLAB_ROWS, share)};
    job.weight_rows = a->transposed ? a->inputs : a->outputs;
    job.weight_cols = a->transposed ? a->outputs : a->inputs;
    cut_weights(&job, call->team->threads);
    job.part_size = ptk_round_up((a->inputs + 1) * a->outputs, LANES);

    const int64_t parts = count_slabs(&job.slabs);
    PTK_TRY(ptk_shared_scratch(call, ptk_max(1, parts) * job.part_size, &job.parts));
    PTK_TRY(ptk_run_tasks(call, parts * job.row_blocks * job.col_blocks, MULTIPLY_SCRATCH, sum_part, &job));
    return ptk_run_tasks(call, a->groups * (ptk_ceil_div(a->inputs * a->outputs, SUM_GRAIN) + 1), 0, add_parts, &job);
}
