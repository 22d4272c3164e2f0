/* What the trainer needs of a model and its data. */
#pragma once

#include "graph/plan.h"
#include "io/safetensors.h"
#include "train/calibration.h"
#include "train/crew.h"
#include "train/gradskip.h"

#include <stdatomic.h>

enum { PTK_MAX_GROUPS = 64 };

typedef struct ptk_sample {
    int64_t index;      /* in its split */
    uint64_t noise_key; /* for dropout and the like: from the seed, the step and its place in the global batch */
} ptk_sample;

/* The samples that fall to one rank. Start from all zeros, and free them. */
typedef struct ptk_share {
    ptk_sample *samples;
    int64_t count;
    size_t capacity;
} ptk_share;

/* One batch's way through the model. A step has several if gradients accumulate. */
typedef struct ptk_pass {
    int64_t turn;
    bool is_training;     /* it leaves gradients */
    const double *counts; /* what the loss terms are divided by; NULL for the batch's own */
    ptk_run_options run;
} ptk_pass;

/* Samples that never share a batch with others. */
typedef struct ptk_group {
    const char *name;
    void *data; /* in the place of the model's, for the calls that read */
    int64_t batch_size;
    double weight; /* its share of the steps is in proportion; with 0 in all groups, they take turns */
    int64_t training_samples, validation_samples; /* a validation takes all of the latter, whatever nvalid is */
} ptk_group;

typedef struct ptk_trainable ptk_trainable;

/* Decides, without other ranks, which samples this one trains on in a step. */
typedef ptk_status (*ptk_batch_plan)(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew,
                                     int64_t step, ptk_share *share);

struct ptk_trainable {
    void *self;
    ptk_queue *queue;
    ptk_parameters *parameters;
    const json_t *metadata;        /* strings, stored with the weights */
    const char *const *term_names; /* ended by NULL */
    const char *term_weights;      /* optional: the parameter that `calibration` sets */
    ptk_calibration_rule calibration;
    const ptk_gradskip_rule *gradskip; /* optional. The model builds its graph anew when halted_floats has changed. */
    const ptk_safetensors *start;      /* optional, on the first rank: the first weights, where else they are drawn */
    bool continues_start;              /* it is a checkpoint, whose optimiser and step count too */
    const char *size_name;
    int64_t training_samples, validation_samples; /* of all groups together */
    const ptk_group *groups;                      /* optional */
    int group_count;
    int64_t validation_part;   /* as in ptk_validation_record */
    uint64_t data_fingerprint; /* differs between ranks that have different data */

    /* These are for the threads that read; each of the two splits has one. */
    void *data;
    ptk_batch_plan plan; /* NULL for ptk_share_global_batch */
    /* NULL for ptk_share_validation. */
    ptk_status (*plan_validation)(const ptk_trainable *model, const ptk_crew *crew, ptk_share *share);
    bool shares_samples; /* ranks then wait for each other within every pass */
    bool shares_passes;  /* they do so in training */
    /* Entry `position` of the order of the training samples that `key` names, for data that is slow to read at random.
     * NULL for that of ptk_recipe_sample. */
    int64_t (*shuffle)(void *data, uint64_t key, int64_t position);
    /* A sample's work in any unit, found without reading it. NULL if all are equal. */
    int64_t (*cost)(void *data, bool validation, int64_t index);
    /* Fills *batch, which is NULL or an earlier batch to reuse. */
    ptk_status (*load)(void *data, bool validation, const ptk_sample *samples, int64_t count, void **batch);
    /* Adds the batch's counts and its size. */
    void (*count)(const void *batch, ptk_loss *totals);
    void (*release)(void *batch);

    /* Optional: adds those of a typical pass for training, by the architecture alone. They shape the buckets. */
    ptk_status (*count_flops)(void *self, ptk_gradient_progress *flops);
    /* Optional: does the host's work for the next training pass, while the device is busy. */
    ptk_status (*stage)(void *self, const void *batch, const double *counts);
    /* Enqueues a pass. It keeps no pointer to the batch. */
    ptk_status (*submit)(void *self, const void *batch, const ptk_pass *pass);
    /* Waits for the loss of one of the last two turns. */
    ptk_status (*collect)(void *self, int64_t turn, ptk_loss *loss);

    /* Optional, a collective that ends a validation: adds figures of the model's own to an object, for the log. Once
     * `stop` is set, which may be NULL, it may end early and clear *is_complete on all ranks. */
    void *assessor;
    ptk_status (*assess)(void *assessor, ptk_crew *crew, const atomic_int *stop, json_t *figures, bool *is_complete);
    /* These are optional, and get the assessor too. The first replaces the recipe's schedule. The second is called on
     * all ranks for each step, before any validation. The third ends the run, by that figure of an assessment. */
    ptk_rate (*schedule)(const void *assessor, int64_t step);
    ptk_status (*end_step)(void *assessor, int64_t step, bool will_validate);
    bool (*meets_target)(const void *assessor, double quality);
    const char *quality_name;
};
