/* Turns the parameters' gradients into a step, on the device. */
#pragma once

#include "graph/parameters.h"
#include "train/schedule.h"

typedef struct ptk_optimiser {
    const ptk_op *op;
    ptk_queue *queue;
    double weight_decay;
    ptk_buffer *first, *second; /* the moments, laid out like the gradients; NULL for SGD */
    ptk_buffer *hyper, *staged_hyper, *tables, *workspace;
    ptk_queue_event *hyper_taken;
    ptk_call call;
} ptk_optimiser;

/* The moments start at zero. Release it also if this fails. */
ptk_status ptk_optimiser_start(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                               ptk_queue *queue);
/* Waits for its work. Accepts all zeros. */
void ptk_optimiser_release(ptk_optimiser *optimiser);
/* Enqueues step `step`, counted from 1. */
ptk_status ptk_optimiser_step(ptk_optimiser *optimiser, int64_t step, ptk_rate rate);
