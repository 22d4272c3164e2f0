#include "train/recipe.h"

#include "base/random.h"

#include <stddef.h>

const ptk_recipe ptk_default_recipe = {
    .num_steps = 100000,
    .batch_size = 16,
    .shuffle = true,
    .optimizer = PTK_ADAMW,
    .lr_schedule = PTK_COSINE_DECAY,
    .lr = 4e-4,
    .weight_decay = 0.01,
    .val_freq = 1000,
    .nvalid = 1000,
    .checkpoint_freq = 1000,
    .keep_checkpoints = 3,
};

const char *const ptk_optimiser_names[] = {"adamw", "lamb", "sgd", NULL};
static const char *const SCHEDULES[] = {"constant", "cosinedecay", "onecycle", "reduce_lr_on_plateau", NULL};

#define SETTING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_recipe, member)
const ptk_setting ptk_recipe_settings[] = {
    {SETTING(num_steps, INTEGER), .min = 1, .max = 1e9, .adjustable = true},
    {SETTING(batch_size, INTEGER), .min = 1, .max = 1 << 20},
    {SETTING(seed, INTEGER), .max = 0x1p63},
    {SETTING(shuffle, FLAG)},
    {SETTING(optimizer, CHOICE), .choices = ptk_optimiser_names},
    {SETTING(lr_schedule, CHOICE), .choices = SCHEDULES},
    {SETTING(lr, REAL), .max = 1e38},
    {SETTING(weight_decay, REAL), .max = 1e3},
    {SETTING(val_freq, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(nvalid, INTEGER), .min = 1, .max = 1e9, .adjustable = true},
    {SETTING(patience, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(checkpoint_freq, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(keep_checkpoints, INTEGER), .min = 1, .max = 1e9, .adjustable = true},
    {0},
};

int64_t ptk_recipe_sample(const ptk_recipe *recipe, int64_t count, int64_t position)
{
    if (!recipe->shuffle)
        return position % count;
    const uint64_t key = ptk_mix(ptk_mix_text((uint64_t)recipe->seed, "order"), (uint64_t)(position / count));
    return (int64_t)ptk_permute(key, (uint64_t)count, (uint64_t)(position % count));
}
