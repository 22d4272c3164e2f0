/* Sends batches through a model's plans, and brings their results back. */
#include "mlpf/capacity.h"
#include "mlpf/feed.h"

typedef ptk_status (*room_maker)(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task);

static ptk_status enqueue(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, room_maker make_room)
{
    PTK_TRY(make_room(model, batch, task));
    ptk_plan *plan = model->plans[task];
    PTK_TRY(ptk_plan_open_inputs(plan));
    ptk_mlpf_feed(&model->networks[task], plan, &model->config, batch);
    return ptk_plan_run(plan, model->profile);
}

ptk_status ptk_mlpf_submit(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, int64_t turn)
{
    /* Memory can run out in the plan, or in its first run, when the backend takes scratch. */
    ptk_status status = enqueue(model, batch, task, ptk_mlpf_make_room);
    if (status == PTK_ERR_MEMORY)
        status = enqueue(model, batch, task, ptk_mlpf_make_least_room);
    PTK_TRY(status == PTK_ERR_MEMORY ? ptk_mlpf_explain_shortage(model, batch, task) : status);

    ptk_mlpf_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    results->events = batch->event_count;
    results->loss = (ptk_loss){.size = batch->rows};
    for (int term = 0; term < PTK_LOSS_TERMS; term++)
        results->loss.counts[term] = (double)ptk_mlpf_loss_count(batch, term);
    const int64_t rows = task == PTK_MLPF_PREDICT ? batch->rows : batch->event_count;
    return ptk_plan_fetch(model->plans[task], model->networks[task].result, rows, &results->staging);
}

ptk_status ptk_mlpf_collect_particles(const ptk_mlpf_model *model, int64_t turn, const float **particles)
{
    const ptk_staging *staging = &model->results[turn % PTK_RUNS_IN_FLIGHT].staging;
    *particles = ptk_staging_host(staging);
    return ptk_staging_await(staging);
}

ptk_status ptk_mlpf_collect_loss(const ptk_mlpf_model *model, int64_t turn, ptk_loss *loss)
{
    const ptk_mlpf_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(&results->staging));
    const float *terms = ptk_staging_host(&results->staging);
    *loss = results->loss;
    for (int64_t e = 0; e < results->events; e++)
        for (int term = 0; term < PTK_LOSS_TERMS; term++)
            loss->terms[term] += terms[e * PTK_LOSS_TERMS + term];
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
