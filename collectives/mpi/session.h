/* MPI from MPI_Init_thread to MPI_Finalize, shared by all launchers and transports of the process. An MPI that the
 * program started is the program's to finalise. */
#pragma once

#include "collectives/mpi/library.h"

typedef struct ptk_mpi_world {
    int rank, size;
    int max_tag;
    bool is_thread_safe, is_ours;
} ptk_mpi_world;

ptk_status ptk_mpi_join(double seconds, ptk_mpi_world *out);
/* MPI is finalised at exit, within `seconds`, if all have left and none has failed. */
void ptk_mpi_leave(bool failed, double seconds);

/* The rest is for those who have joined. */

/* Tests the request on the caller's thread until it ends. If it does not, MPI keeps its buffers for good. */
ptk_status ptk_mpi_wait(const char *what, ptk_mpi_handle request, double seconds);
/* Both are collective, and give a communicator whose errors return. PTK_MPI_UNDEFINED as colour gives none. */
ptk_status ptk_mpi_duplicate_world(double seconds, ptk_mpi_handle *out);
ptk_status ptk_mpi_split(ptk_mpi_handle parent, int colour, int key, double seconds, ptk_mpi_handle *out);
void ptk_mpi_free(ptk_mpi_handle communicator);
