/* Operands of ptk_op_linear_int8. With quads, a word holds four bytes. Without, it holds one whole number as a float,
 * which gives the same sums and gains no time. */
#pragma once

#include "backends/cpu/vector/product.h"
#include "backends/cpu/vector/tile.h"

enum { INT8_STEP = VECTOR_HAS_QUADS ? 4 : 1 }; /* vectors of values in one of words */

/* After its depth, a panel has a row from which the sums start, and one by which they are then multiplied. */
enum { INT8_START_ROW, INT8_SCALE_ROW, INT8_EXTRA_ROWS };

static inline int64_t int8_depth(int64_t inputs)
{
    return ptk_ceil_div(inputs, INT8_STEP * LANES) * LANES;
}

/* One panel, from up to PANEL_WIDTH columns of float32 weights. */
#define pack_int8_panel VECTOR_SYMBOL(pack_int8_panel)
void pack_int8_panel(float *panel, matrix weights, const float *gains);

/* Rows past those of `m` repeat its last. After its depth, each has a float that is 0, or NaN if it was not finite. */
#define quantise_strip VECTOR_SYMBOL(quantise_strip)
tile_left quantise_strip(matrix m, int64_t height, const float *gains, float *staged);
