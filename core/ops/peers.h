/* The ranks that run an operator together. A graph with such a node sets `has_peers`. */
#pragma once

#include "hal/hal.h"

enum { PTK_NO_PEER = -1 };

/* Both calls may wait for the queue. */
typedef struct ptk_peers {
    int count, rank;
    const void *context;
    /* Replaces so many floats by their sums over the ranks. */
    ptk_status (*add_up)(const void *context, ptk_queue *queue, ptk_view values, int64_t count);
    /* Sends the bytes to one rank, and puts another's in their place. Either may be PTK_NO_PEER. */
    ptk_status (*pass_on)(const void *context, ptk_queue *queue, ptk_view values, size_t bytes, int to, int from);
} ptk_peers;
