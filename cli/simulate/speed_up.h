#pragma once

#include "cli/options.h"

/* How many times as fast as one of the host's cores the device is on a workload, from two results of `bench suite`: the
 * host's, and the device's. Each counts at its best size. */
ptk_status measure_speed_up(const word_list *files, const char *workload, double *speed_up);
