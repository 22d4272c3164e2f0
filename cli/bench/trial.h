/* One measurement of a model, on some of the job's ranks. */
#pragma once

#include "cli/bench/work.h"
#include "cli/context.h"

typedef struct model_trial {
    const char *preset;
    model_task task;
    int ranks; /* the first so many; the others sleep */
    int64_t warmup, repeats;
    bool times_exchange;  /* in turn with each step, also one without the exchange, and the exchange alone */
    ptk_profile *profile; /* optional */
} model_trial;

/* Times are those of the slowest rank, and all ranks have them. The rest is the first rank's. */
typedef struct trial_figures {
    double median_ms, error_ms, min_ms, cpu_ms, total_ms;
    double compute_ms, exchange_ms;
    double hidden, hidden_error; /* the part of the exchange that a step does not pay for */
    int64_t elements, base_rss_mb;
    int64_t gradient_bytes;
    int buckets;
} trial_figures;

/* A collective of the whole job. */
ptk_status run_trial(context *c, const model_trial *trial, trial_figures *figures);

double count_events_per_second(const model_trial *trial, const trial_figures *figures);
/* A line of JSON with the keys of the PyTorch peer, and then those of `more`, which it takes over. */
ptk_status print_trial(const context *c, const model_trial *trial, const trial_figures *figures, json_t *more);
