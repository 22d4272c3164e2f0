/* What MLCommons' checker demands of a log under its HPC rules 3.0.0, as we read them. It is not that checker. */
#pragma once

#include "mlperf/benchmark.h"

/* A new array with a string for each demand that is not met, or NULL without memory. */
json_t *ptk_list_unmet_demands(const ptk_mllog *log, const ptk_benchmark *benchmark);
