/* What the host's processor is. */
#pragma once

#include "hal/hal.h"

enum { PTK_MAX_THREADS = 4096 };

/* Fills in the name, the memory and the threads. 0 threads takes every core that the process may use. */
void ptk_describe_host(ptk_device_info *info, int threads);
