/* Collectives within a node, over a board. Each rank owns a part of the vector. It reduces that part from all inputs,
 * in rank order, or spreads it to all outputs, or both. There are three ways, which give the same bits:
 *
 *   brief     a short allreduce: all publish their inputs, and each reduces them all. One tick.
 *   in place  in library memory: each reads and writes the others' buffers. Two ticks, and no copy.
 *   staged    any memory: pieces of the parts go through the pages, one stage behind another. */
#pragma once

#include "collectives/data/space.h"
#include "collectives/node/board.h"

typedef struct ptk_share {
    ptk_values input, output;
    ptk_cuts cuts;
    uint64_t key;
    ptk_reduction reduction;
    int divisor;
    int first_owner; /* the place that owns part 0; those before it own nothing */
    bool reduces, spreads;
    bool input_is_part, output_is_part; /* it holds only the rank's own part */
} ptk_share;

typedef struct ptk_sharing ptk_sharing;

/* `library_memory` is where the list of those segments starts. */
ptk_status ptk_sharing_create(ptk_board *board, const ptk_space *host, ptk_segment *const *library_memory,
                              ptk_sharing **out);
void ptk_sharing_destroy(ptk_sharing *sharing);
/* It has one share at a time. */
void ptk_sharing_begin(ptk_sharing *sharing, const ptk_share *share);
ptk_status ptk_sharing_step(ptk_sharing *sharing, ptk_pace *pace);
