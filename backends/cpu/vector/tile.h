/* The register tile inside every matrix product, attention included. */
#pragma once

#include "backends/cpu/vector/vector.h"

enum { MAX_TILE_ROWS = 16, MAX_TILE_VECTORS = 4 };

/* Its sizes must be constants where it is used, so that the sums stay in registers. */
typedef struct tile {
    vec sums[MAX_TILE_ROWS][MAX_TILE_VECTORS];
} tile;

/* Entry (r, k) of the left operand is data[r * row_step + k * depth_step]. */
typedef struct tile_left {
    const void *data;
    int64_t row_step, depth_step;
} tile_left;

/* What each float of an operand holds: itself, two bf16 values of successive depths, or four bytes. A bool that says
 * whether there are pairs will do. */
enum { SINGLES, PAIRS, QUADS };

/* t += left * right, where row k of `right` starts at right + k * right_step. */
VECTOR_INLINE void tile_multiply(tile *t, int rows, int vectors, tile_left left, const float *right, int64_t right_step,
                                 int64_t depth, int packing)
{
#pragma GCC unroll 4
    for (int64_t k = 0; k < depth; k++) {
        vec across[MAX_TILE_VECTORS];
        PTK_UNROLL
        for (int v = 0; v < vectors; v++) {
            across[v] = vec_load(right + k * right_step + v * LANES);
            vec_keep_in_register(across[v]);
        }
        PTK_UNROLL
        for (int r = 0; r < rows; r++) {
            float unit; /* copied, since it may be two bf16 values at any alignment */
            memcpy(&unit, (const char *)left.data + sizeof unit * (r * left.row_step + k * left.depth_step),
                   sizeof unit);
            const vec down = vec_set(unit);
            PTK_UNROLL
            for (int v = 0; v < vectors; v++)
                /* NOLINTBEGIN(bugprone-branch-clone): they are one where there are no such instructions */
                t->sums[r][v] = packing == QUADS   ? vec_dot_quads(down, across[v], t->sums[r][v])
                                : packing == PAIRS ? vec_dot_pairs(down, across[v], t->sums[r][v])
                                                   : vec_fma(down, across[v], t->sums[r][v]);
            /* NOLINTEND(bugprone-branch-clone) */
        }
    }
}
