#include "backends/cpu/vector/kernels.h"

enum { CHUNK_GRAIN = 32 };

/* weights -= rate * (factor * directions + decay * weights) */
static void descend(float *weights, const float *directions, float factor, float rate, float decay, int64_t begin,
                    int64_t end)
{
    for (int64_t i = begin; i < end; i += LANES) {
        const vec weight = vec_read(weights, PTK_F32, i, end - i);
        const vec direction = vec_fma(vec_set(decay), weight, vec_read(directions, PTK_F32, i, end - i) * factor);
        vec_write(weights, PTK_F32, i, end - i, vec_fma(vec_set(-rate), direction, weight));
    }
}

typedef struct sgd_job {
    const float *gradients, *hyper;
    float *weights;
    ptk_flat_args a;
} sgd_job;

static void sgd_range(const void *context, int64_t begin, int64_t end)
{
    const sgd_job *job = context;
    const float *hyper = job->hyper, unscale = hyper[PTK_HYPER_UNSCALE];
    if (unscale != 0.0f)
        descend(job->weights, job->gradients, unscale, hyper[PTK_HYPER_RATE], hyper[PTK_HYPER_DECAY], begin, end);
}

VECTOR_KERNEL(sgd_step)
{
    sgd_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, job.a.count, PTK_STREAM_GRAIN, sgd_range, &job);
}

typedef struct momentum_job {
    const float *gradients, *hyper;
    float *weights, *velocities;
    ptk_flat_args a;
} momentum_job;

static void momentum_range(const void *context, int64_t begin, int64_t end)
{
    const momentum_job job = *(const momentum_job *)context;
    const float unscale = job.hyper[PTK_HYPER_UNSCALE], rate = job.hyper[PTK_HYPER_RATE];
    const float decay = job.hyper[PTK_HYPER_DECAY], share = job.hyper[PTK_HYPER_FIRST_SHARE];
    for (int64_t i = begin; i < end && unscale != 0.0f; i += LANES) {
        const vec weight = vec_read(job.weights, PTK_F32, i, end - i),
                  old = vec_read(job.velocities, PTK_F32, i, end - i);
        const vec velocity =
            old - (old * share + (vec_read(job.gradients, PTK_F32, i, end - i) * unscale + weight * decay) * rate);
        vec_write(job.velocities, PTK_F32, i, end - i, velocity);
        vec_write(job.weights, PTK_F32, i, end - i, weight + velocity);
    }
}

VECTOR_KERNEL(momentum_step)
{
    momentum_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, job.a.count, PTK_STREAM_GRAIN, momentum_range, &job);
}

typedef struct adam_job {
    const float *gradients, *hyper, *squared_norm;
    float *weights, *first, *second, *directions;
    ptk_adam_args a;
} adam_job;

static void adam_range(const void *context, int64_t begin, int64_t end)
{
    const adam_job job = *(const adam_job *)context;
    if (job.hyper[PTK_HYPER_UNSCALE] == 0.0f) {
        if (job.directions)
            memset(job.directions + begin, 0, (size_t)(end - begin) * sizeof(float));
        return;
    }
    const float factor = ptk_gradient_factor(job.hyper, job.squared_norm);
    float hyper[PTK_HYPER_COUNT];
    memcpy(hyper, job.hyper, sizeof hyper);
    const float early_decay = job.a.decays_gradients ? hyper[PTK_HYPER_DECAY] : 0.0f;
    const float late_decay = hyper[PTK_HYPER_DECAY] - early_decay;
    for (int64_t i = begin; i < end; i += LANES) {
        const int64_t left = end - i;
        const vec weight = vec_read(job.weights, PTK_F32, i, left);
        const vec g = vec_read(job.gradients, PTK_F32, i, left) * factor + early_decay * weight;
        vec first = vec_read(job.first, PTK_F32, i, left), second = vec_read(job.second, PTK_F32, i, left);
        first += hyper[PTK_HYPER_FIRST_SHARE] * (g - first);
        second += hyper[PTK_HYPER_SECOND_SHARE] * (g * g - second);
        vec_write(job.first, PTK_F32, i, left, first);
        vec_write(job.second, PTK_F32, i, left, second);
        const vec spread = vec_sqrt(second * hyper[PTK_HYPER_SECOND_CORRECTION]) + hyper[PTK_HYPER_EPSILON];
        const vec direction = first * hyper[PTK_HYPER_FIRST_CORRECTION] / spread + late_decay * weight;
        if (job.directions)
            vec_write(job.directions, PTK_F32, i, left, direction);
        else
            vec_write(job.weights, PTK_F32, i, left, weight - hyper[PTK_HYPER_RATE] * direction);
    }
}

VECTOR_KERNEL(adam_step)
{
    adam_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, job.a.count, PTK_STREAM_GRAIN, adam_range, &job);
}

typedef struct squares_job {
    const int32_t *chunks;
    const float *x;
    float *sums;
    ptk_rows a;
} squares_job;

static void square_chunks(const void *context, int64_t begin, int64_t end)
{
    const squares_job *job = context;
    for (int64_t chunk = begin; chunk < end; chunk++) {
        const ptk_span span = ptk_segment_span(job->chunks, job->a, chunk);
        vec sum = vec_zero();
        for (int64_t i = span.begin; i < span.end; i += LANES) {
            const vec value = vec_read(job->x, PTK_F32, i, span.end - i);
            sum = vec_fma(value, value, sum);
        }
        job->sums[chunk] = vec_sum(sum);
    }
}

VECTOR_KERNEL(chunk_squares)
{
    squares_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, job.a.segments, CHUNK_GRAIN, square_chunks, &job);
}

typedef struct lamb_job {
    const int32_t *chunks, *tensors;
    const float *hyper, *directions, *weight_squares, *direction_squares;
    float *weights;
    ptk_rows a;
} lamb_job;

static void lamb_chunks(const void *context, int64_t begin, int64_t end)
{
    const lamb_job *job = context;
    for (int64_t chunk = begin; chunk < end; chunk++) {
        const float rate =
            ptk_lamb_rate(job->tensors, job->hyper, job->weight_squares, job->direction_squares, job->a, chunk);
        descend(job->weights, job->directions, 1.0f, rate, 0.0f, job->chunks[chunk], job->chunks[chunk + 1]);
    }
}

VECTOR_KERNEL(lamb_step)
{
    lamb_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, job.a.capacity, CHUNK_GRAIN, lamb_chunks, &job);
}
