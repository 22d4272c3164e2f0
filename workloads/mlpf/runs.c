/* Sends batches through a model's plans, and brings their results back. */
#include "mlpf/capacity.h"
#include "mlpf/feed.h"

typedef ptk_status (*room_maker)(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);

static ptk_status feed(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, const double *counts)
{
    PTK_TRY(ptk_plan_open_inputs(model->plans[task]));
    ptk_mlpf_feed(&model->networks[task], model->plans[task], &model->config, batch, counts);
    if (model->networks[task].wants_particles_only)
        *(int32_t *)ptk_plan_input(model->plans[task], model->networks[task].wants_particles_only) =
            !model->fetches_heads;
    return PTK_OK;
}

ptk_status ptk_mlpf_stage(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const double *counts)
{
    if (!ptk_mlpf_has_room(model, batch, PTK_MLPF_TRAIN))
        return PTK_OK;
    PTK_TRY(feed(model, batch, PTK_MLPF_TRAIN, counts));
    model->staged = batch;
    return PTK_OK;
}

/* Memory can run out in the plan, or in its first run, when the backend takes scratch. A run that has added to earlier
 * gradients or handed any on cannot be tried again. */
static ptk_status enqueue(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, ptk_pass pass,
                          room_maker make_room, bool *can_retry)
{
    *can_retry = true;
    PTK_TRY(make_room(model, batch, task));
    if (task != PTK_MLPF_TRAIN || model->staged != batch)
        PTK_TRY(feed(model, batch, task, pass.counts));
    if (task == PTK_MLPF_TRAIN)
        model->staged = NULL;
    *can_retry = !pass.run.accumulates && !pass.run.hand_on;
    return ptk_plan_run(model->plans[task], &pass.run);
}

const ptk_tensor *ptk_mlpf_head(const ptk_mlpf_network *network, int head)
{
    const ptk_tensor *const heads[PTK_HEAD_COUNT] = {network->binary, network->pid, network->momentum, network->pileup};
    return heads[head];
}

static ptk_status fetch_heads(const ptk_mlpf_model *model, int64_t rows, ptk_mlpf_results *results)
{
    for (int head = 0; head < PTK_HEAD_COUNT; head++) {
        const ptk_tensor *tensor = ptk_mlpf_head(&model->networks[PTK_MLPF_PREDICT], head);
        results->has_head[head] = tensor && model->fetches_heads;
        if (results->has_head[head])
            PTK_TRY(ptk_plan_fetch(model->plans[PTK_MLPF_PREDICT], tensor, rows, &results->heads[head]));
    }
    return PTK_OK;
}

static ptk_status submit(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, ptk_pass pass)
{
    ptk_loss own = {0};
    ptk_mlpf_count(batch, &own);
    pass.counts = pass.counts ? pass.counts : own.counts;
    pass.run.profile = model->profile;
    bool can_retry;
    ptk_status status = enqueue(model, batch, task, pass, ptk_mlpf_make_room, &can_retry);
    if (status == PTK_ERR_MEMORY && can_retry)
        status = enqueue(model, batch, task, pass, ptk_mlpf_make_least_room, &can_retry);
    PTK_TRY(status == PTK_ERR_MEMORY ? ptk_mlpf_explain_shortage(model, batch, task) : status);

    ptk_mlpf_results *results = &model->results[pass.turn % PTK_RUNS_IN_FLIGHT];
    results->events = batch->event_count;
    results->loss = own;
    if (task == PTK_MLPF_PREDICT)
        PTK_TRY(fetch_heads(model, batch->rows, results));
    const int64_t rows = task == PTK_MLPF_PREDICT ? batch->rows : batch->event_count;
    return ptk_plan_fetch(model->plans[task], model->networks[task].result, rows, &results->staging);
}

ptk_status ptk_mlpf_submit(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, int64_t turn)
{
    return submit(model, batch, task, (ptk_pass){.turn = turn});
}

ptk_status ptk_mlpf_submit_pass(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const ptk_pass *pass)
{
    return submit(model, batch, pass->is_training ? PTK_MLPF_TRAIN : PTK_MLPF_EVALUATE, *pass);
}

ptk_status ptk_mlpf_collect_particles(const ptk_mlpf_model *model, int64_t turn, const float **particles)
{
    const ptk_staging *staging = &model->results[turn % PTK_RUNS_IN_FLIGHT].staging;
    *particles = ptk_staging_host(staging);
    return ptk_staging_await(staging);
}

ptk_status ptk_mlpf_collect_heads(const ptk_mlpf_model *model, int64_t turn, const float *heads[PTK_HEAD_COUNT])
{
    const ptk_mlpf_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    for (int head = 0; head < PTK_HEAD_COUNT; head++)
        heads[head] = results->has_head[head] ? ptk_staging_host(&results->heads[head]) : NULL;
    return ptk_staging_await(&results->staging); /* which is fetched last */
}

ptk_status ptk_mlpf_collect_loss(const ptk_mlpf_model *model, int64_t turn, ptk_loss *loss)
{
    const ptk_mlpf_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(&results->staging));
    const float *terms = ptk_staging_host(&results->staging);
    *loss = results->loss;
    const int count = ptk_mlpf_loss_term_count(&model->config);
    for (int64_t e = 0; e < results->events; e++)
        for (int term = 0; term < count; term++)
            loss->terms[term] += terms[e * count + term];
    return PTK_OK;
}

ptk_status ptk_mlpf_predict(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const float **particles)
{
    PTK_TRY(ptk_mlpf_submit(model, batch, PTK_MLPF_PREDICT, 0));
    return ptk_mlpf_collect_particles(model, 0, particles);
}

ptk_status ptk_mlpf_evaluate(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, bool training, ptk_loss *loss)
{
    PTK_TRY(ptk_mlpf_submit(model, batch, training ? PTK_MLPF_TRAIN : PTK_MLPF_EVALUATE, 0));
    return ptk_mlpf_collect_loss(model, 0, loss);
}
