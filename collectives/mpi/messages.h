/* Transfers over MPI. Each group has a communicator, and each channel a range of its tags.
 *
 * A receive waits in our own queue until a test has probed its message, because posted ones go wrong:
 * - Within a node Open MPI writes past a receive that is too short, and only then reports truncation.
 * - MPICH reports truncation to the handler of MPI_COMM_WORLD, which aborts unless it is ours to change.
 * - MPICH 5 on UCX hangs between nodes while two receives from any rank are posted.
 * That leaves the collectives' receives in an MPICH that we started. They are posted, so an adapter can match them. */
#pragma once

#include "collectives/provider.h"

enum { PTK_MPI_CONTROL_TAG = PTK_MAX_TAG + 1, PTK_MPI_FIRST_COLLECTIVE_TAG };

typedef struct ptk_mpi_slot ptk_mpi_slot;

typedef struct ptk_mpi_transport {
    ptk_transport transport;
    ptk_mpi_slot *slots, *free_slots;
    ptk_mpi_slot *unmatched; /* the oldest first */
    int max_tag;
    bool posts_collectives;
    bool has_failed;
} ptk_mpi_transport;

/* The calls of a ptk_transport. */
void ptk_mpi_start_transfer(ptk_transport *transport, ptk_transfer *transfer);
void ptk_mpi_test_transfer(ptk_transport *transport, ptk_transfer *transfer);
void ptk_mpi_cancel_transfer(ptk_transport *transport, ptk_transfer *transfer);

/* Cancels the receives that are left and, unless the transport has failed, waits for the rest. Touches no transfer. */
void ptk_mpi_end_transfers(ptk_mpi_transport *self, double seconds);
