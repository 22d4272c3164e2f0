/* MPI's own collectives. */
#pragma once

#include "collectives/mpi/library.h"
#include "collectives/provider.h"

/* What a ptk_group has as its `native`. */
typedef struct ptk_mpi_group {
    ptk_offload offload;
    ptk_mpi_handle communicator, request;
    /* A reduce-scatter in place, which in MPI would put the result at the front of the input, goes through here. */
    char *scratch;
    size_t scratch_capacity;
    void *destination;
    size_t destination_bytes;
    int rank, size;
    bool is_running;
} ptk_mpi_group;

/* Closing it leaves the group and its communicator, and may be done twice. */
extern const ptk_offload ptk_mpi_offload;
