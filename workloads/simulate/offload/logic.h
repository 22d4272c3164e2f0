/* Which algorithms of an event become ready, by data flow and control flow. It knows nothing of time or threads. */
#pragma once

#include "simulate/offload/scenario.h"

/* Each array has an entry for every vertex. */
typedef struct ptk_event_state {
    int64_t number;
    int32_t *missing; /* inputs, and 1 until it is reached; of a hub, the children that it has gone past */
    uint8_t *marks;
} ptk_event_state;

typedef struct ptk_logic {
    const ptk_workflow *workflow;
    const ptk_scenario *scenario;
    int32_t *first_missing;
    int *starters, starter_count;
    int *conditions, condition_count;
    int *agenda, agenda_count; /* vertices that were reached, and as their complements those that have decided */
    int *ready, ready_count;   /* what the last call has made ready */
} ptk_logic;

/* Release it also if this fails. */
ptk_status ptk_logic_start(ptk_logic *logic, const ptk_workflow *workflow, const ptk_scenario *scenario);
void ptk_logic_release(ptk_logic *logic);

/* The event needs its number and its arrays. */
void ptk_logic_admit(ptk_logic *logic, ptk_event_state *event);
void ptk_logic_finish(ptk_logic *logic, ptk_event_state *event, int algorithm);
/* Once nothing of it is ready or running. It fails if the event has stalled, and says who waits for what. */
ptk_status ptk_logic_conclude(const ptk_logic *logic, const ptk_event_state *event, bool *is_accepted);
