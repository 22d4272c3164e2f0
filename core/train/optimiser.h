/* Turns the parameters' gradients into a step, on the device. */
#pragma once

#include "graph/replay.h"
#include "graph/staging.h"
#include "train/chunks.h"
#include "train/loss_scale.h"
#include "train/schedule.h"
#include "train/shard.h"

typedef struct ptk_optimiser {
    const ptk_op *op;
    ptk_parameters *parameters;
    ptk_queue *queue;
    const ptk_shard *shard; /* NULL if it updates all weights */
    double weight_decay, beta2, epsilon;
    ptk_buffer *first, *second; /* the moments, laid out like its gradients; SGD has one or none */
    ptk_buffer *hyper, *workspace;
    ptk_chunks chunks; /* of the tensors, for LAMB and for loss scaling */
    ptk_call call, scaling;
    ptk_replay replay;
    ptk_staging staged_hyper[PTK_RUNS_IN_FLIGHT], staged_scaler[PTK_RUNS_IN_FLIGHT];
} ptk_optimiser;

static inline int ptk_count_moments(const ptk_optimiser *optimiser)
{
    return (optimiser->first != NULL) + (optimiser->second != NULL);
}

/* The moments start at zero, and the loss scale anew. Release it also if this fails. */
ptk_status ptk_optimiser_start(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                               ptk_queue *queue);
/* The same for one rank's `shard`, which may be NULL. A step is then a collective, and may wait for the device. */
ptk_status ptk_optimiser_start_on(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                                  ptk_queue *queue, const ptk_shard *shard);
/* Raises the parameters' halted_floats to where some tensor begins. Not with a shard. */
ptk_status ptk_optimiser_halt(ptk_optimiser *optimiser, int64_t floats);
/* Waits for its work. Accepts all zeros. */
void ptk_optimiser_release(ptk_optimiser *optimiser);
/* Enqueues step `step`, counted from 1. It does not wait for the one before. */
ptk_status ptk_optimiser_step(ptk_optimiser *optimiser, int64_t step, ptk_rate rate);
/* Gives the scaler of an optimiser that has just started, but whose moments have had `steps` steps without one. */
ptk_status ptk_optimiser_late_scaler(const ptk_optimiser *optimiser, int64_t steps, ptk_rate rate, ptk_scaler *scaler);
/* Gives the scaler as one of the last two steps left it, and fails if its scale has collapsed. Without loss scaling
 * that is a scale of 1, and needs no wait. */
ptk_status ptk_optimiser_collect(const ptk_optimiser *optimiser, int64_t step, ptk_scaler *scaler);
