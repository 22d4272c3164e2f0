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

/* The same, but the weight decay is added to the gradients. */
extern const ptk_op ptk_op_adam;

/* SGD with the rate inside the velocity, as in Keras: v = beta1 v - rate (g + decay w), and then w += v.
 * In: as for SGD. Updates: weights, velocities. */
extern const ptk_op ptk_op_momentum;

/* Clips the gradients to a norm of 1, and scales each tensor's Adam step by the ratio of its norm to the step's.
 * In: offsets that cut the whole vector into short chunks, none of which straddles two tensors; gradients; hyper;
 *     int32 offsets that group the chunks into tensors. Updates: as for AdamW. */
extern const ptk_op ptk_op_lamb;

/* Its step in phases, for ranks that each hold a part of the vector. A phase leaves *count squared norms at *sums,
 * which they add up before the next. */
enum { PTK_LAMB_PHASES = 3 };
ptk_status ptk_lamb_run_phase(ptk_queue *queue, const ptk_call *call, int phase, ptk_view *sums, int64_t *count);

enum { PTK_SCALING_SQUARED_NORM = 1 };
enum { PTK_SCALING_SCALER, PTK_SCALING_HYPER };

/* Comes between a scaled backward pass and its step. If the gradients' squared norm is not finite, it makes the step
 * one that is skipped, and halves the scale. Otherwise it sets the step's unscaling and its two corrections.
 * In: no offsets; squared norm [rows, 1]. Updates: scaler [rows, PTK_SCALER_COUNT], hyper [rows, PTK_HYPER_COUNT]. */
extern const ptk_op ptk_op_loss_scale;
