/* What makes a convolution into the products of product.h, a slab of its results at a time. Depthwise ones
 * need no product. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "backends/openmp/arguments.h"

/* Pooled values go one by one. */
VECTOR_INLINE vec read_channels(ptk_image_operand from, int32_t precision, int64_t pixel, int32_t first)
{
    if (!from.corners)
        return vec_round_to(precision,
                            vec_read(from.values, from.type, pixel * from.channels + first, from.channels - first));
    vec values = vec_zero();
    for (int lane = 0; lane < LANES && first + lane < from.channels; lane++)
        values[lane] = ptk_read_operand(from, precision, pixel, first + lane);
    return values;
}

/* The item is a piece of one tap in one row. `live` gets the offsets of the slab's rows. */
PTK_KERNEL(copy_patches, item, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(void, corners),
           PTK_OUT(int32_t, live), PTK_OUT(float, patches), ptk_patch_slab slab)
{
    const ptk_convolution_args a = slab.convolution;
    const int32_t pieces = (int32_t)ptk_ceil_div(a.source_channels, PTK_PIECE_CHANNELS), taps = ptk_count_taps(a.rule);
    const int32_t row = (int32_t)item / pieces / taps, tap = (int32_t)item / pieces % taps;
    const int64_t rest = ptk_live_rows(offsets, a.rows) * ptk_count_results(a.rule) - slab.first;
    if (item == 0) {
        live[0] = 0;
        live[1] = (int32_t)ptk_max(0, ptk_min(slab.rows, rest));
    }
    if (row >= rest)
        return;
    const ptk_image_operand from = {
        sources, corners, a.source_type, a.rule.height.sources, a.rule.width.sources, a.source_channels};
    const ptk_pixel own =
        slab.by_cubes ? ptk_locate_corner(a.rule, slab.first + row) : ptk_locate_result(a.rule, slab.first + row);
    const int64_t source = ptk_find_source(a.rule, own, tap), at = row * slab.stride + (int64_t)tap * a.source_channels;
    const int32_t first = (int32_t)item % pieces * PTK_PIECE_CHANNELS;
    for (int32_t channel = first; channel < a.source_channels && channel < first + PTK_PIECE_CHANNELS; channel += LANES)
        vec_write(patches, PTK_F32, at + channel, a.source_channels - channel,
                  source < 0 ? vec_zero() : read_channels(from, a.precision, source, channel));
}

/* To [columns of a patch, channels of a result]. The item is a weight. */
PTK_KERNEL(copy_filter, item, PTK_IN(float, weight), PTK_OUT(float, filter), ptk_patch_slab slab)
{
    const ptk_convolution_args a = slab.convolution;
    const ptk_weight_item own = ptk_locate_weight(a, item);
    filter[((int64_t)own.tap * ptk_count_feeders(a) + own.feeder) * slab.stride + own.channel] =
        ptk_round_to(a.precision, weight[own.at]);
}

/* The other way, from a matrix without gaps, to the first of correlate's parts. The item is that kernel's. */
PTK_KERNEL(put_filter, item, PTK_IN(float, sums), PTK_OUT(float, parts), ptk_convolution_args a)
{
    const ptk_weight_item own = ptk_locate_weight(a, item);
    ptk_put(parts, PTK_F32, own.at, own.part == 0 ? sums[item] : 0.0f, a.add);
}

/* The item is an entry of the slab's pooled rows. */
PTK_KERNEL(pool_slab, item, PTK_IN(int32_t, live), PTK_IN(float, sums), PTK_OUT(void, y), PTK_OUT(void, corners),
           ptk_patch_slab slab)
{
    const int64_t channels = slab.convolution.result_channels, row = item / channels * PTK_POOL_CORNERS;
    const int32_t type = slab.convolution.result_type;
    if (row >= live[1])
        return;
    ptk_maximum found = {0.0f, 0};
    for (int corner = 0; corner < PTK_POOL_CORNERS; corner++)
        found = ptk_challenge(found, ptk_round_to(type, sums[(row + corner) * channels + item % channels]), corner);
    const int64_t at = slab.first / PTK_POOL_CORNERS * channels + item;
    ptk_store(y, type, at, found.top);
    ptk_put(corners, PTK_BF16, at, (float)found.corner, 0);
}

/* The item is a piece of a result. */
PTK_KERNEL(convolve_pieces, item, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(float, filter),
           PTK_OUT(void, results), ptk_patch_slab slab)
{
    const ptk_convolution_args a = slab.convolution;
    const int64_t channels = a.result_channels, pieces = ptk_ceil_div(channels, PTK_PIECE_CHANNELS);
    const int64_t pixel = item / pieces, first = item % pieces * PTK_PIECE_CHANNELS;
    const ptk_pixel own = ptk_locate_result(a.rule, pixel);
    if (own.sample >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_image_operand from = {sources, 0, a.source_type, 0, 0, a.source_channels};
    vec sums[PTK_PIECE_VECTORS] = {0};
    for (int32_t tap = 0; tap < ptk_count_taps(a.rule); tap++) {
        const int64_t source = ptk_find_source(a.rule, own, tap);
        for (int64_t v = 0, at = first; source >= 0 && v < PTK_PIECE_VECTORS && at < channels; v++, at += LANES)
            sums[v] = vec_fma(read_channels(from, a.precision, source, (int32_t)at),
                              vec_read(filter, PTK_F32, tap * slab.stride + at, channels - at), sums[v]);
    }
    for (int64_t v = 0, at = first; v < PTK_PIECE_VECTORS && at < channels; v++, at += LANES)
        vec_put(results, a.result_type, pixel * channels + at, channels - at, sums[v], a.add);
}

/* The item is a piece of one tap in one of correlate's parts. */
PTK_KERNEL(correlate_pieces, item, PTK_IN(int32_t, offsets), PTK_IN(void, sources), PTK_IN(void, results),
           PTK_OUT(float, parts), ptk_convolution_args a)
{
    const int64_t channels = a.result_channels, pieces = ptk_ceil_div(channels, PTK_PIECE_CHANNELS);
    const int64_t first = item % pieces * PTK_PIECE_CHANNELS, part = item / pieces / ptk_count_taps(a.rule);
    const int32_t tap = (int32_t)(item / pieces % ptk_count_taps(a.rule));
    const ptk_image_operand from = {sources, 0, a.source_type, 0, 0, a.source_channels};
    const ptk_image_operand given = {results, 0, a.result_type, 0, 0, a.result_channels};
    const ptk_span span = ptk_results_of_part(offsets, a, part);
    vec sums[PTK_PIECE_VECTORS] = {0};
    for (int64_t pixel = span.begin; pixel < span.end; pixel++) {
        const int64_t source = ptk_find_source(a.rule, ptk_locate_result(a.rule, pixel), tap);
        for (int64_t v = 0, at = first; source >= 0 && v < PTK_PIECE_VECTORS && at < channels; v++, at += LANES)
            sums[v] = vec_fma(read_channels(from, a.precision, source, (int32_t)at),
                              read_channels(given, a.precision, pixel, (int32_t)at), sums[v]);
    }
    for (int64_t c = 0; c < PTK_PIECE_CHANNELS && first + c < channels; c++)
        ptk_put(parts, PTK_F32, part * ptk_count_weights(a) + ptk_find_weight(a, tap, 0, first + c),
                sums[c / LANES][c % LANES], a.add);
}
