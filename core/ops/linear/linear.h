#pragma once

#include "ops/activation.h"
#include "ops/op.h"

typedef struct ptk_linear_attributes {
    int groups;      /* weight matrices, stacked; 0 means 1 */
    bool by_segment; /* segment g uses matrix g, and later segments a zero matrix with no bias.
                      * Otherwise the g-th block of x's columns gives the g-th block of y's. */
    bool transposed; /* each matrix is stored [inputs, outputs] */
    ptk_activation activation;
    ptk_dtype type; /* of y */
} ptk_linear_attributes;

/* y = activation(x weight^T + bias) + residual. Both operands of a product are rounded to the type of x.
 * In: x, weight [groups * outputs, inputs], optional bias [groups * outputs], optional residual like y.
 * Out: y; when training needs it, the activation's slope. */
extern const ptk_op ptk_op_linear;

/* The same for inference, from a bf16 x without blocks of columns, with both operands rounded to int8. Each input is
 * first multiplied by its gain, and clipped. Its weights are divided by that, and each output's then fill the range.
 * A row that is not finite gives NaN.
 * In: as above; positive gains [inputs]. */
extern const ptk_op ptk_op_linear_int8;
