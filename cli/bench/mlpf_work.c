#include "cli/bench/work.h"

#include "cli/bench/figures.h"
#include "mlpf/cost.h"
#include "mlpf/quantise.h"
#include "mlpf/training.h"

static int64_t find_cost(void *data, bool validation, int64_t index)
{
    (void)validation;
    const model_task *task = data;
    return ptk_mlpf_event_cost(&task->config, ptk_mlpf_synthetic_length(&task->source, index));
}

static ptk_status draw_batch(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    (void)validation;
    const model_task *task = data;
    ptk_mlpf_batch *batch;
    PTK_TRY(ptk_mlpf_batch_reuse(storage, &batch));
    for (int64_t i = 0; i < count; i++)
        PTK_TRY(ptk_mlpf_add_synthetic(batch, &task->config, &task->source, samples[i].index));
    return PTK_OK;
}

/* On the first event, which is the longest. */
static ptk_status quantise(const model_task *task, ptk_mlpf_model **model)
{
    ptk_mlpf_batch batch = {0};
    ptk_status status = ptk_mlpf_add_synthetic(&batch, &task->config, &task->source, 0);
    if (status == PTK_OK)
        status = ptk_mlpf_quantise(model, &batch);
    ptk_mlpf_batch_release(&batch);
    return status;
}

static ptk_status create_model(const model_task *task, ptk_device *device, ptk_mlpf_model **model)
{
    PTK_TRY(ptk_mlpf_model_create(&task->config, device, model));
    PTK_TRY(ptk_parameters_initialise(&(*model)->parameters, (*model)->queue, 0));
    return task->is_int8 ? quantise(task, model) : PTK_OK;
}

static ptk_status predict(void *model, const void *batch)
{
    const float *particles;
    return ptk_mlpf_predict(model, batch, &particles);
}

static void destroy(void *model)
{
    ptk_mlpf_model_destroy(model);
}

static ptk_status open_mlpf_work(model_work *work, ptk_device *device)
{
    ptk_mlpf_model *model = NULL;
    const ptk_status status = create_model(&work->task, device, &model);
    work->trainable.self = model;
    work->destroy = destroy;
    PTK_TRY(status);
    work->trainable = ptk_mlpf_as_trainable(model);
    work->trainable.cost = find_cost;
    work->trainable.load = draw_batch;
    work->trainable.release = ptk_mlpf_batch_destroy;
    work->predict = predict;
    work->profile = &model->profile;
    return PTK_OK;
}

static json_t *describe(const model_task *task, int64_t elements, double ms)
{
    return json_pack("{s:I, s:I, s:I}", "padded_length", (json_int_t)task->source.elements, "real_elements",
                     (json_int_t)elements, "elements_per_s", (json_int_t)llround(1e3 * (double)elements / ms));
}

ptk_status describe_mlpf_task(const ptk_mlpf_preset *preset, json_t *settings, ptk_mlpf_synthetic source,
                              model_task *out)
{
    *out = (model_task){open_mlpf_work, describe, ptk_default_recipe, .source = source};
    out->recipe.batch_size = source.events;
    json_t *all;
    PTK_TRY(ptk_mlpf_preset_settings(preset, &all));
    json_object_set_new(all, "dataset", json_string(ptk_detector_names[preset->detector]));
    json_object_update(all, settings);
    const ptk_status status = ptk_mlpf_configure(all, NULL, &out->config);
    json_decref(all);
    return status;
}
