#pragma once

#include "ops/op.h"

typedef struct ptk_permute_attributes {
    bool inverse;
    ptk_dtype type; /* of y */
} ptk_permute_attributes;

/* y[r] = x[order[r]], or if inverse y[order[r]] = x[r].
 * In: x; int32 order [rows], a permutation of the live rows. Without it the rows only change type. Out: y. */
extern const ptk_op ptk_op_permute;

/* Gives the addend of `op` (see ptk_op) its gradient, where it cannot simply share that of the output. */
ptk_status ptk_pass_gradient(ptk_queue *queue, const ptk_op *op, const ptk_call *call);
