/* The machine that a workflow runs on, and what is offloaded there. Times are whole nanoseconds, so that results are
 * the same everywhere. */
#pragma once

#include "simulate/offload/workflow.h"

enum { PTK_NO_OFFLOAD, PTK_BLOCKING_OFFLOAD, PTK_ASYNC_OFFLOAD };
extern const char *const ptk_offload_mode_names[];

typedef struct ptk_scenario {
    int64_t threads, slots, events;
    int64_t lanes;            /* 0 for no limit */
    int64_t conditions_every; /* events for which conditions hold; 0 for all */
    int64_t seed;
    bool ignores_instances;

    /* Each of these narrows the choice of algorithms. */
    int mode;
    const char *algorithms; /* optional; see names.h */
    double min_share;
    bool only_critical;
    int64_t random_count; /* 0 for all that are left */

    double fraction, speedup, latency;
    double bytes, conversion_rate, bandwidth; /* a rate of 0 costs nothing */
} ptk_scenario;

/* One thread, one event, and no offload. */
extern const ptk_scenario ptk_default_scenario;

typedef struct ptk_task_cost {
    int64_t host, device;
} ptk_task_cost;

int64_t ptk_to_nanoseconds(double seconds);
ptk_task_cost ptk_offloaded_cost(const ptk_scenario *scenario, int64_t nanoseconds);
/* `offloaded` has a flag for each vertex, and starts cleared. */
ptk_status ptk_choose_offloaded(const ptk_workflow *workflow, const ptk_measures *measures,
                                const ptk_scenario *scenario, bool *offloaded);

typedef struct ptk_node_preset {
    int64_t cores, gpus;
    double bandwidth; /* from the host to one GPU */
} ptk_node_preset;

extern const char *const ptk_node_preset_names[];
extern const ptk_node_preset ptk_node_presets[];
