/* The training loop, for any model: steps, validation, the log and checkpoints. */
#pragma once

#include "train/recipe.h"
#include "train/run.h"
#include "train/trainable.h"

#include <stdatomic.h>

typedef struct ptk_training_observer {
    void *self;
    void (*note)(void *self, const char *text);
    void (*step)(void *self, const json_t *line);
    const atomic_int *stop; /* when it is set, the run writes a checkpoint and returns */
} ptk_training_observer;

typedef struct ptk_training_job {
    const char *folder;
    ptk_run_mode mode;
    const json_t *description; /* see run.h */
    const ptk_recipe *recipe;
    int64_t stop_at; /* pause after this step; negative for never */
    ptk_training_observer observer;
} ptk_training_job;

typedef struct ptk_training_result {
    int64_t step;
    enum { PTK_TRAINING_FINISHED, PTK_TRAINING_OUT_OF_PATIENCE, PTK_TRAINING_PAUSED } end;
    int64_t best_step; /* 0 if it never validated */
    double best_loss;
} ptk_training_result;

/* Starts from the latest intact checkpoint, or else from weights drawn from the seed. */
ptk_status ptk_train(const ptk_trainable *model, const ptk_training_job *job, ptk_training_result *result);
