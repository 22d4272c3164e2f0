/* How the ranks of a job find each other. */
#pragma once

#include "base/status.h"

#include <partikern/comm.h>

/* What each rank gave to an exchange, followed by zeros. Release `data` with free(). */
typedef struct ptk_cards {
    char *data;
    size_t stride; /* a multiple of 8 */
} ptk_cards;

typedef struct ptk_launcher ptk_launcher;
struct ptk_launcher {
    const char *name; /* PMIx, PMI-1, MPI, embedded or none */
    int rank, size;
    /* Called once, and its size may differ between ranks. It is the only fence, and waits for `seconds` at most. */
    ptk_status (*exchange)(ptk_launcher *self, const void *mine, size_t bytes, double seconds, ptk_cards *all);
    /* Waits for `seconds` at most, and after a failure for no other rank. PMIx and PMI-1 do that as the process exits.
     */
    void (*close)(ptk_launcher *self, bool failed, double seconds);
};

/* The first that is there of: the all-gather of `options`, an MPI that the program has started, PMIx, PMI-1. With none
 * the job has one rank, unless the environment speaks of several tasks: then MPI_Init must find them, or it fails.
 * `wants_mpi` puts MPI_Init in the place of PMIx and PMI-1. */
ptk_status ptk_launcher_open(const ptk_comm_options *options, bool wants_mpi, double seconds, ptk_launcher **out);
