/* The gradient of a convolution's weights. A task sums one chunk by one block of columns over the pixels of one part.
 */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/patches.h"
#include "backends/cpu/vector/winograd_squares.h"

enum { SUMS_FLOATS = CHUNK_DEPTH * PATCH_STRIDE, PATCH_FLOATS = BLOCK_DEPTH * PATCH_STRIDE };
_Static_assert((int)BLOCK_COLS <= (int)CHUNK_DEPTH, "a task's sums fit either way round");

typedef struct correlation_job {
    const int32_t *offsets;
    const void *sources, *results;
    float *parts;
    const void *corners;
    ptk_convolution_args a;

    patches patches;
    int64_t block_cols, col_blocks;
} correlation_job;

/* The sums have a row for each of the results' channels, if that is nearer to how the weights lie. */
static bool has_results_first(const ptk_convolution_args *a)
{
    return a->source_step < a->result_step;
}

static void sum_over_pixels(const correlation_job *job, chunk own, matrix results, ptk_span pixels, float *sums)
{
    const patches *p = &job->patches;
    const bool is_swapped = has_results_first(&job->a);
    const int64_t step = is_pointwise(&p->phase) ? pixels.end - pixels.begin : BLOCK_DEPTH;
    float *patch = sums + SUMS_FLOATS;
    memset(sums, 0, sizeof(float[PATCH_STRIDE]) * (size_t)(is_swapped ? results.cols : depth_of(own)));
    for (int64_t first = pixels.begin; first < pixels.end; first += step) {
        const ptk_span live = find_live_run(p, own, (ptk_span){first, ptk_min(pixels.end, first + step)}, step);
        if (live.begin == live.end)
            continue;
        const matrix gathered = gather_patches(p, own, live.begin, live.end - live.begin, patch);
        const matrix given = block_of(results, live.begin, 0, gathered.rows, results.cols);
        multiply(transposed(is_swapped ? given : gathered), is_swapped ? gathered : given,
                 plain_destination(sums, PTK_F32, PATCH_STRIDE, true), job->a.precision, patch + PATCH_FLOATS);
    }
}

/* The rows of `sums` go to weights that are so far apart, and likewise the columns. */
static void put_weights(matrix sums, float *to, int64_t row_step, int64_t col_step, bool add)
{
    for (int64_t r = 0; r < sums.rows; r++, to += row_step) {
        const float *from = (const float *)sums.data + r * sums.row_step;
        for (int64_t c = 0; col_step == 1 && c < sums.cols; c += LANES)
            vec_put(to, PTK_F32, c, sums.cols - c, vec_read(from, PTK_F32, c, sums.cols - c), add);
        for (int64_t c = 0; col_step != 1 && c < sums.cols; c++)
            to[c * col_step] = add ? to[c * col_step] + from[c] : from[c];
    }
}

static void correlate_block(const void *context, int64_t task, float *sums)
{
    const correlation_job *job = context;
    const ptk_convolution_args a = job->a;
    const patches *p = &job->patches;
    const chunk own = find_chunk(p, task % p->chunks);
    const int64_t col = task / p->chunks % job->col_blocks * job->block_cols, part = task / p->chunks / job->col_blocks;
    const matrix all = row_major(job->results, a.result_type, p->phase.pixels, a.result_channels, a.result_channels);
    const matrix results = block_of(all, 0, col, all.rows, job->block_cols);
    sum_over_pixels(job, own, results, ptk_results_of_part(job->offsets, a, part), sums);
    for (int64_t tap = 0; tap < own.taps; tap++) {
        const int64_t number = p->phase.taps[own.first_tap + tap].number, skip = tap * own.channels;
        float *to = job->parts + part * ptk_count_weights(a) + ptk_find_weight(a, number, own.first_channel, col);
        if (has_results_first(&a))
            put_weights(row_major(sums + skip, PTK_F32, results.cols, own.channels, PATCH_STRIDE), to, a.result_step,
                        a.source_step, a.add);
        else
            put_weights(row_major(sums + skip * PATCH_STRIDE, PTK_F32, own.channels, results.cols, PATCH_STRIDE), to,
                        a.source_step, a.result_step, a.add);
    }
}

/* Blocks of columns do not change a sum, so they may be cut finer for more threads. */
static void cut_columns(correlation_job *job, int64_t threads)
{
    const int64_t cols = job->a.result_channels, others = job->a.parts * job->patches.chunks;
    const int64_t wanted = ptk_max(ptk_ceil_div(cols, BLOCK_COLS), threads > 1 ? ptk_ceil_div(4 * threads, others) : 1);
    job->block_cols = ptk_round_up(ptk_ceil_div(cols, wanted), PANEL_WIDTH);
    job->col_blocks = ptk_ceil_div(cols, job->block_cols);
}

VECTOR_KERNEL(correlate)
{
    correlation_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args *a = &job.a;
    if (a->is_depthwise)
        return suits_runs(a) ? correlate_in_runs(call) : correlate_depthwise(call);
    if (job.corners)
        return correlate_pooled(call);
    if (choose_scheme(a))
        return correlate_by_winograd(call);
    job.patches = (patches){.sources = job.sources, .type = a->source_type, .channels = a->source_channels};
    find_phase(a->rule, ptk_live_rows(job.offsets, a->rows), 0, &job.patches.phase);
    cut_into_chunks(&job.patches, CHUNK_DEPTH);
    cut_columns(&job, call->team->threads);
    return ptk_run_tasks(call, a->parts * job.col_blocks * job.patches.chunks,
                         SUMS_FLOATS + PATCH_FLOATS + MULTIPLY_SCRATCH, correlate_block, &job);
}
