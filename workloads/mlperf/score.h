/* From a set of runs to a result, by the rules of MLPerf HPC. */
#pragma once

#include "mlperf/run.h"

/* Both append to the array `faults` why the set is invalid, and then give no figures. There is at least one run. */

/* Means over the runs that count. */
typedef struct ptk_time_to_train {
    double minutes, staging_minutes, epochs; /* NaN unless all of them have logged it */
    int fastest, slowest;                    /* which are dropped */
} ptk_time_to_train;

ptk_time_to_train ptk_score_time(const ptk_logged_run *runs, int count, json_t *faults);

/* Of models that train at the same time. Runs that have not converged are left out. */
typedef struct ptk_throughput {
    int models;
    double minutes;      /* from the first start to the last stop */
    bool are_apart;      /* some start after others have stopped */
    double scale, units; /* accelerators, or nodes without any: of a model, and of all that were logged */
} ptk_throughput;

ptk_throughput ptk_score_throughput(const ptk_logged_run *runs, int count, json_t *faults);
