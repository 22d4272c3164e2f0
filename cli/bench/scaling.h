/* The same trial on 1, 2, 4 and so on up to all of the job's ranks. */
#pragma once

#include "cli/bench/trial.h"

/* The trial's batch is that of all ranks, or of each. */
enum { STRONG_SCALING, WEAK_SCALING, BOTH_SCALINGS };
extern const char *const scaling_names[];

model_trial scale_trial(model_trial alone, int scaling, int ranks);
/* A collective. The first rank prints a table or JSON. */
ptk_status measure_scaling(context *c, const model_trial *alone, int scaling);
