#include "base/random.h"
#include "cli/bench/figures.h"
#include "cli/bench/work.h"
#include "mlperf/models/model.h"
#include "ops/dropout/dropout.h"

static void draw_noise(const ptk_mlperf_config *config, ptk_random *random, ptk_image_batch *batch, int64_t sample)
{
    for (int64_t i = sample * batch->values_each; i < (sample + 1) * batch->values_each; i++) {
        const double u = ptk_random_uniform(random);
        batch->values[i] = (float)(config->kind == PTK_COSMOFLOW ? log1p(floor(64 * u * u)) : u);
    }
    for (int64_t i = sample * batch->targets_each; i < (sample + 1) * batch->targets_each; i++) {
        if (config->kind == PTK_COSMOFLOW)
            batch->parameters[i] = (float)(2 * ptk_random_uniform(random) - 1);
        else
            batch->labels[i] = (int32_t)ptk_random_below(random, PTK_WEATHER_CLASSES);
    }
}

static ptk_status draw_batch(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    (void)validation;
    const model_task *task = data;
    ptk_image_batch *batch;
    PTK_TRY(ptk_image_batch_reuse(storage, &batch));
    PTK_TRY(ptk_image_batch_size(batch, &task->images, &(ptk_partition){0}, count));
    for (int64_t s = 0; s < count; s++) {
        ptk_random random = ptk_random_stream(0, (uint64_t)samples[s].index);
        draw_noise(&task->images, &random, batch, s);
        ptk_dropout_write_keys(samples[s].noise_key, 1, batch->noise_keys + 2 * s);
    }
    return PTK_OK;
}

static ptk_status predict(void *model, const void *batch)
{
    PTK_TRY(ptk_image_model_submit(model, batch, &(ptk_pass){0}));
    return ptk_image_model_collect(model, 0, &(ptk_loss){0});
}

static void destroy(void *model)
{
    ptk_image_model_destroy(model);
}

static ptk_status open_mlperf_work(model_work *work, ptk_device *device)
{
    ptk_image_model *model = NULL;
    const ptk_status status = ptk_image_model_create(&work->task.images, (ptk_partition){0}, device, &model);
    work->trainable.self = model;
    work->destroy = destroy;
    PTK_TRY(status);
    work->trainable = ptk_image_model_as_trainable(model);
    work->trainable.load = draw_batch;
    work->predict = predict;
    work->profile = &model->profile;
    return ptk_parameters_initialise(&model->parameters, model->queue, 0);
}

static json_t *describe(const model_task *task, int64_t samples, double ms)
{
    const double rate = 1e3 * (double)samples / ms;
    double flops;
    json_t *shape = json_array();
    for (int axis = 0; axis < task->images.extents.count; axis++)
        ptk_json_append(&shape, json_integer(task->images.extents.values[axis]));
    const bool is_counted = ptk_image_model_count_flops(&task->images, task->is_training, &flops) == PTK_OK;
    return json_pack("{s:s, s:o, s:o, s:o}", "layout", "channels-last", "shape", shape, "samples_per_s", rounded(rate),
                     "gflops", is_counted ? rounded(rate * flops / 1e9) : json_null());
}

ptk_status describe_mlperf_task(ptk_mlperf_kind kind, const char *preset, const json_t *settings, int64_t samples,
                                model_task *out)
{
    *out = (model_task){open_mlperf_work, describe, .recipe = ptk_default_recipe};
    PTK_TRY(ptk_mlperf_preset(kind, preset, &out->images));
    ptk_settings_read(ptk_mlperf_model_settings(kind), settings, &out->images);
    out->config.dtype = out->images.dtype;
    out->recipe.batch_size = samples;
    if (kind == PTK_COSMOFLOW) {
        out->recipe.optimizer = PTK_MOMENTUM;
        out->recipe.weight_decay = 0;
    }
    return PTK_OK;
}
