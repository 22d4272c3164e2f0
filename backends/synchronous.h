/* Order and time for a backend whose work has run when it is enqueued. Nothing is ever pending, so nothing waits. */
#pragma once

#include "hal/backend.h"

ptk_status ptk_idle_queue_sync(ptk_queue *queue);
ptk_status ptk_idle_queue_wait(ptk_queue *queue, ptk_queue_event *event);
ptk_status ptk_clock_event_create(ptk_queue_event *event);
void ptk_clock_event_destroy(ptk_queue_event *event);
ptk_status ptk_clock_event_record(ptk_queue_event *event, ptk_queue *queue);
ptk_status ptk_clock_event_sync(ptk_queue_event *event);
ptk_status ptk_clock_event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds);

/* Within the initialiser of a ptk_backend. */
#define PTK_SYNCHRONOUS_CALLS                                                                                     \
    .queue_sync = ptk_idle_queue_sync, .queue_wait = ptk_idle_queue_wait, .event_create = ptk_clock_event_create, \
    .event_destroy = ptk_clock_event_destroy, .event_record = ptk_clock_event_record,                             \
    .event_sync = ptk_clock_event_sync, .event_elapsed = ptk_clock_event_elapsed
