/* Matrix products on one thread. An entry's sum does not depend on where its row or column lies. */
#pragma once

#include "backends/cpu/vector/pack.h"

enum {
    STRIP_ROWS = 6,
    PANEL_VECTORS = VECTOR_REGISTERS / 8,
    PANEL_WIDTH = PANEL_VECTORS * LANES,
    /* multiply() works through blocks of these sizes, which stay in L2 */
    BLOCK_ROWS = 288,
    BLOCK_COLS = 256,
    BLOCK_DEPTH = 128,
};

/* data = activation(product + bias) + addend. `slope` and `addend` are optional and laid out like `data`. */
typedef struct destination {
    void *data;
    int32_t type;
    int64_t stride;
    const void *addend; /* may be `data` */
    const float *bias;
    int32_t activation;
    void *slope;
} destination;

static inline destination plain_destination(void *data, int32_t type, int64_t stride, bool accumulate)
{
    return (destination){.data = data, .type = type, .stride = stride, .addend = accumulate ? data : NULL};
}

static inline destination destination_at(destination d, int64_t row, int64_t col)
{
    const int64_t at = row * d.stride + col;
    d.data = (void *)advance(d.data, d.type, at);
    d.slope = (void *)advance(d.slope, d.type, at);
    d.addend = advance(d.addend, d.type, at);
    d.bias = advance(d.bias, PTK_F32, col);
    return d;
}

/* Floats of scratch for multiply_packed. */
static inline int64_t strip_scratch(int64_t depth)
{
    return STRIP_ROWS * (BLOCK_COLS + ptk_round_up(depth, LANES));
}

/* left * right, where `left` has contiguous rows and `panels` holds at most BLOCK_COLS columns, packed by PANEL_WIDTH.
 */
#define multiply_packed VECTOR_SYMBOL(multiply_packed)
void multiply_packed(matrix left, const float *panels, int64_t cols, destination to, int32_t precision, float *scratch);

enum {
    MULTIPLY_SCRATCH =
        BLOCK_DEPTH * (BLOCK_COLS + BLOCK_ROWS) + STRIP_ROWS * (BLOCK_COLS + BLOCK_DEPTH) + BLOCK_ROWS * BLOCK_COLS
};

/* left * right of any sizes and layouts, into a plain destination. */
#define multiply VECTOR_SYMBOL(multiply)
void multiply(matrix left, matrix right, destination to, int32_t precision, float *scratch);
