/* Runs the library's own schedules on SimGrid, with messages that have a size and no content. */
#pragma once

#include "collectives/schedule/schedule.h"
#include "simulate/scaling/platform.h"

/* An allreduce of floats. */
typedef struct ptk_traffic {
    int64_t count;
    int value_bytes; /* in a message */
    bool is_on_host; /* so that no kernel is launched to add */
    int channel;     /* those of one channel run one after the other, as on a communicator */
    double ready;    /* a rank starts it after this share of its own compute */
} ptk_traffic;

typedef struct ptk_network_job {
    const ptk_platform *platform;
    int ranks; /* which fill one node after the other */
    ptk_algorithm wanted;
    const ptk_traffic *traffic;
    int traffic_count, channels;
    const double *compute_seconds; /* by rank; NULL for none */
} ptk_network_job;

bool ptk_has_network_simulator(void);
/* The time until the last rank has the last sum. SimGrid runs once in a process and aborts on any fault, so this forks.
 */
ptk_status ptk_simulate_network(const ptk_network_job *job, double *seconds);
/* What runs for so many floats. */
ptk_status ptk_name_simulated_algorithm(const ptk_network_job *job, int64_t count, const char **name);
