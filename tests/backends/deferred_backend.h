/* The CPU backend, made as lazy as the HAL allows, so that code which would race on a GPU goes wrong here every time.
 *
 * Copies, fills and launches are only noted. They run when the host waits for their queue or for a later event on it,
 * when it asks about such an event for the third time, or when another queue reaches its wait for one.
 * Fresh memory holds 0xff bytes, which are NaN as floats.
 * Releasing a buffer or a recording that pending work still uses aborts the program with a message. */
#pragma once

#include "hal/hal.h"

extern const ptk_backend ptk_backend_deferred;

/* What a test may set and read while no other thread uses the device. */
typedef struct deferred_controls {
    ptk_device_info *info;  /* memory_bytes is enforced */
    uint64_t scratch_bytes; /* a launch is refused unless so much memory is free */
    int64_t failing_launch; /* when `launches` reaches it, the device breaks for good; 0 is never */

    int64_t launches, launches_on_rounded_weights; /* that have run */
    int64_t recordings, replays;
    int64_t least_backlog; /* the fewest launches that a wait of the host has left pending */
    uint64_t used_bytes;
} deferred_controls;

deferred_controls *deferred_controls_of(const ptk_device *device);
