/* Locality-sensitive hashing into bins, and message passing within each bin. */
#pragma once

#include "ops/op.h"

typedef struct ptk_hash_attributes {
    bool overwrite_unused; /* unused columns stay in p, as -1e4; otherwise they are cut off */
} ptk_hash_attributes;

/* The index of the first largest entry of concat(p, -p), where p is a row's used columns.
 * In: float32 x; int32 [segments], how many columns each segment uses (more than x has means all).
 * Out: int32 [rows], below twice the columns of x. */
extern const ptk_op ptk_op_signed_argmax;

typedef struct ptk_sort_attributes {
    int key_count;
} ptk_sort_attributes;

/* In: int32 keys [rows], from 0 to key_count - 1. Out: int32 order [rows], the stable sort of each segment's rows. */
extern const ptk_op ptk_op_segment_sort;

typedef struct ptk_bin_attributes {
    int bin_size; /* no segment is longer */
} ptk_bin_attributes;

/* In: float32 x, whose segments are the bins.
 * Out: float32 [rows, bin_size], exp(-0.1 distance) from each row to each of its bin, and 0 past the bin's end. The
 *      squared distance is clamped to [1e-6, 1e6]. When training, also its slopes. */
extern const ptk_op ptk_op_bin_adjacency;

/* In: x; float32 adjacency [rows, bin size]. Out: like x, each bin's adjacency matrix times its rows of x. */
extern const ptk_op ptk_op_bin_product;
