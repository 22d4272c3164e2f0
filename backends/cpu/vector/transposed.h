/* Products whose left operand has contiguous columns, as in the gradient of weights. */
#pragma once

#include "backends/cpu/vector/lookahead.h"
#include "backends/cpu/vector/product.h"

/* How much depth multiply_transposed takes, so that a panel fills no more than half of L1. */
static inline int64_t transposed_depth(int32_t precision)
{
    return uses_pairs(precision) ? BLOCK_DEPTH : BLOCK_DEPTH / 2;
}

/* left * right into a plain destination, for at most BLOCK_ROWS rows. It fetches once for each tile. */
#define multiply_transposed VECTOR_SYMBOL(multiply_transposed)
void multiply_transposed(matrix left, matrix right, destination to, int32_t precision, lookahead *ahead,
                         float *scratch);
