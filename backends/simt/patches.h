/* A convolution is a product whose left operand has a row for each result, with the channels of all its taps. That
 * matrix of patches never exists. One table for its rows and one for its columns say where each entry lies. */
#pragma once

#include "ops/convolution/kernels.h"

/* Of a row: the pixel of its first tap, and which taps fall on the image. */
typedef struct __attribute__((aligned(8))) ptk_anchor {
    uint32_t pixel, taps;
} ptk_anchor;

/* Of a run of columns: the pixels from there to its tap, what that needs of the anchor, and its first channel. */
typedef struct __attribute__((aligned(16))) ptk_reach {
    uint32_t shift, taps;
    int32_t channel;
    int32_t unused; /* or Oclgrind would report the padding as unwritten */
} ptk_reach;

PTK_FUNCTION int ptk_lands(ptk_anchor anchor, ptk_reach reach)
{
    return (anchor.taps & reach.taps) == reach.taps;
}

PTK_FUNCTION ptk_index ptk_landing(ptk_anchor anchor, ptk_reach reach)
{
    return (uint32_t)(anchor.pixel + reach.shift);
}

/* A rule with divisors falls into phases: evenly spaced results that have the same taps. Each is a plain convolution,
 * so a strided transpose multiplies no zeros. */
typedef struct ptk_phase_axis {
    int32_t first_result, first_tap, tap_spacing;
} ptk_phase_axis;

typedef struct ptk_patch_args {
    ptk_convolution_args whole;
    ptk_tap_rule rule; /* of the phase */
    ptk_phase_axis depth, height, width;
    int32_t channels; /* of a source, with any padding */
    int32_t run;      /* columns that share a reach */
    int32_t by_cubes; /* rows that are pooled together are neighbours */
} ptk_patch_args;

PTK_FUNCTION int32_t ptk_count_patch_cols(ptk_patch_args a)
{
    return ptk_count_taps(a.rule) * a.channels;
}

PTK_FUNCTION int32_t ptk_count_filter_rows(ptk_convolution_args a)
{
    return a.is_depthwise ? 1 : a.result_channels;
}

typedef struct ptk_depthwise_args {
    int64_t channels;
    int32_t taps, width;
    int32_t source_type, result_type, precision;
    int32_t parts, tap_step, channel_step, add;
} ptk_depthwise_args;
