#include "train/optimiser.h"

#include "base/memory.h"
#include "ops/launch.h"
#include "ops/optimiser/optimiser.h"

#include <math.h>
#include <string.h>

enum { CHUNK = 1024, HYPER_BYTES = PTK_HYPER_COUNT * sizeof(float) };
static const double BETA2 = 0.999, ADAMW_EPSILON = 1e-8, LAMB_EPSILON = 1e-6;

static ptk_operand column(ptk_dtype type, int64_t count, ptk_buffer *buffer, size_t offset)
{
    return (ptk_operand){.shape = ptk_matrix(type, count, 1), .values = {buffer, offset}};
}

static ptk_status create_zeros(ptk_queue *queue, size_t bytes, ptk_buffer **out)
{
    PTK_TRY(ptk_buffer_create(ptk_queue_device(queue), PTK_MEMORY_DEVICE, bytes, out));
    return ptk_fill_zero(queue, (ptk_view){*out, 0}, bytes);
}

/* Where the tensor after the one at `offset` starts. The zeros that align it count to the one before. */
static int64_t next_tensor(const ptk_parameters *parameters, int64_t offset)
{
    int64_t next = parameters->trainable_floats;
    for (int p = 0; p < parameters->count; p++)
        if (parameters->list[p].offset > offset && parameters->list[p].offset < next)
            next = parameters->list[p].offset;
    return next;
}

/* The tables for norms: where each tensor's chunks start, and then where each chunk starts. */
static ptk_status upload_tables(ptk_optimiser *optimiser)
{
    const ptk_parameters *parameters = optimiser->parameters;
    const int64_t total = parameters->trainable_floats, size = 2 * (parameters->count + 1) + total / CHUNK;
    int32_t *tensors;
    PTK_TRY(PTK_ALLOCATE(tensors, size));
    int32_t *chunks = tensors + parameters->count + 1;
    int32_t tensor_count = 0, chunk_count = 0;
    for (int64_t begin = 0, end; begin < total; begin = end) {
        end = next_tensor(parameters, begin);
        for (int64_t at = begin; at < end; at += CHUNK)
            chunks[chunk_count++] = (int32_t)at;
        tensors[++tensor_count] = chunk_count;
    }
    chunks[chunk_count] = (int32_t)total;

    const size_t bytes = (size_t)size * sizeof *tensors;
    ptk_status status = create_zeros(optimiser->queue, bytes, &optimiser->tables);
    if (status == PTK_OK)
        status = ptk_upload(optimiser->queue, (ptk_view){optimiser->tables, 0}, tensors, bytes);
    optimiser->call.in[PTK_STEP_TENSORS] = column(PTK_I32, tensor_count + 1, optimiser->tables, 0);
    optimiser->call.in[PTK_STEP_CHUNKS] =
        column(PTK_I32, chunk_count + 1, optimiser->tables, (size_t)(chunks - tensors) * sizeof *tensors);
    free(tensors);
    return status;
}

static ptk_status start_scaling(ptk_optimiser *optimiser)
{
    const size_t bytes = (size_t)(1 + ptk_call_rows(&optimiser->call).segments) * sizeof(float);
    PTK_TRY(create_zeros(optimiser->queue, bytes, &optimiser->squares));
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        PTK_TRY(
            ptk_staging_reserve(&optimiser->staged_scaler[s], ptk_queue_device(optimiser->queue), sizeof(ptk_scaler)));
    ptk_call *call = &optimiser->scaling;
    call->in[PTK_SCALING_SQUARED_NORM] = column(PTK_F32, 1, optimiser->squares, 0);
    PTK_TRY(ptk_op_loss_scale.infer(call));
    call->out[PTK_SCALING_SCALER].values.buffer = optimiser->parameters->scaler;
    call->out[PTK_SCALING_HYPER].values.buffer = optimiser->hyper;
    return ptk_parameters_reset_scaler(optimiser->parameters, optimiser->queue);
}

ptk_status ptk_optimiser_start(ptk_optimiser *optimiser, const ptk_recipe *recipe, ptk_parameters *parameters,
                               ptk_queue *queue)
{
    static const ptk_op *const OPS[] = {
        [PTK_ADAMW] = &ptk_op_adamw, [PTK_LAMB] = &ptk_op_lamb, [PTK_SGD] = &ptk_op_sgd};
    *optimiser = (ptk_optimiser){
        .op = OPS[recipe->optimizer], .parameters = parameters, .queue = queue, .weight_decay = recipe->weight_decay};
    ptk_device *device = ptk_queue_device(queue);
    const int64_t count = parameters->trainable_floats;
    PTK_TRY(ptk_parameters_need_gradients(parameters, queue));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, HYPER_BYTES, &optimiser->hyper));
    for (int s = 0; s < PTK_RUNS_IN_FLIGHT; s++)
        PTK_TRY(ptk_staging_reserve(&optimiser->staged_hyper[s], device, HYPER_BYTES));
    if (recipe->optimizer != PTK_SGD) {
        PTK_TRY(create_zeros(queue, (size_t)count * sizeof(float), &optimiser->first));
        PTK_TRY(create_zeros(queue, (size_t)count * sizeof(float), &optimiser->second));
    }
    if (recipe->optimizer == PTK_LAMB || parameters->scaler)
        PTK_TRY(upload_tables(optimiser));

    ptk_call *call = &optimiser->call;
    call->in[PTK_STEP_GRADIENTS] = column(PTK_F32, count, parameters->gradients, 0);
    call->in[PTK_STEP_HYPER] = column(PTK_F32, PTK_HYPER_COUNT, optimiser->hyper, 0);
    PTK_TRY(optimiser->op->infer(call));
    PTK_TRY(ptk_buffer_create(device, PTK_MEMORY_DEVICE, call->forward_workspace, &optimiser->workspace));
    call->workspace.buffer = optimiser->workspace;
    call->out[PTK_STEP_WEIGHTS].values.buffer = parameters->values;
    call->out[PTK_STEP_FIRST].values.buffer = optimiser->first;
    call->out[PTK_STEP_SECOND].values.buffer = optimiser->second;
    return parameters->scaler ? start_scaling(optimiser) : PTK_OK;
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
    ptk_buffer_destroy(optimiser->squares);
    ptk_buffer_destroy(optimiser->tables);
    ptk_buffer_destroy(optimiser->workspace);
    *optimiser = (ptk_optimiser){0};
}

static void write_hyper(float *hyper, const ptk_optimiser *optimiser, int64_t step, ptk_rate rate)
{
    hyper[PTK_HYPER_RATE] = (float)rate.lr;
    hyper[PTK_HYPER_DECAY] = (float)optimiser->weight_decay;
    hyper[PTK_HYPER_EPSILON] = (float)(optimiser->op == &ptk_op_lamb ? LAMB_EPSILON : ADAMW_EPSILON);
    hyper[PTK_HYPER_FIRST_SHARE] = (float)(1 - rate.beta1);
    hyper[PTK_HYPER_SECOND_SHARE] = (float)(1 - BETA2);
    hyper[PTK_HYPER_FIRST_CORRECTION] = (float)(1 / (1 - pow(rate.beta1, (double)step)));
    hyper[PTK_HYPER_SECOND_CORRECTION] = (float)(1 / (1 - pow(BETA2, (double)step)));
    hyper[PTK_HYPER_UNSCALE] = 1;
}

/* One gradient that is not finite spoils the norm, so no flag needs many writers. */
static ptk_status judge_gradients(const ptk_optimiser *optimiser)
{
    const ptk_operand *in = optimiser->call.in;
    const ptk_rows chunks = ptk_call_rows(&optimiser->call);
    const ptk_view norm = {optimiser->squares, 0}, parts = ptk_view_at(norm, sizeof(float));
    PTK_TRY(ptk_launch_chunk_squares(optimiser->queue, chunks.segments, in[PTK_STEP_CHUNKS].values,
                                     in[PTK_STEP_GRADIENTS].values, parts, chunks));
    PTK_TRY(ptk_launch_segment_sum(optimiser->queue, 1, PTK_NO_VIEW, parts, norm,
                                   (ptk_segment_args){{chunks.segments, 1}, 1, PTK_F32, false}));
    return ptk_op_loss_scale.forward(optimiser->queue, &optimiser->scaling);
}

static ptk_status launch_step(const void *context)
{
    const ptk_optimiser *optimiser = context;
    if (optimiser->parameters->scaler)
        PTK_TRY(judge_gradients(optimiser));
    return optimiser->op->forward(optimiser->queue, &optimiser->call);
}

ptk_status ptk_optimiser_step(ptk_optimiser *optimiser, int64_t step, ptk_rate rate)
{
    ptk_parameters *parameters = optimiser->parameters;
    ptk_staging *hyper = &optimiser->staged_hyper[step % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(hyper));
    write_hyper(ptk_staging_host(hyper), optimiser, step, rate);
    PTK_TRY(ptk_staging_send(hyper, optimiser->queue, (ptk_view){optimiser->hyper, 0}, HYPER_BYTES));
    parameters->rounded_is_current = false;
    PTK_TRY(ptk_replay_run(&optimiser->replay, optimiser->queue, launch_step, optimiser));
    if (!parameters->scaler)
        return PTK_OK;
    return ptk_staging_fetch(&optimiser->staged_scaler[step % PTK_RUNS_IN_FLIGHT], optimiser->queue,
                             (ptk_view){parameters->scaler, 0}, sizeof(ptk_scaler));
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
