/* What a product does with its sums: bias, activation, slope and residual, or else pooling. */
#pragma once

#include "backends/simt/kernels/tile.h"

/* One block of the result. The bias starts at the block's first column; the other buffers start it at `corner`. */
typedef struct product_output {
    PTK_IN(float, bias);
    PTK_IN(void, residual);
    PTK_OUT(void, out);
    PTK_OUT(void, slope);
    ptk_index corner;
    int stride;
    int rows, cols; /* from the corner to the end of the matrix */
} product_output;

/* Some of the subgroup's rows of sums in shared memory. The first is entry [row, col] of the block. */
typedef struct strip {
    PTK_LOCAL float *sums;
    int row, col, rows, cols, stride;
} strip;

/* What varies between launches. The usual kinds get code of their own, in which these are constants. */
typedef struct epilogue_kind {
    int32_t activation, type, width;
    int batch;    /* how many loads a lane has in flight */
    int is_whole; /* all of the strip's rows exist */
} epilogue_kind;

enum { MAX_BATCH = 16 };

/* With expm1, the usual activation would take longer than the product itself. */
PTK_FUNCTION float activate_quickly(int32_t activation, float z)
{
    if (activation == PTK_ELU)
        return z < 0.0f ? ptk_exp2(z * PTK_LOG2_E) - 1.0f : z;
    return ptk_activate(activation, z);
}

PTK_FUNCTION void finish_entry(PTK_LOCAL const float *sums, product_output output, ptk_index at, ptk_quad bias,
                               ptk_quad residual, epilogue_kind kind)
{
    ptk_quad z = ptk_zero_quad(), y;
    if (kind.width == 1)
        z.at[0] = *sums;
    else
        z = *(PTK_LOCAL const ptk_quad *)sums;
    z = ptk_add_quads(z, bias);
    PTK_FOR (k, PTK_QUAD)
        y.at[k] = k < kind.width ? activate_quickly(kind.activation, z.at[k]) : 0.0f;
    if (kind.activation != PTK_IDENTITY && output.slope) {
        PTK_FOR (k, PTK_QUAD)
            z.at[k] = k < kind.width ? ptk_slope(kind.activation, z.at[k], y.at[k]) : 0.0f;
        ptk_store_quad(output.slope, kind.type, at, kind.width, z);
    }
    ptk_store_quad(output.out, kind.type, at, kind.width, output.residual ? ptk_add_quads(y, residual) : y);
}

/* A lane keeps to its columns, and `across` lanes share a row. The residual may be the output itself, so the compiler
 * cannot move its loads ahead of the stores. This does. */
PTK_FUNCTION void finish_entries(strip own, product_output output, epilogue_kind kind, int across)
{
    const int rows = ptk_least(own.rows, output.rows - own.row), cols = ptk_least(own.cols, output.cols - own.col);
    const int down = PTK_LANES / across;
    const ptk_index step = (ptk_index)down * output.stride;
    PTK_ROLLED
    for (int col = (ptk_lane() & (across - 1)) * kind.width; col < cols; col += across * kind.width) {
        const ptk_quad bias = ptk_load_quad(output.bias, PTK_F32, own.col + col, kind.width);
        PTK_ROLLED
        for (int row = (int)((uint32_t)ptk_lane() / (uint32_t)across); row < rows; row += kind.batch * down) {
            const ptk_index at = output.corner + (ptk_index)(own.row + row) * output.stride + own.col + col;
            ptk_sealed_quad residuals[MAX_BATCH];
            PTK_FOR (b, kind.batch)
                residuals[b] = ptk_fetch_quad(output.residual, kind.type, at + b * step, kind.width,
                                              output.residual && (kind.is_whole || row + b * down < rows));
            PTK_FOR (b, kind.batch)
                if (kind.is_whole || row + b * down < rows)
                    finish_entry(own.sums + (row + b * down) * own.stride + col, output, at + b * step, bias,
                                 ptk_open_quad(residuals[b], kind.type), kind);
        }
    }
}

/* Whole strips of aligned quads, in code without a branch, which is what lets the entries overlap. */
PTK_FUNCTION void finish_usual_strip(strip own, product_output output, int32_t activation, int32_t type)
{
    const int across = ptk_least(PTK_LANES, own.cols / PTK_QUAD);
    const int is_in_turns = own.rows < own.cols; /* the other strips then leave few registers */
    const int most = is_in_turns ? MAX_BATCH / 4 : MAX_BATCH;
    const epilogue_kind kind = {activation, type, PTK_QUAD, ptk_least(most, own.rows * across / PTK_LANES), 1};
    /* The second copy knows what is absent. In turns, telling the slope too would spill AMD's scalar registers. */
    if (output.residual || (!is_in_turns && activation != PTK_IDENTITY && output.slope)) {
        finish_entries(own, output, kind, across);
    } else {
        output.residual = 0;
        output.slope = is_in_turns ? output.slope : 0;
        finish_entries(own, output, kind, across);
    }
}

PTK_FUNCTION int is_usual_strip(strip own, product_output output, int32_t type, ptk_product_args a)
{
    return a.to.type == type && a.width == PTK_QUAD && own.row + own.rows <= output.rows;
}

/* A narrow result spreads its rows over the lanes. */
PTK_FUNCTION void finish_any_strip(strip own, product_output output, int32_t activation, ptk_product_args a)
{
    const epilogue_kind kind = {activation, a.to.type, a.width, 1, 0};
    int across = 1;
    while (across < PTK_LANES && across * kind.width < ptk_least(own.cols, output.cols - own.col))
        across *= 2;
    finish_entries(own, output, kind, across);
}

/* For products without an activation, whose result is usually of that type. */
PTK_FUNCTION void finish_plain_strip(strip own, product_output output, int32_t usual_type, ptk_product_args a)
{
    if (is_usual_strip(own, output, usual_type, a))
        finish_usual_strip(own, output, PTK_IDENTITY, usual_type);
    else
        finish_any_strip(own, output, PTK_IDENTITY, a);
}

PTK_FUNCTION void finish_strip(strip own, product_output output, ptk_product_args a)
{
    const int is_usual = is_usual_strip(own, output, PTK_ELEMENT_TYPE, a);
    if (is_usual && a.activation == PTK_IDENTITY)
        finish_usual_strip(own, output, PTK_IDENTITY, PTK_ELEMENT_TYPE);
    else if (is_usual && a.activation == PTK_ELU)
        finish_usual_strip(own, output, PTK_ELU, PTK_ELEMENT_TYPE);
    else
        finish_any_strip(own, output, a.activation, a);
}

/* A lane takes one column of a cube's rows. The output has a row for each cube. */
PTK_FUNCTION void pool_strip(strip own, product_output output, int32_t type)
{
    PTK_ROLLED
    for (int entry = ptk_lane(); entry < own.rows / PTK_POOL_CORNERS * own.cols; entry += PTK_LANES) {
        const int row = entry / own.cols * PTK_POOL_CORNERS, col = entry % own.cols;
        if (own.row + row >= output.rows || own.col + col >= output.cols)
            continue;
        ptk_maximum found = {0.0f, 0};
        PTK_FOR (corner, PTK_POOL_CORNERS)
            found = ptk_challenge(found, ptk_round_to(type, own.sums[(row + corner) * own.stride + col]), corner);
        const ptk_index cube = (own.row + row) / PTK_POOL_CORNERS,
                        at = output.corner + cube * output.stride + own.col + col;
        ptk_store(output.out, type, at, found.top);
        ptk_put(output.slope, PTK_BF16, at, (float)found.corner, 0);
    }
}
