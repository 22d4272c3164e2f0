/* A collective as data: the rounds that one rank goes through. Nothing here moves a byte, so a simulator can follow the
 * same rounds as the engine.
 *
 * Ranges index one vector, the larger of the operation's input and output. A rank's share of it starts in its input,
 * becomes partial sums, and is final once sealed. Every rank hears from all others, at first or second hand, before its
 * last round ends, and no round needs a send to be buffered. */
#pragma once

#include "collectives/schedule/topology.h"

#include <partikern/comm.h>

typedef enum ptk_algorithm {
    PTK_AUTO,
    PTK_DOUBLING,
    PTK_HALVING,
    PTK_RING,
    PTK_TREE,
    PTK_PIPELINED_TREE,
    PTK_HIERARCHY,
    PTK_SHARED, /* these two have no schedule */
    PTK_NATIVE,
    PTK_PAIRWISE, /* all-to-all's only one, so it is never asked for */
} ptk_algorithm;

extern const char *const ptk_algorithm_names[];

typedef struct ptk_range {
    int64_t begin, count;
} ptk_range;

/* Cuts a range into nearly equal parts, at multiples of `granule` from its beginning. Later parts are empty. */
typedef struct ptk_cuts {
    ptk_range whole;
    int64_t granule;
    int parts;
} ptk_cuts;

/* Parts `first` to `end` - 1. */
ptk_range ptk_parts(const ptk_cuts *cuts, int first, int end);

typedef enum ptk_content {
    PTK_NOTHING, /* no message; an empty range is still one */
    PTK_PARTIAL, /* the receiver combines it with its own */
    PTK_FINAL,   /* the receiver keeps it */
} ptk_content;

typedef struct ptk_flow {
    ptk_range range;
    int peer;
    ptk_content content;
    bool from_input;    /* what is sent, or combined with what arrives, still lies in the input */
    bool peer_is_first; /* as an operand, which decides between zeros of two signs and between NaNs */
} ptk_flow;

/* The two flows go on together, and end before the next round. Their ranges are apart, or equal if both are partial.
 * A rank that is its own peer seals: it makes the range that it sends final, as the range that it receives. */
typedef struct ptk_round {
    ptk_flow send, receive;
} ptk_round;

typedef struct ptk_schedule {
    ptk_round *rounds;
    size_t capacity;
    int count;
    ptk_status status;
} ptk_schedule;

typedef struct ptk_pattern {
    const ptk_topology *topology;
    const int64_t *input_counts, *output_counts;
    int64_t count; /* as in ptk_operation */
    size_t element_bytes;
    ptk_operation_kind kind;
    int root;
    bool omits_nodes; /* a hierarchy's first and last phase go through shared memory, where a node has several ranks */
} ptk_pattern;

/* An allreduce or a broadcast is cut at multiples of this, so that no block of a codec has two owners. */
enum { PTK_GRANULE = 64 };

/* The algorithm that runs when `wanted` is asked for. It has a schedule. */
ptk_algorithm ptk_choose_algorithm(const ptk_pattern *pattern, ptk_algorithm wanted);
/* How a hierarchy deals the vector to the ranks of each node. */
ptk_cuts ptk_hierarchy_cuts(const ptk_pattern *pattern);
/* Replaces the rounds of `schedule`, which starts zeroed. Release them with free(). */
ptk_status ptk_schedule_build(const ptk_pattern *pattern, ptk_algorithm algorithm, int rank, ptk_schedule *schedule);
