/* One step of an optimiser, in place on flat float32 vectors [count, 1]. `hyper` is laid out as in hyper.h. */
#pragma once

#include "ops/op.h"
#include "ops/optimiser/hyper.h"

enum { PTK_STEP_CHUNKS, PTK_STEP_GRADIENTS, PTK_STEP_HYPER, PTK_STEP_TENSORS };
enum { PTK_STEP_WEIGHTS, PTK_STEP_FIRST, PTK_STEP_SECOND };

/* In: no offsets; gradients, hyper. Updates: weights. */
extern const ptk_op ptk_op_sgd;

/* In: as for SGD. Updates: weights, first moments, second moments. */
extern const ptk_op ptk_op_adamw;

/* Clips the gradients to a norm of 1, and scales each tensor's Adam step by the ratio of its norm to the step's.
 * In: offsets that cut the whole vector into short chunks, none of which straddles two tensors; gradients; hyper;
 *     int32 offsets that group the chunks into tensors. Updates: as for AdamW. */
extern const ptk_op ptk_op_lamb;
