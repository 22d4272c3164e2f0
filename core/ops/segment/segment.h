/* Operators between the rows of a segment and one row for the whole segment. An empty segment sums to zero. */
#pragma once

#include "ops/op.h"

/* In: x. Out: its sum over each segment's rows, float32 [segments, cols]. */
extern const ptk_op ptk_op_segment_sum;

/* In: x; float32 shared [segments, cols]. Out: x plus its segment's row of shared. */
extern const ptk_op ptk_op_segment_add;

typedef struct ptk_softmax_attributes {
    float scale; /* positive */
} ptk_softmax_attributes;

/* In: float32 x. Out: the softmax of scale * x down each column of each segment. */
extern const ptk_op ptk_op_segment_softmax;

/* In: x; float32 weights [rows, heads].
 * Out: float32 y [segments, heads * cols], where y[s, h] is the sum of weights[r, h] x[r] over the rows of s. */
extern const ptk_op ptk_op_segment_pool;

typedef struct ptk_flatten_attributes {
    int32_t slots;
} ptk_flatten_attributes;

/* In: float32 x. Out: float32 [segments, slots * cols], each segment's first rows side by side. Its last row also fills
 * the slots after it, and an empty segment gives zeros. */
extern const ptk_op ptk_op_segment_flatten;
