/* A few rows of a product, from the operands to the destination. They stay in L1 while the right operand streams past
 * from L2. Sums get their bias, activation and addend on their way out, so the result crosses memory once. */
#pragma once

#include "backends/cpu/vector/lookahead.h"
#include "backends/cpu/vector/product.h"
#include "backends/cpu/vector/tile.h"

/* With strips of both heights, an even number of rows leaves no remainder. */
enum { SHORT_STRIP_ROWS = 4 };

static inline int64_t choose_height(int64_t rows_left)
{
    return rows_left <= SHORT_STRIP_ROWS || rows_left == 2 * SHORT_STRIP_ROWS ? SHORT_STRIP_ROWS : STRIP_ROWS;
}

typedef struct strip {
    tile_left left;
    int64_t height; /* how many rows of it are read: one of the two */
    panel_row right;
    int64_t rows, cols, depth;
    int packing;
} strip;

/* `sums` is scratch for [STRIP_ROWS][BLOCK_COLS]. It fetches once for each panel. */
#define multiply_strip VECTOR_SYMBOL(multiply_strip)
void multiply_strip(const strip *s, const destination *to, lookahead *ahead, float *sums);

/* The rows of `sums` are BLOCK_COLS apart. */
#define finish_sums VECTOR_SYMBOL(finish_sums)
void finish_sums(const float *sums, int64_t rows, int64_t cols, destination to);
