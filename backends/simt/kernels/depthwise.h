/* Depthwise convolutions have no use for a tile. A thread takes a few channels, and the tables of the patches, which
 * have a run for each tap, spare it all division. */
#pragma once

#include "backends/simt/kernels/quads.h"

PTK_FUNCTION ptk_quad load_rounded(PTK_IN(void, images), int32_t type, ptk_index pixel, int channel,
                                   ptk_depthwise_args a)
{
    ptk_quad values = ptk_load_quad(images, type, pixel * a.channels + channel, a.width);
    if (type != a.precision)
        PTK_FOR (k, PTK_QUAD)
            values.at[k] = ptk_round_to(a.precision, values.at[k]);
    return values;
}

PTK_FUNCTION ptk_quad add_products(ptk_quad sum, ptk_quad left, ptk_quad right)
{
    PTK_FOR (k, PTK_QUAD)
        sum.at[k] = ptk_fma(left.at[k], right.at[k], sum.at[k]);
    return sum;
}

/* A thread takes some channels of a row. */
PTK_GROUP_KERNEL(depthwise_convolve, PTK_IN(int32_t, live), PTK_IN(ptk_anchor, anchors), PTK_IN(ptk_reach, reaches),
                 PTK_IN(int32_t, targets), PTK_IN(void, sources), PTK_IN(void, filter), PTK_OUT(void, results),
                 ptk_depthwise_args a)
{
    (void)shared;
    const ptk_index at = ptk_global_thread() * a.width, row = at / a.channels;
    const int channel = (int)(at - row * a.channels);
    if (row >= live[1])
        return;
    const ptk_anchor anchor = anchors[row];
    ptk_quad sum = ptk_zero_quad();
    for (int tap = 0; tap < a.taps; tap++) {
        const ptk_reach reach = reaches[tap];
        if (ptk_lands(anchor, reach))
            sum = add_products(sum, load_rounded(sources, a.source_type, ptk_landing(anchor, reach), channel, a),
                               load_rounded(filter, a.precision, tap, channel, a));
    }
    ptk_put_quad(results, a.result_type, (targets ? targets[row] : row) * a.channels + channel, a.width, sum, a.add);
}

/* A thread takes some channels of one tap, in one part of the pixels. */
PTK_GROUP_KERNEL(depthwise_correlate, PTK_IN(int32_t, live), PTK_IN(ptk_anchor, anchors), PTK_IN(ptk_reach, reaches),
                 PTK_IN(void, sources), PTK_IN(void, results), PTK_OUT(float, parts), ptk_depthwise_args a)
{
    (void)shared;
    const ptk_index at = ptk_global_thread() * a.width, part = at / a.channels / a.taps, rows = live[1];
    const int channel = (int)(at % a.channels), tap = (int)(at / a.channels % a.taps);
    if (part >= a.parts)
        return;
    const ptk_reach reach = reaches[tap];
    ptk_quad sum = ptk_zero_quad();
    for (ptk_index row = rows * part / a.parts, end = rows * (part + 1) / a.parts; row < end; row++) {
        const ptk_anchor anchor = anchors[row];
        if (ptk_lands(anchor, reach))
            sum = add_products(sum, load_rounded(sources, a.source_type, ptk_landing(anchor, reach), channel, a),
                               load_rounded(results, a.result_type, row, channel, a));
    }
    const ptk_index first = part * a.taps * a.channels + (ptk_index)tap * a.tap_step;
    PTK_FOR (k, PTK_QUAD)
        if (k < a.width)
            parts[first + (ptk_index)(channel + k) * a.channel_step] = sum.at[k];
}
