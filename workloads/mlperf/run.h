/* What scoring needs of one run's log. */
#pragma once

#include "mlperf/benchmark.h"

/* A number that was not logged is NaN. */
typedef struct ptk_logged_run {
    const char *name; /* for messages; borrowed */
    const ptk_benchmark *benchmark;
    char division[16];
    double batch, seed, nodes, accelerators_per_node;
    double start_ms, stop_ms, staging_ms;
    double quality;     /* the last */
    int epochs;         /* that were started */
    bool has_converged; /* by its quality at any time, whatever its status says, and it has stopped */
} ptk_logged_run;

ptk_status ptk_summarise_log(const ptk_mllog *log, const char *name, ptk_logged_run *out);
