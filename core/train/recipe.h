/* How to train, whatever the model. docs/training.md explains each setting. */
#pragma once

#include "io/settings.h"

enum { PTK_ADAMW, PTK_LAMB, PTK_SGD };
enum { PTK_CONSTANT, PTK_COSINE_DECAY, PTK_ONE_CYCLE, PTK_REDUCE_ON_PLATEAU };

typedef struct ptk_recipe {
    int64_t num_steps, batch_size, seed;
    bool shuffle;
    int optimizer, lr_schedule;
    double lr, weight_decay;
    int64_t val_freq, nvalid, patience;
    int64_t checkpoint_freq, keep_checkpoints;
} ptk_recipe;

extern const ptk_recipe ptk_default_recipe;
extern const ptk_setting ptk_recipe_settings[];
extern const char *const ptk_optimiser_names[];

/* Which of `count` samples comes at `position` in the run, counted from 0. Each epoch visits each once. It keeps no
 * state, so a run can resume anywhere. */
int64_t ptk_recipe_sample(const ptk_recipe *recipe, int64_t count, int64_t position);
