/* Which pixel of one image each tap brings to a pixel of another. One rule serves a convolution, its transpose, and the
 * gradients of both. */
#pragma once

#include "ops/language.h"

enum { PTK_MAX_TAPS = 7, PTK_MAX_STRIDE = 4 }; /* along an axis */

/* Result r takes tap t from source (r * scale + offset + t * step) / divisor, if that is whole and exists. */
typedef struct ptk_axis_rule {
    int32_t results, sources, taps;
    int32_t scale, offset, step, divisor;
} ptk_axis_rule;

typedef struct ptk_tap_rule {
    ptk_axis_rule depth, height, width;
} ptk_tap_rule;

typedef struct ptk_pixel {
    ptk_index sample;
    int32_t depth, height, width;
} ptk_pixel;

PTK_FUNCTION ptk_index ptk_count_results(ptk_tap_rule rule)
{
    return (ptk_index)rule.depth.results * rule.height.results * rule.width.results;
}

PTK_FUNCTION int32_t ptk_count_taps(ptk_tap_rule rule)
{
    return rule.depth.taps * rule.height.taps * rule.width.taps;
}

/* The same pairs of pixels, with results and sources exchanged. */
PTK_FUNCTION ptk_axis_rule ptk_reverse_axis(ptk_axis_rule axis)
{
    const ptk_axis_rule back = {axis.sources, axis.results, axis.taps, axis.divisor,
                                -axis.offset, -axis.step,   axis.scale};
    return back;
}

PTK_FUNCTION ptk_tap_rule ptk_reverse_rule(ptk_tap_rule rule)
{
    const ptk_tap_rule back = {ptk_reverse_axis(rule.depth), ptk_reverse_axis(rule.height),
                               ptk_reverse_axis(rule.width)};
    return back;
}

/* Pixels are numbered through all samples. */
PTK_FUNCTION ptk_pixel ptk_locate_result(ptk_tap_rule rule, ptk_index number)
{
    const int32_t within = (int32_t)(number % ptk_count_results(rule)), line = within / rule.width.results;
    const ptk_pixel found = {number / ptk_count_results(rule), line / rule.height.results, line % rule.height.results,
                             within % rule.width.results};
    return found;
}

/* These two give -1 if there is none. */
PTK_FUNCTION int32_t ptk_source_along(ptk_axis_rule axis, int32_t result, int32_t tap)
{
    const int32_t place = result * axis.scale + axis.offset + tap * axis.step;
    return place >= 0 && place % axis.divisor == 0 && place / axis.divisor < axis.sources ? place / axis.divisor : -1;
}

PTK_FUNCTION ptk_index ptk_find_source(ptk_tap_rule rule, ptk_pixel result, int32_t tap)
{
    const int32_t line = tap / rule.width.taps;
    const int32_t depth = ptk_source_along(rule.depth, result.depth, line / rule.height.taps);
    const int32_t height = ptk_source_along(rule.height, result.height, line % rule.height.taps);
    const int32_t width = ptk_source_along(rule.width, result.width, tap % rule.width.taps);
    if (depth < 0 || height < 0 || width < 0)
        return -1;
    return ((result.sample * rule.depth.sources + depth) * rule.height.sources + height) * rule.width.sources + width;
}
