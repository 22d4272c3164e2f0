/* How CosmoFlow and DeepCAM are trained, beyond what every model's recipe says. docs/mlperf.md explains each setting.
 */
#pragma once

#include "mlperf/models/config.h"
#include "train/gradskip.h"

enum { PTK_OPEN_DIVISION, PTK_CLOSED_DIVISION };
enum { PTK_METHOD_ADAMW, PTK_METHOD_LAMB, PTK_METHOD_SGD, PTK_METHOD_ADAM };
enum { PTK_STEPWISE, PTK_LINEAR_DECAY, PTK_MULTISTEP, PTK_COSINE_ANNEALING };

typedef struct ptk_mlperf_method {
    int division;
    double target_quality; /* 0 for none */
    bool caches_cleared;

    int optimizer, lr_schedule; /* in the place of the recipe's */
    double beta1, beta2, epsilon;
    ptk_integer_list decay_epochs, milestones;
    ptk_real_list decay_factors;
    int64_t decay_length, t_max;
    double warmup_factor, decay_rate, eta_min;

    bool augment;
    ptk_integer_list partition, toy_samples;
    int64_t batchnorm_group_size, cache_mb;
} ptk_mlperf_method;

/* All that sets up a run. */
typedef struct ptk_mlperf_setup {
    ptk_mlperf_config config;
    ptk_mlperf_method method;
    ptk_gradskip_rule gradskip;
    ptk_recipe recipe;
} ptk_mlperf_setup;

extern const char *const ptk_division_names[];
/* Ended by NULL. */
const ptk_setting *const *ptk_mlperf_settings(ptk_mlperf_kind kind);

/* From the preset of that name, or the default. The recipe's val_freq and checkpoint_freq are negative where they are
 * to be an epoch. */
ptk_status ptk_mlperf_start_setup(ptk_mlperf_setup *setup, ptk_mlperf_kind kind, const char *name,
                                  ptk_recipe_shorthand *lengths);
/* Takes what a checked object has. */
void ptk_mlperf_read_setup(ptk_mlperf_setup *setup, const json_t *settings);
ptk_status ptk_mlperf_write_setup(const ptk_mlperf_setup *setup, json_t *settings);

/* Steps count from 1. */
ptk_rate ptk_mlperf_rate(const ptk_mlperf_setup *setup, int64_t steps_per_epoch, int64_t step);
