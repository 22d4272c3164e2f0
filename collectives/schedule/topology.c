#include "collectives/schedule/topology.h"

#include "base/arithmetic.h"
#include "base/memory.h"

/* Until the ranks are sorted, `ranks` holds each node's first, and node_begin[n + 1] how many node n has. */
static int find_open_node(const ptk_topology *topology, const uint64_t *keys, int rank, int limit)
{
    for (int node = topology->nodes - 1; node >= 0; node--)
        if (keys[topology->ranks[node]] == keys[rank])
            return limit && topology->node_begin[node + 1] == limit ? topology->nodes : node;
    return topology->nodes;
}

ptk_status ptk_topology_init(ptk_topology *topology, const uint64_t *node_keys, int size, int node_limit)
{
    const size_t ranks = (size_t)size;
    int *tables;
    PTK_TRY(PTK_ALLOCATE(tables, 4 * ranks + 1));
    *topology = (ptk_topology){tables, tables + ranks, tables + 2 * ranks, tables + 3 * ranks, size, 0, size};
    for (int rank = 0; rank < size; rank++) {
        const int node = find_open_node(topology, node_keys, rank, node_limit);
        if (node == topology->nodes)
            topology->ranks[topology->nodes++] = rank;
        topology->node_of[rank] = node;
        topology->place_of[rank] = topology->node_begin[node + 1]++;
    }
    for (int node = 0; node < topology->nodes; node++) {
        topology->smallest_node = (int)ptk_min(topology->smallest_node, topology->node_begin[node + 1]);
        topology->node_begin[node + 1] += topology->node_begin[node];
    }
    for (int rank = 0; rank < size; rank++)
        topology->ranks[topology->node_begin[topology->node_of[rank]] + topology->place_of[rank]] = rank;
    return PTK_OK;
}

void ptk_topology_release(ptk_topology *topology)
{
    free(topology->node_of);
    *topology = (ptk_topology){0};
}
