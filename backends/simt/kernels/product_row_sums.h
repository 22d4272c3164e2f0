/* The sums of a product's left operand over the depth, taken from its stages: a bias's gradient beside the weights'.
 * Each thread keeps to the same depths in a block of any size, so that changes no bit. */
#pragma once

#include "backends/simt/kernels/staging.h"

enum { SUMMING_LANES = PTK_LANES < PTK_TINY_BLOCK ? PTK_LANES : PTK_TINY_BLOCK };
enum { SUMMED_DEPTHS = PTK_GROUP_SIZE / SUMMING_LANES };

/* Of every SUMMING_LANES-th row, at every SUMMED_DEPTHS-th depth. */
typedef struct row_sums {
    ptk_quad quads[PTK_LARGE_BLOCK / SUMMING_LANES / PTK_QUAD];
} row_sums;

PTK_FUNCTION void clear_row_sums(row_sums *own)
{
    PTK_FOR (q, PTK_LARGE_BLOCK / SUMMING_LANES / PTK_QUAD)
        own->quads[q] = ptk_zero_quad();
}

/* The panel is across. */
PTK_FUNCTION void add_to_row_sums(row_sums *own, ptk_panel left)
{
    const int row = (int)((uint32_t)ptk_thread() % SUMMING_LANES),
              depth = (int)((uint32_t)ptk_thread() / SUMMING_LANES);
    PTK_FOR (turn, left.rows / SUMMED_DEPTHS)
        PTK_FOR (i, left.cols / SUMMING_LANES)
            own->quads[i / PTK_QUAD].at[i % PTK_QUAD] +=
                ptk_widen_element(*ptk_panel_at(left, depth + turn * SUMMED_DEPTHS, row + i * SUMMING_LANES));
}

/* Writes the first `rows` of a block's sums. The stages are lost. */
PTK_FUNCTION void put_row_sums(const row_sums *own, PTK_LOCAL void *shared, int block, int rows, PTK_OUT(float, sums),
                               int32_t accumulate)
{
    PTK_FOR (q, (block / SUMMING_LANES + PTK_QUAD - 1) / PTK_QUAD) {
        ptk_barrier();
        const ptk_quad total = ptk_group_sum((PTK_LOCAL ptk_quad *)shared, own->quads[q], SUMMING_LANES);
        PTK_FOR (k, PTK_QUAD) {
            const int row = (q * PTK_QUAD + k) * SUMMING_LANES + ptk_thread();
            if (ptk_thread() < SUMMING_LANES && row < ptk_least(rows, block))
                ptk_put(sums, PTK_F32, row, total.at[k], accumulate);
        }
    }
}
