#include "mlperf/data/set.h"

#include "base/memory.h"
#include "base/random.h"
#include "mlperf/data/copier.h"
#include "mlperf/data/files.h"
#include "mlperf/data/toy.h"
#include "ops/dropout/dropout.h"

#include <string.h>

ptk_status ptk_image_set_start(ptk_image_set *set)
{
    set->cached = (void **)ptk_allocate((size_t)set->count, sizeof(void *));
    return set->cached ? PTK_OK : PTK_ERR_MEMORY;
}

void ptk_image_set_release(ptk_image_set *set)
{
    for (int64_t i = 0; set->cached && i < set->count; i++)
        free(set->cached[i]);
    free((void *)set->cached);
    free(set->spare);
    ptk_listing_release(&set->files);
    *set = (ptk_image_set){0};
}

static ptk_status read_file(const ptk_image_set *set, int64_t index, ptk_stored_sample sample)
{
    const ptk_status status = ptk_read_sample(ptk_listed_path(&set->files, index).text, set->config, sample);
    if (status == PTK_ERR_INPUT)
        ptk_name_origin(set->files.folder.text, set->files.names[index]);
    return status;
}

/* The first to be read stay in the cache. Under a shuffle no other rule would find more there. */
static ptk_status fetch(ptk_image_set *set, int64_t index, ptk_stored_sample *sample)
{
    const size_t bytes = ptk_stored_sample_bytes(set->config);
    if (set->cached[index]) {
        *sample = ptk_view_sample(set->config, set->cached[index]);
        return PTK_OK;
    }
    if (!set->spare && !(set->spare = ptk_allocate(1, bytes)))
        return PTK_ERR_MEMORY;
    *sample = ptk_view_sample(set->config, set->spare);
    if (set->files.count > 0)
        PTK_TRY(read_file(set, index, *sample));
    else
        ptk_draw_toy_sample(set->config, set->is_validation, index, *sample);
    if (bytes <= set->cache_bytes) {
        set->cache_bytes -= bytes;
        set->cached[index] = set->spare;
        set->spare = NULL;
    }
    return PTK_OK;
}

ptk_status ptk_image_set_load(ptk_image_set *set, const ptk_sample *samples, int64_t count, ptk_image_batch *batch)
{
    const ptk_mlperf_config *config = set->config;
    PTK_TRY(ptk_image_batch_size(batch, config, set->partition, count));
    for (int64_t s = 0; s < count; s++) {
        ptk_stored_sample stored;
        float *values = batch->values + s * batch->values_each;
        const uint64_t turn = set->augments ? ptk_mix_text(samples[s].noise_key, "symmetry") % PTK_CUBE_SYMMETRIES : 0;
        PTK_TRY(fetch(set, samples[s].index, &stored));
        if (config->kind == PTK_COSMOFLOW)
            ptk_prepare_cube(values, config, stored.counts, (int)turn, ptk_find_block(set->partition, config));
        else
            ptk_prepare_fields(values, config, stored.fields, set->range);
        memcpy(batch->labels + s * batch->targets_each, stored.labels, (size_t)batch->targets_each * sizeof(int32_t));
        ptk_dropout_write_keys(samples[s].noise_key, 1, batch->noise_keys + 2 * s);
    }
    return PTK_OK;
}
