/* The matrix tile: a subgroup computes sums[16, 16] += left[16, depth] right[16, depth]^T in float32.
 *
 * Its operands have the type that the image is named after. PTK_TILE_HEADER supplies:
 *
 *   PTK_TILE_DEPTH                    16, or a divisor of it
 *   ptk_tile                          at[PTK_OWN_ROWS][PTK_OWN_COLS], a lane's share of the sums
 *   ptk_own_row(r), ptk_own_col(c)    which entries those are. An even c and the next are neighbours.
 *   PTK_ROW_PARTNERS                  the bits in which the numbers of the lanes that share a row differ
 *   ptk_load_left, ptk_load_right     (corner, stride, across) give a ptk_left or ptk_right from shared memory. Entry
 *                                     [i, k] is corner[i * stride + k], or if `across` corner[k * stride + i].
 *   ptk_tile_as_left(tile, step)      columns step * PTK_TILE_DEPTH and on, rounded, without a trip through memory
 *   ptk_multiply(tile, left, right)
 *
 * and, if it defines PTK_TILE_SWIZZLES, ptk_load_swizzled for the panels of products. */
#pragma once

#include "backends/simt/kernels/quads.h"

#if defined(PTK_IMAGE_fp32)
#define PTK_ELEMENT_TYPE PTK_F32
typedef float ptk_element;
#elif defined(PTK_IMAGE_bf16)
#define PTK_ELEMENT_TYPE PTK_BF16
typedef uint16_t ptk_element;
#else
#define PTK_ELEMENT_TYPE PTK_F16
typedef uint16_t ptk_element;
#endif

enum { PTK_TILE = 16, PTK_CHUNK_ELEMENTS = PTK_CHUNK_BYTES / sizeof(ptk_element) };

#define PTK_OPERAND PTK_LOCAL const ptk_element *corner, int stride, int across
#define PTK_FOR_OWN(r, c)     \
    PTK_FOR (r, PTK_OWN_ROWS) \
        PTK_FOR (c, PTK_OWN_COLS)

PTK_FUNCTION float ptk_widen_element(ptk_element element)
{
    return ptk_is_16_bit(PTK_ELEMENT_TYPE) ? ptk_widen(PTK_ELEMENT_TYPE, (uint16_t)element) : (float)element;
}

/* Where a column lies in a row of `cols`, so that a chunk of eight successive rows is spread over all banks. */
PTK_FUNCTION int ptk_swizzle(int row, int col, int cols)
{
    const int chunks = ptk_least(8, cols / PTK_CHUNK_ELEMENTS);
    return col ^ (row & 7) / (8 / chunks) * PTK_CHUNK_ELEMENTS;
}

#include PTK_TILE_HEADER

PTK_FUNCTION ptk_tile ptk_zero_tile(void)
{
    ptk_tile tile;
    PTK_FOR_OWN (r, c)
        tile.at[r][c] = 0.0f;
    return tile;
}
