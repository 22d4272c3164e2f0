#pragma once

#include "simulate/scaling/network.h"

static inline ptk_pattern ptk_allreduce_pattern(const ptk_topology *topology, int64_t floats)
{
    return (ptk_pattern){.topology = topology, .count = floats, .element_bytes = sizeof(float), .kind = PTK_ALLREDUCE};
}

/* Only once in a process. `path` is the platform's XML. */
ptk_status ptk_run_simgrid(const ptk_network_job *job, const ptk_topology *topology, const char *path, double *seconds);
