#include "mlperf/models/batch.h"

#include "base/memory.h"

ptk_status ptk_image_batch_size(ptk_image_batch *batch, const ptk_mlperf_config *config, const ptk_partition *partition,
                                int64_t samples)
{
    const ptk_block_place block = ptk_find_block(partition, config);
    batch->samples = samples;
    batch->values_each = ptk_count_pixels(block.extents) * config->channels;
    batch->targets_each = ptk_mlperf_targets(config);
    batch->counts_samples = block.corner[0] == 0 && block.corner[1] == 0;
    PTK_TRY(PTK_RESERVE(batch->values, batch->capacities[0], samples * batch->values_each));
    PTK_TRY(PTK_RESERVE(batch->labels, batch->capacities[1], samples * batch->targets_each));
    return PTK_RESERVE(batch->noise_keys, batch->capacities[2], 2 * samples);
}

void ptk_image_batch_release(ptk_image_batch *batch)
{
    free(batch->values);
    free(batch->labels);
    free(batch->noise_keys);
    *batch = (ptk_image_batch){0};
}

ptk_status ptk_image_batch_reuse(void **storage, ptk_image_batch **batch)
{
    if (!*storage)
        *storage = ptk_allocate(1, sizeof **batch);
    *batch = *storage;
    return *storage ? PTK_OK : PTK_ERR_MEMORY;
}

void ptk_image_batch_destroy(void *batch)
{
    if (batch)
        ptk_image_batch_release(batch);
    free(batch);
}
