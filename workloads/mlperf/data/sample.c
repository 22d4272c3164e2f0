#include "mlperf/data/sample.h"

#include <pthread.h>

static size_t count_target_bytes(const ptk_mlperf_config *config)
{
    return (size_t)ptk_mlperf_targets(config) * sizeof(float);
}

size_t ptk_stored_sample_bytes(const ptk_mlperf_config *config)
{
    const size_t each = config->kind == PTK_COSMOFLOW ? sizeof(int16_t) : sizeof(float);
    return count_target_bytes(config) + (size_t)(ptk_mlperf_pixels(config) * config->channels) * each;
}

ptk_stored_sample ptk_view_sample(const ptk_mlperf_config *config, void *memory)
{
    return (ptk_stored_sample){.parameters = memory, .fields = (void *)((char *)memory + count_target_bytes(config))};
}

static float logarithms[UINT16_MAX + 1];

static void fill_logarithms(void)
{
    for (int count = 0; count <= UINT16_MAX; count++)
        logarithms[count] = count <= INT16_MAX ? (float)log1p(count) : NAN;
}

void ptk_take_logarithms(float *to, const int16_t *counts, int64_t count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_logarithms);
    for (int64_t i = 0; i < count; i++)
        to[i] = logarithms[(uint16_t)counts[i]];
}

/* The low three bits of a symmetry reverse the axes, and the rest orders them. */
void ptk_prepare_cube(float *to, const ptk_mlperf_config *config, const int16_t *counts, int symmetry,
                      ptk_block_place block)
{
    static const int ORDERS[][PTK_AXES] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int64_t *extents = config->extents.values, channels = config->channels;
    const int64_t strides[] = {extents[1] * extents[2] * channels, extents[2] * channels, channels};
    int64_t steps[PTK_AXES];
    for (int axis = 0; axis < PTK_AXES; axis++) {
        const int64_t stride = strides[ORDERS[symmetry >> PTK_AXES][axis]];
        const bool is_reversed = symmetry >> axis & 1;
        steps[axis] = is_reversed ? -stride : stride;
        counts += (is_reversed ? extents[axis] - 1 - block.corner[axis] : block.corner[axis]) * stride;
    }
    const int64_t run = steps[2] == channels ? block.extents[2] : 1; /* pixels that lie in order */
    for (int64_t d = 0; d < block.extents[0]; d++)
        for (int64_t h = 0; h < block.extents[1]; h++)
            for (int64_t w = 0; w < block.extents[2]; w += run, to += run * channels)
                ptk_take_logarithms(to, counts + d * steps[0] + h * steps[1] + w * steps[2], run * channels);
}

void ptk_prepare_fields(float *to, const ptk_mlperf_config *config, const float *fields, const float *range)
{
    const int64_t channels = config->channels, count = ptk_mlperf_pixels(config) * channels;
    float scales[PTK_MOST_IMAGE_CHANNELS];
    for (int64_t c = 0; c < channels; c++)
        scales[c] = 1 / (range[channels + c] - range[c]);
    for (int64_t first = 0; first < count; first += channels)
        for (int64_t c = 0; c < channels; c++)
            to[first + c] = (fields[first + c] - range[c]) * scales[c];
}
