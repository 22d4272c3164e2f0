/* What group kernels and the host code that launches them must agree on. */
#pragma once

#include "backends/simt/patches.h"
#include "ops/kernels.h"

enum { PTK_SUBGROUPS = 4 };
/* Operands move in chunks of this many bytes, and each row in shared memory is swizzled, or one chunk longer than its
 * values. Either spreads a column over all banks. */
enum { PTK_CHUNK_BYTES = 16 };
/* A `width` is the number of neighbouring values that a thread takes at once: this where all is aligned, else 1. */
enum { PTK_QUAD = 4 };

/* A sum over rows is cut into parts, which are added in order. Their length depends on the live rows alone. */
typedef struct ptk_split {
    int16_t parts, most_parts; /* at this capacity, and at any */
    int32_t least_rows;        /* a power of two */
} ptk_split;

/* Where a kernel leaves such sums: the result itself if there is one part, else float32 [parts, all of its values]. */
typedef struct ptk_destination {
    int64_t part_step;
    int32_t type, accumulate;
} ptk_destination;

typedef struct ptk_total {
    ptk_split split;
    ptk_destination to;
    int64_t block_size; /* values that come from one span of rows */
    int32_t width;
    int32_t threads_across; /* the whole group, or else a power of two within a subgroup, and others take other parts */
} ptk_total;

/* One launch finishes two results, such as the gradients of a weight and of its bias. */
typedef struct ptk_totals_args {
    ptk_rows rows;
    ptk_total first, second;
    int32_t by_segment, first_groups;
} ptk_totals_args;

typedef struct ptk_column_args {
    ptk_rows rows;
    int64_t cols;
    ptk_split split;
    ptk_destination plain, weighted;
    int32_t by_segment, type, x_type, width;
    int32_t threads_across; /* a power of two within a subgroup; the group's other threads take other rows */
} ptk_column_args;

/* A norm's row is held in the registers if it has at most so many quads for each lane, and x is float32 or of y's type.
 * Another is read again for each pass. */
enum { PTK_HELD_QUADS = PTK_SUBGROUPS / 2 };

typedef struct ptk_row_norm_args {
    ptk_norm_args norm;
    int32_t width, is_held;
} ptk_row_norm_args;

typedef struct ptk_norm_gradient_args {
    ptk_norm_args norm;
    ptk_split split;
    ptk_destination dgain, dbias;
} ptk_norm_gradient_args;

typedef struct ptk_slope_args {
    ptk_activation_args activation;
    int32_t width;
} ptk_slope_args;

typedef struct ptk_move_args {
    ptk_copy_args copy;
    int32_t width;
    int32_t pieces; /* of a row */
} ptk_move_args;

enum { PTK_PIECE_COLS = 1024 };

typedef struct ptk_take_args {
    ptk_rows rows;
    int64_t first, count;
} ptk_take_args;

/* Each row has `blocks` runs of `cols` values. Their copies are padded with zeros to `padded_cols`. */
typedef struct ptk_repack_args {
    ptk_rows rows;
    int32_t blocks, cols, padded_cols;
    int32_t from_type, to_type;
} ptk_repack_args;

/* The kernels of the bins' distances work on squares of this side, and keep two in shared memory. */
enum { PTK_BIN_SQUARE = 32, PTK_BIN_SQUARE_STRIDE = PTK_BIN_SQUARE + 1 };

/* The kernels of the edges work on squares of this side, with a row of shared memory for each unit of each layer. */
enum { PTK_EDGE_SIDE = 8, PTK_EDGE_STRIDE = PTK_EDGE_SIDE * PTK_EDGE_SIDE + PTK_QUAD };

/* A group of a product computes a square block. */
enum { PTK_TINY_BLOCK = 32, PTK_SMALL_BLOCK = 64, PTK_LARGE_BLOCK = 128, PTK_MAX_STAGES = 4 };

/* The bytes of the depth in a stage of its pipeline. A deep stage is as large as a large block's. */
enum { PTK_LEAST_DEPTH_BYTES = 64 };
#define PTK_DEPTH_BYTES(block, is_deep) \
    ((is_deep) || (block) == PTK_TINY_BLOCK ? PTK_LEAST_DEPTH_BYTES * PTK_LARGE_BLOCK / (block) : PTK_LEAST_DEPTH_BYTES)
/* It lies either way round, and a row has PTK_LEAST_DEPTH_BYTES or more before its spare chunk. */
#define PTK_PANEL_BYTES(block, is_deep) \
    ((block)*PTK_DEPTH_BYTES(block, is_deep) / PTK_LEAST_DEPTH_BYTES * (PTK_LEAST_DEPTH_BYTES + PTK_CHUNK_BYTES))

/* A subgroup's sums leave through so many rows of floats in shared memory. Devices with asynchronous copies have room
 * for all of them, which frees the registers for the epilogue's loads. */
#define PTK_STRIP_ROWS(block, has_room) ((has_room) || (block) < PTK_LARGE_BLOCK ? (block) / 2 : 16)
#define PTK_STRIP_STRIDE(block) ((block) / 2 + 2 * PTK_QUAD)

/* No launch asks for more. */
enum { PTK_MOST_SHARED_BYTES = PTK_MAX_STAGES * 2 * PTK_PANEL_BYTES(PTK_LARGE_BLOCK, 1) };

/* Stands for a dimension that is as long as the span of rows: a segment, or all live rows. */
enum { PTK_RAGGED = -1 };

/* A matrix starts at block * block_step and, with `by_row`, at the first row of the span. */
typedef struct ptk_matrix_place {
    int64_t block_step;
    int32_t stride, by_row;
} ptk_matrix_place;

/* For each block, out[height, cols] = activation(left[height, depth] right[cols, depth]^T + bias) + residual. With
 * `by_segment` block b spans segment b, and otherwise each spans all live rows. A result that accumulates has no
 * residual. Where `left` is across, `slope` is optional too, and gets the sums of its rows as another float32 result of
 * one column. If this grows past 128 bytes, nvcc spills registers in the large blocks. */
typedef struct ptk_product_args {
    ptk_rows rows;
    ptk_matrix_place left, right, out;
    ptk_destination to;
    ptk_split split; /* of the depth, unless the height is ragged */
    int32_t height, cols, depth;
    uint16_t right_is_ragged; /* columns past the span's length are zero */
    uint16_t pools;           /* of patches: `out` gets the maximum of each cube's rows, and `slope` its corner */
    int32_t blocks, by_segment;
    int32_t live_blocks; /* later ones have a zero matrix and no bias */
    int16_t activation, width, stages;
    int16_t accumulates_row_sums;
} ptk_product_args;

/* A group of attention owns some rows of one head, and streams the others past them in blocks. */
#define PTK_ATTENTION_OWN_ROWS(type) ((type) == PTK_F32 ? 64 : 128)
#define PTK_ATTENTION_BLOCK_ROWS(type) ((type) == PTK_F32 ? 32 : 64)
/* Its backward pass keeps two floats for each query and head, with room for each segment to start at an even place. */
#define PTK_NOTES_OF_HEAD(rows) (((rows).capacity + (rows).segments + 2) / 2 * 2)
