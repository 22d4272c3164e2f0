/* Checks and times a call at sizes that grow fourfold, by the method and in the columns of the MPI peer. */
#pragma once

#include "cli/bench/call.h"
#include "cli/bench/session.h"

/* One size. */
typedef struct trial {
    int64_t count;           /* of the whole vector; the size is left out if this becomes 0 */
    int64_t inputs, results; /* how many elements this rank gives, and how many it checks */
    double bus_factor;       /* the share of the vector that a bandwidth-optimal algorithm moves over one link */
    double tolerance;        /* absolute */
    int transfers;           /* in a call; times are for one */
} trial;

typedef struct sweep sweep;

typedef struct subject {
    const char *name; /* as the peer prints it */
    bool has_sizes, has_algorithm;
    /* Gets a trial with the count, and puts the operations into the sweep's call. */
    void (*plan)(sweep *s, trial *t);
    double (*expect)(const sweep *s, const trial *t, int64_t index);
} subject;

struct sweep {
    session session;
    const subject *subject;
    const void *details; /* the subject's own */
    int64_t min_bytes, max_bytes;
    int64_t capacity; /* of each region, in bytes; at least max_bytes */
    double seconds;
    int type, mode;
    region input, output;
    call call;
    int growth;    /* from one size to the next; 0 for the usual four */
    json_t **rows; /* optional: gets the suite's rows, and nothing is printed */
};

/* Small integers, so that every order of summation gives the same float. They repeat. */
enum { RANK_PERIOD = 8, INDEX_PERIOD = 13 };

static inline double input_value(int64_t rank, int64_t index)
{
    return (double)(rank % RANK_PERIOD + index % INDEX_PERIOD);
}

/* As parse_session. It sets all but the call, the regions, the subject and its details; `mode` is the default. */
ptk_status parse_sweep(sweep *s, const option *own, const char *example, bool *helped);
/* With the type and the memory of the sweep, from its input to its output. */
ptk_operation sweep_operation(const sweep *s, ptk_operation_kind kind, int64_t count);
/* In an open session. */
ptk_status run_sweep(sweep *s);
