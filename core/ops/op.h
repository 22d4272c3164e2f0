/* An operator: shapes, cost, and the launches of its forward and backward pass. It knows no backend. */
#pragma once

#include "hal/hal.h"
#include "ops/rows.h"
#include "ops/storage.h"

enum { PTK_MAX_RANK = 5, PTK_MAX_INPUTS = 8, PTK_MAX_OUTPUTS = 3, PTK_MAX_ATTRIBUTE_BYTES = 64 };

/* Dense and row-major. Rank 0 stands for an optional tensor that is left out. */
typedef struct ptk_shape {
    ptk_dtype type;
    int rank;
    int64_t dims[PTK_MAX_RANK];
} ptk_shape;

ptk_shape ptk_matrix(ptk_dtype type, int64_t rows, int64_t cols);
size_t ptk_dtype_size(ptk_dtype type);
/* The product of all dimensions but the first. */
int64_t ptk_shape_cols(const ptk_shape *shape);
int64_t ptk_shape_count(const ptk_shape *shape);
size_t ptk_shape_bytes(const ptk_shape *shape);

typedef struct ptk_operand {
    ptk_shape shape;
    ptk_view values;
    ptk_view gradient; /* of the same shape; no view if nothing needs it */
    ptk_view rounded;  /* optional: a copy of float32 weights in the 16-bit type of input 1 */
    bool accumulate;   /* backward adds to the gradient, and does not overwrite it */
    bool saved;        /* backward reads the values */
} ptk_operand;

/* Set by operators whose forward pass treats rows apart, so that it can run on a few at a time. */
typedef struct ptk_row_use {
    unsigned inputs;         /* a PTK_BIT for each of which it reads only those rows. It may read all of the others. */
    bool scatters;           /* it writes other rows of its output, in some order */
    bool counts_segments;    /* the number of a row's segment matters */
    int64_t longest_segment; /* if not 0, rows need the rest of their segment, and none is longer */
} ptk_row_use;

/* Input 0 of every operator is the optional offsets of its rows (ops/rows.h). Only output 0 has a gradient. */
typedef struct ptk_call {
    const void *attributes;
    bool training; /* backward will follow */
    bool resumes;  /* backward has run for other gradients, and its workspace is as it left it */
    ptk_operand in[PTK_MAX_INPUTS], out[PTK_MAX_OUTPUTS];
    size_t forward_workspace, backward_workspace; /* bytes */
    ptk_view workspace;
    ptk_row_use row_use;
} ptk_call;

#define PTK_BIT(input) (1u << (input))

typedef struct ptk_op {
    const char *name;
    size_t attribute_size;
    unsigned differentiable; /* a PTK_BIT for each input that backward gives a gradient */
    int addend;              /* if not 0, this input is added to the output. The caller passes its gradient on. */
    int overwritable;        /* if not 0, forward also works with output 0 in the memory of this input */
    bool reduces_segments;   /* output 0 has a row for each segment, not for each row */
    bool cuts_rows;          /* output 1 is new offsets, with as many segments */
    bool describes_batch;    /* the outputs after the first have one row, for all rows together */
    bool updates_outputs;    /* the outputs are state that forward reads too */
    bool splits_backward;    /* backward heeds `resumes`, and then only reads its workspace */

    /* Checks the inputs' shapes. Sets the outputs' shapes, the `saved` flags, the workspace sizes and `row_use`. */
    ptk_status (*infer)(ptk_call *call);
    /* Forward operations in matrix products, at capacity and with equal segments. NULL if there are none. */
    double (*flops)(const ptk_call *call);
    ptk_status (*forward)(ptk_queue *queue, const ptk_call *call);
    ptk_status (*backward)(ptk_queue *queue, const ptk_call *call);
} ptk_op;

/* For the operators themselves. Input 1 sets the number of rows. */

static inline bool ptk_present(const ptk_operand *operand)
{
    return operand->shape.rank > 0;
}

ptk_rows ptk_call_rows(const ptk_call *call);
int64_t ptk_call_cols(const ptk_call *call, int input);
/* The inputs' `accumulate` flags as a kernel argument. */
int32_t ptk_call_accumulate(const ptk_call *call);
ptk_matrix_args ptk_call_matrix_args(const ptk_call *call);
/* Marks the inputs of a PTK_BIT mask as read by backward. */
void ptk_call_save(ptk_call *call, unsigned inputs);

/* Each fails with a message that calls the input `name`. */
ptk_status ptk_expect_floats(const ptk_call *call, int input, const char *name);
ptk_status ptk_expect(const ptk_call *call, int input, const char *name, ptk_dtype type, int64_t count);
ptk_status ptk_expect_if_present(const ptk_call *call, int input, const char *name, ptk_dtype type, int64_t count);
