/* Pooling, and its reverse. */
#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/maximum.h"

typedef struct pool_job {
    const int32_t *offsets;
    const void *x;
    void *y, *corners;
    ptk_max_pool_args a;
} pool_job;

VECTOR_INLINE void pool_as(pool_job job, int64_t begin, int64_t end)
{
    const ptk_max_pool_args a = job.a;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        const int64_t cube = ptk_find_cube(a, pixel);
        for (int64_t c = 0, left = a.channels; left > 0; c += LANES, left -= LANES) {
            vec_maximum found = {vec_read(job.x, a.type, cube + c, left), vec_zero()};
            PTK_UNROLL
            for (int corner = 1; corner < PTK_POOL_CORNERS; corner++)
                found = vec_challenge(found, vec_read(job.x, a.type, cube + ptk_step_to_corner(a, corner) + c, left),
                                      corner);
            vec_write(job.y, a.type, pixel * a.channels + c, left, found.top);
            vec_put(job.corners, PTK_BF16, pixel * a.channels + c, left, found.place, false);
        }
    }
}

static void pool_pixels(const void *context, int64_t begin, int64_t end)
{
    pool_job job = *(const pool_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.type, pool_as(job, begin, end))
}

VECTOR_KERNEL(max_pool_forward)
{
    pool_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_count_pooled(job.offsets, job.a), ptk_row_grain(job.a.channels), pool_pixels, &job);
}

typedef struct unpool_job {
    const int32_t *offsets;
    const void *corners, *dy;
    void *dx;
    ptk_max_pool_args a;
} unpool_job;

VECTOR_INLINE void unpool_as(unpool_job job, int64_t begin, int64_t end)
{
    const ptk_max_pool_args a = job.a;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        const int64_t cube = ptk_find_cube(a, pixel);
        for (int64_t c = 0, left = a.channels; left > 0; c += LANES, left -= LANES) {
            const vec chosen = vec_read(job.corners, PTK_BF16, pixel * a.channels + c, left);
            const vec gradient = vec_read(job.dy, a.type, pixel * a.channels + c, left);
            PTK_UNROLL
            for (int corner = 0; corner < PTK_POOL_CORNERS; corner++)
                vec_put(job.dx, a.type, cube + ptk_step_to_corner(a, corner) + c, left,
                        vec_choose((vec_bits)(chosen == vec_set((float)corner)), gradient, vec_zero()), a.add);
        }
    }
}

static void unpool_pixels(const void *context, int64_t begin, int64_t end)
{
    unpool_job job = *(const unpool_job *)context;
    FOR_ITS_FLOAT_TYPE(job.a.type, unpool_as(job, begin, end))
}

VECTOR_KERNEL(max_pool_backward)
{
    unpool_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_count_pooled(job.offsets, job.a), ptk_row_grain(job.a.channels), unpool_pixels,
                          &job);
}

typedef struct pixel_job {
    const int32_t *offsets;
    const void *from;
    void *to;
    ptk_pixel_args a;
} pixel_job;

enum { TASK_CHANNELS = 256 };

static void sum_channels(const void *context, int64_t task, float *sums)
{
    const pixel_job *job = context;
    const ptk_pixel_args a = job->a;
    const int64_t across = ptk_ceil_div(a.channels, TASK_CHANNELS), row = task / across;
    const int64_t first = task % across * TASK_CHANNELS, count = ptk_min(TASK_CHANNELS, a.channels - first);
    memset(sums, 0, sizeof(float[TASK_CHANNELS]));
    for (int64_t pixel = row * a.pixels; pixel < (row + 1) * a.pixels; pixel++)
        for (int64_t c = 0; c < count; c += LANES)
            vec_put(sums, PTK_F32, c, LANES, vec_read(job->from, a.type, pixel * a.channels + first + c, count - c),
                    true);
    for (int64_t c = 0; c < count; c += LANES)
        vec_put(job->to, PTK_F32, row * a.channels + first + c, count - c, vec_load(sums + c) * a.factor, a.add);
}

VECTOR_KERNEL(sum_pixels)
{
    pixel_job job;
    PTK_BIND(job, call);
    return ptk_run_tasks(call, ptk_live_rows(job.offsets, job.a.rows) * ptk_ceil_div(job.a.channels, TASK_CHANNELS),
                         TASK_CHANNELS, sum_channels, &job);
}

static void spread_over(const void *context, int64_t begin, int64_t end)
{
    const pixel_job *job = context;
    const ptk_pixel_args a = job->a;
    for (int64_t pixel = begin; pixel < end; pixel++) {
        const int64_t first = pixel / a.pixels * a.channels;
        for (int64_t c = 0, left = a.channels; left > 0; c += LANES, left -= LANES)
            vec_put(job->to, a.type, pixel * a.channels + c, left,
                    vec_read(job->from, PTK_F32, first + c, left) * a.factor, a.add);
    }
}

VECTOR_KERNEL(spread_pixels)
{
    pixel_job job;
    PTK_BIND(job, call);
    return ptk_run_ranges(call, ptk_live_rows(job.offsets, job.a.rows) * job.a.pixels, ptk_row_grain(job.a.channels),
                          spread_over, &job);
}
