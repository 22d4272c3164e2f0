/* What a plan does and where its tensors lie, worked out without a device: the order of the steps, the backward pass,
 * and each tensor's block of one arena. */
#pragma once

#include "graph/arena.h"
#include "graph/graph.h"

/* All inputs share a block, so that one copy brings them. */
enum { PTK_NO_BLOCK, PTK_INPUT_BLOCK, PTK_FIRST_FREE_BLOCK };

/* Steps from `begin` on that run together; see chains.h. */
typedef struct ptk_chain {
    int begin, end;
    const ptk_tensor *offsets;
    int64_t longest_segment;
    bool counts_segments;
} ptk_chain;

/* One pass of one node. A step's place in the list is its time. */
typedef struct ptk_step {
    const ptk_node *node;
    bool backward;
    ptk_call call;               /* without views */
    int64_t first_open_gradient; /* of the parameters' floats, none before this is written by this or a later step */
    int workspace, in_gradients[PTK_MAX_INPUTS]; /* blocks; a parameter's gradient has none */
    const ptk_chain *chain;                      /* if one starts here */
} ptk_step;

typedef struct ptk_placement {
    int values, gradient; /* blocks */
    size_t input_offset;
    int readers; /* that are still to be scheduled; backward and the host count too */
} ptk_placement;

typedef struct ptk_layout {
    const ptk_graph *graph;
    ptk_step *steps;
    int step_count;
    ptk_placement *places; /* by tensor */
    ptk_block *blocks;
    int block_count;
    int seed; /* the block of the objective's gradient, which no step writes */
    size_t input_bytes, arena_bytes;
    int tracks; /* that the steps are spread over; see timetable.h */

    ptk_chain *chains;
    int chain_count;
    ptk_block *window_blocks; /* by block: those that have bytes lie in a window's scratch, and not in the arena */
    size_t window_bytes;
} ptk_layout;

/* A graph for training needs a float32 `objective`. Release the layout also if this fails. */
ptk_status ptk_layout_build(ptk_layout *layout, const ptk_graph *graph, const ptk_tensor *objective,
                            const ptk_device *device);
/* Lays it out again for so many tracks, unless that takes more than `most_bytes`. */
ptk_status ptk_layout_spread(ptk_layout *layout, int tracks, uint64_t most_bytes);
void ptk_layout_release(ptk_layout *layout);
