/* The tiled kernels, and what they and the host code that launches them must agree on. They are item kernels whose item
 * is a tile in registers, so they need nothing of OpenMP but a loop. The file of arch/ gives the tile's size. */
#pragma once

#include "ops/kernels.h"

/* X(name, number of buffers, type of the arguments). Attention is named after the widest head that it takes. */
#define PTK_TILED_KERNELS(X)                     \
    X(widen, 3, ptk_widen_args)                  \
    X(row_product, 7, ptk_row_product_args)      \
    X(product_parts, 4, ptk_parts_args)          \
    X(column_parts, 3, ptk_parts_args)           \
    X(add_up_parts, 2, ptk_add_up_args)          \
    X(copy_patches, 5, ptk_patch_slab)           \
    X(copy_filter, 2, ptk_patch_slab)            \
    X(put_filter, 2, ptk_convolution_args)       \
    X(pool_slab, 4, ptk_patch_slab)              \
    X(convolve_pieces, 4, ptk_patch_slab)        \
    X(correlate_pieces, 4, ptk_convolution_args) \
    X(attend_forward_16, 8, ptk_attention_args)  \
    X(attend_forward_32, 8, ptk_attention_args)  \
    X(attend_queries_16, 11, ptk_attention_args) \
    X(attend_queries_32, 11, ptk_attention_args) \
    X(attend_keys_16, 8, ptk_attention_args)     \
    X(attend_keys_32, 8, ptk_attention_args)

enum { PTK_TILE_COLS = PTK_TILE_VECTORS * PTK_TILE_LANES };

/* Operands are copied to float32 with room around them, so that a tile has no edge to check while it multiplies. Entry
 * [row, col] of the copy comes from row / height * block_step + row % height * row_step + col * col_step. */
typedef struct ptk_widen_args {
    ptk_rows rows;
    int64_t cols, stride; /* of the copy */
    int64_t height, block_step, row_step, col_step;
    int32_t type, precision; /* of the source, and what its values are rounded to */
} ptk_widen_args;

/* For each block of columns, out[rows, cols] = activation(left[rows, depth] right[depth, cols] + bias) + addend. The
 * right operand is that of the block's group, or of the row's segment. */
typedef struct ptk_row_product_args {
    ptk_rows rows;
    int64_t depth, cols, blocks, groups;
    int64_t left_stride, right_stride;
    int32_t by_segment, activation, type;
} ptk_row_product_args;

/* A sum over a group's rows is cut into parts [parts, groups, height, cols], whose length depends on those rows alone.
 */
enum { PTK_LEAST_PART_ROWS = 512, PTK_MOST_PARTS = 64 };

typedef struct ptk_parts_args {
    ptk_rows rows;
    int64_t groups, height, cols;
    int64_t left_stride, right_stride;
    int32_t by_segment, type; /* of the right operand */
} ptk_parts_args;

typedef struct ptk_add_up_args {
    int64_t parts, size;
    int32_t accumulate;
} ptk_add_up_args;

/* Finding a tap's pixel takes divisions, so an item does that for a piece of the channels. */
enum { PTK_PIECE_VECTORS = 16, PTK_PIECE_CHANNELS = PTK_PIECE_VECTORS * PTK_TILE_LANES };

/* Some of a convolution's results, and a copy with a row for each. */
typedef struct ptk_patch_slab {
    ptk_convolution_args convolution;
    int64_t first, rows, stride;
    int32_t by_cubes; /* as ptk_locate_corner counts them */
} ptk_patch_slab;
