/* A convolution with so few channels in its results that most lanes of a tile would idle. One product gives each source
 * pixel's share for all taps, side by side, and each result then adds up its own. */
#include "backends/cpu/vector/convolution.h"
#include "backends/cpu/vector/phase.h"
#include "backends/cpu/vector/product.h"

enum { MOST_RESULT_CHANNELS = 4, MOST_SHARES = 48, MOST_SOURCE_CHANNELS = 512 };
_Static_assert((int)MOST_RESULT_CHANNELS <= (int)LANES, "a vector holds a result");

typedef struct shares_job {
    const int32_t *offsets;
    const void *sources;
    const float *weight;
    void *results;
    ptk_convolution_args a;

    const phase *phase;
    int64_t source_pixels, cols;
    float *packed, *shares;
} shares_job;

/* The shares then take no more memory than float32 sources. */
bool has_few_results(const ptk_convolution_args *a)
{
    const int64_t taps = ptk_count_taps(a->rule);
    return a->result_channels <= MOST_RESULT_CHANNELS && taps > 1 && taps * a->result_channels <= MOST_SHARES &&
           a->source_channels >= MOST_SHARES && a->source_channels <= MOST_SOURCE_CHANNELS;
}

static void pack_weights(const shares_job *job, float *copy)
{
    const ptk_convolution_args a = job->a;
    for (int64_t feeder = 0; feeder < a.source_channels; feeder++)
        for (int64_t col = 0; col < job->cols; col++)
            copy[feeder * job->cols + col] =
                job->weight[ptk_find_weight(a, col / a.result_channels, feeder, col % a.result_channels)];
    pack_panels(job->packed, PANEL_WIDTH, row_major(copy, PTK_F32, a.source_channels, job->cols, job->cols),
                a.precision);
}

static void multiply_sources(const void *context, int64_t task, float *scratch)
{
    const shares_job *job = context;
    const int64_t first = task * BLOCK_ROWS, depth = job->a.source_channels;
    const matrix all = row_major(job->sources, job->a.source_type, job->source_pixels, depth, depth);
    multiply_by_panels(block_of(all, first, 0, BLOCK_ROWS, depth),
                       packed_panels(job->packed, packed_depth(depth, job->a.precision)), job->cols,
                       plain_destination(job->shares + first * job->cols, PTK_F32, job->cols, false), job->a.precision,
                       scratch);
}

static void add_shares(const void *context, int64_t begin, int64_t end)
{
    const shares_job *job = context;
    const phase *p = job->phase;
    const int64_t channels = job->a.result_channels;
    cursor c = place_cursor(p, begin);
    for (int64_t pixel = begin; pixel < end; pixel++, move_cursor(p, &c)) {
        const bool has_all = has_all_taps(p, c);
        const int64_t origin = source_at(p, c);
        vec sum = vec_zero();
        for (int tap = 0; tap < p->tap_count; tap++)
            if (has_all || has_tap(p, c, tap))
                sum +=
                    vec_read(job->shares, PTK_F32,
                             (origin + p->taps[tap].distance) * job->cols + p->taps[tap].number * channels, channels);
        vec_put(job->results, job->a.result_type, result_at(p, c) * channels, channels, sum, job->a.add);
    }
}

ptk_status convolve_to_few_results(const ptk_cpu_call *call)
{
    shares_job job;
    PTK_BIND(job, call);
    const ptk_tap_rule rule = job.a.rule;
    const int64_t samples = ptk_live_rows(job.offsets, job.a.rows), depth = job.a.source_channels;
    job.source_pixels = samples * ptk_count_results(ptk_reverse_rule(rule));
    job.cols = ptk_count_taps(rule) * job.a.result_channels;
    const int64_t packed_floats = depth * ptk_round_up(job.cols, PANEL_WIDTH);
    PTK_TRY(ptk_shared_scratch(call, packed_floats + ptk_max(depth, job.source_pixels) * job.cols, &job.packed));
    job.shares = job.packed + packed_floats;
    pack_weights(&job, job.shares);
    PTK_TRY(
        ptk_run_tasks(call, ptk_ceil_div(job.source_pixels, BLOCK_ROWS), strip_scratch(depth), multiply_sources, &job));
    phase own;
    job.phase = &own;
    for (int number = 0; number < count_phases(rule); number++) {
        find_phase(rule, samples, number, &own);
        PTK_TRY(ptk_run_ranges(call, own.pixels, ptk_row_grain(job.cols), add_shares, &job));
    }
    return PTK_OK;
}
