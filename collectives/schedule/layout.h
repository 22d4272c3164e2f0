/* Which ranks share a node. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* Nodes are numbered in the order of their first ranks. */
typedef struct ptk_layout {
    int *node_of, *place_of; /* by rank; the place is within the node */
    int *ranks;              /* node after node */
    int *node_begin;         /* where each node's are among those, and then their end */
    int size, nodes, smallest_node;
} ptk_layout;

/* Ranks with equal keys share a node, but at most `node_limit` in a row, unless that is 0. */
ptk_status ptk_layout_init(ptk_layout *layout, const uint64_t *node_keys, int size, int node_limit);
void ptk_layout_release(ptk_layout *layout);

static inline int ptk_node_size(const ptk_layout *layout, int node)
{
    return layout->node_begin[node + 1] - layout->node_begin[node];
}

static inline const int *ptk_node_ranks(const ptk_layout *layout, int node)
{
    return layout->ranks + layout->node_begin[node];
}
