#pragma once

#include "ops/convolution/taps.h"
#include "ops/pixels/kernels.h"

#define PTK_CONVOLUTION_KERNELS(X)       \
    X(convolve, 5, ptk_convolution_args) \
    X(convolve_and_pool, 5, ptk_convolution_args) X(correlate, 5, ptk_convolution_args)

typedef struct ptk_convolution_args {
    ptk_rows rows;
    ptk_tap_rule rule;
    int32_t source_channels, result_channels;
    int32_t is_depthwise;                       /* a channel has only itself for a source, and source_step is 0 */
    int32_t tap_step, source_step, result_step; /* among the weights */
    int32_t source_type, result_type;
    int32_t precision; /* that operands are rounded to */
    int32_t parts;     /* into which `correlate` cuts the live results */
    int32_t add;
} ptk_convolution_args;

/* How many channels of a source reach one of a result. */
PTK_FUNCTION int32_t ptk_count_feeders(ptk_convolution_args a)
{
    return a.is_depthwise ? 1 : a.source_channels;
}

PTK_FUNCTION ptk_index ptk_count_weights(ptk_convolution_args a)
{
    return (ptk_index)ptk_count_taps(a.rule) * ptk_count_feeders(a) * a.result_channels;
}

PTK_FUNCTION ptk_index ptk_find_weight(ptk_convolution_args a, ptk_index tap, ptk_index feeder, ptk_index channel)
{
    return tap * a.tap_step + feeder * a.source_step + channel * a.result_step;
}

/* Images to be read. With `corners` they are pooled, and each value stands for a cube that is 0 but at that corner. */
typedef struct ptk_image_operand {
    PTK_IN(void, values);
    PTK_IN(void, corners);
    int32_t type, height, width, channels;
} ptk_image_operand;

PTK_FUNCTION float ptk_read_operand(ptk_image_operand from, int32_t precision, ptk_index pixel, int32_t channel)
{
    if (from.corners) {
        const ptk_index line = pixel / from.width, plane = line / from.height;
        const ptk_index corner = plane % 2 * 4 + line % 2 * 2 + pixel % 2;
        pixel = (plane / 2 * (from.height / 2) + line % from.height / 2) * (from.width / 2) + pixel % from.width / 2;
        if (ptk_load(from.corners, PTK_BF16, pixel * from.channels + channel) != (float)corner)
            return 0.0f;
    }
    return ptk_round_to(precision, ptk_load(from.values, from.type, pixel * from.channels + channel));
}

PTK_FUNCTION float ptk_convolve_entry(PTK_IN(void, sources), PTK_IN(void, corners), PTK_IN(float, weight),
                                      ptk_convolution_args a, ptk_pixel pixel, int32_t channel)
{
    const ptk_image_operand from = {
        sources, corners, a.source_type, a.rule.height.sources, a.rule.width.sources, a.source_channels};
    float sum = 0.0f;
    for (int32_t tap = 0; tap < ptk_count_taps(a.rule); tap++) {
        const ptk_index source = ptk_find_source(a.rule, pixel, tap);
        for (int32_t feeder = 0; source >= 0 && feeder < ptk_count_feeders(a); feeder++)
            sum += ptk_read_operand(from, a.precision, source, a.is_depthwise ? channel : feeder) *
                   ptk_round_to(a.precision, weight[ptk_find_weight(a, tap, feeder, channel)]);
    }
    return sum;
}

/* Item i is an entry of the results. The optional corners are those of the sources. */
PTK_KERNEL(convolve, i, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(float, weight), PTK_OUT(void, results),
           PTK_IN(void, corners), ptk_convolution_args a)
{
    const ptk_pixel own = ptk_locate_result(a.rule, i / a.result_channels);
    if (own.sample < ptk_live_rows(offsets, a.rows))
        ptk_put(results, a.result_type, i,
                ptk_convolve_entry(sources, corners, weight, a, own, (int32_t)(i % a.result_channels)), a.add);
}

/* Counts the results cube by cube, and within each in the pooling's order. */
PTK_FUNCTION ptk_pixel ptk_locate_corner(ptk_tap_rule rule, ptk_index number)
{
    const int32_t corner = (int32_t)(number % PTK_POOL_CORNERS);
    rule.depth.results /= 2;
    rule.height.results /= 2;
    rule.width.results /= 2;
    const ptk_pixel cube = ptk_locate_result(rule, number / PTK_POOL_CORNERS);
    const ptk_pixel found = {cube.sample, 2 * cube.depth + corner / 4, 2 * cube.height + corner / 2 % 2,
                             2 * cube.width + corner % 2};
    return found;
}

/* Item i is an entry of y. */
PTK_KERNEL(convolve_and_pool, i, PTK_IN(int32_t, offsets), PTK_IN(void, x), PTK_IN(float, weight), PTK_OUT(void, y),
           PTK_OUT(void, corners), ptk_convolution_args a)
{
    const ptk_index first = i / a.result_channels * PTK_POOL_CORNERS;
    if (first >= ptk_live_rows(offsets, a.rows) * ptk_count_results(a.rule))
        return;
    ptk_maximum found = {0.0f, 0};
    for (int corner = 0; corner < PTK_POOL_CORNERS; corner++) {
        const ptk_pixel own = ptk_locate_corner(a.rule, first + corner);
        const float sum = ptk_convolve_entry(x, 0, weight, a, own, (int32_t)(i % a.result_channels));
        found = ptk_challenge(found, ptk_round_to(a.result_type, sum), corner);
    }
    ptk_store(y, a.result_type, i, found.top);
    ptk_put(corners, PTK_BF16, i, (float)found.corner, 0);
}

PTK_FUNCTION ptk_span ptk_results_of_part(PTK_IN(int32_t, offsets), ptk_convolution_args a, ptk_index part)
{
    const ptk_index live = ptk_live_rows(offsets, a.rows) * ptk_count_results(a.rule);
    const ptk_span span = {live * part / a.parts, live * (part + 1) / a.parts};
    return span;
}

typedef struct ptk_weight_item {
    ptk_index part, at; /* `at` is its place among all parts */
    int32_t tap, feeder, channel;
} ptk_weight_item;

PTK_FUNCTION ptk_weight_item ptk_locate_weight(ptk_convolution_args a, ptk_index item)
{
    const int32_t within = (int32_t)(item % ptk_count_weights(a)), line = within / a.result_channels;
    ptk_weight_item own = {item / ptk_count_weights(a), 0, line / ptk_count_feeders(a), line % ptk_count_feeders(a),
                           within % a.result_channels};
    own.at = item - within + ptk_find_weight(a, own.tap, own.feeder, own.channel);
    return own;
}

/* For each weight, the sum of its sources times its results. Item i is one weight of one part. The optional corners are
 * those of the results. Only the sum of the parts counts: a tuned version may share it out otherwise. */
PTK_KERNEL(correlate, i, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(void, results), PTK_OUT(float, parts),
           PTK_IN(void, corners), ptk_convolution_args a)
{
    const ptk_image_operand from = {sources, 0, a.source_type, 0, 0, a.source_channels};
    const ptk_image_operand given = {
        results, corners, a.result_type, a.rule.height.results, a.rule.width.results, a.result_channels};
    const ptk_weight_item own = ptk_locate_weight(a, i);
    const ptk_span span = ptk_results_of_part(offsets, a, own.part);
    float sum = 0.0f;
    for (ptk_index pixel = span.begin; pixel < span.end; pixel++) {
        const ptk_index source = ptk_find_source(a.rule, ptk_locate_result(a.rule, pixel), own.tap);
        if (source >= 0)
            sum += ptk_read_operand(from, a.precision, source, a.is_depthwise ? own.channel : own.feeder) *
                   ptk_read_operand(given, a.precision, pixel, own.channel);
    }
    ptk_put(parts, PTK_F32, own.at, sum, a.add);
}
