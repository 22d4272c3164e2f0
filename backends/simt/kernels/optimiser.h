/* LAMB's norms and its last pass. A subgroup takes a chunk. Adam's own item kernel already streams. */
#pragma once

#include "backends/simt/language.h"

PTK_GROUP_KERNEL(chunk_squares, PTK_IN(int32_t, chunks), PTK_IN(float, x), PTK_OUT(float, sums), ptk_rows a)
{
    (void)shared;
    const ptk_index chunk = ptk_global_subgroup();
    const ptk_span span = ptk_span_if_any(chunks, a, chunk);
    float sum = 0.0f;
    for (ptk_index i = span.begin + ptk_lane(); i < span.end; i += PTK_LANES)
        sum = ptk_fma(x[i], x[i], sum);
    sum = ptk_lanes_sum(sum, PTK_ALL_LANES);
    if (ptk_lane() == 0 && chunk < a.segments)
        sums[chunk] = sum;
}

PTK_GROUP_KERNEL(lamb_step, PTK_IN(int32_t, chunks), PTK_IN(int32_t, tensors), PTK_IN(float, hyper),
                 PTK_IN(float, directions), PTK_IN(float, weight_squares), PTK_IN(float, direction_squares),
                 PTK_OUT(float, weights), ptk_rows a)
{
    (void)shared;
    const ptk_index chunk = ptk_global_subgroup();
    if (chunk >= a.capacity)
        return;
    const float rate = ptk_lamb_rate(tensors, hyper, weight_squares, direction_squares, a, chunk);
    const ptk_index end = chunks[chunk + 1];
    for (ptk_index i = chunks[chunk] + ptk_lane(); i < end; i += PTK_LANES)
        weights[i] -= rate * directions[i];
}
