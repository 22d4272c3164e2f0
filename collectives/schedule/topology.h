/* Which ranks share a node. */
#pragma once

#include "base/status.h"

#include <stdint.h>

/* Nodes are numbered in the order of their first ranks. */
typedef struct ptk_topology {
    int *node_of, *place_of; /* by rank; the place is within the node */
    int *ranks;              /* node after node */
    int *node_begin;         /* where each node's are among those, and then their end */
    int size, nodes, smallest_node;
} ptk_topology;

/* Ranks with equal keys share a node, but at most `node_limit` in a row, unless that is 0. */
ptk_status ptk_topology_init(ptk_topology *topology, const uint64_t *node_keys, int size, int node_limit);
void ptk_topology_release(ptk_topology *topology);

static inline int ptk_node_size(const ptk_topology *topology, int node)
{
    return topology->node_begin[node + 1] - topology->node_begin[node];
}

static inline const int *ptk_node_ranks(const ptk_topology *topology, int node)
{
    return topology->ranks + topology->node_begin[node];
}
