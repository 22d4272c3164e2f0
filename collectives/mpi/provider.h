/* The site's MPI, loaded at run time. */
#pragma once

#include "collectives/provider.h"

/* Loads the library that fits the launcher, and does not start it. Fails with the reason and the remedy. */
ptk_status ptk_mpi_load(void);
/* Starts MPI unless it runs already, within `seconds`. Fails unless MPI makes this process `rank` of `size`. */
ptk_status ptk_mpi_open_transport(int rank, int size, double seconds, ptk_transport **out);
