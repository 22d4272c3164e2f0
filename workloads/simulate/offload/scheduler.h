/* Takes events through slots, threads, instances and device lanes, from one end of a phase to the next. */
#pragma once

#include "simulate/offload/scenario.h"

typedef enum ptk_span_place { PTK_ON_THREAD, PTK_ON_LANE, PTK_IN_SLOT, PTK_SPAN_PLACES } ptk_span_place;

typedef struct ptk_occupation {
    ptk_span_place place;
    int64_t event, begin, end;
    int algorithm; /* -1 in a slot */
} ptk_occupation;

/* It is told of each when that ends. */
typedef struct ptk_watcher {
    ptk_status (*see)(void *self, const ptk_occupation *occupation);
    void *self;
} ptk_watcher;

typedef struct ptk_usage {
    int64_t runs, host, device;
} ptk_usage;

typedef struct ptk_outcome {
    int64_t makespan, accepted_events;
    ptk_usage total;
    ptk_usage *by_vertex; /* free it, also after a failure */
} ptk_outcome;

/* `offloaded` and `watcher` may be NULL. */
ptk_status ptk_schedule_events(const ptk_workflow *workflow, const ptk_scenario *scenario, const bool *offloaded,
                               const ptk_watcher *watcher, ptk_outcome *out);
