/* The softmax down a segment, where a group takes one column, and that over a row's bin, where a subgroup takes one
 * head. */
#pragma once

#include "backends/simt/language.h"

/* The entries of the column that this thread takes. */
typedef struct column_walk {
    ptk_index first, end, step;
} column_walk;

#define FOR_OWN_ENTRIES(at, walk) for (ptk_index at = (walk).first; (at) < (walk).end; (at) += (walk).step)

PTK_FUNCTION column_walk find_walk(PTK_IN(int32_t, offsets), ptk_softmax_args a)
{
    const ptk_span span = ptk_segment_span(offsets, a.rows, ptk_group() / (int)a.cols);
    const column_walk walk = {(span.begin + ptk_thread()) * a.cols + ptk_group() % (int)a.cols, span.end * a.cols,
                              PTK_GROUP_SIZE * a.cols};
    return walk;
}

/* `each` has a float for each subgroup, and serves one call. */
PTK_FUNCTION float combine_group(PTK_LOCAL float *each, float value, int takes_largest)
{
    value = takes_largest ? ptk_lanes_max(value, PTK_ALL_LANES) : ptk_lanes_sum(value, PTK_ALL_LANES);
    if (ptk_lane() == 0)
        each[ptk_subgroup()] = value;
    ptk_barrier();
    value = each[0];
    for (int subgroup = 1; subgroup < PTK_SUBGROUPS; subgroup++)
        value = takes_largest ? ptk_max_float(value, each[subgroup]) : value + each[subgroup];
    return value;
}

PTK_GROUP_KERNEL(softmax_forward, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_OUT(float, y), ptk_softmax_args a)
{
    const column_walk walk = find_walk(offsets, a);
    float top = -PTK_FLOAT_MAX, total = 0.0f;
    FOR_OWN_ENTRIES (at, walk)
        top = ptk_max_float(top, x[at]);
    top = combine_group((PTK_LOCAL float *)shared, top, 1);
    FOR_OWN_ENTRIES (at, walk)
        total += ptk_exp(a.scale * (x[at] - top));
    total = combine_group((PTK_LOCAL float *)shared + PTK_SUBGROUPS, total, 0);
    FOR_OWN_ENTRIES (at, walk)
        y[at] = ptk_exp(a.scale * (x[at] - top)) / total;
}

PTK_GROUP_KERNEL(softmax_backward, PTK_IN(int32_t, offsets), PTK_IN(float, y), PTK_IN(float, dy), PTK_OUT(float, dx),
                 ptk_softmax_args a)
{
    const column_walk walk = find_walk(offsets, a);
    float mean = 0.0f;
    FOR_OWN_ENTRIES (at, walk)
        mean = ptk_fma(y[at], dy[at], mean);
    mean = combine_group((PTK_LOCAL float *)shared, mean, 0);
    FOR_OWN_ENTRIES (at, walk)
        ptk_put(dx, PTK_F32, at, a.scale * y[at] * (dy[at] - mean), a.add);
}

PTK_FUNCTION column_walk find_bin_walk(PTK_IN(int32_t, offsets), ptk_bin_args a)
{
    const ptk_index query = ptk_global_subgroup(), first = query * a.bin_size;
    const column_walk walk = {first + ptk_lane(), first + ptk_count_neighbours(offsets, a, query), PTK_LANES};
    return walk;
}

PTK_GROUP_KERNEL(bin_softmax_forward, PTK_IN(int32_t, offsets), PTK_OUT(float, weights), ptk_bin_args a)
{
    (void)shared;
    const column_walk walk = find_bin_walk(offsets, a);
    float top = -PTK_FLOAT_MAX, total = 0.0f;
    FOR_OWN_ENTRIES (at, walk)
        top = ptk_max_float(top, weights[at]);
    top = ptk_lanes_max(top, PTK_ALL_LANES);
    FOR_OWN_ENTRIES (at, walk)
        total += ptk_exp(a.scale * (weights[at] - top));
    total = ptk_lanes_sum(total, PTK_ALL_LANES);
    FOR_OWN_ENTRIES (at, walk)
        weights[at] = ptk_exp(a.scale * (weights[at] - top)) / total;
}

PTK_GROUP_KERNEL(bin_softmax_backward, PTK_IN(int32_t, offsets), PTK_IN(float, weights), PTK_IN(float, dweights),
                 PTK_OUT(float, dscores), ptk_bin_args a)
{
    (void)shared;
    const int is_live = ptk_global_subgroup() < ptk_live_rows(offsets, a.rows) * a.heads;
    const column_walk walk = find_bin_walk(offsets, a);
    const column_walk whole = {walk.first, is_live ? (ptk_global_subgroup() + 1) * a.bin_size : 0, walk.step};
    float mean = 0.0f;
    FOR_OWN_ENTRIES (at, walk)
        mean = ptk_fma(weights[at], dweights[at], mean);
    mean = ptk_lanes_sum(mean, PTK_ALL_LANES);
    FOR_OWN_ENTRIES (at, whole)
        dscores[at] = at < walk.end ? a.scale * weights[at] * (dweights[at] - mean) : 0.0f;
}
