#include "mlperf/rules.h"

#include "base/arithmetic.h"
#include "mlperf/models/partition.h"

#include <inttypes.h>
#include <string.h>

typedef struct objection {
    bool applies;
    const char *text;
} objection;

static ptk_status object(const objection *all, int count)
{
    for (int o = 0; o < count; o++)
        if (all[o].applies)
            return ptk_fail(PTK_ERR_ARGUMENT, "%s", all[o].text);
    return PTK_OK;
}

static bool rises(const ptk_integer_list *list)
{
    for (int i = 1; i < list->count; i++)
        if (list->values[i] <= list->values[i - 1])
            return false;
    return true;
}

static ptk_status check_method(const ptk_mlperf_setup *setup, ptk_run_facts facts)
{
    const ptk_mlperf_method *m = &setup->method;
    const int64_t *extents = setup->config.extents.values;
    const bool is_cosmoflow = setup->config.kind == PTK_COSMOFLOW;
    const bool is_cut = m->partition.values[0] * m->partition.values[1] > 1, has_groups = m->batchnorm_group_size > 1;
    const objection all[] = {
        {m->partition.count != PTK_CUT_AXES, "partition has two numbers: the blocks along the depth and the height"},
        {m->toy_samples.count != 2, "toy_samples has two numbers: for training and for validation"},
        {m->decay_epochs.count != m->decay_factors.count || !rises(&m->decay_epochs),
         "decay_epochs must rise, and have one of decay_factors each"},
        {!is_cosmoflow && (is_cut || m->augment), "partition and augment are for CosmoFlow alone"},
        {is_cosmoflow && has_groups, "CosmoFlow has no batch norm, so it takes no batchnorm_group_size"},
        {m->augment && (extents[0] != extents[1] || extents[0] != extents[2]), "augment needs three equal extents"},
        {ptk_has_master(&setup->recipe) && (is_cut || has_groups || facts.is_staged),
         "a master excludes a partition, groups for batch norm, and staging"},
        {is_cut && setup->recipe.sharing.adasum, "Adasum does not add up the gradients of a partition"},
    };
    return object(all, PTK_COUNT(all));
}

/* Ranks that meet within a pass, or that have their own samples, need equal shares. */
static ptk_status check_ranks(const ptk_mlperf_setup *setup, ptk_run_facts facts)
{
    const ptk_mlperf_config *config = &setup->config;
    const int32_t grid[] = {(int32_t)setup->method.partition.values[0], (int32_t)setup->method.partition.values[1]};
    const int64_t group = setup->method.batchnorm_group_size, batch = setup->recipe.batch_size;
    if (config->kind == PTK_COSMOFLOW)
        PTK_TRY(ptk_check_grid(grid, config, facts.ranks));
    const int readers = facts.ranks / (grid[0] * grid[1]);
    if (facts.ranks % group != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "a batchnorm_group_size of %" PRId64 " does not divide %d ranks", group,
                        facts.ranks);
    if ((facts.is_staged || group > 1) && batch % readers != 0)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "staging and groups for batch norm need a batch that %d divides, and not %" PRId64, readers,
                        batch);
    const int sharers = ptk_has_master(&setup->recipe) ? (int)setup->recipe.roles.worker_ranks : readers;
    if (config->kind == PTK_DEEPCAM && config->generation == PTK_GENERATION_07 &&
        ptk_max(1, batch / sharers / setup->recipe.sharing.accumulation_steps) * group < 2)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "DeepCAM v0.7 normalises a single pixel, so each pass needs 2 samples. Raise --batch");
    return PTK_OK;
}

static bool are_equal(const ptk_integer_list *a, const ptk_integer_list *b)
{
    return a->count == b->count && memcmp(a->values, b->values, (size_t)a->count * sizeof *a->values) == 0;
}

static bool has_same_sizes(const ptk_mlperf_config *a, const ptk_mlperf_config *b)
{
    return are_equal(&a->extents, &b->extents) && a->channels == b->channels &&
           are_equal(&a->stage_channels, &b->stage_channels) && are_equal(&a->dense_sizes, &b->dense_sizes) &&
           a->width_divisor == b->width_divisor && a->middle_blocks == b->middle_blocks;
}

static ptk_status check_schedule(const ptk_mlperf_method *m, const ptk_mlperf_method *usual)
{
    const bool has_usual_factors = m->decay_factors.count == usual->decay_factors.count &&
                                   m->decay_factors.values[0] == usual->decay_factors.values[0] &&
                                   m->decay_factors.values[1] == usual->decay_factors.values[1];
    const int schedule = m->lr_schedule;
    const objection all[] = {
        {schedule != PTK_STEPWISE && !(are_equal(&m->decay_epochs, &usual->decay_epochs) && has_usual_factors),
         "decay_epochs and decay_factors are for the schedule stepwise"},
        {schedule != PTK_LINEAR_DECAY && m->decay_length != usual->decay_length,
         "decay_length is for the schedule linear"},
        {schedule != PTK_MULTISTEP &&
             (!are_equal(&m->milestones, &usual->milestones) || m->decay_rate != usual->decay_rate),
         "milestones and decay_rate are for the schedule multistep"},
        {schedule != PTK_COSINE_ANNEALING && (m->t_max != usual->t_max || m->eta_min != usual->eta_min),
         "t_max and eta_min are for the schedule cosine_annealing"},
        {schedule <= PTK_LINEAR_DECAY && m->warmup_factor != usual->warmup_factor,
         "warmup_factor is for the schedules by steps. Those by epochs warm up to the batch over lr_base_batch, times "
         "lr"},
    };
    return object(all, PTK_COUNT(all));
}

static bool are_fractions(const ptk_real_list *list)
{
    for (int i = 0; i < list->count; i++)
        if (!(list->values[i] > 0 && list->values[i] < 1))
            return false;
    return true;
}

static ptk_status check_closed(const ptk_mlperf_setup *setup, const ptk_mlperf_setup *usual, ptk_run_facts facts)
{
    enum { ZFP = 3 };
    const ptk_mlperf_config *config = &setup->config;
    const ptk_mlperf_method *m = &setup->method;
    const ptk_recipe *recipe = &setup->recipe;
    const bool is_old = config->generation == PTK_GENERATION_07;
    const bool cosmoflow = config->kind == PTK_COSMOFLOW, deepcam = !cosmoflow;
    const objection all[] = {
        {!has_same_sizes(config, &usual->config), "a model or samples of another size"},
        {facts.has_given_seed, "a chosen seed"},
        {facts.starts_from_weights, "--init and --resume"},
        {m->target_quality != usual->method.target_quality, "another target"},
        {recipe->val_freq != usual->recipe.val_freq || recipe->nvalid != usual->recipe.nvalid || recipe->patience,
         "validating at other times or on fewer samples, and --patience"},
        {!recipe->shuffle, "a fixed order"},
        {m->augment, "augment"},
        {setup->gradskip.kind != PTK_NO_GRADSKIP, "GradSkip"},
        {ptk_has_master(recipe) || recipe->sharing.adasum || recipe->sharing.compression == ZFP,
         "a master, Adasum and ZFP"},
        {cosmoflow && (m->optimizer != PTK_METHOD_SGD || m->beta1 != usual->method.beta1),
         "any optimizer but sgd with a beta1 of 0.9"},
        {cosmoflow && recipe->weight_decay != 0, "weight_decay, since CosmoFlow has l2"},
        {cosmoflow && (m->lr_schedule != PTK_STEPWISE || !are_fractions(&m->decay_factors)),
         "any schedule but stepwise, with decay_factors between 0 and 1"},
        {cosmoflow && is_old &&
             (m->decay_epochs.count != 2 || config->dropout != usual->config.dropout || config->l2 != 0),
         "in v0.7 l2, another dropout, and more or fewer than two decay_epochs"},
        {deepcam && (m->optimizer == PTK_METHOD_SGD || (is_old && m->optimizer == PTK_METHOD_ADAM)),
         "sgd, and in v0.7 adam"},
        {deepcam && m->lr_schedule != PTK_MULTISTEP && (is_old || m->lr_schedule != PTK_COSINE_ANNEALING),
         "any schedule but multistep, and in v3 cosine_annealing"},
        {deepcam && m->epsilon != 1e-6 && !(is_old && m->epsilon == 1e-8), "any epsilon but 1e-6, and in v0.7 1e-8"},
        {deepcam && is_old &&
             (recipe->weight_decay != usual->recipe.weight_decay || m->beta1 != usual->method.beta1 ||
              m->beta2 != usual->method.beta2 || m->batchnorm_group_size > 1 || recipe->sharing.accumulation_steps > 1),
         "in v0.7 other betas or weight_decay, groups for batch norm, and accumulation"},
    };
    for (int o = 0; o < PTK_COUNT(all); o++)
        if (all[o].applies)
            return ptk_fail(PTK_ERR_ARGUMENT, "the closed division forbids %s. Leave that out, or give --division open",
                            all[o].text);
    return PTK_OK;
}

ptk_status ptk_check_setup(const ptk_mlperf_setup *setup, ptk_run_facts facts)
{
    PTK_TRY(ptk_mlperf_check_config(&setup->config));
    PTK_TRY(ptk_recipe_check(&setup->recipe));
    PTK_TRY(check_method(setup, facts));
    PTK_TRY(check_ranks(setup, facts));
    const ptk_mlperf_config *config = &setup->config;
    const char *preset = ptk_mlperf_preset_names[config->kind][config->generation == PTK_GENERATION_07];
    ptk_mlperf_setup usual;
    PTK_TRY(ptk_mlperf_start_setup(&usual, config->kind, preset, &(ptk_recipe_shorthand){0}));
    PTK_TRY(setup->method.division == PTK_CLOSED_DIVISION ? check_closed(setup, &usual, facts) : PTK_OK);
    return check_schedule(&setup->method, &usual.method);
}
