/* The CPU backend, made as lazy as the HAL allows, so that code which would race on a GPU goes wrong here every time.
 *
 * Copies, fills and launches are only recorded. They run when the host waits for their queue or for a later event on
 * it, or when another queue reaches its wait for such an event. Fresh memory holds 0xff bytes, which are NaN as floats.
 * Releasing a buffer that recorded work still uses aborts the program with a message. */
#pragma once

#include "hal/hal.h"

extern const ptk_backend ptk_backend_deferred;
