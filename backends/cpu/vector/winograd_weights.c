/* The gradient of a convolution's weights by Winograd's schemes. Each of the weights' points sums its sources times its
 * results, batch after batch, and the sums are then mapped to the taps. */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/product.h"
#include "backends/cpu/vector/winograd_squares.h"

enum { POINTS = WEIGHT_POINTS * WEIGHT_POINTS, TAPS = WINOGRAD_TAPS * WINOGRAD_TAPS, TASK_SQUARES = 2 };

typedef struct gradient_job {
    const int32_t *offsets;
    const void *sources, *results;
    float *parts;
    ptk_convolution_args a;

    square_batch batch;
    float *sums; /* [point][result's channel][source's channel] */
    int64_t row_step, point_step;
    int64_t block_rows, row_blocks;
} gradient_job;

static void transform_some(const void *context, int64_t begin, int64_t end)
{
    const gradient_job *job = context;
    transform_sources(&job->batch, job->sources, (ptk_span){begin, end});
    transform_results(&job->batch, job->results, (ptk_span){begin, end});
}

/* Points that share their weights fall to one task, which adds them in order. */
static void sum_point(const void *context, int64_t task, float *scratch)
{
    const gradient_job *job = context;
    const square_batch *b = &job->batch;
    const int64_t own = task / job->row_blocks, row = task % job->row_blocks * job->block_rows;
    float *sums = job->sums + own * job->point_step + row * job->row_step;
    bool has_begun = b->first > 0;
    for (int point = 0; point < b->scheme->points * b->scheme->points; point++) {
        if (find_weight_point(b->scheme, point) != own)
            continue;
        matrix sources = matrix_of_point(b, b->sources, point);
        sources.cols = ptk_round_up(sources.cols, LANES);
        multiply(transposed(block_of(matrix_of_point(b, b->results, point), 0, row, b->count, job->block_rows)),
                 sources, plain_destination(sums, PTK_F32, job->row_step, has_begun), PTK_F32, scratch);
        has_begun = true;
    }
}

/* The first part takes the whole sum. */
static void restore_taps(const void *context, int64_t channel, float *taps)
{
    const gradient_job *job = context;
    const ptk_convolution_args a = job->a;
    job->batch.scheme->to_taps(
        (square){job->sums + channel * job->row_step, WEIGHT_POINTS * job->point_step, job->point_step},
        (square){taps, WINOGRAD_TAPS * job->row_step, job->row_step}, a.source_channels);
    for (int64_t feeder = 0; feeder < a.source_channels; feeder++)
        for (int tap = 0; tap < TAPS; tap++)
            ptk_put(job->parts, PTK_F32, ptk_find_weight(a, tap, feeder, channel), taps[tap * job->row_step + feeder],
                    a.add);
}

static void clear_other_parts(const void *context, int64_t begin, int64_t end)
{
    const gradient_job *job = context;
    memset(job->parts + ptk_count_weights(job->a) + begin, 0, (size_t)(end - begin) * sizeof(float));
}

/* Blocks of rows do not change a sum, so they may be cut finer for more threads. The first point's tasks are longest.
 */
static void cut_rows(gradient_job *job, int64_t threads)
{
    const int64_t rows = job->a.result_channels, points = job->batch.scheme->points;
    const int64_t sharing = points - WEIGHT_POINTS + 1;
    const int64_t wanted = ptk_ceil_div(2 * threads * sharing * sharing, points * points);
    job->block_rows = ptk_round_up(ptk_ceil_div(rows, ptk_max(wanted, ptk_ceil_div(rows, BLOCK_ROWS))), STRIP_ROWS);
    job->row_blocks = ptk_ceil_div(rows, job->block_rows);
}

ptk_status correlate_by_winograd(const ptk_cpu_call *call)
{
    gradient_job job;
    PTK_BIND(job, call);
    const int64_t rows = job.a.result_channels;
    job.row_step = ptk_round_up(job.a.source_channels, LANES) + LANES; /* not a power of 2 */
    job.point_step = rows * job.row_step + LANES;
    square_batch *b = &job.batch;
    PTK_TRY(start_batches(call, job.offsets, &job.a, POINTS * job.point_step, &job.sums, b));
    cut_rows(&job, call->team->threads);
    do { /* with no live rows, one turn still writes the zeros */
        PTK_TRY(ptk_run_ranges(call, b->count, TASK_SQUARES, transform_some, &job));
        PTK_TRY(ptk_run_tasks(call, POINTS * job.row_blocks, MULTIPLY_SCRATCH, sum_point, &job));
        move_to_next_batch(b);
    } while (b->count > 0);
    PTK_TRY(ptk_run_tasks(call, rows, TAPS * job.row_step, restore_taps, &job));
    return ptk_run_ranges(call, job.a.add ? 0 : (job.a.parts - 1) * ptk_count_weights(job.a), PTK_STREAM_GRAIN,
                          clear_other_parts, &job);
}
