#include "collectives/schedule/layout.h"

#include "base/arithmetic.h"
#include "base/memory.h"

/* Until the ranks are sorted, `ranks` holds each node's first, and node_begin[n + 1] how many node n has. */
static int find_open_node(const ptk_layout *layout, const uint64_t *keys, int rank, int limit)
{
    for (int node = layout->nodes - 1; node >= 0; node--)
        if (keys[layout->ranks[node]] == keys[rank])
            return limit && layout->node_begin[node + 1] == limit ? layout->nodes : node;
    return layout->nodes;
}

ptk_status ptk_layout_init(ptk_layout *layout, const uint64_t *node_keys, int size, int node_limit)
{
    const size_t ranks = (size_t)size;
    int *tables;
    PTK_TRY(PTK_ALLOCATE(tables, 4 * ranks + 1));
    *layout = (ptk_layout){tables, tables + ranks, tables + 2 * ranks, tables + 3 * ranks, size, 0, size};
    for (int rank = 0; rank < size; rank++) {
        const int node = find_open_node(layout, node_keys, rank, node_limit);
        if (node == layout->nodes)
            layout->ranks[layout->nodes++] = rank;
        layout->node_of[rank] = node;
        layout->place_of[rank] = layout->node_begin[node + 1]++;
    }
    for (int node = 0; node < layout->nodes; node++) {
        layout->smallest_node = (int)ptk_min(layout->smallest_node, layout->node_begin[node + 1]);
        layout->node_begin[node + 1] += layout->node_begin[node];
    }
    for (int rank = 0; rank < size; rank++)
        layout->ranks[layout->node_begin[layout->node_of[rank]] + layout->place_of[rank]] = rank;
    return PTK_OK;
}

void ptk_layout_release(ptk_layout *layout)
{
    free(layout->node_of);
    *layout = (ptk_layout){0};
}
