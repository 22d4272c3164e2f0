/* The network on the edges. One that is too wide for shared memory runs as item kernels. */
#include "backends/simt/launch/launch.h"

enum { OFFSETS, HALVES, WEIGHTS, COUNTS };

/* 0 if the device lacks them. */
static size_t count_shared_bytes(const ptk_simt *simt, ptk_edge_layers layers)
{
    const size_t bytes = (size_t)(layers.first + layers.second + layers.third) * sizeof(float[PTK_EDGE_STRIDE]);
    return bytes <= simt->device->shared_per_group && bytes <= PTK_MOST_SHARED_BYTES ? bytes : 0;
}

PTK_PLAN(edges_forward)
{
    enum { Y = COUNTS + 1 };
    const ptk_view *views = launch->buffers;
    const ptk_edges_args *a = launch->args;
    const size_t bytes = count_shared_bytes(simt, a->layers);
    if (!bytes)
        return ptk_start_items(simt, launch);
    return ptk_start_edges_forward(simt, ptk_count_slots(a->rows, PTK_EDGE_SIDE), bytes, views[OFFSETS], views[HALVES],
                                   views[WEIGHTS], views[COUNTS], views[Y], *a);
}

PTK_PLAN(edges_backward)
{
    enum { DY = COUNTS + 1, SUMS };
    const ptk_view *views = launch->buffers;
    const ptk_edges_args *a = launch->args;
    const size_t bytes = count_shared_bytes(simt, a->layers);
    if (!bytes)
        return ptk_start_items(simt, launch);
    return ptk_start_edges_backward(simt, launch->items, bytes, views[OFFSETS], views[HALVES], views[WEIGHTS],
                                    views[COUNTS], views[DY], views[SUMS], *a);
}
