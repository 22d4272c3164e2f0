/* For images that are cut into blocks, one for each rank. */
#pragma once

#include "ops/image.h"
#include "ops/peers.h"

typedef struct ptk_halo_attributes {
    int32_t extents[PTK_AXES]; /* of x */
    int32_t axis, low, high;
    const ptk_peers *peers;
    int32_t lower_rank, upper_rank; /* among those, or PTK_NO_PEER. Without peers they do not count. */
} ptk_halo_attributes;

/* Along one axis, y is the last `low` planes of the lower rank's x, then x, and then the first `high` of the upper
 * rank's. Where there is no such rank they are 0. Gradients go back to the planes' owners.
 * In: images x. Out: images y. */
extern const ptk_op ptk_op_halo;

typedef struct ptk_rank_sum_attributes {
    const ptk_peers *peers; /* optional */
} ptk_rank_sum_attributes;

/* In: float32 x, with the same live rows on all ranks. Out: its sum over them. */
extern const ptk_op ptk_op_rank_sum;
