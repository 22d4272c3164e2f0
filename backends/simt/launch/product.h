/* Matrix products. See ptk_product_args. */
#pragma once

#include "backends/simt/launch/sums.h"

/* A matrix as it lies in memory. Make it with one of the three functions below. */
typedef struct ptk_factor {
    ptk_view values;
    int32_t type;
    int64_t cols;
    int64_t column_blocks;     /* of a tensor: this many matrices lie side by side */
    int64_t stacked, rows;     /* otherwise: this many, of so many rows, lie one after the other */
    bool across;               /* the depth runs down its rows */
    ptk_view anchors, reaches; /* optional, on the left: it is the patches of the images in `values` */
    int64_t channels;          /* of those */
} ptk_factor;

/* A tensor with a row for each of the spans' rows. */
static inline ptk_factor ptk_rows_factor(ptk_view values, int32_t type, int64_t column_blocks, int64_t cols)
{
    return (ptk_factor){values, type, cols, .column_blocks = column_blocks};
}

static inline ptk_factor ptk_stacked_factor(ptk_view values, int32_t type, int64_t stacked, int64_t rows, int64_t cols)
{
    return (ptk_factor){values, type, cols, .stacked = stacked, .rows = rows};
}

static inline ptk_factor ptk_across(ptk_factor factor)
{
    factor.across = true;
    return factor;
}

/* `out` sets the height and the columns. The depth is that of `left`, which is `across` only if `right` is. */
typedef struct ptk_product {
    ptk_spans spans; /* one for each block */
    int32_t type;    /* that the operands are rounded to */
    ptk_factor left, right, out;
    ptk_view bias, residual, slope;
    int32_t activation, accumulate;
    bool pools;
    int64_t longest_span; /* if it is known to be less than the capacity */
} ptk_product;

/* Staging takes whole chunks of the product's type. Anything else is first copied into that form. */
ptk_status ptk_make_stageable(ptk_simt *simt, ptk_spans spans, int32_t type, ptk_factor *factor);
/* For a result with a row for each of the spans' rows. Spans that go by segment may have column blocks too, the same
 * number in all three tensors. */
ptk_status ptk_multiply_rows(ptk_simt *simt, ptk_product product);
/* Parts of a stacked result that give each multiprocessor two large blocks. */
int64_t ptk_count_filling_parts(const ptk_simt *simt, ptk_factor out, int64_t most);
/* For a stacked result, summed over the rows in up to `most_parts`. It leaves `sum` to be finished, and likewise the
 * optional `row_sums`: those of the left operand over the depth, in float32. */
ptk_status ptk_multiply_over_rows(ptk_simt *simt, ptk_product product, int64_t most_parts, ptk_sum *sum,
                                  ptk_sum *row_sums);

/* A product whose operands can be staged. */
enum {
    PTK_OFFSETS,
    PTK_LEFT,
    PTK_RIGHT,
    PTK_BIAS,
    PTK_RESIDUAL,
    PTK_OUT_VIEW,
    PTK_SLOPE,
    PTK_ANCHORS,
    PTK_REACHES,
    PTK_PRODUCT_VIEWS
};

typedef struct ptk_ready_product {
    ptk_product_args args;
    ptk_view views[PTK_PRODUCT_VIEWS];
    int32_t type;
    bool left_across, right_across;
    int64_t longest_span;
} ptk_ready_product;

ptk_status ptk_start_product(ptk_simt *simt, const ptk_ready_product *product);
