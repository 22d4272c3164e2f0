/* Convolutions of each channel alone. The lanes run along the channels, and the weights are copied to [tap, channel].
 */
#include "backends/cpu/vector/depthwise.h"

#include "backends/cpu/vector/phase.h"

enum { GROUP_VECTORS = 4, GROUP_CHANNELS = GROUP_VECTORS * LANES, TASK_CHANNELS = 256 };

/* Those of one pixel that fall on a source. */
typedef struct live_taps {
    int count;
    int64_t sources[MAX_PHASE_TAPS], weights[MAX_PHASE_TAPS]; /* where their channels start */
} live_taps;

VECTOR_INLINE void list_live_taps(const phase *p, cursor c, int64_t channels, int64_t weight_stride, live_taps *live)
{
    const bool has_all = has_all_taps(p, c);
    const int64_t origin = source_at(p, c);
    int count = 0;
    for (int tap = 0; tap < p->tap_count; tap++) {
        live->sources[count] = (origin + p->taps[tap].distance) * channels;
        live->weights[count] = p->taps[tap].number * weight_stride;
        count += has_all || has_tap(p, c, tap);
    }
    live->count = count;
}

typedef struct depthwise_job {
    const int32_t *offsets;
    const void *sources;
    const float *weight;
    void *results;
    ptk_convolution_args a;

    const phase *phase;
    float *packed;
} depthwise_job;

/* Rows of weights end in zeros, so that whole groups can be read. */
static int64_t packed_stride(const ptk_convolution_args *a)
{
    return ptk_round_up(a->result_channels, GROUP_CHANNELS);
}

VECTOR_INLINE void convolve_group(const depthwise_job *job, const live_taps *live, int64_t result, int64_t channel,
                                  int64_t left)
{
    const ptk_convolution_args *a = &job->a;
    vec sums[GROUP_VECTORS] = {0};
    for (int tap = 0; tap < live->count; tap++) {
        PTK_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const int64_t c = channel + v * LANES;
            sums[v] = vec_fma(
                read_operand(job->sources, a->source_type, a->precision, live->sources[tap] + c, left - v * LANES),
                vec_load(job->packed + live->weights[tap] + c), sums[v]);
        }
    }
    PTK_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        if (v * LANES < left)
            vec_put(job->results, a->result_type, result + channel + v * LANES, left - v * LANES, sums[v], a->add);
}

VECTOR_INLINE void convolve_as(const depthwise_job *job, int64_t begin, int64_t end)
{
    const int64_t channels = job->a.result_channels;
    live_taps live;
    cursor c = place_cursor(job->phase, begin);
    for (int64_t pixel = begin; pixel < end; pixel++, move_cursor(job->phase, &c)) {
        const int64_t result = result_at(job->phase, c) * channels;
        list_live_taps(job->phase, c, channels, packed_stride(&job->a), &live);
        int64_t channel = 0;
        for (; channel + GROUP_CHANNELS <= channels; channel += GROUP_CHANNELS)
            convolve_group(job, &live, result, channel, GROUP_CHANNELS);
        if (channel < channels)
            convolve_group(job, &live, result, channel, channels - channel);
    }
}

static void convolve_pixels(const void *context, int64_t begin, int64_t end)
{
    depthwise_job job = *(const depthwise_job *)context;
    FOR_ITS_TYPES(job.a, convolve_as(&job, begin, end))
}

ptk_status convolve_depthwise(const ptk_cpu_call *call)
{
    depthwise_job job;
    PTK_BIND(job, call);
    const ptk_convolution_args a = job.a;
    const int64_t stride = packed_stride(&a);
    PTK_TRY(ptk_shared_scratch(call, ptk_count_taps(a.rule) * stride, &job.packed));
    for (int64_t tap = 0; tap < ptk_count_taps(a.rule); tap++)
        for (int64_t c = 0; c < stride; c++)
            job.packed[tap * stride + c] =
                c < a.result_channels ? ptk_round_to(a.precision, job.weight[ptk_find_weight(a, tap, 0, c)]) : 0.0f;
    phase own;
    job.phase = &own;
    for (int number = 0; number < count_phases(a.rule); number++) {
        find_phase(a.rule, ptk_live_rows(job.offsets, a.rows), number, &own);
        PTK_TRY(ptk_run_ranges(call, own.pixels, ptk_row_grain(a.result_channels), convolve_pixels, &job));
    }
    return PTK_OK;
}

typedef struct correlation_job {
    const int32_t *offsets;
    const void *sources, *results;
    float *parts;
    ptk_convolution_args a;

    const phase *phase;
} correlation_job;

VECTOR_INLINE void correlate_group(const correlation_job *job, const live_taps *live, int64_t result, int64_t channel,
                                   int64_t left, float *sums)
{
    const ptk_convolution_args *a = &job->a;
    vec given[GROUP_VECTORS];
    PTK_UNROLL
    for (int v = 0; v < GROUP_VECTORS; v++)
        given[v] =
            read_operand(job->results, a->result_type, a->precision, result + channel + v * LANES, left - v * LANES);
    for (int tap = 0; tap < live->count; tap++) {
        const int64_t first = live->sources[tap] + channel;
        float *own = sums + live->weights[tap];
        PTK_UNROLL
        for (int v = 0; v < GROUP_VECTORS; v++) {
            const vec source =
                read_operand(job->sources, a->source_type, a->precision, first + v * LANES, left - v * LANES);
            vec_store(own + v * LANES, vec_fma(source, given[v], vec_load(own + v * LANES)));
        }
    }
}

VECTOR_INLINE void correlate_as(const correlation_job *job, ptk_span pixels, ptk_span channels, float *sums)
{
    const int64_t all = job->a.result_channels;
    live_taps live;
    cursor c = place_cursor(job->phase, pixels.begin);
    for (int64_t pixel = pixels.begin; pixel < pixels.end; pixel++, move_cursor(job->phase, &c)) {
        list_live_taps(job->phase, c, all, TASK_CHANNELS, &live);
        int64_t channel = channels.begin;
        for (; channel + GROUP_CHANNELS <= channels.end; channel += GROUP_CHANNELS)
            correlate_group(job, &live, pixel * all, channel, GROUP_CHANNELS, sums + channel - channels.begin);
        if (channel < channels.end)
            correlate_group(job, &live, pixel * all, channel, channels.end - channel, sums + channel - channels.begin);
    }
}

static void correlate_part(const void *context, int64_t task, float *sums)
{
    correlation_job job = *(const correlation_job *)context;
    const int64_t across = ptk_ceil_div(job.a.result_channels, TASK_CHANNELS), part = task / across;
    const int64_t first = task % across * TASK_CHANNELS, taps = ptk_count_taps(job.a.rule);
    const ptk_span channels = {first, ptk_min(job.a.result_channels, first + TASK_CHANNELS)};
    memset(sums, 0, sizeof(float[TASK_CHANNELS]) * (size_t)taps);
    FOR_ITS_TYPES(job.a, correlate_as(&job, ptk_results_of_part(job.offsets, job.a, part), channels, sums))
    for (int64_t c = channels.begin; c < channels.end; c++)
        for (int64_t tap = 0; tap < taps; tap++)
            ptk_put(job.parts, PTK_F32, part * ptk_count_weights(job.a) + ptk_find_weight(job.a, tap, 0, c),
                    sums[tap * TASK_CHANNELS + c - first], job.a.add);
}

ptk_status correlate_depthwise(const ptk_cpu_call *call)
{
    correlation_job job;
    PTK_BIND(job, call);
    phase own;
    find_phase(job.a.rule, ptk_live_rows(job.offsets, job.a.rows), 0, &own);
    job.phase = &own;
    return ptk_run_tasks(call, job.a.parts * ptk_ceil_div(job.a.result_channels, TASK_CHANNELS),
                         own.tap_count * TASK_CHANNELS, correlate_part, &job);
}
