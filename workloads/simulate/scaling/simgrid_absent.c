#include "simulate/scaling/simgrid.h"

bool ptk_has_network_simulator(void)
{
    return false;
}

ptk_status ptk_run_simgrid(const ptk_network_job *job, const ptk_topology *topology, const char *path, double *seconds)
{
    (void)job, (void)topology, (void)path;
    *seconds = 0;
    return ptk_fail(PTK_ERR_UNSUPPORTED,
                    "this build lacks SimGrid. Install it (Debian: libsimgrid-dev) and build again");
}
