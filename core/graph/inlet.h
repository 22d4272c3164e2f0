/* Carries each run's inputs to the device.
 *
 * On an accelerator a second queue uploads them to a landing buffer while the run before still computes. A copy within
 * the device then puts them in place, so every run finds them at the same address and one recording serves all. */
#pragma once

#include "graph/staging.h"

typedef struct ptk_inlet {
    ptk_queue *queue;
    size_t bytes;
    ptk_staging stagings[PTK_RUNS_IN_FLIGHT];
    int current;

    /* Only on an accelerator. */
    ptk_queue *upload_queue;
    ptk_buffer *landing;
    ptk_queue_event *landing_emptied;
} ptk_inlet;

/* The device memory that an inlet of so many bytes takes. */
size_t ptk_inlet_device_bytes(const ptk_device *device, size_t bytes);
/* Release it also if this fails. */
ptk_status ptk_inlet_start(ptk_inlet *inlet, ptk_queue *queue, size_t bytes);
/* `queue` must have drained. Accepts all zeros. */
void ptk_inlet_release(ptk_inlet *inlet);

/* Turns to the other pinned buffer, and waits until its last upload is over. */
ptk_status ptk_inlet_advance(ptk_inlet *inlet);
void *ptk_inlet_host(const ptk_inlet *inlet);
/* Later work on the queue finds the current buffer's contents at `to`. */
ptk_status ptk_inlet_deliver(ptk_inlet *inlet, ptk_view to);
