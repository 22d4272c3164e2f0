#include "train/optimiser.h"

#include "base/memory.h"
#include "ops/optimiser/optimiser.h"

#include <math.h>
#include <string.h>

enum { HYPER_BYTES = PTK_HYPER_COUNT * sizeof(float) };
static const double BETA2 = 0.999, ADAMW_EPSILON = 1e-8, LAMB_EPSILON = 1e-6;

static ptk_operand column(int64_t count, ptk_view values)
{
    return (ptk_operand){.shape = ptk_matrix(PTK_F32, count, 1), .values = values};
}

static ptk_status cut_tensors_into_chunks(ptk_optimiser *optimiser)
{
    int64_t *ends;
    PTK_TRY(PTK_ALLOCATE(ends, optimiser->parameters->count));
    int tensors = ptk_parameters_list_ends(optimiser->parameters, ends);
    while (tensors > 0 && ends[tensors - 1] > ptk_count_live_floats(optimiser->parameters))
        tensors--;
    if (optimiser->shard)
        ptk_shard_localise(optimiser->shard, ends, tensors);
    const ptk_status status = ptk_chunks_start(&optimiser->chunks, optimiser->queue, ends, tensors);
    free(ends);
    optimiser->call.in[PTK_STEP_TENSORS] = optimiser->chunks.groups;
    optimiser->call.in[PTK_STEP_CHUNKS] = optimiser->chunks.offsets;
    return status;
}

static ptk_status start_scaling(ptk_optimiser *optimiser)
{
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        PTK_TRY(
            ptk_staging_reserve(&optimiser->staged_scaler[s], ptk_queue_device(optimiser->queue), sizeof(ptk_scaler)));
    ptk_call *call = &optimiser->scaling;
    call->in[PTK_SCALING_SQUARED_NORM] = column(1, optimiser->chunks.squared_norm);
    PTK_TRY(ptk_op_loss_scale.infer(call));
    call->out[PTK_SCALING_SCALER].values.buffer = optimiser->parameters->scaler;
    call->out[PTK_SCALING_HYPER].values.buffer = optimiser->hyper;
    return ptk_parameters_reset_scaler(optimiser->parameters, optimiser->queue);
}

ptk_status ptk_optimiser_start_on(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                                  ptk_queue *queue, const ptk_shard *shard)
{
    static const ptk_op *const OPS[] = {[PTK_ADAMW] = &ptk_op_adamw,
                                        [PTK_LAMB] = &ptk_op_lamb,
                                        [PTK_SGD] = &ptk_op_sgd,
                                        [PTK_ADAM] = &ptk_op_adam,
                                        [PTK_MOMENTUM] = &ptk_op_momentum};
    const double epsilon = recipe->optimizer == PTK_LAMB ? LAMB_EPSILON : ADAMW_EPSILON;
    *optimiser = (ptk_optimiser){.op = OPS[recipe->optimizer],
                                 .parameters = parameters,
                                 .queue = queue,
                                 .shard = shard,
                                 .weight_decay = recipe->weight_decay,
                                 .beta2 = recipe->beta2 > 0 ? recipe->beta2 : BETA2,
                                 .epsilon = recipe->epsilon > 0 ? recipe->epsilon : epsilon};
    ptk_device *device = ptk_queue_device(queue);
    const int64_t count = shard ? shard->floats : parameters->trainable_floats;
    PTK_TRY(ptk_parameters_need_gradients(parameters, queue));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, HYPER_BYTES, &optimiser->hyper));
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        PTK_TRY(ptk_staging_reserve(&optimiser->staged_hyper[s], device, HYPER_BYTES));
    if (recipe->optimizer != PTK_SGD)
        PTK_TRY(ptk_buffer_create_zeros(queue, (size_t)count * sizeof(float), &optimiser->first));
    if (recipe->optimizer != PTK_SGD && recipe->optimizer != PTK_MOMENTUM)
        PTK_TRY(ptk_buffer_create_zeros(queue, (size_t)count * sizeof(float), &optimiser->second));
    if (recipe->optimizer == PTK_LAMB || parameters->scaler)
        PTK_TRY(cut_tensors_into_chunks(optimiser));

    ptk_call *call = &optimiser->call;
    call->in[PTK_STEP_GRADIENTS] = column(count, shard ? shard->gradients : (ptk_view){parameters->gradients, 0});
    call->in[PTK_STEP_HYPER] = column(PTK_HYPER_COUNT, (ptk_view){optimiser->hyper, 0});
    PTK_TRY(optimiser->op->infer(call));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, call->forward_workspace, &optimiser->workspace));
    call->workspace.buffer = optimiser->workspace;
    call->out[PTK_STEP_WEIGHTS].values = shard ? shard->weights : (ptk_view){parameters->values, 0};
    call->out[PTK_STEP_FIRST].values.buffer = optimiser->first;
    call->out[PTK_STEP_SECOND].values.buffer = optimiser->second;
    return parameters->scaler ? start_scaling(optimiser) : PTK_OK;
}

ptk_status ptk_optimiser_start(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                               ptk_queue *queue)
{
    return ptk_optimiser_start_on(optimiser, recipe, parameters, queue, NULL);
}

ptk_status ptk_optimiser_halt(ptk_optimiser *optimiser, int64_t floats)
{
    ptk_parameters *parameters = optimiser->parameters;
    if (floats <= parameters->halted_floats)
        return PTK_OK;
    PTK_TRY(ptk_queue_sync(optimiser->queue));
    parameters->halted_floats = floats;
    ptk_replay_release(&optimiser->replay);
    if (optimiser->chunks.queue) {
        ptk_chunks_release(&optimiser->chunks);
        PTK_TRY(cut_tensors_into_chunks(optimiser));
        optimiser->scaling.in[PTK_SCALING_SQUARED_NORM].values = optimiser->chunks.squared_norm;
    }
    optimiser->call.in[PTK_STEP_GRADIENTS].shape.dims[0] = ptk_count_live_floats(parameters);
    return optimiser->op->infer(&optimiser->call);
}

void ptk_optimiser_release(ptk_optimiser *optimiser)
{
    ptk_drain_quietly(optimiser->queue);
    ptk_replay_release(&optimiser->replay);
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++) {
        ptk_staging_release(&optimiser->staged_hyper[s]);
        ptk_staging_release(&optimiser->staged_scaler[s]);
    }
    ptk_buffer_destroy(optimiser->first);
    ptk_buffer_destroy(optimiser->second);
    ptk_buffer_destroy(optimiser->hyper);
    ptk_chunks_release(&optimiser->chunks);
    ptk_buffer_destroy(optimiser->workspace);
    *optimiser = (ptk_optimiser){0};
}

static void write_hyper(float *hyper, const ptk_optimiser *optimiser, int64_t step, ptk_rate rate)
{
    hyper[PTK_HYPER_RATE] = (float)rate.lr;
    hyper[PTK_HYPER_DECAY] = (float)optimiser->weight_decay;
    hyper[PTK_HYPER_EPSILON] = (float)optimiser->epsilon;
    hyper[PTK_HYPER_FIRST_SHARE] = (float)(1 - rate.beta1);
    hyper[PTK_HYPER_SECOND_SHARE] = (float)(1 - optimiser->beta2);
    hyper[PTK_HYPER_FIRST_CORRECTION] = (float)(1 / (1 - pow(rate.beta1, (double)step)));
    hyper[PTK_HYPER_SECOND_CORRECTION] = (float)(1 / (1 - pow(optimiser->beta2, (double)step)));
    hyper[PTK_HYPER_UNSCALE] = 1;
}

static ptk_status add_over_shards(const ptk_optimiser *optimiser, ptk_view sums, int64_t count)
{
    if (!optimiser->shard || count == 0)
        return PTK_OK;
    return ptk_crew_reduce_on_device(optimiser->shard->crew, optimiser->queue, sums, count, PTK_SUM);
}

/* One gradient that is not finite spoils the norm, so no flag needs many writers. */
static ptk_status judge_gradients(const ptk_optimiser *optimiser)
{
    const ptk_chunks *chunks = &optimiser->chunks;
    PTK_TRY(ptk_chunks_square(chunks, optimiser->call.in[PTK_STEP_GRADIENTS].values));
    PTK_TRY(ptk_chunks_add_squares(chunks));
    PTK_TRY(add_over_shards(optimiser, chunks->squared_norm, 1));
    return ptk_op_loss_scale.forward(optimiser->queue, &optimiser->scaling);
}

static ptk_status launch_step(const void *context)
{
    const ptk_optimiser *optimiser = context;
    if (optimiser->parameters->scaler)
        PTK_TRY(judge_gradients(optimiser));
    if (optimiser->op != &ptk_op_lamb)
        return optimiser->op->forward(optimiser->queue, &optimiser->call);
    for (int phase = 0; phase < PTK_LAMB_PHASES; phase++) {
        ptk_view sums;
        int64_t count;
        PTK_TRY(ptk_lamb_run_phase(optimiser->queue, &optimiser->call, phase, &sums, &count));
        PTK_TRY(add_over_shards(optimiser, sums, count));
    }
    return PTK_OK;
}

ptk_status ptk_optimiser_step(ptk_optimiser *optimiser, int64_t step, ptk_rate rate)
{
    ptk_parameters *parameters = optimiser->parameters;
    ptk_staging *hyper = &optimiser->staged_hyper[step % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(hyper));
    write_hyper(ptk_staging_host(hyper), optimiser, step, rate);
    PTK_TRY(ptk_staging_send(hyper, optimiser->queue, (ptk_view){optimiser->hyper, 0}, HYPER_BYTES));
    ptk_parameters_unsettle(parameters);
    /* A recording could not hold the sums over the shards. */
    PTK_TRY(optimiser->shard ? launch_step(optimiser)
                             : ptk_replay_run(&optimiser->replay, optimiser->queue, launch_step, optimiser));
    if (!parameters->scaler)
        return PTK_OK;
    return ptk_staging_fetch(&optimiser->staged_scaler[step % PTK_RUNS_IN_FLIGHT], optimiser->queue,
                             (ptk_view){parameters->scaler, 0}, sizeof(ptk_scaler));
}

ptk_status ptk_optimiser_late_scaler(const ptk_optimiser *optimiser, int64_t steps, ptk_rate rate, ptk_scaler *scaler)
{
    PTK_TRY(ptk_download(optimiser->queue, scaler, (ptk_view){optimiser->parameters->scaler, 0}, sizeof *scaler));
    scaler->state[PTK_SCALER_FIRST_MASS] = (float)(1 - pow(rate.beta1, (double)steps));
    scaler->state[PTK_SCALER_SECOND_MASS] = (float)(1 - pow(optimiser->beta2, (double)steps));
    return PTK_OK;
}

ptk_status ptk_optimiser_collect(const ptk_optimiser *optimiser, int64_t step, ptk_scaler *scaler)
{
    *scaler = (ptk_scaler){{[PTK_SCALER_SCALE] = 1}};
    if (!optimiser->parameters->scaler)
        return PTK_OK;
    const ptk_staging *staged = &optimiser->staged_scaler[step % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(staged));
    memcpy(scaler, ptk_staging_host(staged), sizeof *scaler);
    return ptk_scaler_check(scaler, step);
}
