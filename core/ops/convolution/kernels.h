#pragma once

#include "ops/convolution/taps.h"
#include "ops/rows.h"
#include "ops/storage.h"

#define PTK_CONVOLUTION_KERNELS(X) X(convolve, 4, ptk_convolution_args) X(correlate, 4, ptk_convolution_args)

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

PTK_FUNCTION float ptk_load_source(PTK_IN(void, sources), ptk_convolution_args a, ptk_index pixel, int32_t feeder,
                                   int32_t channel)
{
    const ptk_index at = pixel * a.source_channels + (a.is_depthwise ? channel : feeder);
    return ptk_round_to(a.precision, ptk_load(sources, a.source_type, at));
}

/* Item i is an entry of the results. */
PTK_KERNEL(convolve, i, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(float, weight), PTK_OUT(void, results),
           ptk_convolution_args a)
{
    const ptk_pixel own = ptk_locate_result(a.rule, i / a.result_channels);
    const int32_t channel = (int32_t)(i % a.result_channels);
    if (own.sample >= ptk_live_rows(offsets, a.rows))
        return;
    float sum = 0.0f;
    for (int32_t tap = 0; tap < ptk_count_taps(a.rule); tap++) {
        const ptk_index source = ptk_find_source(a.rule, own, tap);
        for (int32_t feeder = 0; source >= 0 && feeder < ptk_count_feeders(a); feeder++)
            sum += ptk_load_source(sources, a, source, feeder, channel) *
                   ptk_round_to(a.precision, weight[ptk_find_weight(a, tap, feeder, channel)]);
    }
    ptk_put(results, a.result_type, i, sum, a.add);
}

PTK_FUNCTION ptk_span ptk_results_of_part(PTK_IN(int32_t, offsets), ptk_convolution_args a, ptk_index part)
{
    const ptk_index live = ptk_live_rows(offsets, a.rows) * ptk_count_results(a.rule);
    const ptk_span span = {live * part / a.parts, live * (part + 1) / a.parts};
    return span;
}

/* For each weight, the sum of its sources times its results. Item i is one weight of one part. */
PTK_KERNEL(correlate, i, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(void, results), PTK_OUT(float, parts),
           ptk_convolution_args a)
{
    const ptk_index part = i / ptk_count_weights(a);
    const int32_t within = (int32_t)(i % ptk_count_weights(a)), channel = within % a.result_channels;
    const int32_t feeder = within / a.result_channels % ptk_count_feeders(a);
    const int32_t tap = within / a.result_channels / ptk_count_feeders(a);
    const ptk_span span = ptk_results_of_part(offsets, a, part);
    float sum = 0.0f;
    for (ptk_index pixel = span.begin; pixel < span.end; pixel++) {
        const ptk_index source = ptk_find_source(a.rule, ptk_locate_result(a.rule, pixel), tap);
        if (source >= 0)
            sum += ptk_load_source(sources, a, source, feeder, channel) *
                   ptk_round_to(a.precision, ptk_load(results, a.result_type, pixel * a.result_channels + channel));
    }
    ptk_put(parts, PTK_F32, part * ptk_count_weights(a) + ptk_find_weight(a, tap, feeder, channel), sum, a.add);
}
