/* Patches times weights: a convolution's forward pass, and the gradient of its input. A task takes a block of the
 * results through all chunks, whose weights stay in L2 for one turn each. */
#include "backends/cpu/vector/convolution.h"

#include "backends/cpu/vector/patches.h"
#include "backends/cpu/vector/strip.h"
#include "backends/cpu/vector/winograd_squares.h"

enum { GATHERED_ROWS = 4 * STRIP_ROWS }; /* they stay in L1 */

typedef struct convolution_job {
    const int32_t *offsets;
    const void *sources;
    const float *weight;
    void *results;
    const void *corners;
    ptk_convolution_args a;

    patches patches;
    int64_t panels, panel_floats; /* of each chunk */
    float *packed;
    int64_t block_pixels, block_cols;
} convolution_job;

static float *find_panel(const convolution_job *job, int64_t chunk_number, int64_t col)
{
    return job->packed + (chunk_number * job->panels + col / PANEL_WIDTH) * job->panel_floats;
}

/* The chunk's weights for one panel. Where no matrix can describe them as they lie, they are copied. */
static matrix find_weights(const convolution_job *job, chunk own, int64_t col, float *copy)
{
    const ptk_convolution_args a = job->a;
    const phase_tap *taps = job->patches.phase.taps + own.first_tap;
    const int64_t cols = ptk_min(PANEL_WIDTH, a.result_channels - col);
    const float *corner = job->weight + ptk_find_weight(a, 0, own.first_channel, col);
    if (own.taps == 1 && (a.source_step == 1 || a.result_step == 1))
        return (matrix){
            corner + ptk_find_weight(a, taps->number, 0, 0), PTK_F32, own.channels, cols, a.source_step, a.result_step};
    for (int64_t c = 0; c < cols; c++)
        for (int64_t tap = 0; tap < own.taps; tap++)
            for (int64_t k = 0; k < own.channels; k++)
                copy[c * PATCH_STRIDE + tap * own.channels + k] = corner[ptk_find_weight(a, taps[tap].number, k, c)];
    return transposed(row_major(copy, PTK_F32, cols, depth_of(own), PATCH_STRIDE));
}

static void pack_weights(const void *context, int64_t task, float *scratch)
{
    const convolution_job *job = context;
    const int64_t number = task % job->patches.chunks, col = task / job->patches.chunks * PANEL_WIDTH;
    pack_panels(find_panel(job, number, col), PANEL_WIDTH,
                find_weights(job, find_chunk(&job->patches, number), col, scratch), job->a.precision);
}

typedef struct block {
    ptk_span pixels;
    int64_t col, cols;
    destination to; /* of its first entry */
} block;

static void multiply_run(const convolution_job *job, block b, int64_t number, ptk_span pixels, float *scratch)
{
    const patches *p = &job->patches;
    const panel_row panels = {find_panel(job, number, b.col), job->panel_floats, PANEL_WIDTH, NULL};
    const int64_t step = is_pointwise(&p->phase) ? job->block_pixels : GATHERED_ROWS;
    for (int64_t first = pixels.begin; first < pixels.end; first += step) {
        const matrix left = gather_patches(p, find_chunk(p, number), first, ptk_min(step, pixels.end - first), scratch);
        multiply_by_panels(left, panels, b.cols, destination_at(b.to, first - b.pixels.begin, 0), job->a.precision,
                           scratch + GATHERED_ROWS * PATCH_STRIDE);
    }
}

/* The first chunk writes every entry, so later ones may leave out their zeros. */
static void multiply_chunks(const convolution_job *job, block b, float *scratch)
{
    multiply_run(job, b, 0, b.pixels, scratch);
    b.to.addend = b.to.data;
    for (int64_t number = 1; number < job->patches.chunks; number++) {
        for (ptk_span rest = b.pixels; rest.begin < rest.end;) {
            const ptk_span live = find_live_run(&job->patches, find_chunk(&job->patches, number), rest, STRIP_ROWS);
            multiply_run(job, b, number, live, scratch);
            rest.begin = live.end;
        }
    }
}

static void convolve_block(const void *context, int64_t task, float *scratch)
{
    const convolution_job *job = context;
    const ptk_convolution_args *a = &job->a;
    const phase *ph = &job->patches.phase;
    const int64_t across = ptk_ceil_div(a->result_channels, job->block_cols), first = task / across * job->block_pixels;
    const destination all = plain_destination(job->results, a->result_type, a->result_channels, a->add);
    block b = {.pixels = {first, ptk_min(ph->pixels, first + job->block_pixels)},
               .col = task % across * job->block_cols};
    b.cols = ptk_min(job->block_cols, a->result_channels - b.col);
    if (count_phases(a->rule) == 1 && (a->result_type == PTK_F32 || job->patches.chunks == 1)) {
        b.to = destination_at(all, first, b.col);
        multiply_chunks(job, b, scratch);
        return;
    }
    /* The results lie apart, or would round the partial sums. */
    float *sums = scratch;
    b.to = plain_destination(sums, PTK_F32, BLOCK_COLS, false);
    if (job->patches.chunks > 0)
        multiply_chunks(job, b, scratch + BLOCK_ROWS * BLOCK_COLS);
    else
        memset(sums, 0, sizeof(float[BLOCK_ROWS][BLOCK_COLS]));
    cursor c = place_cursor(ph, first);
    for (int64_t pixel = first; pixel < b.pixels.end; pixel++, move_cursor(ph, &c), sums += BLOCK_COLS)
        finish_sums(sums, 1, b.cols, destination_at(all, result_at(ph, c), b.col));
}

/* Blocks do not change a sum, so few pixels may be cut finer for more threads. */
static int64_t cut_into_blocks(convolution_job *job, int64_t threads)
{
    const int64_t pixels = job->patches.phase.pixels, cols = job->a.result_channels;
    const int64_t across = ptk_ceil_div(cols, BLOCK_COLS), least = threads > 1 ? ptk_ceil_div(4 * threads, across) : 1;
    const int64_t down = ptk_round_up(ptk_max(least, ptk_ceil_div(pixels, BLOCK_ROWS)), threads);
    job->block_cols = ptk_round_up(ptk_ceil_div(cols, across), PANEL_WIDTH);
    job->block_pixels = ptk_round_up(ptk_ceil_div(pixels, down), STRIP_ROWS);
    return ptk_ceil_div(pixels, job->block_pixels) * ptk_ceil_div(cols, job->block_cols);
}

static ptk_status convolve_phase(const ptk_cpu_call *call, convolution_job *job)
{
    patches *p = &job->patches;
    cut_into_chunks(p, CHUNK_DEPTH);
    job->panels = ptk_ceil_div(job->a.result_channels, PANEL_WIDTH);
    job->panel_floats = PANEL_WIDTH * packed_depth(p->chunk_taps * p->chunk_channels, job->a.precision);
    PTK_TRY(ptk_shared_scratch(call, ptk_max(1, p->chunks) * job->panels * job->panel_floats, &job->packed));
    PTK_TRY(ptk_run_tasks(call, p->chunks * job->panels, PANEL_WIDTH * PATCH_STRIDE, pack_weights, job));
    return ptk_run_tasks(call, cut_into_blocks(job, call->team->threads),
                         BLOCK_ROWS * BLOCK_COLS + GATHERED_ROWS * PATCH_STRIDE + strip_scratch(CHUNK_DEPTH),
                         convolve_block, job);
}

VECTOR_KERNEL(convolve)
{
    convolution_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args *a = &job.a;
    if (a->is_depthwise)
        return suits_runs(a) ? convolve_in_runs(call) : convolve_depthwise(call);
    if (job.corners)
        return convolve_pooled(call);
    if (choose_scheme(a))
        return convolve_by_winograd(call);
    if (has_few_results(a))
        return convolve_to_few_results(call);
    job.patches = (patches){.sources = job.sources, .type = a->source_type, .channels = a->source_channels};
    for (int number = 0; number < count_phases(a->rule); number++) {
        find_phase(a->rule, ptk_live_rows(job.offsets, a->rows), number, &job.patches.phase);
        if (job.patches.phase.pixels > 0 && (job.patches.phase.tap_count > 0 || !a->add))
            PTK_TRY(convolve_phase(call, &job));
    }
    return PTK_OK;
}
