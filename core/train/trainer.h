/* The training loop, for any model and any number of ranks: steps, validation, the log and checkpoints. */
#pragma once

#include "train/pace.h"
#include "train/run.h"
#include "train/trainable.h"

#include <stdatomic.h>

/* Only the first rank's is told anything. */
typedef struct ptk_training_observer {
    void *self;
    void (*note)(void *self, const char *text);
    void (*step)(void *self, const json_t *line);
    const atomic_int *stop; /* when any rank's is set, the run writes a checkpoint and returns */
} ptk_training_observer;

typedef struct ptk_training_job {
    const char *folder;
    ptk_run_mode mode;
    const json_t *description; /* see run.h */
    const ptk_recipe *recipe;
    int64_t stop_at; /* pause after this step; negative for never */
    ptk_training_observer observer;

    ptk_crew *crew;      /* NULL for one rank */
    const json_t *build; /* optional: what else the ranks must have in common */
    const char *trace;   /* optional: the file for a timeline */
} ptk_training_job;

/* The same on all ranks. */
typedef struct ptk_training_result {
    int64_t step;
    enum { PTK_TRAINING_FINISHED, PTK_TRAINING_OUT_OF_PATIENCE, PTK_TRAINING_PAUSED, PTK_TRAINING_MET_TARGET } end;
    int stop;          /* the largest value of the observers' `stop` that was heeded */
    int64_t best_step; /* 0 if it never validated */
    double best_loss;
    ptk_pace_summary pace;
} ptk_training_result;

/* Starts from the latest intact checkpoint, or else from the model's start, or else from weights drawn from the seed.
 * If one rank fails, all do. */
ptk_status ptk_train(const ptk_trainable *model, const ptk_training_job *job, ptk_training_result *result);
