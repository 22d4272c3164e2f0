/* What a product does with its sums: bias, activation, slope and residual. */
#pragma once

#include "backends/simt/kernels/tile.h"

/* One block of the result. The bias starts at the block's first column; the other buffers start it at `corner`. */
typedef struct product_output {
    PTK_IN(float, bias);
    PTK_IN(void, residual);
    PTK_OUT(void, out);
    PTK_OUT(void, slope);
    ptk_index corner;
    int rows, cols; /* from the corner to the end of the matrix */
} product_output;

/* With expm1, the usual activation would take longer than the product itself. */
PTK_FUNCTION ptk_quad activate_quad(int32_t activation, ptk_quad z)
{
    if (activation == PTK_ELU) {
        PTK_FOR (k, PTK_QUAD)
            z.at[k] = z.at[k] < 0.0f ? ptk_exp2(z.at[k] * PTK_LOG2_E) - 1.0f : z.at[k];
    } else if (activation != PTK_IDENTITY) {
        PTK_FOR (k, PTK_QUAD)
            z.at[k] = ptk_activate(activation, z.at[k]);
    }
    return z;
}

PTK_FUNCTION void finish_quad(ptk_quad z, int row, int col, int width, product_output output, ptk_product_args a)
{
    const ptk_index at = output.corner + (ptk_index)row * a.out.stride + col;
    z = ptk_add_quads(z, ptk_load_quad(output.bias, PTK_F32, col, width));
    ptk_quad y = activate_quad(a.activation, z);
    if (output.slope) {
        PTK_FOR (k, PTK_QUAD)
            z.at[k] = ptk_slope(a.activation, z.at[k], y.at[k]);
        ptk_put_quad(output.slope, a.to.type, at, width, z, 0);
    }
    if (output.residual)
        y = ptk_add_quads(y, ptk_load_quad(output.residual, a.to.type, at, width));
    ptk_put_quad(output.out, a.to.type, at, width, y, a.to.accumulate);
}

/* The subgroup finishes PTK_TILE rows of `cols` sums, the first of which is entry [row, col] of the block. */
PTK_FUNCTION void finish_strip(PTK_LOCAL const float *strip, int cols, int stride, int row, int col,
                               product_output output, ptk_product_args a)
{
    const int count = ptk_least(PTK_TILE, output.rows - row) * cols;
    PTK_ROLLED
    for (int entry = ptk_lane() * a.width; entry < count; entry += PTK_LANES * a.width) {
        const int down = (int)((uint32_t)entry / (uint32_t)cols), along = entry - down * cols;
        if (col + along >= output.cols)
            continue;
        ptk_quad z = ptk_zero_quad();
        if (a.width == 1)
            z.at[0] = strip[down * stride + along];
        else
            z = *(PTK_LOCAL const ptk_quad *)(strip + down * stride + along);
        finish_quad(z, row + down, col + along, a.width, output, a);
    }
}
