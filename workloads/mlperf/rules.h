/* Which settings of a run go together, and which the closed division allows. */
#pragma once

#include "mlperf/method.h"

/* What a run does that its settings do not say. */
typedef struct ptk_run_facts {
    int ranks;
    bool is_staged, has_given_seed, starts_from_weights;
} ptk_run_facts;

ptk_status ptk_check_setup(const ptk_mlperf_setup *setup, ptk_run_facts facts);
