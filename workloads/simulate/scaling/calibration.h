/* Fits a platform to what `bench allreduce` has measured. */
#pragma once

#include "simulate/scaling/platform.h"

enum { PTK_MAX_MEASURED_SIZES = 64 };

typedef struct ptk_allreduce_times {
    int ranks, count;
    struct ptk_allreduce_time {
        int64_t bytes;
        double measured, simulated;  /* seconds */
    } sizes[PTK_MAX_MEASURED_SIZES]; /* which rise */
} ptk_allreduce_times;

/* The output of --csv or of --json. Other lines, as from a launcher, are skipped. */
ptk_status ptk_read_allreduce_times(const char *path, ptk_allreduce_times *out);
/* Sets a latency and a bandwidth so that the least and the largest size take what they did: those within a node if the
 * ranks fit into one, and else the network's. They then include the cost of adding. It fills in `simulated`. */
ptk_status ptk_calibrate_platform(ptk_platform *platform, ptk_allreduce_times *times);
