/* Attention's dropout. Masks are made by the item kernel's own function, in a loop that compilers vectorise. */
#include "backends/cpu/vector/attention.h"

const tile_noise *gather_noise(tile_noise *noise, const head_task *task, int64_t row, int64_t count)
{
    if (!task->in->noise_keys)
        return NULL;
    *noise = (tile_noise){.rule = task->a->dropout};
    for (int64_t r = 0; r < count; r++)
        noise->of_queries[r] = ptk_query_noise(task->in->noise_keys, row + r, task->head, noise->rule);
    return noise;
}

void make_masks(float *restrict masks, const tile_noise *noise, const key_chunk *chunk, int64_t first)
{
    for (int64_t key = first; key < first + KEY_ROWS; key++, masks += QUERY_TILE) {
        const ptk_drop_rule keep_all = {.scale = 1.0f}, rule = key < chunk->real_count ? noise->rule : keep_all;
        const uint32_t number = (uint32_t)(chunk->first + key);
        for (int query = 0; query < QUERY_TILE; query++)
            masks[query] = ptk_is_pair_kept(noise->of_queries[query], number, rule) ? rule.scale : 0.0f;
    }
}
