/* The rank that holds the centre. The trainer runs there as if it were alone, but each of its steps serves workers. */
#pragma once

#include "train/star.h"
#include "train/stepper.h"

typedef struct ptk_master {
    const ptk_star *star;
    ptk_recipe recipe; /* the run's, with the master's own optimiser */
    const ptk_calibration *calibration;
    bool has_started;

    struct ptk_worker_state {
        double answered_at;
        bool is_waiting; /* its parcel has been taken, and not yet answered */
    } * workers;
    int turn;
    float *centre, *sum, *memories; /* the last two for Downpour and for GEM */

    /* Of the last step. */
    ptk_loss loss;
    int worker;
    int64_t staleness;
    int stop; /* the largest that a worker has reported */
} ptk_master;

/* Before the model's parameters get gradients. Release it also if this fails. */
ptk_status ptk_master_create(ptk_master *master, const ptk_star *star);
void ptk_master_release(ptk_master *master);

/* Hands all workers the model's weights, as those after `step`. `next` is the schedule's rate for the step after. */
ptk_status ptk_master_start(ptk_master *master, const ptk_calibration *calibration, int64_t step, ptk_rate next);
/* Changes the model's weights by one worker's result, or by a synchronous round's. A worker's failure is its own. */
ptk_status ptk_master_step(ptk_master *master, ptk_stepper *stepper, int64_t step, ptk_rate rate);
/* Follows each step: those workers get their new weights. */
ptk_status ptk_master_answer(ptk_master *master, ptk_pace *pace, int64_t step, ptk_rate next);
/* Adds to the log's line of the last step. */
ptk_status ptk_master_describe_step(const ptk_master *master, json_t *line);
/* Takes each worker's last parcel, which it drops, and sends the worker home. It may come without a start. */
ptk_status ptk_master_dismiss(ptk_master *master);
