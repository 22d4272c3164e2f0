#pragma once

#include "ops/op.h"

typedef struct ptk_attention_attributes {
    int heads;
} ptk_attention_attributes;

/* y = softmax(q k^T / sqrt(head size)) v for each head, within each segment. No score matrix is stored.
 * In: q [rows, width]; kv [rows, 2 width], each row a key and then its value; optionally pad_kv [1, 2 width] with
 *     int32 pad_counts [segments], which add that many copies of the row to each segment's keys. All floats share a
 * type. Out: y like q; the natural logarithm of each softmax's denominator, [rows, heads]. */
extern const ptk_op ptk_op_attention;
