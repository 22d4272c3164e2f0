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

/* A right operand, cut into panels of PANEL_WIDTH columns. The steps count floats. */
typedef struct panel_row {
    const float *data;
    int64_t panel_step, depth_step;
    const float *gains; /* of the left operand, if both are rounded to int8 */
} panel_row;

/* As pack_panels leaves them. */
static inline panel_row packed_panels(const float *data, int64_t packed_depth)
{
    return (panel_row){data, packed_depth * PANEL_WIDTH, PANEL_WIDTH, NULL};
}

/* Floats of scratch for the next two, whose `left` has contiguous rows. */
static inline int64_t strip_scratch(int64_t depth)
{
    return STRIP_ROWS * (BLOCK_COLS + ptk_round_up(depth, LANES) + LANES);
}

/* left * right, which has at most BLOCK_COLS columns. */
#define multiply_by_panels VECTOR_SYMBOL(multiply_by_panels)
void multiply_by_panels(matrix left, panel_row right, int64_t cols, destination to, int32_t precision, float *scratch);

/* With so few columns most lanes of a tile would idle. */
static inline bool has_few_columns(matrix right)
{
    return right.cols <= LANES / 4 && right.row_step == 1;
}

/* left * right for such a float32 operand, which is rounded to the type of `left`. The lanes run along the depth. */
#define multiply_by_columns VECTOR_SYMBOL(multiply_by_columns)
void multiply_by_columns(matrix left, matrix right, destination to, float *scratch);

enum {
    MULTIPLY_SCRATCH =
        BLOCK_DEPTH * (BLOCK_COLS + BLOCK_ROWS) + STRIP_ROWS * (BLOCK_COLS + BLOCK_DEPTH) + BLOCK_ROWS * BLOCK_COLS
};

/* left * right of any sizes and layouts, into a plain destination. */
#define multiply VECTOR_SYMBOL(multiply)
void multiply(matrix left, matrix right, destination to, int32_t precision, float *scratch);
