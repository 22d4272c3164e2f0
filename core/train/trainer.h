/* The training loop, for any model: steps, validation, the log and checkpoints. */
#pragma once

#include "graph/parameters.h"
#include "train/recipe.h"
#include "train/run.h"

#include <stdatomic.h>

enum { PTK_MAX_LOSS_TERMS = 16 };

/* Each term is a sum over the batch, divided by a count or by 1 if that is 0. The loss is the sum of the terms. */
typedef struct ptk_loss {
    double terms[PTK_MAX_LOSS_TERMS], counts[PTK_MAX_LOSS_TERMS];
    int64_t size; /* of the batch, in the model's unit */
} ptk_loss;

double ptk_loss_total(const ptk_loss *loss);

/* What the trainer needs of a model and its data. */
typedef struct ptk_trainable {
    void *self;
    ptk_queue *queue;
    ptk_parameters *parameters;
    const json_t *metadata;        /* strings, stored with the weights */
    const char *const *term_names; /* ended by NULL */
    const char *size_name;
    int64_t training_samples, validation_samples;

    /* Fills *batch, which is NULL or an earlier batch to reuse. Each of the two splits is read by one other thread. */
    ptk_status (*load)(void *self, bool validation, const int64_t *samples, int64_t count, void **batch);
    void (*release)(void *batch);
    /* With `training`, it also leaves the gradients in the parameters. */
    ptk_status (*evaluate)(void *self, const void *batch, bool training, ptk_loss *loss);
} ptk_trainable;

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
