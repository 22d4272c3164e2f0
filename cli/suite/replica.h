/* One pass of an operator with buffers of its own, so that it can be run again, or elsewhere. */
#pragma once

#include "ops/op.h"

typedef struct replica {
    const ptk_op *op;
    bool backward;
    ptk_call call; /* its attributes are the original's */
    ptk_queue *queue;
    ptk_buffer *buffers[3 * PTK_MAX_INPUTS + 2 * PTK_MAX_OUTPUTS + 1];
    int buffer_count;
    double bytes; /* that the pass must read and write */
} replica;

/* Copies what `call` has on the queue `from`. Release the replica also if this fails. */
ptk_status make_replica(replica *r, const ptk_op *op, const ptk_call *call, bool backward, ptk_queue *from,
                        ptk_queue *to);
void release_replica(replica *r);
ptk_status run_replica(void *state);
/* Of the results that `reference` has written, each tensor's largest difference over its largest value. */
ptk_status compare_replicas(const replica *tested, const replica *reference, double *worst_error);
