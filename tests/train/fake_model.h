/* A least-squares fit on the host, with faults to order, for testing the trainer. */
#pragma once

#include "test_queue.h"
#include "test_runs.h"
#include "train/trainer.h"

enum { FAKE_SAMPLES = 24, FAKE_VALIDATION_SAMPLES = 10 };

typedef struct fake_run {
    ptk_queue *queue;
    const char *folder;
    ptk_recipe recipe;
    int64_t stop_at;
    ptk_crew *crew;
    ptk_dtype precision; /* in fp16 the gradients are scaled */
    ptk_batch_plan plan;
    ptk_status (*plan_validation)(const ptk_trainable *model, const ptk_crew *crew, ptk_share *share);
    const ptk_group *groups; /* the data of each is a fake_run, which counts what is read */
    int group_count;
    bool has_state; /* each training pass adds its number of samples to every value of "frozen" */
    uint64_t data_fingerprint;
    ptk_comm *peers;           /* if set, they share their samples, and meet within every pass */
    double validation_seconds; /* that each of its batches takes */

    /* Each names a submitted batch, for training or validation, counted from 1. 0 is never. */
    int64_t signal_at, nan_loss_at, nan_gradient_at, bad_input_at;
    int64_t drift_at; /* changes a weight behind the optimiser's back */
    int64_t raise_at; /* sends `raised` to the process */
    int raised;
    int64_t unlock_at;               /* removes the run's lock file */
    int64_t damaged_load[2];         /* counts the batches that are read: for training, and for validation */
    float largest_scale;             /* if set, a larger loss scale makes the gradients overflow */
    const double *validation_losses; /* if set, the loss of each validation batch in turn */

    /* What has happened in all calls of fake_train. */
    int64_t evaluations, validation_batches;
    int64_t loads[2], samples_read[2];
    int visits[FAKE_SAMPLES];
    const char *notes;
    ptk_training_result result;
} fake_run;

/* In a new folder: 12 steps of 4 samples, a validation of 3 batches every 4 steps, and a checkpoint every 3. */
fake_run fake_run_on(ptk_queue *queue);
fake_run fake_run_in(ptk_queue *queue, const char *folder);
ptk_status fake_train(fake_run *run, ptk_run_mode mode);
