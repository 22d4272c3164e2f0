/* What the rules of MLPerf HPC say of each benchmark. */
#pragma once

#include "mlperf/log.h"

#include <stdbool.h>

typedef struct ptk_benchmark {
    const char *name, *quality_key;
    double least_quality, most_quality; /* that meet the target */
    int runs;                           /* in a result */
} ptk_benchmark;

extern const ptk_benchmark ptk_cosmoflow_benchmark, ptk_deepcam_benchmark;

/* NULL for any other name, and for NULL. */
const ptk_benchmark *ptk_find_benchmark(const char *name);
/* At any time. */
bool ptk_has_met_target(const ptk_mllog *log, const ptk_benchmark *benchmark);
