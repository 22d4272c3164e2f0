/* Batch norm and its like. Every pass reads memory in order, with the values for each channel in L1. */
#include "backends/cpu/vector/kernels.h"

/* What is known of each channel, in rows of whole vectors. */
typedef struct channel_table {
    float *mean, *inverse_spread, *factor; /* the last is the second times the gain */
    float *shift, *tilt;                   /* backward: the means of the gradient, plain and times the normalised x */
} channel_table;

static ptk_status fill_table(const ptk_cpu_call *call, ptk_channel_args a, const float *moments, const float *gain,
                             const float *merged, channel_table *t)
{
    const int64_t stride = ptk_round_up(a.channels, LANES), rows = sizeof *t / sizeof t->mean;
    float *all;
    PTK_TRY(ptk_shared_scratch(call, rows * stride, &all));
    memset(all, 0, (size_t)(rows * stride) * sizeof(float));
    *t = (channel_table){all, all + stride, all + 2 * stride, all + 3 * stride, all + 4 * stride};
    for (int64_t c = 0; c < a.channels; c++) {
        t->mean[c] = moments ? moments[c] : 0.0f;
        t->inverse_spread[c] = ptk_inverse_spread(moments, a, c);
        t->factor[c] = t->inverse_spread[c] * (gain ? gain[c] : 1.0f);
        if (merged) {
            const float count = merged[ptk_find_sum(a, 0, PTK_SUM_COUNT, c)];
            t->shift[c] = merged[ptk_find_sum(a, 0, PTK_SUM_FIRST, c)] / count;
            t->tilt[c] = merged[ptk_find_sum(a, 0, PTK_SUM_SECOND, c)] / count;
        }
    }
    return PTK_OK;
}

/* Visits the vectors of some pixels. `at` is the first entry of each, `c` its channel, and `left` as for vec_read. */
#define FOR_VECTORS(a, span)                                                          \
    for (int64_t pixel = (span).begin; pixel < (span).end; pixel++)                   \
        for (int64_t c = 0, at = pixel * (a).channels, left = (a).channels; left > 0; \
             c += LANES, at += LANES, left -= LANES)

VECTOR_INLINE void add_to(float *sums, vec term)
{
    vec_store(sums, vec_load(sums) + term);
}

static int64_t count_sum_floats(ptk_channel_args a)
{
    return 2 * ptk_round_up(a.channels, LANES);
}

static void store_part(float *parts, ptk_channel_args a, int64_t part, ptk_span span, const float *sums)
{
    for (int64_t c = 0; c < a.channels; c++)
        ptk_store_sums(parts, a, part, c, (float)(span.end - span.begin), sums[c], sums[count_sum_floats(a) / 2 + c]);
}

typedef struct moments_job {
    const int32_t *offsets;
    const void *x;
    float *parts;
    ptk_channel_args a;
} moments_job;

VECTOR_INLINE void measure_as(moments_job job, ptk_span span, float *means)
{
    float *squares = means + count_sum_floats(job.a) / 2;
    FOR_VECTORS (job.a, span)
        add_to(means + c, vec_read(job.x, job.a.type, at, left));
    for (int64_t c = 0; c < job.a.channels; c += LANES)
        vec_store(means + c, vec_load(means + c) / (float)ptk_max(1, span.end - span.begin));
    FOR_VECTORS (job.a, span) {
        const vec deviation = vec_read(job.x, job.a.type, at, left) - vec_load(means + c);
        add_to(squares + c, deviation * deviation);
    }
}

static void measure_part(const void *context, int64_t part, float *sums)
{
    moments_job job = *(const moments_job *)context;
    const ptk_span span = ptk_pixels_of_part(job.offsets, job.a, part);
    memset(sums, 0, (size_t)count_sum_floats(job.a) * sizeof(float));
    FOR_ITS_FLOAT_TYPE(job.a.type, measure_as(job, span, sums))
    store_part(job.parts, job.a, part, span, sums);
}

VECTOR_KERNEL(channel_moments)
{
    moments_job job;
    PTK_BIND(job, call);
    return ptk_run_tasks(call, job.a.parts, count_sum_floats(job.a), measure_part, &job);
}

typedef struct map_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *bias;
    const void *residual;
    const float *moments;
    void *y;
    ptk_channel_args a;
    channel_table table;
} map_job;

VECTOR_INLINE void map_as(map_job job, ptk_span span)
{
    FOR_VECTORS (job.a, span) {
        vec z = vec_fma(vec_read(job.x, job.a.type, at, left) - vec_load(job.table.mean + c),
                        vec_load(job.table.factor + c), vec_read(job.bias, PTK_F32, c, left));
        if (job.residual)
            z += vec_read(job.residual, job.a.type, at, left);
        vec_write(job.y, job.a.type, at, left, vec_if_less(z, vec_zero(), z * job.a.slope, z));
    }
}

static void map_pixels(const void *context, int64_t begin, int64_t end)
{
    map_job job = *(const map_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.type, map_as(job, (ptk_span){begin, end}))
}

VECTOR_KERNEL(channel_map_forward)
{
    map_job job;
    PTK_BIND(job, call);
    PTK_TRY(fill_table(call, job.a, job.moments, job.gain, NULL, &job.table));
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows) * job.a.pixels, ptk_row_grain(job.a.channels),
                          map_pixels, &job);
}

VECTOR_INLINE vec read_gradient(const void *y, const void *dy, ptk_channel_args a, int64_t at, int64_t left)
{
    const vec gradient = vec_read(dy, a.type, at, left);
    return y ? vec_if_less(vec_zero(), vec_read(y, a.type, at, left), gradient, gradient * a.slope) : gradient;
}

VECTOR_INLINE vec standardise(vec x, channel_table table, int64_t channel)
{
    return (x - vec_load(table.mean + channel)) * vec_load(table.inverse_spread + channel);
}

typedef struct sums_job {
    const int32_t *offsets;
    const void *x;
    const float *moments;
    const void *y, *dy;
    float *parts;
    ptk_channel_args a;
    channel_table table;
} sums_job;

VECTOR_INLINE void sum_as(sums_job job, ptk_span span, float *plain)
{
    float *weighted = plain + count_sum_floats(job.a) / 2;
    FOR_VECTORS (job.a, span) {
        const vec gradient = read_gradient(job.y, job.dy, job.a, at, left);
        add_to(plain + c, gradient);
        if (job.x)
            add_to(weighted + c, gradient * standardise(vec_read(job.x, job.a.type, at, left), job.table, c));
    }
}

static void sum_part(const void *context, int64_t part, float *sums)
{
    sums_job job = *(const sums_job *)context;
    const ptk_span span = ptk_pixels_of_part(job.offsets, job.a, part);
    memset(sums, 0, (size_t)count_sum_floats(job.a) * sizeof(float));
    FOR_ITS_FLOAT_TYPE(job.a.type, sum_as(job, span, sums))
    store_part(job.parts, job.a, part, span, sums);
}

VECTOR_KERNEL(channel_sums)
{
    sums_job job;
    PTK_BIND(job, call);
    PTK_TRY(fill_table(call, job.a, job.moments, NULL, NULL, &job.table));
    return ptk_run_tasks(call, job.a.parts, count_sum_floats(job.a), sum_part, &job);
}

typedef struct backward_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *moments, *merged;
    const void *y, *dy;
    void *dx, *dresidual;
    ptk_channel_args a;
    channel_table table;
} backward_job;

VECTOR_INLINE void differentiate_as(backward_job job, ptk_span span)
{
    const channel_table t = job.table;
    FOR_VECTORS (job.a, span) {
        vec gradient = read_gradient(job.y, job.dy, job.a, at, left);
        vec_put(job.dresidual, job.a.type, at, left, gradient, PTK_ACCUMULATES(job.a, PTK_CHANNELS_RESIDUAL));
        if (job.merged)
            gradient -= vec_fma(standardise(vec_read(job.x, job.a.type, at, left), t, c), vec_load(t.tilt + c),
                                vec_load(t.shift + c));
        vec_put(job.dx, job.a.type, at, left, gradient * vec_load(t.factor + c),
                PTK_ACCUMULATES(job.a, PTK_CHANNELS_X));
    }
}

static void differentiate_pixels(const void *context, int64_t begin, int64_t end)
{
    backward_job job = *(const backward_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.type, differentiate_as(job, (ptk_span){begin, end}))
}

VECTOR_KERNEL(channel_map_backward)
{
    backward_job job;
    PTK_BIND(job, call);
    PTK_TRY(fill_table(call, job.a, job.moments, job.gain, job.merged, &job.table));
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows) * job.a.pixels, ptk_row_grain(job.a.channels),
                          differentiate_pixels, &job);
}
