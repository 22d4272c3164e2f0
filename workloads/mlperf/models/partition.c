#include "mlperf/models/partition.h"

#include "base/arithmetic.h"

#include <stdio.h>

int32_t ptk_count_blocks_along(const ptk_partition *partition, int axis)
{
    return axis < PTK_CUT_AXES ? (int32_t)ptk_max(1, partition->grid[axis]) : 1;
}

int32_t ptk_count_blocks(const ptk_partition *partition)
{
    return ptk_count_blocks_along(partition, 0) * ptk_count_blocks_along(partition, 1);
}

int32_t ptk_find_block_along(const ptk_partition *partition, int axis)
{
    const int32_t rank = partition->peers ? partition->peers->rank : 0;
    return (axis == 0 ? rank / ptk_count_blocks_along(partition, 1) : rank) % ptk_count_blocks_along(partition, axis);
}

ptk_block_place ptk_find_block(const ptk_partition *partition, const ptk_mlperf_config *config)
{
    ptk_block_place block;
    ptk_mlperf_extents(config, block.extents);
    for (int axis = 0; axis < PTK_AXES; axis++) {
        block.extents[axis] /= ptk_count_blocks_along(partition, axis);
        block.corner[axis] = block.extents[axis] * ptk_find_block_along(partition, axis);
    }
    return block;
}

/* Pooling stays within a rank only if the blocks also cut what is left after the last stage. */
static bool fits(const int64_t last[PTK_CUT_AXES], int64_t deep, int64_t high, int ranks)
{
    return last[0] % deep == 0 && last[1] % high == 0 && ranks % (deep * high) == 0;
}

ptk_status ptk_check_grid(const int32_t grid[PTK_CUT_AXES], const ptk_mlperf_config *config, int ranks)
{
    const int stages = config->stage_channels.count;
    const int64_t last[] = {config->extents.values[0] >> stages, config->extents.values[1] >> stages};
    if (fits(last, grid[0], grid[1], ranks))
        return PTK_OK;
    char others[PTK_MESSAGE_SIZE / 2] = "";
    size_t length = 0;
    for (int deep = 1; deep <= last[0]; deep++)
        for (int high = 1; high <= last[1] && length < sizeof others; high++)
            if (fits(last, deep, high, ranks))
                length += (size_t)snprintf(others + length, sizeof others - length, "%s%dx%d", length ? ", " : "", deep,
                                           high);
    return ptk_fail(PTK_ERR_ARGUMENT,
                    "a partition of %dx%d does not fit %d ranks and a cube that pools to %dx%d. These would: %s",
                    grid[0], grid[1], ranks, (int)last[0], (int)last[1], others);
}
