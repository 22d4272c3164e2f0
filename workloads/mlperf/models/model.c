#include "mlperf/models/model.h"

#include "base/memory.h"
#include "mlperf/models/deepcam.h"

#include <inttypes.h>
#include <string.h>

static ptk_status build(ptk_image_model *model, ptk_image_network *network, bool is_training, int64_t capacity)
{
    *network = (ptk_image_network){.config = &model->config,
                                   .partition = model->partition,
                                   .capacity = capacity,
                                   .keeps_stages = model->keeps_stages};
    ptk_graph_start(&network->graph, &model->parameters, is_training);
    return ptk_image_network_build(network);
}

ptk_status ptk_image_model_create(const ptk_mlperf_config *config, ptk_partition partition, ptk_device *device,
                                  ptk_image_model **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_image_model *model = *out;
    *model = (ptk_image_model){*config, partition, .parameters.precision = config->dtype};
    PTK_TRY(ptk_mlperf_check_config(config));
    PTK_TRY(ptk_queue_create(device, &model->queue));
    PTK_TRY(build(model, model->networks, false, 1)); /* to declare the weights */
    return ptk_parameters_place(&model->parameters, device);
}

static void drop_plan(ptk_image_model *model, bool is_training)
{
    ptk_plan_destroy(model->plans[is_training]);
    model->plans[is_training] = NULL;
    ptk_graph_release(&model->networks[is_training].graph);
}

void ptk_image_model_destroy(ptk_image_model *model)
{
    if (!model)
        return;
    ptk_drain_quietly(model->queue);
    drop_plan(model, false);
    drop_plan(model, true);
    for (int turn = 0; turn < PTK_RUNS_IN_FLIGHT; turn++) {
        ptk_staging_release(&model->results[turn].objective);
        ptk_staging_release(&model->results[turn].judged);
        free(model->results[turn].targets);
    }
    ptk_parameters_release(&model->parameters);
    ptk_queue_destroy(model->queue);
    free(model);
}

static ptk_status make_room(ptk_image_model *model, int64_t samples, bool is_training)
{
    ptk_image_network *network = &model->networks[is_training];
    const bool is_outdated = is_training && model->halted_floats != model->parameters.halted_floats;
    if (model->plans[is_training] && samples <= network->capacity && !is_outdated)
        return PTK_OK;
    drop_plan(model, is_training);
    model->halted_floats = is_training ? model->parameters.halted_floats : model->halted_floats;
    PTK_TRY(build(model, network, is_training, samples));
    const ptk_status status =
        ptk_plan_create(&network->graph, network->objective, model->queue, &model->plans[is_training]);
    return status == PTK_ERR_MEMORY ? ptk_fail_within(status, "for %" PRId64 " samples at a time", samples) : status;
}

static void feed_rows(const ptk_plan *plan, const ptk_tensor *input, const void *values, int64_t rows)
{
    if (input)
        memcpy(ptk_plan_input(plan, input), values, (size_t)(rows * ptk_shape_cols(&input->shape)) * sizeof(float));
}

static void feed(const ptk_image_network *network, const ptk_plan *plan, const ptk_image_batch *batch, double divisor)
{
    feed_rows(plan, network->offsets, (int32_t[]){0, (int32_t)batch->samples}, 2);
    feed_rows(plan, network->images, batch->values, batch->samples);
    feed_rows(plan, network->targets, batch->labels, batch->samples);
    feed_rows(plan, network->noise_keys, batch->noise_keys, batch->samples);
    feed_rows(plan, network->class_weights, ptk_weather_class_weights, 1);
    feed_rows(plan, network->loss_scale, &(float){(float)(1 / (divisor * (double)batch->targets_each))}, 1);
}

static ptk_status fetch_results(ptk_image_model *model, const ptk_image_batch *batch, const ptk_pass *pass)
{
    const ptk_image_network *network = &model->networks[pass->is_training];
    const ptk_tensor *judged = network->confusion ? network->confusion : network->outputs;
    struct ptk_image_results *results = &model->results[pass->turn % PTK_RUNS_IN_FLIGHT];
    results->samples = batch->samples;
    results->objective_cols = ptk_shape_cols(&network->objective->shape);
    results->judged_cols = ptk_shape_cols(&judged->shape);
    results->is_training = pass->is_training;
    if (!network->confusion) {
        PTK_TRY(PTK_RESERVE(results->targets, results->capacity, batch->samples * batch->targets_each));
        memcpy(results->targets, batch->parameters, (size_t)(batch->samples * batch->targets_each) * sizeof(float));
    }
    PTK_TRY(ptk_plan_fetch(model->plans[pass->is_training], judged, batch->samples, &results->judged));
    return ptk_plan_fetch(model->plans[pass->is_training], network->objective, batch->samples, &results->objective);
}

ptk_status ptk_image_model_submit(ptk_image_model *model, const ptk_image_batch *batch, const ptk_pass *pass)
{
    PTK_TRY(make_room(model, batch->samples, pass->is_training));
    ptk_plan *plan = model->plans[pass->is_training];
    PTK_TRY(ptk_plan_open_inputs(plan));
    feed(&model->networks[pass->is_training], plan, batch, pass->counts ? pass->counts[0] : (double)batch->samples);
    ptk_run_options options = pass->run;
    options.profile = model->profile;
    PTK_TRY(ptk_plan_run(plan, &options));
    return fetch_results(model, batch, pass);
}

double ptk_image_model_judge(const ptk_image_model *model, int64_t turn)
{
    const struct ptk_image_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    const int64_t cols = results->judged_cols;
    double sum = 0;
    if (model->config.kind == PTK_COSMOFLOW) {
        const float *predictions = ptk_staging_host(&results->judged);
        for (int64_t i = 0; i < results->samples * cols; i++)
            sum += fabs((double)predictions[i] - results->targets[i]) / (double)cols;
    } else {
        const int32_t *confusion = ptk_staging_host(&results->judged);
        for (int64_t sample = 0; sample < results->samples; sample++)
            sum += ptk_intersection_over_union(confusion + sample * cols, cols);
    }
    return sum;
}

ptk_status ptk_image_model_collect(ptk_image_model *model, int64_t turn, ptk_loss *loss)
{
    const struct ptk_image_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(&results->judged));
    PTK_TRY(ptk_staging_await(&results->objective));
    const float *terms = ptk_staging_host(&results->objective);
    *loss = (ptk_loss){.counts = {(double)results->samples}, .size = results->samples};
    for (int64_t i = 0; i < results->samples * results->objective_cols; i++)
        loss->terms[0] += terms[i];
    if (!results->is_training) {
        model->quality_sum += ptk_image_model_judge(model, turn);
        model->quality_count += (double)results->samples;
    }
    return PTK_OK;
}

/* The first layer's input has no gradient. */
ptk_status ptk_image_model_count_flops(const ptk_mlperf_config *config, bool is_training, double *flops)
{
    ptk_image_model model = {.config = *config};
    ptk_image_network *network = model.networks;
    const ptk_status status = build(&model, network, false, 1);
    *flops = 0;
    for (const ptk_node *node = network->graph.nodes; node < network->graph.nodes + network->graph.node_count; node++) {
        ptk_call call = node->call;
        call.attributes = node->attributes;
        *flops += ptk_count_flops(node->op, &call, false) * (!is_training ? 1 : *flops > 0 ? 3 : 2);
    }
    ptk_graph_release(&network->graph);
    ptk_parameters_release(&model.parameters);
    return status;
}

static ptk_status count_flops(void *self, ptk_gradient_progress *flops)
{
    ptk_image_model *model = self;
    ptk_image_network network;
    ptk_status status = build(model, &network, true, 1);
    if (status == PTK_OK)
        status = ptk_plan_count(&network.graph, network.objective, ptk_queue_device(model->queue), flops);
    ptk_graph_release(&network.graph);
    return status;
}

static void count_samples(const void *storage, ptk_loss *totals)
{
    const ptk_image_batch *batch = storage;
    totals->counts[0] += (double)batch->samples;
    totals->size += batch->counts_samples ? batch->samples : 0;
}

static ptk_status submit(void *model, const void *batch, const ptk_pass *pass)
{
    return ptk_image_model_submit(model, batch, pass);
}

static ptk_status collect(void *model, int64_t turn, ptk_loss *loss)
{
    return ptk_image_model_collect(model, turn, loss);
}

ptk_trainable ptk_image_model_as_trainable(ptk_image_model *model)
{
    static const char *const TERMS[PTK_MLPERF_KINDS][2] = {{"squared_error"}, {"cross_entropy"}};
    return (ptk_trainable){.self = model,
                           .queue = model->queue,
                           .parameters = &model->parameters,
                           .term_names = TERMS[model->config.kind],
                           .size_name = "samples",
                           .shares_samples = ptk_count_blocks(&model->partition) > 1,
                           .shares_passes = model->partition.peers != NULL,
                           .count = count_samples,
                           .release = ptk_image_batch_destroy,
                           .count_flops = count_flops,
                           .submit = submit,
                           .collect = collect};
}
