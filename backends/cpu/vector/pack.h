/* Copies an operand into the order in which a tile reads it. */
#pragma once

#include "backends/cpu/vector/vector.h"

/* Entry (r, c) is r * row_step + c * col_step values after `data`. One of the steps is 1. */
typedef struct matrix {
    const void *data;
    int32_t type;
    int64_t rows, cols;
    int64_t row_step, col_step;
} matrix;

static inline matrix row_major(const void *data, int32_t type, int64_t rows, int64_t cols, int64_t stride)
{
    return (matrix){data, type, rows, cols, stride, 1};
}

static inline matrix transposed(matrix m)
{
    return (matrix){m.data, m.type, m.cols, m.rows, m.col_step, m.row_step};
}

/* At most rows x cols, from (row, col) on. */
static inline matrix block_of(matrix m, int64_t row, int64_t col, int64_t rows, int64_t cols)
{
    m.data = advance(m.data, m.type, row * m.row_step + col * m.col_step);
    m.rows = ptk_min(rows, m.rows - row);
    m.cols = ptk_min(cols, m.cols - col);
    return m;
}

/* `precision` is the type that a product's operands are rounded to. bf16 goes in pairs where the processor can. */
static inline bool uses_pairs(int32_t precision)
{
    return VECTOR_HAS_PAIRS && precision == PTK_BF16;
}

/* Whether a tile can read its values as they are. */
static inline bool is_float32(matrix m, int32_t precision)
{
    return m.type == PTK_F32 && precision == PTK_F32;
}

static inline int64_t packed_depth(int64_t depth, int32_t precision)
{
    return uses_pairs(precision) ? (depth + 1) / 2 : depth;
}

/* Cuts m into panels of `width` columns, a multiple of LANES, and stores them one after another as
 * [packed_depth(m.rows)][width]. The last is filled up with zeros. */
#define pack_panels VECTOR_SYMBOL(pack_panels)
void pack_panels(float *panels, int64_t width, matrix m, int32_t precision);
