#include "jedinet/model.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "train/run.h"
#include "train/weights.h"

#include <inttypes.h>
#include <string.h>

ptk_status ptk_jedinet_create(const ptk_jedinet_config *config, ptk_device *device, ptk_jedinet **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_jedinet *model = *out;
    model->config = *config;
    PTK_TRY(ptk_queue_create(device, &model->queue));
    PTK_TRY(ptk_jedinet_build(model->networks, config, &model->parameters, false, 1, 1)); /* to declare the weights */
    return ptk_parameters_place(&model->parameters, device);
}

static void drop_plan(ptk_jedinet *model, bool is_training)
{
    ptk_plan_destroy(model->plans[is_training]);
    model->plans[is_training] = NULL;
    ptk_graph_release(&model->networks[is_training].graph);
}

void ptk_jedinet_destroy(ptk_jedinet *model)
{
    if (!model)
        return;
    ptk_drain_quietly(model->queue);
    drop_plan(model, false);
    drop_plan(model, true);
    for (int turn = 0; turn < PTK_RUNS_IN_FLIGHT; turn++) {
        ptk_staging_release(&model->results[turn].logits);
        ptk_staging_release(&model->results[turn].losses);
    }
    ptk_parameters_release(&model->parameters);
    ptk_queue_destroy(model->queue);
    free(model);
}

bool ptk_is_jedinet_path(const char *path)
{
    json_t *description = NULL;
    ptk_safetensors *file = NULL;
    if (ptk_is_folder(path))
        (void)ptk_run_read_description(path, &description);
    else if (ptk_path_ends_with(path, ".safetensors"))
        (void)ptk_safetensors_open(path, &file);
    const char *workload = json_string_value(json_object_get(description, "workload"));
    const bool is_one = file ? ptk_is_jedinet(file) : workload && strcmp(workload, "jedinet") == 0;
    json_decref(description);
    ptk_safetensors_close(file);
    return is_one;
}

static ptk_status load_weights(const ptk_safetensors *file, const char *prefix, ptk_jedinet *model)
{
    if (!*prefix)
        return ptk_weights_load_model(file, &model->parameters, model->queue);
    float *flat;
    PTK_TRY(PTK_ALLOCATE(flat, model->parameters.total_floats));
    ptk_status status = ptk_weights_read(file, &model->parameters, flat, true, prefix);
    if (status == PTK_OK)
        status = ptk_parameters_upload(&model->parameters, model->queue, flat);
    free(flat);
    return status;
}

ptk_status ptk_jedinet_load(const ptk_safetensors *file, const char *prefix, ptk_device *device, ptk_jedinet **out)
{
    *out = NULL;
    PTK_TRY(ptk_weights_check_format(file));
    json_t *settings;
    ptk_jedinet_config config = {0};
    const ptk_status status = ptk_jedinet_read_metadata(file, &settings);
    if (status == PTK_OK)
        ptk_settings_read(ptk_jedinet_settings, settings, &config);
    json_decref(settings);
    PTK_TRY(status);
    PTK_TRY(ptk_jedinet_create(&config, device, out));
    return load_weights(file, prefix, *out);
}

/* Jets differ in their nodes, so a new plan leaves room for a quarter more. */
static ptk_status make_room(ptk_jedinet *model, const ptk_jet_batch *batch, bool is_training)
{
    ptk_jedinet_network *network = &model->networks[is_training];
    if (model->plans[is_training] && batch->jets <= network->jets && batch->nodes <= network->nodes)
        return PTK_OK;
    const int64_t jets = ptk_max(batch->jets, model->plans[is_training] ? network->jets : 0);
    const int64_t roomy = ptk_min(batch->nodes + batch->nodes / 4, jets * model->config.slots);
    drop_plan(model, is_training);
    PTK_TRY(ptk_jedinet_build(network, &model->config, &model->parameters, is_training, jets,
                              ptk_max(batch->nodes, roomy)));
    const ptk_status status =
        ptk_plan_create(&network->graph, network->losses, model->queue, &model->plans[is_training]);
    return status == PTK_ERR_MEMORY ? ptk_fail_within(status, "for %" PRId64 " jets at a time", jets) : status;
}

static void feed(const ptk_jedinet_network *network, const ptk_plan *plan, const ptk_jet_batch *batch, double divisor)
{
    int32_t *node_offsets = ptk_plan_input(plan, network->node_offsets);
    node_offsets[0] = 0;
    for (int64_t jet = 0; jet < network->jets; jet++)
        node_offsets[jet + 1] = batch->ends[ptk_min(jet, batch->jets - 1)];
    memcpy(ptk_plan_input(plan, network->jet_offsets), (int32_t[]){0, (int32_t)batch->jets}, sizeof(int32_t[2]));
    memcpy(ptk_plan_input(plan, network->features), batch->features,
           (size_t)(batch->nodes * ptk_shape_cols(&network->features->shape)) * sizeof(float));
    memcpy(ptk_plan_input(plan, network->counts), batch->counts, (size_t)batch->nodes * sizeof(float));
    memcpy(ptk_plan_input(plan, network->labels), batch->labels, (size_t)batch->jets * sizeof(int32_t));
    *(float *)ptk_plan_input(plan, network->loss_scale) = (float)(1 / divisor);
}

ptk_status ptk_jedinet_submit(ptk_jedinet *model, const ptk_jet_batch *batch, const ptk_pass *pass)
{
    PTK_TRY(make_room(model, batch, pass->is_training));
    const ptk_jedinet_network *network = &model->networks[pass->is_training];
    ptk_plan *plan = model->plans[pass->is_training];
    PTK_TRY(ptk_plan_open_inputs(plan));
    feed(network, plan, batch, pass->counts ? pass->counts[0] : (double)batch->jets);
    ptk_run_options options = pass->run;
    options.profile = model->profile;
    PTK_TRY(ptk_plan_run(plan, &options));

    struct ptk_jedinet_results *results = &model->results[pass->turn % PTK_RUNS_IN_FLIGHT];
    results->jets = batch->jets;
    PTK_TRY(ptk_plan_fetch(plan, network->logits, batch->jets, &results->logits));
    return ptk_plan_fetch(plan, network->losses, batch->jets, &results->losses);
}

ptk_status ptk_jedinet_collect_loss(const ptk_jedinet *model, int64_t turn, ptk_loss *loss)
{
    const struct ptk_jedinet_results *results = &model->results[turn % PTK_RUNS_IN_FLIGHT];
    PTK_TRY(ptk_staging_await(&results->losses));
    const float *losses = ptk_staging_host(&results->losses);
    *loss = (ptk_loss){.counts = {(double)results->jets}, .size = results->jets};
    for (int64_t jet = 0; jet < results->jets; jet++)
        loss->terms[0] += losses[jet];
    return PTK_OK;
}

ptk_status ptk_jedinet_collect_logits(const ptk_jedinet *model, int64_t turn, const float **logits)
{
    const ptk_staging *staging = &model->results[turn % PTK_RUNS_IN_FLIGHT].logits;
    *logits = ptk_staging_host(staging);
    return ptk_staging_await(staging);
}

static void count_jets(const void *batch, ptk_loss *totals)
{
    const int64_t jets = ((const ptk_jet_batch *)batch)->jets;
    totals->counts[0] += (double)jets;
    totals->size += jets;
}

static ptk_status submit(void *model, const void *batch, const ptk_pass *pass)
{
    return ptk_jedinet_submit(model, batch, pass);
}

static ptk_status collect(void *model, int64_t turn, ptk_loss *loss)
{
    return ptk_jedinet_collect_loss(model, turn, loss);
}

ptk_trainable ptk_jedinet_as_trainable(ptk_jedinet *model)
{
    static const char *const TERMS[] = {"cross_entropy", NULL};
    return (ptk_trainable){.self = model,
                           .queue = model->queue,
                           .parameters = &model->parameters,
                           .term_names = TERMS,
                           .size_name = "jets",
                           .count = count_jets,
                           .release = ptk_jet_batch_destroy,
                           .submit = submit,
                           .collect = collect};
}
