/* The site's MPI, loaded at run time. */
#pragma once

#include "collectives/launch/launcher.h"
#include "collectives/provider.h"

/* Loads the library that fits the launcher, and does not start it. Fails with the reason and the remedy. */
ptk_status ptk_mpi_load(void);
/* The same, but also fails for an MPI that would do worse than UCX on TCP. */
ptk_status ptk_mpi_load_in_place_of_tcp(void);
/* Starts MPI unless it runs already, within `seconds`. Fails unless MPI makes this process `rank` of `size`. */
ptk_status ptk_mpi_open_transport(int rank, int size, double seconds, ptk_transport **out);
/* The same start, for a job whose ranks find each other through MPI. */
ptk_status ptk_mpi_open_launcher(double seconds, ptk_launcher **out);

typedef enum ptk_mpi_stage { PTK_MPI_UNSTARTED, PTK_MPI_RUNNING, PTK_MPI_FINALISED } ptk_mpi_stage;

/* Of the MPI in this process, whoever started it. Loads none. */
ptk_mpi_stage ptk_mpi_stage_now(void);
/* The loaded library and its version. */
const char *ptk_mpi_name(void);
