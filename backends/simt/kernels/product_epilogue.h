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

/* The subgroup's PTK_TILE rows of sums in shared memory. The first is entry [row, col] of the block. */
typedef struct strip {
    PTK_LOCAL float *sums;
    int row, col, cols, stride;
} strip;

/* What varies between launches. The usual kinds get code of their own, in which these are constants. */
typedef struct epilogue_kind {
    int32_t activation, type, width;
    int batch; /* how many loads a lane has in flight */
} epilogue_kind;

enum { MAX_BATCH = 8 };

/* With expm1, the usual activation would take longer than the product itself. */
PTK_FUNCTION float activate_quickly(int32_t activation, float z)
{
    if (activation == PTK_ELU)
        return z < 0.0f ? ptk_exp2(z * PTK_LOG2_E) - 1.0f : z;
    return ptk_activate(activation, z);
}

typedef struct strip_entry {
    int row, col, exists; /* within the strip */
    ptk_index at;
} strip_entry;

PTK_FUNCTION strip_entry find_entry(strip own, product_output output, int turn, int width)
{
    const uint32_t number = (uint32_t)((turn * PTK_LANES + ptk_lane()) * width);
    strip_entry entry = {(int)(number / (uint32_t)own.cols), (int)(number % (uint32_t)own.cols), 0, 0};
    entry.exists = own.row + entry.row < output.rows && own.col + entry.col < output.cols;
    entry.at = output.corner + (ptk_index)(own.row + entry.row) * output.stride + own.col + entry.col;
    return entry;
}

PTK_FUNCTION void finish_entry(strip own, product_output output, strip_entry entry, ptk_quad bias, ptk_quad residual,
                               epilogue_kind kind)
{
    PTK_LOCAL const float *sums = own.sums + entry.row * own.stride + entry.col;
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
        ptk_put_quad(output.slope, kind.type, entry.at, kind.width, z, 0);
    }
    ptk_put_quad(output.out, kind.type, entry.at, kind.width, ptk_add_quads(y, residual), 0);
}

/* The residual may be the output itself, so the compiler cannot move its loads ahead of the stores. This does. */
PTK_FUNCTION void finish_entries(strip own, product_output output, epilogue_kind kind)
{
    const int count = ptk_least(PTK_TILE, output.rows - own.row) * own.cols;
    PTK_ROLLED
    for (int first = 0; first * PTK_LANES * kind.width < count; first += kind.batch) {
        ptk_quad biases[MAX_BATCH], residuals[MAX_BATCH];
        PTK_FOR (b, kind.batch) {
            const strip_entry entry = find_entry(own, output, first + b, kind.width);
            const int col = own.col + entry.col;
            biases[b] = ptk_load_quad(col < output.cols ? output.bias : 0, PTK_F32, col, kind.width);
            residuals[b] = ptk_load_quad(entry.exists ? output.residual : 0, kind.type, entry.at, kind.width);
        }
        PTK_FOR (b, kind.batch) {
            const strip_entry entry = find_entry(own, output, first + b, kind.width);
            if (entry.exists)
                finish_entry(own, output, entry, biases[b], residuals[b], kind);
        }
    }
}

PTK_FUNCTION void finish_strip(strip own, product_output output, ptk_product_args a)
{
    const int batch = ptk_least(MAX_BATCH, PTK_TILE * own.cols / (PTK_QUAD * PTK_LANES));
    const epilogue_kind plain = {PTK_IDENTITY, PTK_ELEMENT_TYPE, PTK_QUAD, batch};
    const epilogue_kind elu = {PTK_ELU, PTK_ELEMENT_TYPE, PTK_QUAD, batch};
    const epilogue_kind any = {a.activation, a.to.type, a.width, 1};
    const int is_usual = a.to.type == PTK_ELEMENT_TYPE && a.width == PTK_QUAD;
    if (is_usual && a.activation == PTK_IDENTITY)
        finish_entries(own, output, plain);
    else if (is_usual && a.activation == PTK_ELU)
        finish_entries(own, output, elu);
    else
        finish_entries(own, output, any);
}

/* Patches are deep, so their epilogue takes little of the time, and one version will do. */
PTK_FUNCTION void finish_plain_strip(strip own, product_output output, ptk_product_args a)
{
    const epilogue_kind plain = {PTK_IDENTITY, a.to.type, a.width, 1};
    finish_entries(own, output, plain);
}

/* A lane takes one column of a cube's rows. The output has a row for each cube. */
PTK_FUNCTION void pool_strip(strip own, product_output output, int32_t type)
{
    PTK_ROLLED
    for (int entry = ptk_lane(); entry < PTK_TILE / PTK_POOL_CORNERS * own.cols; entry += PTK_LANES) {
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
