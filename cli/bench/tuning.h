/* Tries sizes for the buckets of gradients, and suggests one. */
#pragma once

#include "cli/bench/trial.h"

/* A collective, for a trial of training on several ranks. The first rank prints a table or JSON. */
ptk_status tune_buckets(context *c, const model_trial *trial);
