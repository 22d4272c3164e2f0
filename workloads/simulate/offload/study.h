/* One scenario's run, with the bounds that explain it and the algorithms that are most worth porting. */
#pragma once

#include "simulate/offload/scheduler.h"

enum { PTK_BOUND_THREADS, PTK_BOUND_LANES, PTK_BOUND_SLOTS, PTK_BOUND_INSTANCES, PTK_BOUNDS };
extern const char *const ptk_bound_names[PTK_BOUNDS];

typedef struct ptk_study {
    const ptk_workflow *workflow;
    ptk_scenario scenario;
    bool *offloaded; /* by vertex */
    int offloaded_count;
    double offloaded_share; /* of the work that has run */
    ptk_outcome outcome;
    int64_t makespan_on_host; /* of the same without offload */

    double latency;            /* an event's mean seconds, if it never waited for a thread, a lane or an instance */
    double bounds[PTK_BOUNDS]; /* events a second; infinite where there is none */
    int binding;
    int scarce_algorithm; /* whose instances give that bound, or -1 */
} ptk_study;

/* `watcher` may be NULL. Release the study also if this fails. */
ptk_status ptk_study_run(ptk_study *study, const ptk_workflow *workflow, const ptk_measures *measures,
                         const ptk_scenario *scenario, const ptk_watcher *watcher);
void ptk_study_release(ptk_study *study);

/* Gains are factors on the tightest bound, if this algorithm alone moved too. */
typedef struct ptk_candidate {
    int algorithm;
    double seconds;      /* in the mean event */
    double gain;         /* on the scenario's device; NaN without a mode */
    double gain_if_free; /* if it took no time at all */
} ptk_candidate;

enum { PTK_MAX_CANDIDATES = 256 };

/* Ranks the longest algorithms that are still on the host, the best first. */
ptk_status ptk_study_rank(const ptk_study *study, ptk_candidate candidates[PTK_MAX_CANDIDATES], int *count);
