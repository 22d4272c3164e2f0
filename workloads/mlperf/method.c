#include "mlperf/method.h"

#include "base/arithmetic.h"
#include "mlperf/benchmark.h"

#include <stddef.h>
#include <string.h>

const char *const ptk_division_names[] = {"open", "closed", NULL};
static const char *const OPTIMISERS[] = {"adamw", "lamb", "sgd", "adam", NULL};
static const char *const SCHEDULES[] = {"stepwise", "linear", "multistep", "cosine_annealing", NULL};

#define SETTING(member, type) .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_mlperf_method, member)
static const ptk_setting SETTINGS[] = {
    {SETTING(division, CHOICE), .choices = ptk_division_names},
    {SETTING(target_quality, REAL), .max = 1, .adjustable = true},
    {SETTING(caches_cleared, FLAG), .adjustable = true},
    {SETTING(optimizer, CHOICE), .choices = OPTIMISERS},
    {SETTING(lr_schedule, CHOICE), .choices = SCHEDULES},
    {SETTING(beta1, REAL), .max = 0.9999},
    {SETTING(beta2, REAL), .min = 1e-6, .max = 0.999999},
    {SETTING(epsilon, REAL), .min = 1e-30, .max = 1},
    {SETTING(decay_epochs, INTEGERS), .max = 1e9},
    {SETTING(decay_factors, REALS), .max = 1e3},
    {SETTING(decay_length, INTEGER), .min = 1, .max = 1e9},
    {SETTING(warmup_factor, REAL), .min = 1, .max = 1e6},
    {SETTING(milestones, INTEGERS), .max = 1e9},
    {SETTING(decay_rate, REAL), .max = 1},
    {SETTING(t_max, INTEGER), .min = 1, .max = 1e9},
    {SETTING(eta_min, REAL), .max = 1e38},
    {SETTING(augment, FLAG)},
    {SETTING(partition, INTEGERS), .min = 1, .max = 1 << 10, .adjustable = true},
    {SETTING(batchnorm_group_size, INTEGER), .min = 1, .max = 1 << 20},
    {SETTING(toy_samples, INTEGERS), .max = 1e8},
    {SETTING(cache_mb, INTEGER), .min = -1, .max = 1e9, .adjustable = true},
    {0},
};

const ptk_setting *const *ptk_mlperf_settings(ptk_mlperf_kind kind)
{
    static const ptk_setting *const TABLES[PTK_MLPERF_KINDS][5] = {
        {ptk_cosmoflow_settings, SETTINGS, ptk_gradskip_settings, ptk_recipe_settings},
        {ptk_deepcam_settings, SETTINGS, ptk_gradskip_settings, ptk_recipe_settings},
    };
    return TABLES[kind];
}

static const ptk_mlperf_method USUAL_METHOD = {
    .beta1 = 0.9,
    .beta2 = 0.999,
    .epsilon = 1e-6,
    .decay_epochs = {2, {32, 64}},
    .decay_factors = {2, {0.25, 0.125}},
    .decay_length = 170,
    .warmup_factor = 1,
    .milestones = {2, {4096, 8192}},
    .decay_rate = 0.1,
    .t_max = 9000,
    .partition = {2, {1, 1}},
    .toy_samples = {2, {1024, 128}},
    .batchnorm_group_size = 1,
    .cache_mb = -1,
};

/* The pairs are those of Fujitsu's script for DeepCAM. */
static const ptk_gradskip_rule USUAL_GRADSKIP = {
    PTK_NO_GRADSKIP, {5, {51, 99, 151, 195, 227}}, {5, {24.4, 22.27, 20.14, 20.66, 20.77}}, 5000, 200};

typedef struct preset {
    int optimizer, schedule;
    double rate, weight_decay;
    int batch, epochs, warmup_epochs, val_freq;
} preset;

static const preset PRESETS[PTK_MLPERF_KINDS][3] = {
    {{PTK_METHOD_SGD, PTK_STEPWISE, 0.001, 0, 64, 128, 4, -1},
     {PTK_METHOD_SGD, PTK_STEPWISE, 0.001, 0, 64, 128, 4, -1},
     {PTK_METHOD_SGD, PTK_STEPWISE, 0.01, 0, 16, 48, 0, -1}},
    {{PTK_METHOD_LAMB, PTK_COSINE_ANNEALING, 0.00155, 0.01, 128, 30, 0, -1},
     {PTK_METHOD_LAMB, PTK_MULTISTEP, 0.002, 0.01, 256, 30, 0, 100},
     {PTK_METHOD_ADAMW, PTK_MULTISTEP, 0.004, 0.01, 8, 16, 0, -1}},
};

ptk_status ptk_mlperf_start_setup(ptk_mlperf_setup *setup, ptk_mlperf_kind kind, const char *name,
                                  ptk_recipe_shorthand *lengths)
{
    *setup = (ptk_mlperf_setup){.method = USUAL_METHOD, .gradskip = USUAL_GRADSKIP, .recipe = ptk_default_recipe};
    PTK_TRY(ptk_mlperf_preset(kind, name, &setup->config));
    const preset *own = PRESETS[kind];
    while (name && strcmp(name, ptk_mlperf_preset_names[kind][own - PRESETS[kind]]) != 0)
        own++;
    ptk_recipe *recipe = &setup->recipe;
    setup->method.optimizer = own->optimizer;
    setup->method.lr_schedule = own->schedule;
    setup->method.target_quality =
        kind == PTK_COSMOFLOW ? ptk_cosmoflow_benchmark.most_quality : ptk_deepcam_benchmark.least_quality;
    recipe->lr = own->rate;
    recipe->weight_decay = own->weight_decay;
    recipe->batch_size = recipe->lr_base_batch = own->batch;
    recipe->lr_scaling = kind == PTK_COSMOFLOW ? PTK_SCALED_LINEARLY : PTK_UNSCALED;
    recipe->val_freq = own->val_freq;
    recipe->checkpoint_freq = -1;
    recipe->nvalid = PTK_MAX_VALIDATION_SAMPLES;
    *lengths = (ptk_recipe_shorthand){.epochs = own->epochs, .warmup_epochs = own->warmup_epochs};
    ptk_mlperf_read_setup(setup, NULL);
    return PTK_OK;
}

void ptk_mlperf_read_setup(ptk_mlperf_setup *setup, const json_t *settings)
{
    static const int OF_RECIPE[] = {PTK_ADAMW, PTK_LAMB, PTK_MOMENTUM, PTK_ADAM};
    ptk_settings_read(ptk_mlperf_model_settings(setup->config.kind), settings, &setup->config);
    ptk_settings_read(SETTINGS, settings, &setup->method);
    ptk_settings_read(ptk_gradskip_settings, settings, &setup->gradskip);
    ptk_settings_read(ptk_recipe_settings, settings, &setup->recipe);
    setup->recipe.optimizer = OF_RECIPE[setup->method.optimizer];
    setup->recipe.lr_schedule = PTK_CONSTANT;
    setup->recipe.beta2 = setup->method.beta2;
    setup->recipe.epsilon = setup->method.epsilon;
}

ptk_status ptk_mlperf_write_setup(const ptk_mlperf_setup *setup, json_t *settings)
{
    ptk_recipe named = setup->recipe;
    named.optimizer = PTK_SGD; /* the method's replaces it */
    PTK_TRY(ptk_settings_write(ptk_mlperf_model_settings(setup->config.kind), &setup->config, settings));
    PTK_TRY(ptk_settings_write(ptk_recipe_settings, &named, settings));
    PTK_TRY(ptk_settings_write(ptk_gradskip_settings, &setup->gradskip, settings));
    return ptk_settings_write(SETTINGS, &setup->method, settings);
}

/* The factor is that of the largest boundary below the epoch. */
static double rate_of_epoch(const ptk_mlperf_setup *setup, double epoch, double warmup)
{
    const ptk_mlperf_method *m = &setup->method;
    const double peak = setup->recipe.lr * ptk_rate_scaling(&setup->recipe);
    const double start = m->lr_schedule == PTK_STEPWISE ? setup->recipe.lr : 0.1 * peak, end = 0.01 * peak;
    if (epoch < warmup)
        return start + epoch * (peak - start) / warmup;
    if (m->lr_schedule == PTK_LINEAR_DECAY)
        return end + (peak - end) * (1 - fmin(1, (epoch - warmup) / (double)m->decay_length));
    double factor = 1;
    for (int b = 0; b < m->decay_epochs.count && (double)m->decay_epochs.values[b] < epoch; b++)
        factor = m->decay_factors.values[b];
    return peak * factor;
}

/* Milestones count from the end of the warm-up. */
static double rate_of_update(const ptk_mlperf_setup *setup, int64_t done)
{
    const ptk_mlperf_method *m = &setup->method;
    const int64_t warmup = setup->recipe.warmup_steps;
    const double first = setup->recipe.lr * ptk_rate_scaling(&setup->recipe), since = (double)(done - warmup);
    double rate = first * m->warmup_factor;
    if (done < warmup) {
        const double start = m->warmup_factor == 1 ? 0 : first;
        return start + (rate - start) * (double)done / (double)warmup;
    }
    if (m->lr_schedule == PTK_COSINE_ANNEALING)
        return m->eta_min + (rate - m->eta_min) * (1 + cos(PTK_PI * since / (double)m->t_max)) / 2;
    for (int s = 0; s < m->milestones.count; s++)
        rate *= since >= (double)m->milestones.values[s] ? m->decay_rate : 1;
    return rate;
}

ptk_rate ptk_mlperf_rate(const ptk_mlperf_setup *setup, int64_t steps_per_epoch, int64_t step)
{
    const int64_t epoch = (step - 1) / steps_per_epoch;
    const double warmup = (double)setup->recipe.warmup_steps / (double)steps_per_epoch;
    const bool goes_by_epochs = setup->method.lr_schedule <= PTK_LINEAR_DECAY;
    return (ptk_rate){goes_by_epochs ? rate_of_epoch(setup, (double)epoch, warmup) : rate_of_update(setup, step - 1),
                      setup->method.beta1};
}
