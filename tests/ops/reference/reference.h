/* Each operator in float64, written from its header and the model's specification. No code is shared with a kernel. */
#pragma once

#include "conformance/reference/matrix_units.h"
#include "conformance/reference/real.h"
#include "ops/op.h"

#include <stdlib.h>

/* Only the live rows of an operand. One that is left out has no values. */
typedef struct tensor {
    ptk_dtype type;
    int64_t rows, cols;
    real *values;
    const real *held; /* the values again, but finite differences leave these alone */
    sum *gradient;    /* of an input; it starts at zero */
} tensor;

/* Operands are numbered as in ptk_call. */
typedef struct reference_call {
    const void *attributes;
    matrix_units units;
    int64_t segments;
    int64_t *offsets; /* even where the operator gets none */
    tensor in[PTK_MAX_INPUTS], out[PTK_MAX_OUTPUTS], dy;
} reference_call;

typedef struct reference {
    /* Puts every value of the outputs. For an optimiser they hold the old state. */
    void (*forward)(const reference_call *call);
    /* Adds to the gradient of every differentiable input, and of the addend. */
    void (*backward)(const reference_call *call);
} reference;

/* ptk_op_<name> has reference_<name>. */
const reference *find_reference(const ptk_op *op);

/* Fails the test: `op->infer` and the reference disagree on a shape. */
_Noreturn void fail_out_of_range(const tensor *t, int64_t row, int64_t col);

static inline int64_t place_of(const tensor *t, int64_t row, int64_t col)
{
    if (row >= t->rows || col >= t->cols)
        fail_out_of_range(t, row, col);
    return row * t->cols + col;
}

static inline real at(const tensor *t, int64_t row, int64_t col)
{
    return t->values[place_of(t, row, col)];
}

static inline int64_t index_at(const tensor *t, int64_t row, int64_t col)
{
    return (int64_t)at(t, row, col).value;
}

/* The value, in a formula through which no gradient passes. */
static inline real held_at(const tensor *t, int64_t row, int64_t col)
{
    return t->held[place_of(t, row, col)];
}

/* Does nothing for an output that the operator left out. */
static inline void put(const tensor *t, int64_t row, int64_t col, real value)
{
    if (t->values)
        t->values[place_of(t, row, col)] = stored_as(t->type, value);
}

/* Does nothing for an input that was left out. */
static inline void add_gradient(const tensor *t, int64_t row, int64_t col, real term)
{
    if (t->values)
        add(&t->gradient[place_of(t, row, col)], term);
}

/* An operand of a product in that type. The first takes a number that the type holds, and the second any other. */
real stored_operand(const reference_call *call, ptk_dtype type, real x);
real computed_operand(const reference_call *call, ptk_dtype type, real x);

/* Zeroed. Release it with free(). */
real *new_reals(int64_t count);

/* Declares `segment` and `row`, and visits every live row. */
#define FOR_ROWS(call, segment, row)                                     \
    for (int64_t segment = 0; (segment) < (call)->segments; (segment)++) \
        for (int64_t row = (call)->offsets[segment]; (row) < (call)->offsets[(segment) + 1]; (row)++)
