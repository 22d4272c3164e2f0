/* How to train, whatever the model. docs/training.md explains each setting. */
#pragma once

#include "io/settings.h"

enum { PTK_MAX_BATCH = 1 << 24, PTK_MAX_VALIDATION_SAMPLES = 1000000000 };
/* The last two have no name among the settings: a workload chooses them. */
enum { PTK_ADAMW, PTK_LAMB, PTK_SGD, PTK_ADAM, PTK_MOMENTUM };
enum { PTK_CONSTANT, PTK_COSINE_DECAY, PTK_ONE_CYCLE, PTK_REDUCE_ON_PLATEAU };
enum { PTK_UNSCALED, PTK_SCALED_LINEARLY, PTK_SCALED_BY_ROOT };

/* How the ranks share a step. */
typedef struct ptk_sharing {
    int64_t accumulation_steps;
    int64_t bucket_bytes; /* 0 leaves it to the model's size and the number of ranks */
    int compression;      /* among ptk_compression_names */
    bool hierarchical, adasum, shard_optimizer;
} ptk_sharing;

enum { PTK_ALLREDUCE_RULE, PTK_DOWNPOUR, PTK_EASGD, PTK_GEM };

/* Under any rule but the first, one rank is a master and the others work for it. docs/workers.md explains them. */
typedef struct ptk_roles {
    int rule;
    int64_t sync_every, worker_ranks;
    bool synchronous, fixed_order;
    int master_optimizer;
    double master_lr; /* 0 for the rule's own */
    double easgd_beta, gem_momentum, gem_kappa;
} ptk_roles;

typedef struct ptk_recipe {
    int64_t num_steps, batch_size, seed;
    bool shuffle;
    int optimizer, lr_schedule;
    double lr, weight_decay;
    double beta2, epsilon; /* for a workload to set; 0 for the usual */
    int lr_scaling;
    int64_t lr_base_batch, warmup_steps;
    ptk_sharing sharing;
    ptk_roles roles;
    int64_t val_freq, nvalid, patience;
    int64_t checkpoint_freq, keep_checkpoints;
} ptk_recipe;

extern const ptk_recipe ptk_default_recipe;
extern const ptk_setting ptk_recipe_settings[];
extern const char *const ptk_optimiser_names[], *const ptk_schedule_names[], *const ptk_compression_names[];
extern const char *const ptk_rule_names[];

static inline bool ptk_has_master(const ptk_recipe *recipe)
{
    return recipe->roles.rule != PTK_ALLREDUCE_RULE;
}

/* For Downpour and GEM. */
double ptk_master_rate(const ptk_roles *roles);
/* Fails on settings that exclude each other. */
ptk_status ptk_recipe_check(const ptk_recipe *recipe);

/* Other ways to give a size. 0 or less leaves it alone. A run stores what they come to. */
typedef struct ptk_recipe_shorthand {
    int64_t batch_per_rank;
    double epochs, warmup_epochs;
} ptk_recipe_shorthand;

/* Puts the batch, and the one that the rate was chosen for, into a preset's settings. A resumed run's own win. */
ptk_status ptk_recipe_set_batch(json_t *preset, ptk_recipe_shorthand shorthand, int ranks);
/* Turns epochs into steps. */
ptk_status ptk_recipe_count_epochs(ptk_recipe *recipe, ptk_recipe_shorthand shorthand, double steps_per_epoch);

/* Names the order of an epoch's samples. */
uint64_t ptk_recipe_order_key(const ptk_recipe *recipe, int64_t epoch);
/* Which of `count` samples comes at `position` in the run, counted from 0. Each epoch visits each once. It keeps no
 * state, so a run can resume anywhere. */
int64_t ptk_recipe_sample(const ptk_recipe *recipe, int64_t count, int64_t position);
