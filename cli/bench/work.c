#include "cli/bench/work.h"

/* The feeder is asked for one step, whose input then serves all. So nothing is read while the clock runs. */
static ptk_status deal_batch(model_work *work)
{
    ptk_recipe *recipe = &work->task.recipe;
    recipe->num_steps = 1;
    recipe->shuffle = false;
    work->trainable.data = &work->task;
    work->trainable.training_samples = recipe->batch_size;
    PTK_TRY(ptk_feeder_start(&work->trainable, recipe, &work->crew, NULL, 0, &work->feeder));
    return ptk_feeder_next(work->feeder, &work->input);
}

ptk_status start_work(model_work *work, const model_task *task, ptk_device *device, ptk_comm *comm)
{
    *work = (model_work){.task = *task, .crew = ptk_crew_of(comm)};
    PTK_TRY(task->open(work, device));
    PTK_TRY(deal_batch(work));
    if (!task->is_training)
        return PTK_OK;
    ptk_pace_start(&work->pace, &work->crew, NULL);
    PTK_TRY(ptk_stepper_start(&work->stepper, &work->trainable, &work->task.recipe, &work->crew, &work->pace));
    return ptk_stepper_adopt_weights(&work->stepper);
}

void release_work(model_work *work)
{
    ptk_feeder_stop(work->feeder);
    ptk_stepper_release(&work->stepper);
    if (work->destroy)
        work->destroy(work->trainable.self);
}

static ptk_status infer(const model_work *work)
{
    for (int pass = 0; pass < work->input->passes; pass++)
        PTK_TRY(work->predict(work->trainable.self, work->input->batches[pass]));
    return PTK_OK;
}

ptk_status run_step(model_work *work)
{
    if (!work->task.is_training)
        return infer(work);
    ptk_loss loss;
    const int64_t step = ++work->steps;
    PTK_TRY(ptk_stepper_run(&work->stepper, step, (ptk_rate){ptk_default_recipe.lr, 0.9}, work->input, NULL));
    PTK_TRY(ptk_queue_sync(work->trainable.queue));
    return ptk_stepper_settle(&work->stepper, step, &loss, &work->scaler);
}

ptk_status start_profile(model_work *work, ptk_profile *profile)
{
    ptk_profile untimed = {0};
    *work->profile = &untimed;
    const ptk_status status = profile && !work->task.is_training ? infer(work) : PTK_OK;
    *work->profile = profile;
    return status;
}

ptk_status run_step_without_exchange(model_work *work)
{
    ptk_exchange *exchange = work->stepper.exchange;
    work->stepper.exchange = NULL;
    const ptk_status status = run_step(work);
    work->stepper.exchange = exchange;
    return status;
}

ptk_status run_exchange(model_work *work)
{
    ptk_exchange *exchange = work->stepper.exchange;
    bool were_finite;
    PTK_TRY(ptk_exchange_flush(exchange, &were_finite));
    PTK_TRY(ptk_exchange_await(exchange));
    if (ptk_exchange_shard(exchange))
        PTK_TRY(ptk_exchange_spread_weights(exchange));
    return ptk_queue_sync(work->trainable.queue);
}
