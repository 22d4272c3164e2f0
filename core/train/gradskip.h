/* GradSkip: a growing prefix of a model's tensors stops training. Backward ends at the first live one, and the others
 * are neither exchanged nor updated. docs/mlperf.md has the rules. */
#pragma once

#include "io/settings.h"
#include "train/optimiser.h"

enum { PTK_NO_GRADSKIP, PTK_GRADSKIP_BY_THRESHOLDS, PTK_GRADSKIP_BY_VARIANCE };

/* Tensors are numbered in the order of their declaration, leaving out those that never train. */
typedef struct ptk_gradskip_rule {
    int kind;
    ptk_integer_list watched;
    ptk_real_list thresholds;
    int64_t start, interval; /* in steps: when the variance is sampled */
} ptk_gradskip_rule;

/* For a table whose struct is the rule. */
extern const ptk_setting ptk_gradskip_settings[];

/* Start from all zeros. It is part of a checkpoint. */
typedef struct ptk_gradskip_state {
    int64_t halted, braked; /* how many tensors have stopped, and how many will once the braking is over */
    int64_t braking_steps;  /* that are left */
    int64_t stage, samples; /* which threshold is watched; the norms in its window, or how often the peak was renewed */
    double level;           /* the sum of those norms, or the peak */
} ptk_gradskip_state;

extern const ptk_setting ptk_gradskip_state_settings[];

/* Fails unless the rule suits the model and the way in which it is trained. */
ptk_status ptk_gradskip_check(const ptk_gradskip_rule *rule, const ptk_parameters *parameters,
                              const ptk_recipe *recipe);
/* Makes the state count for later steps. */
ptk_status ptk_gradskip_apply(const ptk_gradskip_state *state, ptk_optimiser *optimiser);
/* After a step. All ranks have the same weights, so they decide alike. It may wait for the queue. */
ptk_status ptk_gradskip_observe(const ptk_gradskip_rule *rule, ptk_gradskip_state *state, ptk_optimiser *optimiser,
                                int64_t step);
