/* Keeps the progress thread out of an MPI that the program finalises while it still has a communicator. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

/* Asks the running MPI to shut the gate as MPI_Finalize begins. */
ptk_status ptk_mpi_guard_gate(void);
/* False once it is shut, with the thread's message set. Otherwise MPI_Finalize waits until the caller has left. */
bool ptk_mpi_enter_gate(void);
void ptk_mpi_leave_gate(void);
