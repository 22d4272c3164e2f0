#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/slabs.h"

enum { SLAB_ROWS = 64 };

static slabs cut_rows(const int32_t *offsets, const ptk_norm_args *a)
{
    return (slabs){offsets, a->rows, a->by_segment, 1, SLAB_ROWS};
}

/* Rows without a gain give zeros, forward and backward. */
static void put_zeros(void *buffer, int32_t type, slab own, int64_t cols, bool accumulate)
{
    const int64_t end = (own.begin + own.rows) * cols;
    for (int64_t i = own.begin * cols; i < end; i += LANES)
        vec_put(buffer, type, i, end - i, vec_zero(), accumulate);
}

typedef struct forward_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *bias;
    void *y;
    float *statistics;
    ptk_norm_args a;
    slabs slabs;
} forward_job;

/* Two sums side by side, since one would wait for the latency of each addition. */
VECTOR_INLINE float sum_deviations(const void *x, int32_t type, int64_t cols, float centre, bool squared)
{
    vec sums[2] = {vec_zero(), vec_zero()};
    for (int64_t first = 0; first < cols; first += 2 * LANES) {
        PTK_UNROLL
        for (int half = 0; half < 2; half++) {
            const int64_t c = first + half * LANES;
            const vec value = vec_read(x, type, c, cols - c), deviation = vec_first(value - centre, cols - c);
            sums[half] = squared ? vec_fma(deviation, deviation, sums[half]) : sums[half] + value;
        }
    }
    return vec_sum(sums[0] + sums[1]);
}

VECTOR_INLINE void normalise_as(const forward_job *job, slab own, int32_t x_type, int32_t y_type)
{
    const int64_t cols = job->a.cols;
    void *y = job->y;
    for (int64_t row = own.begin; row < own.begin + own.rows; row++) {
        const void *x = advance(job->x, x_type, row * cols);
        const float mean = job->a.centred ? sum_deviations(x, x_type, cols, 0.0f, false) / (float)cols : 0.0f;
        const float scale = 1.0f / sqrtf(sum_deviations(x, x_type, cols, mean, true) / (float)cols + job->a.epsilon);
        job->statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN] = mean;
        job->statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE] = scale;
        if (own.group >= job->a.groups)
            continue;
        const float *gain = job->gain + own.group * cols, *bias = advance(job->bias, PTK_F32, own.group * cols);
        for (int64_t c = 0; c < cols; c += LANES) {
            const int64_t left = cols - c;
            const vec normalised = (vec_read(x, x_type, c, left) - mean) * scale;
            const vec shift = bias ? vec_read(bias, PTK_F32, c, left) : vec_zero();
            vec_write(y, y_type, row * cols + c, left, vec_fma(normalised, vec_read(gain, PTK_F32, c, left), shift));
        }
    }
}

static void normalise(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const forward_job *job = context;
    const slab own = find_slab(&job->slabs, task);
    if (job->a.x_type == PTK_F32 && job->a.y_type == PTK_F32)
        normalise_as(job, own, PTK_F32, PTK_F32);
    else
        normalise_as(job, own, job->a.x_type, job->a.y_type);
    if (own.group >= job->a.groups)
        put_zeros(job->y, job->a.y_type, own, job->a.cols, false);
}

VECTOR_KERNEL(norm_forward)
{
    forward_job job;
    PTK_BIND(job, call);
    job.slabs = cut_rows(job.offsets, &job.a);
    return ptk_run_tasks(call, count_slabs(&job.slabs), 0, normalise, &job);
}

typedef struct backward_job {
    const int32_t *offsets;
    const void *x;
    const float *gain, *statistics;
    const void *dy;
    void *dx;
    float *dgain, *dbias;
    ptk_norm_args a;
    slabs slabs;
    float *parts; /* for each slab, dgain and dbias, each padded to whole vectors */
} backward_job;

VECTOR_INLINE void differentiate_as(const backward_job *job, slab own, float *part, int32_t x_type, int32_t y_type)
{
    const int64_t cols = job->a.cols;
    const float *gain = job->gain + own.group * cols;
    const bool accumulate = PTK_ACCUMULATES(job->a, PTK_NORM_X);
    float *dgain = part, *dbias = part + ptk_round_up(cols, LANES);
    void *dx = job->dx;
    for (int64_t row = own.begin; row < own.begin + own.rows; row++) {
        const void *x = advance(job->x, x_type, row * cols), *dy = advance(job->dy, y_type, row * cols);
        const float mean = job->statistics[row * PTK_NORM_STATISTICS + PTK_NORM_MEAN];
        const float scale = job->statistics[row * PTK_NORM_STATISTICS + PTK_NORM_SCALE];
        vec plain = vec_zero(), weighted = vec_zero();
        for (int64_t c = 0; c < cols; c += LANES) {
            const vec normalised = (vec_read(x, x_type, c, cols - c) - mean) * scale;
            const vec g = vec_read(dy, y_type, c, cols - c), gained = g * vec_read(gain, PTK_F32, c, cols - c);
            plain += gained;
            weighted = vec_fma(gained, normalised, weighted);
            vec_store(dgain + c, vec_fma(g, normalised, vec_load(dgain + c)));
            vec_store(dbias + c, g + vec_load(dbias + c));
        }
        const vec shift = vec_set(job->a.centred ? vec_sum(plain) / (float)cols : 0.0f);
        const vec slope = vec_set(vec_sum(weighted) / (float)cols * scale);
        for (int64_t c = 0; c < cols; c += LANES) {
            const vec gained = vec_read(dy, y_type, c, cols - c) * vec_read(gain, PTK_F32, c, cols - c);
            const vec common = vec_fma(vec_read(x, x_type, c, cols - c) - mean, slope, shift);
            vec_put(dx, x_type, row * cols + c, cols - c, (gained - common) * scale, accumulate);
        }
    }
}

static void differentiate(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const backward_job *job = context;
    const slab own = find_slab(&job->slabs, task);
    const int64_t part_size = 2 * ptk_round_up(job->a.cols, LANES);
    float *part = memset(job->parts + task * part_size, 0, (size_t)part_size * sizeof(float));
    if (own.group >= job->a.groups)
        put_zeros(job->dx, job->a.x_type, own, job->a.cols, PTK_ACCUMULATES(job->a, PTK_NORM_X));
    else if (job->a.x_type == PTK_F32 && job->a.y_type == PTK_F32)
        differentiate_as(job, own, part, PTK_F32, PTK_F32);
    else
        differentiate_as(job, own, part, job->a.x_type, job->a.y_type);
}

/* Each group has a task for its gain and one for its bias. */
static void add_parts(const void *context, int64_t task, float *scratch)
{
    (void)scratch;
    const backward_job *job = context;
    const int64_t cols = job->a.cols, padded = ptk_round_up(cols, LANES), group = task / 2, is_bias = task % 2;
    float *gradient = is_bias ? job->dbias : job->dgain;
    if (gradient)
        add_up_slabs(&job->slabs, group, job->parts + is_bias * padded, 2 * padded, cols, gradient + group * cols,
                     PTK_ACCUMULATES(job->a, is_bias ? PTK_NORM_BIAS : PTK_NORM_GAIN));
}

VECTOR_KERNEL(norm_backward)
{
    backward_job job;
    PTK_BIND(job, call);
    job.slabs = cut_rows(job.offsets, &job.a);
    const int64_t parts = count_slabs(&job.slabs);
    PTK_TRY(ptk_shared_scratch(call, ptk_max(1, parts) * 2 * ptk_round_up(job.a.cols, LANES), &job.parts));
    PTK_TRY(ptk_run_tasks(call, parts, 0, differentiate, &job));
    return ptk_run_tasks(call, 2 * job.a.groups, 0, add_parts, &job);
}
