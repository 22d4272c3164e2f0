/* The fits are written once, over lanes that each hold a channel. An item kernel has one lane. A vector kernel defines
 * PTK_FIT_HAS_OWN_LANES, and these names for its vectors.
 *
 * Lanes take + - * / and comparisons. Those give masks, which take & and |. */
#pragma once

#include "ops/calorimeter/layout.h"

#ifndef PTK_FIT_HAS_OWN_LANES
typedef float ptk_lanes;
typedef int32_t ptk_mask;
enum { PTK_FIT_LANES = 1 };

#define PTK_FIT_FUNCTION PTK_FUNCTION
#define ptk_all(value) ((float)(value))
#define ptk_lanes_fma ptk_fma
#define ptk_lanes_fnma(a, b, c) ptk_fma(-(a), b, c)
#define PTK_AS_ONE_VECTOR PTK_FIT_UNROLL
#define ptk_fetch_ahead(address, bytes) ((void)(address), (void)(bytes))
#define PTK_END_OF_STAGE(results) ((void)0)

PTK_FUNCTION ptk_lanes ptk_choose(ptk_mask where, ptk_lanes then, ptk_lanes otherwise)
{
    return where ? then : otherwise;
}

/* Both give the second if either is NaN. */
PTK_FUNCTION ptk_lanes ptk_larger(ptk_lanes a, ptk_lanes b)
{
    return a > b ? a : b;
}

PTK_FUNCTION ptk_lanes ptk_smaller(ptk_lanes a, ptk_lanes b)
{
    return a < b ? a : b;
}

PTK_FUNCTION int ptk_count_lanes(ptk_mask where)
{
    return where != 0;
}

/* With constant indices a GPU keeps the matrices in registers. */
#if defined(__CUDACC__) || defined(__HIP__)
#define PTK_FIT_UNROLL _Pragma("unroll")
#endif
#endif

#ifdef __cplusplus
#define PTK_ALL_ZEROS \
    {                 \
    }
#else
#define PTK_ALL_ZEROS \
    {                 \
        0             \
    }
#endif

enum { PTK_YES = -1 };
#define ptk_not(mask) ((mask) == 0)

/* One lane, as a variable. */
#define PTK_VALUE(lanes, lane) (((float *)&(lanes))[lane])
#define PTK_FLAG(mask, lane) (((int32_t *)&(mask))[lane])

/* A loop over samples or pulses. Compilers unroll nested loops in full only if each has constant bounds. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#ifdef PTK_FIT_UNROLL
#define PTK_EACH(index, first, end)                       \
    PTK_FIT_UNROLL                                        \
    for (int index = 0; index < PTK_MAX_SAMPLES; index++) \
        if (index >= (first) && index < (end))
#else
#define PTK_FIT_UNROLL
#define PTK_EACH(index, first, end) for (int index = (first); index < (end); index++)
#endif
/* NOLINTEND(bugprone-macro-parentheses) */

#define PTK_COPY_TO_LANE(to, lane, from, count)      \
    PTK_FIT_UNROLL                                   \
    for (int copied = 0; copied < (count); copied++) \
    PTK_VALUE((to)[copied], lane) = (from)[copied]
