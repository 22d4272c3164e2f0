#include "train/recipe.h"

#include "base/arithmetic.h"
#include "base/random.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>

enum { MAX_STEPS = 1000000000 };

const ptk_recipe ptk_default_recipe = {
    .num_steps = 100000,
    .batch_size = 16,
    .shuffle = true,
    .optimizer = PTK_ADAMW,
    .lr_schedule = PTK_COSINE_DECAY,
    .lr = 4e-4,
    .weight_decay = 0.01,
    .lr_base_batch = 16,
    .sharing.accumulation_steps = 1,
    .roles = {.sync_every = 1, .worker_ranks = 1, .easgd_beta = 0.9, .gem_momentum = 0.9, .gem_kappa = 2},
    .val_freq = 1000,
    .nvalid = 1000,
    .checkpoint_freq = 1000,
    .keep_checkpoints = 3,
};

const char *const ptk_optimiser_names[] = {"adamw", "lamb", "sgd", NULL};
const char *const ptk_compression_names[] = {"none", "bf16", "fp16", "zfp", NULL};
const char *const ptk_rule_names[] = {"allreduce", "downpour", "easgd", "gem", NULL};
static const char *const SCALINGS[] = {"none", "linear", "sqrt", NULL};
const char *const ptk_schedule_names[] = {"constant", "cosinedecay", "onecycle", "reduce_lr_on_plateau", NULL};

#define SETTING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_recipe, member)
#define SHARING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_recipe, sharing.member)
#define ROLES(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_recipe, roles.member)
const ptk_setting ptk_recipe_settings[] = {
    {SETTING(num_steps, INTEGER), .min = 1, .max = MAX_STEPS, .adjustable = true},
    {SETTING(batch_size, INTEGER), .min = 1, .max = PTK_MAX_BATCH},
    {SETTING(seed, INTEGER), .max = 0x1p63},
    {SETTING(shuffle, FLAG)},
    {SETTING(optimizer, CHOICE), .choices = ptk_optimiser_names},
    {SETTING(lr_schedule, CHOICE), .choices = ptk_schedule_names},
    {SETTING(lr, REAL), .max = 1e38},
    {SETTING(weight_decay, REAL), .max = 1e3},
    {SETTING(lr_scaling, CHOICE), .choices = SCALINGS},
    {SETTING(lr_base_batch, INTEGER), .min = 1, .max = PTK_MAX_BATCH},
    {SETTING(warmup_steps, INTEGER), .max = MAX_STEPS},
    {SHARING(accumulation_steps, INTEGER), .min = 1, .max = 1 << 20, .adjustable = true},
    {SHARING(bucket_bytes, INTEGER), .max = 0x1p40, .adjustable = true},
    {SHARING(compression, CHOICE), .choices = ptk_compression_names, .adjustable = true},
    {SHARING(hierarchical, FLAG), .adjustable = true},
    {SHARING(shard_optimizer, FLAG), .adjustable = true},
    {SHARING(adasum, FLAG)},
    {ROLES(rule, CHOICE), .choices = ptk_rule_names},
    {ROLES(sync_every, INTEGER), .min = 1, .max = 1 << 20},
    {ROLES(worker_ranks, INTEGER), .min = 1, .max = 1 << 20, .adjustable = true},
    {ROLES(synchronous, FLAG)},
    {ROLES(fixed_order, FLAG), .adjustable = true},
    {ROLES(master_optimizer, CHOICE), .choices = ptk_optimiser_names},
    {ROLES(master_lr, REAL), .max = 1e38},
    {ROLES(easgd_beta, REAL), .max = 1},
    {ROLES(gem_momentum, REAL), .max = 1},
    {ROLES(gem_kappa, REAL), .max = 1e3},
    {SETTING(val_freq, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(nvalid, INTEGER), .min = 1, .max = PTK_MAX_VALIDATION_SAMPLES, .adjustable = true},
    {SETTING(patience, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(checkpoint_freq, INTEGER), .max = 1e9, .adjustable = true},
    {SETTING(keep_checkpoints, INTEGER), .min = 1, .max = 1e9, .adjustable = true},
    {0},
};

double ptk_master_rate(const ptk_roles *roles)
{
    return roles->master_lr > 0 ? roles->master_lr : roles->rule == PTK_GEM ? 1e-2 : 1e-3;
}

static ptk_status check_roles(const ptk_roles *roles)
{
    enum { DOWNPOUR = 1 << PTK_DOWNPOUR, EASGD = 1 << PTK_EASGD, GEM = 1 << PTK_GEM };
    const ptk_roles *usual = &ptk_default_recipe.roles;
    const struct {
        const char *name, *rules;
        int mask;
        bool is_given;
    } CHOICES[] = {
        {"--sync-every", "downpour, easgd or gem", DOWNPOUR | EASGD | GEM, roles->sync_every != usual->sync_every},
        {"--worker-ranks", "downpour, easgd or gem", DOWNPOUR | EASGD | GEM,
         roles->worker_ranks != usual->worker_ranks},
        {"--master-lr", "downpour or gem", DOWNPOUR | GEM, roles->master_lr != usual->master_lr},
        {"--synchronous", "downpour", DOWNPOUR, roles->synchronous},
        {"--master-optimizer", "downpour", DOWNPOUR, roles->master_optimizer != usual->master_optimizer},
        {"easgd_beta", "easgd", EASGD, roles->easgd_beta != usual->easgd_beta},
        {"gem_momentum", "gem", GEM, roles->gem_momentum != usual->gem_momentum},
        {"gem_kappa", "gem", GEM, roles->gem_kappa != usual->gem_kappa},
    };
    for (int c = 0; c < PTK_COUNT(CHOICES); c++)
        if (CHOICES[c].is_given && !(CHOICES[c].mask >> roles->rule & 1))
            return ptk_fail(PTK_ERR_ARGUMENT, "%s is for --rule %s, but the rule is %s", CHOICES[c].name,
                            CHOICES[c].rules, ptk_rule_names[roles->rule]);
    return PTK_OK;
}

ptk_status ptk_recipe_check(const ptk_recipe *recipe)
{
    const ptk_sharing *sharing = &recipe->sharing;
    if (sharing->adasum && (sharing->compression || sharing->hierarchical))
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "Adasum has an exchange of its own, which cannot be %s. Leave out one of them",
                        sharing->compression ? "compressed" : "hierarchical");
    return check_roles(&recipe->roles);
}

ptk_status ptk_recipe_set_batch(json_t *preset, ptk_recipe_shorthand shorthand, int ranks)
{
    const int64_t each = shorthand.batch_per_rank;
    if (each * ranks > PTK_MAX_BATCH)
        return ptk_fail(PTK_ERR_ARGUMENT, "%d ranks with a batch of %" PRId64 " each pass the limit of %d in all",
                        ranks, each, PTK_MAX_BATCH);
    const json_t *usual = json_object_get(preset, "batch_size");
    const int64_t base = each ? each : usual ? json_integer_value(usual) : ptk_default_recipe.batch_size;
    if (json_object_set_new(preset, "lr_base_batch", json_integer(base)) != 0 ||
        json_object_set_new(preset, "batch_size", json_integer(each ? each * ranks : base)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot set the batch");
    return PTK_OK;
}

static ptk_status count_steps(double epochs, double steps_per_epoch, int64_t *steps)
{
    const double exact = epochs * steps_per_epoch;
    if (exact > MAX_STEPS)
        return ptk_fail(PTK_ERR_ARGUMENT, "%g epochs are %.3g steps, and the limit is %d", epochs, exact, MAX_STEPS);
    if (epochs > 0)
        *steps = (int64_t)ceil(exact * (1 - 1e-12)); /* rounding must not add a step to a whole number */
    return PTK_OK;
}

ptk_status ptk_recipe_count_epochs(ptk_recipe *recipe, ptk_recipe_shorthand shorthand, double steps_per_epoch)
{
    PTK_TRY(count_steps(shorthand.epochs, steps_per_epoch, &recipe->num_steps));
    return count_steps(shorthand.warmup_epochs, steps_per_epoch, &recipe->warmup_steps);
}

uint64_t ptk_recipe_order_key(const ptk_recipe *recipe, int64_t epoch)
{
    return ptk_mix(ptk_mix_text((uint64_t)recipe->seed, "order"), (uint64_t)epoch);
}

int64_t ptk_recipe_sample(const ptk_recipe *recipe, int64_t count, int64_t position)
{
    if (!recipe->shuffle)
        return position % count;
    const uint64_t key = ptk_recipe_order_key(recipe, position / count);
    return (int64_t)ptk_permute(key, (uint64_t)count, (uint64_t)(position % count));
}
