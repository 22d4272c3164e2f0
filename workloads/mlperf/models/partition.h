/* How ranks share one pass: each has a block of every cube, or they have their batch norms in common. */
#pragma once

#include "mlperf/models/config.h"
#include "ops/peers.h"

enum { PTK_CUT_AXES = 2 };

/* All zeros is a rank that works alone. */
typedef struct ptk_partition {
    const ptk_peers *peers;
    int32_t grid[PTK_CUT_AXES]; /* blocks along the depth and the height, which runs faster; 0 means 1 */
} ptk_partition;

typedef struct ptk_block_place {
    int32_t corner[PTK_AXES], extents[PTK_AXES];
} ptk_block_place;

int32_t ptk_count_blocks_along(const ptk_partition *partition, int axis);
int32_t ptk_count_blocks(const ptk_partition *partition);
/* This rank's number along an axis. */
int32_t ptk_find_block_along(const ptk_partition *partition, int axis);
/* Its part of a sample. */
ptk_block_place ptk_find_block(const ptk_partition *partition, const ptk_mlperf_config *config);

/* Fails, with the grids that would, unless this one fits the cube and so many ranks. */
ptk_status ptk_check_grid(const int32_t grid[PTK_CUT_AXES], const ptk_mlperf_config *config, int ranks);
