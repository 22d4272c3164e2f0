/* Sums over the live pixels go through parts, each of which has PTK_CHANNEL_SUMS rows of a value for each channel. */
#pragma once

#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_CHANNELS_KERNELS(X)                  \
    X(channel_moments, 3, ptk_channel_args)      \
    X(merge_moments, 4, ptk_channel_args)        \
    X(channel_map_forward, 7, ptk_channel_args)  \
    X(channel_sums, 6, ptk_channel_args)         \
    X(merge_channel_sums, 4, ptk_channel_args)   \
    X(channel_map_backward, 9, ptk_channel_args) \
    X(running_mean, 2, ptk_running_args)

enum { PTK_CHANNELS_X = 1, PTK_CHANNELS_GAIN, PTK_CHANNELS_BIAS, PTK_CHANNELS_RESIDUAL, PTK_CHANNELS_MOMENTS };
/* Forward, the last two are the mean and the squares of the deviations from it. Backward, they are the sums of the
 * gradient, plain and times the normalised value. */
enum { PTK_SUM_COUNT, PTK_SUM_FIRST, PTK_SUM_SECOND, PTK_CHANNEL_SUMS };
enum { PTK_MOST_CHANNEL_PARTS = 512, PTK_LEAST_PART_PIXELS = 64 };

typedef struct ptk_channel_args {
    ptk_rows rows;
    int64_t pixels, channels; /* of a row */
    int64_t parts;            /* those past the live pixels are empty, so the capacity changes no sum */
    float slope, epsilon;
    int32_t type, accumulate;
} ptk_channel_args;

PTK_FUNCTION ptk_span ptk_pixels_of_part(PTK_IN(int32_t, offsets), ptk_channel_args a, ptk_index part)
{
    const ptk_index live = ptk_live_rows(offsets, a.rows) * a.pixels;
    const ptk_index even = (live + PTK_MOST_CHANNEL_PARTS - 1) / PTK_MOST_CHANNEL_PARTS;
    const ptk_index length = even > PTK_LEAST_PART_PIXELS ? even : PTK_LEAST_PART_PIXELS;
    const ptk_span span = {part * length < live ? part * length : live,
                           (part + 1) * length < live ? (part + 1) * length : live};
    return span;
}

PTK_FUNCTION ptk_index ptk_find_sum(ptk_channel_args a, ptk_index part, int sum, ptk_index channel)
{
    return (part * PTK_CHANNEL_SUMS + sum) * a.channels + channel;
}

PTK_FUNCTION void ptk_store_sums(PTK_OUT(float, parts), ptk_channel_args a, ptk_index part, ptk_index channel,
                                 float count, float first, float second)
{
    parts[ptk_find_sum(a, part, PTK_SUM_COUNT, channel)] = count;
    parts[ptk_find_sum(a, part, PTK_SUM_FIRST, channel)] = first;
    parts[ptk_find_sum(a, part, PTK_SUM_SECOND, channel)] = second;
}

/* Item i is one channel of one part. */
PTK_KERNEL(channel_moments, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_OUT(float, parts), ptk_channel_args a)
{
    const ptk_index channel = i % a.channels;
    const ptk_span span = ptk_pixels_of_part(offsets, a, i / a.channels);
    const float count = (float)(span.end - span.begin);
    float sum = 0.0f, squares = 0.0f;
    for (ptk_index pixel = span.begin; pixel < span.end; pixel++)
        sum += ptk_load(x, a.type, pixel * a.channels + channel);
    const float mean = sum / ptk_max_float(count, 1.0f);
    for (ptk_index pixel = span.begin; pixel < span.end; pixel++) {
        const float deviation = ptk_load(x, a.type, pixel * a.channels + channel) - mean;
        squares += deviation * deviation;
    }
    ptk_store_sums(parts, a, i / a.channels, channel, count, mean, squares);
}

/* Gives either one `merged` part, or the means and then the variances, as they are and unbiased. */
PTK_KERNEL(merge_moments, channel, PTK_IN(float, parts), PTK_OUT(float, merged), PTK_OUT(float, moments),
           PTK_OUT(float, unbiased), ptk_channel_args a)
{
    float count = 0.0f, sum = 0.0f, squares = 0.0f;
    for (ptk_index part = 0; part < a.parts; part++) {
        const float own = parts[ptk_find_sum(a, part, PTK_SUM_COUNT, channel)];
        count += own;
        sum += own * parts[ptk_find_sum(a, part, PTK_SUM_FIRST, channel)];
    }
    const float mean = sum / ptk_max_float(count, 1.0f);
    for (ptk_index part = 0; part < a.parts; part++) {
        const float apart = parts[ptk_find_sum(a, part, PTK_SUM_FIRST, channel)] - mean;
        squares += parts[ptk_find_sum(a, part, PTK_SUM_SECOND, channel)] +
                   parts[ptk_find_sum(a, part, PTK_SUM_COUNT, channel)] * apart * apart;
    }
    if (merged) {
        ptk_store_sums(merged, a, 0, channel, count, mean, squares);
        return;
    }
    moments[channel] = unbiased[channel] = mean;
    moments[a.channels + channel] = squares / ptk_max_float(count, 1.0f);
    unbiased[a.channels + channel] = squares / ptk_max_float(count - 1.0f, 1.0f);
}

/* Without moments, these two leave a value as it is. */
PTK_FUNCTION float ptk_inverse_spread(PTK_IN(float, moments), ptk_channel_args a, ptk_index channel)
{
    return moments ? 1.0f / ptk_sqrt(moments[a.channels + channel] + a.epsilon) : 1.0f;
}

PTK_FUNCTION float ptk_standardise(PTK_IN(void, x), PTK_IN(float, moments), ptk_channel_args a, ptk_index entry)
{
    const ptk_index channel = entry % a.channels;
    return (ptk_load(x, a.type, entry) - (moments ? moments[channel] : 0.0f)) * ptk_inverse_spread(moments, a, channel);
}

/* Item i is an entry of y. */
PTK_KERNEL(channel_map_forward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain), PTK_IN(float, bias),
           PTK_IN(void, residual), PTK_IN(float, moments), PTK_OUT(void, y), ptk_channel_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.pixels * a.channels)
        return;
    const float z = ptk_standardise(x, moments, a, i) * (gain ? gain[i % a.channels] : 1.0f) + bias[i % a.channels] +
                    (residual ? ptk_load(residual, a.type, i) : 0.0f);
    ptk_store(y, a.type, i, z < 0.0f ? a.slope * z : z);
}

/* y is left out if the slope is 1. */
PTK_FUNCTION float ptk_gradient_before_slope(PTK_IN(void, y), PTK_IN(void, dy), ptk_channel_args a, ptk_index entry)
{
    return ptk_load(dy, a.type, entry) * (!y || ptk_load(y, a.type, entry) > 0.0f ? 1.0f : a.slope);
}

/* Item i is one channel of one part. x is left out if there is no gain. */
PTK_KERNEL(channel_sums, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, moments), PTK_IN(void, y),
           PTK_IN(void, dy), PTK_OUT(float, parts), ptk_channel_args a)
{
    const ptk_index channel = i % a.channels;
    const ptk_span span = ptk_pixels_of_part(offsets, a, i / a.channels);
    const float mean = moments ? moments[channel] : 0.0f, inverse_spread = ptk_inverse_spread(moments, a, channel);
    float plain = 0.0f, weighted = 0.0f;
    for (ptk_index entry = span.begin * a.channels + channel; entry < span.end * a.channels; entry += a.channels) {
        const float gradient = ptk_gradient_before_slope(y, dy, a, entry);
        plain += gradient;
        weighted += x ? gradient * ((ptk_load(x, a.type, entry) - mean) * inverse_spread) : 0.0f;
    }
    ptk_store_sums(parts, a, i / a.channels, channel, (float)(span.end - span.begin), plain, weighted);
}

PTK_KERNEL(merge_channel_sums, channel, PTK_IN(float, parts), PTK_OUT(float, merged), PTK_OUT(float, dgain),
           PTK_OUT(float, dbias), ptk_channel_args a)
{
    float count = 0.0f, plain = 0.0f, weighted = 0.0f;
    for (ptk_index part = 0; part < a.parts; part++) {
        count += parts[ptk_find_sum(a, part, PTK_SUM_COUNT, channel)];
        plain += parts[ptk_find_sum(a, part, PTK_SUM_FIRST, channel)];
        weighted += parts[ptk_find_sum(a, part, PTK_SUM_SECOND, channel)];
    }
    ptk_store_sums(merged, a, 0, channel, count, plain, weighted);
    ptk_put(dgain, PTK_F32, channel, weighted, PTK_ACCUMULATES(a, PTK_CHANNELS_GAIN));
    ptk_put(dbias, PTK_F32, channel, plain, PTK_ACCUMULATES(a, PTK_CHANNELS_BIAS));
}

/* Item i is an entry of dx. The `merged` sums are given if the moments are the batch's own. */
PTK_KERNEL(channel_map_backward, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, gain),
           PTK_IN(float, moments), PTK_IN(float, merged), PTK_IN(void, y), PTK_IN(void, dy), PTK_OUT(void, dx),
           PTK_OUT(void, dresidual), ptk_channel_args a)
{
    if (i >= ptk_live_rows(offsets, a.rows) * a.pixels * a.channels)
        return;
    const ptk_index channel = i % a.channels;
    float gradient = ptk_gradient_before_slope(y, dy, a, i);
    ptk_put(dresidual, a.type, i, gradient, PTK_ACCUMULATES(a, PTK_CHANNELS_RESIDUAL));
    if (merged)
        gradient -= (merged[ptk_find_sum(a, 0, PTK_SUM_FIRST, channel)] +
                     merged[ptk_find_sum(a, 0, PTK_SUM_SECOND, channel)] * ptk_standardise(x, moments, a, i)) /
                    merged[ptk_find_sum(a, 0, PTK_SUM_COUNT, channel)];
    ptk_put(dx, a.type, i, gradient * (gain ? gain[channel] : 1.0f) * ptk_inverse_spread(moments, a, channel),
            PTK_ACCUMULATES(a, PTK_CHANNELS_X));
}

typedef struct ptk_running_args {
    int64_t count;
    float share;
} ptk_running_args;

PTK_KERNEL(running_mean, i, PTK_IN(float, latest), PTK_OUT(float, mean), ptk_running_args a)
{
    if (i < a.count)
        mean[i] = (1.0f - a.share) * mean[i] + a.share * latest[i];
}
