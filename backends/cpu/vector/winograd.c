/* A convolution by Winograd's schemes: for each batch of squares, a matrix product at each point. All of it is in
 * float32, from operands that are rounded first. */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/strip.h"
#include "backends/cpu/vector/winograd_squares.h"

enum { TASK_SQUARES = 4, TASK_FEEDERS = 16 };

typedef struct winograd_job {
    const int32_t *offsets;
    const void *sources;
    const float *weight;
    void *results;
    ptk_convolution_args a;

    square_batch batch;
    float *packed; /* the panels of each of the weights' points */
    int64_t panels, panel_floats, point_floats;
    int64_t block_cols, col_blocks;
} winograd_job;

static void transform_weights(const void *context, int64_t task, float *taps)
{
    enum { TAPS = WINOGRAD_TAPS * WINOGRAD_TAPS };
    const winograd_job *job = context;
    const ptk_convolution_args a = job->a;
    const int64_t panel = task % job->panels, first = task / job->panels * TASK_FEEDERS;
    const int64_t feeders = ptk_min(TASK_FEEDERS, a.source_channels - first), floats = feeders * PANEL_WIDTH;
    const int64_t cols = ptk_min(PANEL_WIDTH, a.result_channels - panel * PANEL_WIDTH);
    const float *corner = job->weight + ptk_find_weight(a, 0, first, panel * PANEL_WIDTH);
    const int64_t tap_floats = floats + LANES;
    memset(taps, 0, (size_t)(TAPS * tap_floats) * sizeof(float));
    for (int64_t k = 0; k < feeders; k++)
        for (int64_t c = 0; c < cols; c++)
            for (int tap = 0; tap < TAPS; tap++)
                taps[tap * tap_floats + k * PANEL_WIDTH + c] = corner[ptk_find_weight(a, tap, k, c)];
    for (int64_t i = 0; a.precision != PTK_F32 && i < TAPS * tap_floats; i += LANES)
        vec_store(taps + i, vec_round_to(a.precision, vec_load(taps + i)));
    /* The schemes take the taps in the order of their sources. */
    const int64_t step = a.rule.width.step * tap_floats;
    job->batch.scheme->from_taps((square){step > 0 ? taps : taps - (TAPS - 1) * step, WINOGRAD_TAPS * step, step},
                                 (square){job->packed + panel * job->panel_floats + first * PANEL_WIDTH,
                                          WEIGHT_POINTS * job->point_floats, job->point_floats},
                                 floats);
}

static void transform_some(const void *context, int64_t begin, int64_t end)
{
    const winograd_job *job = context;
    transform_sources(&job->batch, job->sources, (ptk_span){begin, end});
}

static void restore_some(const void *context, int64_t begin, int64_t end)
{
    const winograd_job *job = context;
    restore_results(&job->batch, job->results, (ptk_span){begin, end});
}

typedef struct point_product {
    matrix left, panels, sums; /* the second has a row for each depth of each panel */
} point_product;

static int64_t count_products(const winograd_job *job)
{
    return job->batch.scheme->points * job->batch.scheme->points * job->col_blocks;
}

static point_product find_product(const winograd_job *job, int64_t task)
{
    const square_batch *b = &job->batch;
    const int64_t point = task / job->col_blocks, col = task % job->col_blocks * job->block_cols;
    const matrix sums = block_of(matrix_of_point(b, b->results, point), 0, col, b->count, job->block_cols);
    const float *panels =
        job->packed + find_weight_point(b->scheme, point) * job->point_floats + col / PANEL_WIDTH * job->panel_floats;
    const int64_t depths = ptk_ceil_div(sums.cols, PANEL_WIDTH) * job->a.source_channels;
    return (point_product){matrix_of_point(b, b->sources, point),
                           row_major(panels, PTK_F32, depths, PANEL_WIDTH, PANEL_WIDTH), sums};
}

/* It takes whole strips and vectors, for which the matrices have room. The next task's operands are fetched meanwhile.
 */
static void multiply_point(const void *context, int64_t task, float *scratch)
{
    const winograd_job *job = context;
    const point_product own = find_product(job, task);
    lookahead ahead;
    look_ahead_over(&ahead, ptk_ceil_div(own.sums.rows, STRIP_ROWS) * ptk_ceil_div(own.sums.cols, PANEL_WIDTH));
    if (task + 1 < count_products(job)) {
        const point_product next = find_product(job, task + 1);
        if (next.panels.data != own.panels.data)
            wish_for(&ahead, next.panels);
        if (next.left.data != own.left.data)
            wish_for(&ahead, next.left);
        wish_for(&ahead, next.sums);
    }
    strip s = {.height = STRIP_ROWS,
               .right = packed_panels(own.panels.data, own.left.cols),
               .rows = STRIP_ROWS,
               .cols = ptk_round_up(own.sums.cols, LANES),
               .depth = own.left.cols,
               .packing = SINGLES};
    const destination all = plain_destination((void *)own.sums.data, PTK_F32, own.sums.row_step, false);
    for (int64_t row = 0; row < own.sums.rows; row += STRIP_ROWS) {
        const destination to = destination_at(all, row, 0);
        s.left = (tile_left){advance(own.left.data, PTK_F32, row * own.left.row_step), own.left.row_step, 1};
        multiply_strip(&s, &to, &ahead, scratch);
    }
}

ptk_status convolve_by_winograd(const ptk_cpu_call *call)
{
    enum { POINTS = WEIGHT_POINTS * WEIGHT_POINTS };
    winograd_job job;
    PTK_BIND(job, call);
    const int64_t cols = job.a.result_channels;
    job.panels = ptk_ceil_div(cols, PANEL_WIDTH);
    job.panel_floats = job.a.source_channels * PANEL_WIDTH;
    job.point_floats = job.panels * job.panel_floats + LANES;
    /* Blocks of columns do not change a sum, so they may be cut finer for more threads. */
    const int64_t wanted = ptk_max(ptk_ceil_div(cols, BLOCK_COLS), ptk_ceil_div(8 * call->team->threads, POINTS));
    job.block_cols = ptk_round_up(ptk_ceil_div(cols, wanted), PANEL_WIDTH);
    job.col_blocks = ptk_ceil_div(cols, job.block_cols);

    square_batch *b = &job.batch;
    PTK_TRY(start_batches(call, job.offsets, &job.a, POINTS * job.point_floats, &job.packed, b));
    PTK_TRY(ptk_run_tasks(call, job.panels * ptk_ceil_div(job.a.source_channels, TASK_FEEDERS),
                          WINOGRAD_TAPS * WINOGRAD_TAPS * (TASK_FEEDERS * PANEL_WIDTH + LANES), transform_weights,
                          &job));
    for (; b->count > 0; move_to_next_batch(b)) {
        PTK_TRY(ptk_run_ranges(call, b->count, TASK_SQUARES, transform_some, &job));
        PTK_TRY(ptk_run_tasks(call, count_products(&job), STRIP_ROWS * BLOCK_COLS, multiply_point, &job));
        PTK_TRY(ptk_run_ranges(call, b->count, TASK_SQUARES, restore_some, &job));
    }
    return PTK_OK;
}
