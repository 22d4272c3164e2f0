#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/bench/figures.h"
#include "cli/bench/work.h"
#include "jedinet/model.h"
#include "jedinet/toy.h"

static ptk_labelled_jet draw_noise(const ptk_jedinet_config *config, ptk_random random, float *particles)
{
    for (int64_t i = 0; i < config->slots * config->features; i++)
        particles[i] = (float)ptk_random_normal(&random);
    return (ptk_labelled_jet){particles, (int32_t)config->slots,
                              (int32_t)ptk_random_below(&random, (uint64_t)config->classes)};
}

static ptk_status draw_batch(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    (void)validation;
    const model_task *task = data;
    const ptk_jedinet_config *config = &task->jedinet;
    ptk_jet_batch *batch;
    float *particles;
    PTK_TRY(ptk_jet_batch_reuse(storage, &batch));
    PTK_TRY(PTK_ALLOCATE(particles, (config->slots + PTK_TOY_JET_SLOTS) * config->features));
    ptk_status status = PTK_OK;
    for (int64_t i = 0; i < count && status == PTK_OK; i++) {
        const ptk_random random = ptk_random_stream(0, (uint64_t)samples[i].index);
        status = ptk_jet_batch_add(
            batch, task->has_toy_jets ? ptk_draw_toy_jet(random, particles) : draw_noise(config, random, particles),
            config->slots, config->features);
    }
    free(particles);
    return status;
}

static ptk_status predict(void *model, const void *batch)
{
    PTK_TRY(ptk_jedinet_submit(model, batch, &(ptk_pass){0}));
    return ptk_jedinet_collect_loss(model, 0, &(ptk_loss){0});
}

static void destroy(void *model)
{
    ptk_jedinet_destroy(model);
}

static ptk_status open_jedinet_work(model_work *work, ptk_device *device)
{
    ptk_jedinet *model = NULL;
    const ptk_status status = ptk_jedinet_create(&work->task.jedinet, device, &model);
    work->trainable.self = model;
    work->destroy = destroy;
    PTK_TRY(status);
    work->trainable = ptk_jedinet_as_trainable(model);
    work->trainable.load = draw_batch;
    work->predict = predict;
    work->profile = &model->profile;
    return ptk_parameters_initialise(&model->parameters, model->queue, 0);
}

/* How many operations collapsing leaves depends on the jets. */
static json_t *describe(const model_task *task, int64_t jets, double ms)
{
    const double gflops = 1e-6 * (double)jets * ptk_jedinet_flops(&task->jedinet, task->is_training) / ms;
    return json_pack("{s:s, s:I, s:b, s:o}", "form", "split", "chunk",
                     (json_int_t)ptk_ceil_div(jets, task->recipe.sharing.accumulation_steps), "padding_collapsed",
                     task->has_toy_jets, "gflops", task->has_toy_jets ? json_null() : rounded(gflops));
}

ptk_status describe_jedinet_task(const char *preset, int64_t jets, model_task *out)
{
    json_t *settings;
    *out = (model_task){open_jedinet_work, describe, .recipe = ptk_default_recipe};
    const ptk_status status = ptk_jedinet_preset(preset, &settings);
    if (status == PTK_OK)
        ptk_settings_read(ptk_jedinet_settings, settings, &out->jedinet);
    json_decref(settings);
    out->recipe.batch_size = jets;
    out->recipe.weight_decay = 0;
    return status;
}
