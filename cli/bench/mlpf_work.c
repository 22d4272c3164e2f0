#include "cli/bench/mlpf_work.h"

#include "mlpf/cost.h"
#include "mlpf/quantise.h"
#include "mlpf/training.h"

ptk_status configure_for_benchmark(const ptk_mlpf_preset *preset, json_t *settings, ptk_mlpf_config *out)
{
    json_t *all;
    PTK_TRY(ptk_mlpf_preset_settings(preset, &all));
    json_object_set_new(all, "dataset", json_string(ptk_detector_names[preset->detector]));
    json_object_update(all, settings);
    const ptk_status status = ptk_mlpf_configure(all, NULL, out);
    json_decref(all);
    return status;
}

static int64_t find_cost(void *data, bool validation, int64_t index)
{
    (void)validation;
    const mlpf_task *task = data;
    return ptk_mlpf_event_cost(&task->config, ptk_mlpf_synthetic_length(&task->source, index));
}

static ptk_status draw_batch(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    (void)validation;
    const mlpf_task *task = data;
    ptk_mlpf_batch *batch;
    PTK_TRY(ptk_mlpf_batch_reuse(storage, &batch));
    for (int64_t i = 0; i < count; i++)
        PTK_TRY(ptk_mlpf_add_synthetic(batch, &task->config, &task->source, samples[i].index));
    return PTK_OK;
}

/* The feeder is asked for one step, whose input then serves all. So nothing is read while the clock runs. */
static ptk_status deal_batch(mlpf_work *work)
{
    ptk_recipe *recipe = &work->task.recipe;
    recipe->num_steps = 1;
    recipe->shuffle = false;
    work->trainable.data = &work->task;
    work->trainable.training_samples = recipe->batch_size;
    work->trainable.cost = find_cost;
    work->trainable.load = draw_batch;
    work->trainable.release = ptk_mlpf_batch_destroy;
    PTK_TRY(ptk_feeder_start(&work->trainable, recipe, &work->crew, NULL, 0, &work->feeder));
    return ptk_feeder_next(work->feeder, &work->input);
}

/* On the first event, which is the longest. */
static ptk_status quantise(mlpf_work *work)
{
    ptk_mlpf_batch batch = {0};
    ptk_status status = ptk_mlpf_add_synthetic(&batch, &work->task.config, &work->task.source, 0);
    if (status == PTK_OK)
        status = ptk_mlpf_quantise(&work->model, &batch);
    ptk_mlpf_batch_release(&batch);
    return status;
}

ptk_status start_work(mlpf_work *work, const mlpf_task *task, ptk_device *device, ptk_comm *comm)
{
    *work = (mlpf_work){.task = *task, .crew = ptk_crew_of(comm)};
    PTK_TRY(ptk_mlpf_model_create(&task->config, device, &work->model));
    PTK_TRY(ptk_parameters_initialise(&work->model->parameters, work->model->queue, 0));
    if (task->is_int8)
        PTK_TRY(quantise(work));
    work->trainable = ptk_mlpf_as_trainable(work->model);
    PTK_TRY(deal_batch(work));
    if (!task->is_training)
        return PTK_OK;
    ptk_pace_start(&work->pace, &work->crew, NULL);
    PTK_TRY(ptk_stepper_start(&work->stepper, &work->trainable, &work->task.recipe, &work->crew, &work->pace));
    return ptk_stepper_adopt_weights(&work->stepper);
}

void release_work(mlpf_work *work)
{
    ptk_feeder_stop(work->feeder);
    ptk_stepper_release(&work->stepper);
    ptk_mlpf_model_destroy(work->model);
}

static ptk_status infer(const mlpf_work *work)
{
    const float *particles;
    for (int pass = 0; pass < work->input->passes; pass++)
        PTK_TRY(ptk_mlpf_predict(work->model, work->input->batches[pass], &particles));
    return PTK_OK;
}

ptk_status run_step(mlpf_work *work)
{
    if (!work->task.is_training)
        return infer(work);
    ptk_loss loss;
    const int64_t step = ++work->steps;
    PTK_TRY(ptk_stepper_run(&work->stepper, step, (ptk_rate){ptk_default_recipe.lr, 0.9}, work->input, NULL));
    PTK_TRY(ptk_queue_sync(work->model->queue));
    return ptk_stepper_settle(&work->stepper, step, &loss, &work->scaler);
}

ptk_status start_profile(mlpf_work *work, ptk_profile *profile)
{
    ptk_profile untimed = {0};
    work->model->profile = &untimed;
    const ptk_status status = profile && !work->task.is_training ? infer(work) : PTK_OK;
    work->model->profile = profile;
    return status;
}

ptk_status run_step_without_exchange(mlpf_work *work)
{
    ptk_exchange *exchange = work->stepper.exchange;
    work->stepper.exchange = NULL;
    const ptk_status status = run_step(work);
    work->stepper.exchange = exchange;
    return status;
}

ptk_status run_exchange(mlpf_work *work)
{
    ptk_exchange *exchange = work->stepper.exchange;
    bool were_finite;
    PTK_TRY(ptk_exchange_flush(exchange, &were_finite));
    PTK_TRY(ptk_exchange_await(exchange));
    if (ptk_exchange_shard(exchange))
        PTK_TRY(ptk_exchange_spread_weights(exchange));
    return ptk_queue_sync(work->model->queue);
}
