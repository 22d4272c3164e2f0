/* What a convolution's products need around them: the tables that stand for its patches, and its weights as a matrix.
 */
#pragma once

#include "backends/simt/language.h"

/* A bit for each tap along each axis. */
PTK_FUNCTION uint32_t tap_bit(int axis, int32_t tap)
{
    return 1u << (axis * PTK_MAX_TAPS + tap);
}

PTK_FUNCTION uint32_t list_taps_within(ptk_axis_rule rule, int axis, int32_t result)
{
    uint32_t taps = 0;
    for (int32_t tap = 0; tap < rule.taps; tap++)
        taps |= ptk_source_along(rule, result, tap) >= 0 ? tap_bit(axis, tap) : 0;
    return taps;
}

/* It wraps round, so that a place on the padding and a shift from there add up to the right pixel. */
PTK_FUNCTION uint32_t number_source(ptk_tap_rule rule, ptk_index sample, int32_t depth, int32_t height, int32_t width)
{
    return (uint32_t)(((sample * rule.depth.sources + depth) * rule.height.sources + height) * rule.width.sources +
                      width);
}

PTK_FUNCTION ptk_anchor make_anchor(ptk_tap_rule rule, ptk_pixel own)
{
    const ptk_anchor anchor = {number_source(rule, own.sample, own.depth * rule.depth.scale + rule.depth.offset,
                                             own.height * rule.height.scale + rule.height.offset,
                                             own.width * rule.width.scale + rule.width.offset),
                               list_taps_within(rule.depth, 0, own.depth) |
                                   list_taps_within(rule.height, 1, own.height) |
                                   list_taps_within(rule.width, 2, own.width)};
    return anchor;
}

/* The taps of a rule, counted like the pixels of an image. */
PTK_FUNCTION ptk_pixel locate_tap(ptk_tap_rule rule, int32_t tap)
{
    const int32_t line = tap / rule.width.taps;
    const ptk_pixel found = {0, line / rule.height.taps, line % rule.height.taps, tap % rule.width.taps};
    return found;
}

PTK_FUNCTION ptk_reach make_reach(ptk_patch_args a, int32_t col)
{
    const ptk_tap_rule rule = a.rule;
    const ptk_pixel tap = locate_tap(rule, col / a.channels);
    const ptk_reach reach = {
        number_source(rule, 0, tap.depth * rule.depth.step, tap.height * rule.height.step, tap.width * rule.width.step),
        tap_bit(0, tap.depth) | tap_bit(1, tap.height) | tap_bit(2, tap.width), col % a.channels, 0};
    return reach;
}

PTK_FUNCTION int32_t find_target(ptk_patch_args a, ptk_pixel own)
{
    const ptk_tap_rule whole = a.whole.rule;
    const ptk_index plane = own.sample * whole.depth.results + a.depth.first_result + own.depth * whole.depth.divisor;
    const ptk_index line = plane * whole.height.results + a.height.first_result + own.height * whole.height.divisor;
    return (int32_t)(line * whole.width.results + a.width.first_result + own.width * whole.width.divisor);
}

/* A thread takes a row and a run of columns. `live` gets the offsets of the rows. The optional `targets` say which of
 * the whole convolution's results each row is. */
PTK_GROUP_KERNEL(list_patches, PTK_IN(int32_t, offsets), PTK_OUT(int32_t, live), PTK_OUT(ptk_anchor, anchors),
                 PTK_OUT(ptk_reach, reaches), PTK_OUT(int32_t, targets), ptk_patch_args a)
{
    (void)shared;
    const ptk_index own = ptk_global_thread(), rows = ptk_live_rows(offsets, a.whole.rows) * ptk_count_results(a.rule);
    if (own < 2)
        live[own] = (int32_t)(own * rows);
    if (!anchors)
        return;
    if (own * a.run < ptk_count_patch_cols(a))
        reaches[own] = make_reach(a, (int32_t)own * a.run);
    if (own >= rows)
        return;
    const ptk_pixel pixel = a.by_cubes ? ptk_locate_corner(a.rule, own) : ptk_locate_result(a.rule, own);
    anchors[own] = make_anchor(a.rule, pixel);
    if (targets)
        targets[own] = find_target(a, pixel);
}

PTK_FUNCTION int32_t find_whole_tap(ptk_patch_args a, int32_t number)
{
    const ptk_pixel tap = locate_tap(a.rule, number);
    const int32_t plane = a.depth.first_tap + tap.depth * a.depth.tap_spacing;
    const int32_t line = plane * a.whole.rule.height.taps + a.height.first_tap + tap.height * a.height.tap_spacing;
    return line * a.whole.rule.width.taps + a.width.first_tap + tap.width * a.width.tap_spacing;
}

/* Rounds the weights into a row for each channel of the results, or depthwise into a single one. A thread takes an
 * entry. */
PTK_GROUP_KERNEL(pack_filter, PTK_IN(float, weight), PTK_OUT(void, filter), ptk_patch_args a)
{
    (void)shared;
    const ptk_convolution_args whole = a.whole;
    const ptk_index at = ptk_global_thread(), row = at / ptk_count_patch_cols(a);
    const int32_t col = (int32_t)(at - row * ptk_count_patch_cols(a)), channel = col % a.channels;
    if (row >= ptk_count_filter_rows(whole))
        return;
    const ptk_index from =
        ptk_find_weight(whole, find_whole_tap(a, col / a.channels), channel, whole.is_depthwise ? channel : row);
    ptk_store(filter, whole.precision, at, channel < whole.source_channels ? weight[from] : 0.0f);
}

/* Gives the first of correlate's parts all of the sums [columns of a patch, channels], and the others zeros. A thread
 * takes an item of that kernel. */
PTK_GROUP_KERNEL(unpack_filter, PTK_IN(float, sums), PTK_OUT(float, parts), ptk_patch_args a)
{
    (void)shared;
    const ptk_convolution_args whole = a.whole;
    const ptk_weight_item own = ptk_locate_weight(whole, ptk_global_thread());
    if (own.part >= whole.parts)
        return;
    const ptk_index from = ((ptk_index)own.tap * a.channels + own.feeder) * whole.result_channels + own.channel;
    ptk_put(parts, PTK_F32, own.at, own.part == 0 ? sums[from] : 0.0f, whole.add);
}
