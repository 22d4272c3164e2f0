/* The contract of hal/hal.h, which every backend must keep. */
#pragma once

#include "hal/hal.h"

/* Returns the number of tests that failed. */
int run_hal_contract(const ptk_backend *backend);
