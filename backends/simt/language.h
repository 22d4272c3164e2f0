/* The language of group kernels: that of item kernels, with shared memory, barriers and shuffles.
 *
 * A group is PTK_SUBGROUPS subgroups of PTK_LANES threads, and grids have one dimension. PTK_DIALECT_HEADER supplies:
 *
 *   PTK_ENTRY_POINT                           the return type and attributes of an entry point
 *   PTK_SHARED_PARAMETER, PTK_DECLARE_SHARED  between them `ptk_shared`, as much shared memory as the launch asked for
 *   PTK_LOCAL                                 qualifies a pointer into it
 *   PTK_UNROLLED, PTK_ROLLED                  stand before a loop
 *   ptk_thread(), ptk_group()
 *   ptk_barrier()                             for the whole group
 *   ptk_shuffle_bits(bits, lane)              that lane's bits, for the whole subgroup. It orders no memory.
 *   ptk_exp2(x)                               fast; may flush subnormal results
 *   ptk_pack(type, low, high)                 two floats as a word of 16-bit values
 *
 * and, if PTK_ASYNC_COPIES is defined, the three calls that kernels/staging.h uses. It may also supply:
 *
 *   PTK_ENTRY_POINT_FOR(groups)               in the place of the first: leaves registers for so many at once
 *   ptk_any_lane(holds)                       faster than by shuffles
 *   ptk_prefetch(address)                     starts to bring global memory nearer
 *   ptk_await_turn()                          where a kernel can start before the last has ended
 *
 * PoCL, which tests the SPIR-V, makes a barrier of each shuffle. So a subgroup without work does not return before one,
 * and skips any only by ptk_is_busy. */
#pragma once

#include "backends/simt/arguments.h"

#define PTK_GROUP_SIZE (PTK_SUBGROUPS * PTK_LANES)

#include PTK_DIALECT_HEADER

#ifndef PTK_ENTRY_POINT_FOR
#define PTK_ENTRY_POINT_FOR(groups) PTK_ENTRY_POINT
#endif
#ifndef ptk_await_turn
#define ptk_await_turn() ((void)0)
#endif
#ifndef ptk_any_lane
#define ptk_any_lane(holds) (ptk_lanes_max((holds) ? 1.0f : 0.0f, PTK_ALL_LANES) > 0.0f)
#endif
#ifndef ptk_prefetch
#define ptk_prefetch(address) ((void)(address))
#endif
#ifndef ptk_is_busy
#define ptk_is_busy(has_work) (has_work)
#endif

/* A kernel that makes do with few registers, so that a multiprocessor holds `residents` groups of it. */
#define PTK_LEAN_KERNEL(name, residents, ...)    \
    enum { ptk_residents_##name = (residents) }; \
    PTK_FUNCTION void ptk_group_##name(PTK_LOCAL void *shared, __VA_ARGS__)
#define PTK_GROUP_KERNEL(name, ...) PTK_LEAN_KERNEL(name, 1, __VA_ARGS__)
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define PTK_FOR(index, count) \
    PTK_UNROLLED              \
    for (int index = 0; (index) < (count); (index)++)
/* NOLINTEND(bugprone-macro-parentheses) */

#define PTK_INFINITY ptk_float_of(0x7f800000u)
#define PTK_LOG2_E 1.44269504f
#define PTK_LN_2 0.693147181f

PTK_FUNCTION int ptk_lane(void)
{
    return (int)((uint32_t)ptk_thread() % PTK_LANES);
}

PTK_FUNCTION int ptk_subgroup(void)
{
    return (int)((uint32_t)ptk_thread() / PTK_LANES);
}

PTK_FUNCTION ptk_index ptk_global_thread(void)
{
    return (ptk_index)ptk_group() * PTK_GROUP_SIZE + ptk_thread();
}

PTK_FUNCTION ptk_index ptk_global_subgroup(void)
{
    return (ptk_index)ptk_group() * PTK_SUBGROUPS + ptk_subgroup();
}

PTK_FUNCTION int ptk_least(int a, int b)
{
    return a < b ? a : b;
}

/* Empty for a spare subgroup's segment, past the last. */
PTK_FUNCTION ptk_span ptk_span_if_any(PTK_IN(int32_t, offsets), ptk_rows rows, ptk_index segment)
{
    const ptk_span none = {0, 0};
    return segment < rows.segments ? ptk_segment_span(offsets, rows, segment) : none;
}

PTK_FUNCTION float ptk_shuffle(float value, int lane)
{
    return ptk_float_of(ptk_shuffle_bits(ptk_bits_of(value), lane));
}

PTK_FUNCTION int32_t ptk_shuffle_integer(int32_t value, int lane)
{
    return (int32_t)ptk_shuffle_bits((uint32_t)value, lane);
}

/* These two combine the lanes whose numbers differ only in the bits of `partners`. All of them get the same bits. */
enum { PTK_ALL_LANES = PTK_LANES - 1 };

PTK_FUNCTION float ptk_lanes_sum(float value, int partners)
{
    PTK_UNROLLED
    for (int bit = 1; bit < PTK_LANES; bit *= 2)
        if (partners & bit)
            value += ptk_shuffle(value, ptk_lane() ^ bit);
    return value;
}

PTK_FUNCTION float ptk_lanes_max(float value, int partners)
{
    PTK_UNROLLED
    for (int bit = 1; bit < PTK_LANES; bit *= 2)
        if (partners & bit)
            value = ptk_max_float(value, ptk_shuffle(value, ptk_lane() ^ bit));
    return value;
}
