/* Depthwise convolutions of 3 x 3 taps with no stride. A run of results along a line shares its sources and weights in
 * registers, which takes a third of the reads. */
#include "backends/cpu/vector/depthwise.h"

#include <stdlib.h>

enum { SIDE = 3, TAPS = SIDE * SIDE, RUN_PIXELS = 6, RUN_SOURCES = RUN_PIXELS + SIDE - 1 };

static bool is_centred(ptk_axis_rule axis)
{
    return axis.taps == SIDE && axis.scale == 1 && axis.divisor == 1 && axis.offset == -axis.step;
}

bool suits_runs(const ptk_convolution_args *a)
{
    const ptk_tap_rule rule = a->rule;
    return is_centred(rule.height) && is_centred(rule.width) &&
           rule.depth.taps * rule.depth.sources * rule.depth.results == 1;
}

/* A run's pixels are a dilation apart, so a line falls into that many combs. */
static int64_t count_runs_in_line(ptk_axis_rule width)
{
    return abs(width.step) * ptk_ceil_div(width.results, abs(width.step) * RUN_PIXELS);
}

static int64_t count_runs(const int32_t *offsets, const ptk_convolution_args *a)
{
    return ptk_live_rows(offsets, a->rows) * a->rule.height.results * count_runs_in_line(a->rule.width);
}

/* Padding, and results past the end of the line, point to the zeros. */
typedef struct run {
    const void *sources[SIDE][RUN_SOURCES], *results[RUN_PIXELS];
} run;

VECTOR_INLINE void find_run(const ptk_convolution_args *a, const void *sources, const void *results, const float *zeros,
                            int64_t number, run *out)
{
    const int64_t height = a->rule.height.results, width = a->rule.width.results, channels = a->result_channels;
    const int64_t spacing = abs(a->rule.width.step), in_line = count_runs_in_line(a->rule.width);
    const int64_t line = number / in_line, row = line % height, within = number % in_line;
    const int64_t first = within / spacing * spacing * RUN_PIXELS + within % spacing;
    for (int r = 0; r < SIDE; r++) {
        const int64_t down = (r - 1) * a->rule.height.step;
        for (int s = 0; s < RUN_SOURCES; s++) {
            const int64_t col = first + (s - 1) * spacing;
            const bool exists = row + down >= 0 && row + down < height && col >= 0 && col < width;
            out->sources[r][s] =
                exists ? advance(sources, a->source_type, ((line + down) * width + col) * channels) : zeros;
        }
    }
    for (int64_t p = 0, col = first; p < RUN_PIXELS; p++, col += spacing)
        out->results[p] = col < width ? advance(results, a->result_type, (line * width + col) * channels) : zeros;
}

/* Of the weights in the order of a run's sources, as [vector of channels][tap][lane]. */
static int64_t find_packed(const ptk_convolution_args *a, int tap, int64_t channel)
{
    const int own = a->rule.width.step > 0 ? tap : tap / SIDE * SIDE + SIDE - 1 - tap % SIDE;
    return (channel / LANES * TAPS + own) * LANES + channel % LANES;
}

typedef struct convolution_job {
    const int32_t *offsets;
    const void *sources;
    const float *weight;
    void *results;
    ptk_convolution_args a;

    float *zeros, *packed;
} convolution_job;

VECTOR_INLINE void convolve_vector(const convolution_job *job, const run *own, int64_t channel, int64_t left)
{
    const ptk_convolution_args *a = &job->a;
    const float *weights = job->packed + channel * TAPS;
    vec sums[RUN_PIXELS] = {0};
    PTK_UNROLL
    for (int r = 0; r < SIDE; r++) {
        vec line[RUN_SOURCES];
        PTK_UNROLL
        for (int s = 0; s < RUN_SOURCES; s++)
            line[s] = read_operand(own->sources[r][s], a->source_type, a->precision, channel, left);
        FOR_TILE (tap, SIDE, p, RUN_PIXELS)
            sums[p] = vec_fma(line[p + tap], vec_load(weights + (r * SIDE + tap) * LANES), sums[p]);
    }
    PTK_UNROLL
    for (int p = 0; p < RUN_PIXELS; p++)
        if (own->results[p] != job->zeros)
            vec_put((void *)own->results[p], a->result_type, channel, left, sums[p], a->add);
}

VECTOR_INLINE void convolve_as(const convolution_job *job, int64_t begin, int64_t end)
{
    const int64_t channels = job->a.result_channels, whole = channels / LANES * LANES;
    for (int64_t number = begin; number < end; number++) {
        run own;
        find_run(&job->a, job->sources, job->results, job->zeros, number, &own);
        for (int64_t channel = 0; channel < whole; channel += LANES)
            convolve_vector(job, &own, channel, LANES);
        if (whole < channels)
            convolve_vector(job, &own, whole, channels - whole);
    }
}

static void convolve_some(const void *context, int64_t begin, int64_t end)
{
    convolution_job job = *(const convolution_job *)context;
    FOR_ITS_TYPES(job.a, convolve_as(&job, begin, end))
}

ptk_status convolve_in_runs(const ptk_cpu_call *call)
{
    convolution_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args a = job.a;
    const int64_t stride = ptk_round_up(a.result_channels, LANES);
    PTK_TRY(ptk_shared_scratch(call, (1 + TAPS) * stride, &job.zeros));
    memset(job.zeros, 0, (size_t)((1 + TAPS) * stride) * sizeof(float));
    job.packed = job.zeros + stride;
    for (int tap = 0; tap < TAPS; tap++)
        for (int64_t c = 0; c < a.result_channels; c++)
            job.packed[find_packed(&a, tap, c)] = ptk_round_to(a.precision, job.weight[ptk_find_weight(a, tap, 0, c)]);
    return ptk_run_ranges(call, count_runs(job.offsets, &a), ptk_row_grain(RUN_PIXELS * stride), convolve_some, &job);
}

typedef struct correlation_job {
    const int32_t *offsets;
    const void *sources, *results;
    float *parts;
    ptk_convolution_args a;

    int64_t block_channels;
} correlation_job;

VECTOR_INLINE void correlate_vector(const ptk_convolution_args *a, const run *own, int64_t channel, int64_t left,
                                    float *sums)
{
    vec given[RUN_PIXELS];
    PTK_UNROLL
    for (int p = 0; p < RUN_PIXELS; p++)
        given[p] = read_operand(own->results[p], a->result_type, a->precision, channel, left);
    PTK_UNROLL
    for (int r = 0; r < SIDE; r++) {
        vec line[RUN_SOURCES];
        PTK_UNROLL
        for (int s = 0; s < RUN_SOURCES; s++)
            line[s] = read_operand(own->sources[r][s], a->source_type, a->precision, channel, left);
        PTK_UNROLL
        for (int tap = 0; tap < SIDE; tap++) {
            float *place = sums + channel * TAPS + (r * SIDE + tap) * LANES;
            vec sum = vec_load(place);
            PTK_UNROLL
            for (int p = 0; p < RUN_PIXELS; p++)
                sum = vec_fma(line[p + tap], given[p], sum);
            vec_store(place, sum);
        }
    }
}

VECTOR_INLINE void correlate_as(const correlation_job *job, int64_t part, ptk_span channels, const float *zeros,
                                float *sums)
{
    const int64_t runs = count_runs(job->offsets, &job->a), whole = channels.end / LANES * LANES;
    for (int64_t number = runs * part / job->a.parts; number < runs * (part + 1) / job->a.parts; number++) {
        run own;
        find_run(&job->a, job->sources, job->results, zeros, number, &own);
        for (int64_t channel = channels.begin; channel < whole; channel += LANES)
            correlate_vector(&job->a, &own, channel, LANES, sums);
        if (whole < channels.end)
            correlate_vector(&job->a, &own, whole, channels.end - whole, sums);
    }
}

static void correlate_block(const void *context, int64_t task, float *zeros)
{
    correlation_job job = *(const correlation_job *)context;
    const ptk_convolution_args a = job.a;
    const int64_t stride = ptk_round_up(a.result_channels, LANES), across = ptk_ceil_div(stride, job.block_channels);
    const int64_t part = task / across, first = task % across * job.block_channels;
    const ptk_span channels = {first, ptk_min(a.result_channels, first + job.block_channels)};
    float *sums = zeros + stride, *to = job.parts + part * ptk_count_weights(a);
    memset(zeros, 0, (size_t)((1 + TAPS) * stride) * sizeof(float));
    FOR_ITS_TYPES(job.a, correlate_as(&job, part, channels, zeros, sums))
    for (int tap = 0; tap < TAPS; tap++)
        for (int64_t c = channels.begin; c < channels.end; c++)
            ptk_put(to, PTK_F32, ptk_find_weight(a, tap, 0, c), sums[find_packed(&a, tap, c)], a.add);
}

ptk_status correlate_in_runs(const ptk_cpu_call *call)
{
    correlation_job job;
    PTK_BIND(job, call);
    /* Blocks of channels do not change a sum, so they may be cut finer for more threads. */
    const int64_t stride = ptk_round_up(job.a.result_channels, LANES), threads = call->team->threads;
    const int64_t wanted = threads > 1 ? ptk_ceil_div(4 * threads, job.a.parts) : 1;
    job.block_channels = ptk_round_up(ptk_ceil_div(stride, wanted), LANES);
    return ptk_run_tasks(call, job.a.parts * ptk_ceil_div(stride, job.block_channels), (1 + TAPS) * stride,
                         correlate_block, &job);
}
