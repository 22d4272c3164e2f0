#include "mlpf/model.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mlpf/feed.h"
#include "train/weights.h"

const char *const ptk_mlpf_loss_names[] = {
    "Classification_binary", "Classification",     "Regression_pt",     "Regression_eta",
    "Regression_sin_phi",    "Regression_cos_phi", "Regression_energy", NULL,
};

/* Building a network of any size declares the weights. */
static ptk_status declare_weights(ptk_mlpf_model *model)
{
    ptk_mlpf_network network;
    const ptk_status status = ptk_mlpf_build_network(&network, &model->config, &model->parameters, PTK_MLPF_PREDICT,
                                                     (ptk_mlpf_capacity){.events = 1, .rows = 1}, false);
    ptk_graph_release(&network.graph);
    return status;
}

static ptk_status keep_if_ok(ptk_status status, ptk_mlpf_model **model)
{
    if (status != PTK_OK) {
        ptk_mlpf_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

static ptk_status set_up(ptk_mlpf_model *model, ptk_device *device)
{
    PTK_TRY(ptk_queue_create(device, &model->queue));
    PTK_TRY(declare_weights(model));
    return ptk_parameters_place(&model->parameters, device);
}

ptk_status ptk_mlpf_model_create(const ptk_mlpf_config *config, ptk_device *device, ptk_mlpf_model **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    (*out)->config = *config;
    return keep_if_ok(set_up(*out, device), out);
}

static void drop_plan(ptk_mlpf_model *model, ptk_mlpf_task task)
{
    ptk_plan_destroy(model->plans[task]);
    model->plans[task] = NULL;
    ptk_graph_release(&model->networks[task].graph);
}

void ptk_mlpf_model_destroy(ptk_mlpf_model *model)
{
    if (!model)
        return;
    for (int task = 0; task < PTK_MLPF_TASK_COUNT; task++)
        drop_plan(model, task);
    ptk_queue_destroy(model->queue);
    ptk_parameters_release(&model->parameters);
    free(model->results);
    free(model);
}

/* The architecture is an entry of its own, in the form that reference cases and the PyTorch peer use. */
static const struct {
    const char *key;
    const ptk_setting *table;
} METADATA[] = {{"config", ptk_mlpf_architecture_settings}, {"usage", ptk_mlpf_usage_settings}};

ptk_status ptk_mlpf_model_metadata(const ptk_mlpf_config *config, json_t **out)
{
    *out = json_pack("{s:s}", "workload", "mlpf");
    ptk_status status = PTK_OK;
    for (int m = 0; m < PTK_COUNT(METADATA) && status == PTK_OK; m++) {
        json_t *settings = json_object();
        status = ptk_settings_write(METADATA[m].table, config, settings);
        if (status == PTK_OK)
            status = ptk_json_set_as_text(*out, METADATA[m].key, settings);
        json_decref(settings);
    }
    return status;
}

ptk_status ptk_mlpf_open_weights(const char *path, ptk_safetensors **out)
{
    *out = NULL;
    if (!ptk_path_exists(path))
        return ptk_fail(PTK_ERR_INPUT, "%s does not exist. Give a run's folder, or a .safetensors file in it", path);
    if (ptk_path_ends_with(path, ".pth") || ptk_path_exists(ptk_run_path(path, "hyperparameters.json").text))
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s is a PyTorch model, which this version cannot read. Give a model that "
                        "`train mlpf` wrote",
                        path);
    if (!ptk_is_folder(path))
        return ptk_safetensors_open(path, out);
    const ptk_path weights = ptk_run_path(path, PTK_RUN_WEIGHTS);
    if (!ptk_path_exists(weights.text))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has no " PTK_RUN_WEIGHTS ". Give the folder of a Partikern run that has "
                        "reached its first checkpoint",
                        path);
    return ptk_safetensors_open(weights.text, out);
}

static ptk_status merge_stored_settings(const ptk_safetensors *file, json_t *settings)
{
    if (!ptk_safetensors_metadata(file, "config"))
        return ptk_fail(PTK_ERR_INPUT,
                        "its metadata has no config, so it is no model. Give a file that `train mlpf` wrote");
    ptk_status status = PTK_OK;
    for (int m = 0; m < PTK_COUNT(METADATA) && status == PTK_OK; m++) {
        const char *text = ptk_safetensors_metadata(file, METADATA[m].key);
        json_t *stored = json_loads(text ? text : "{}", JSON_REJECT_DUPLICATES, NULL);
        status = ptk_settings_check((const ptk_setting *const[]){METADATA[m].table, NULL}, stored);
        json_object_update(settings, stored);
        json_decref(stored);
    }
    return status;
}

ptk_status ptk_mlpf_model_load(const ptk_safetensors *file, const json_t *overrides, ptk_device *device,
                               ptk_mlpf_model **out)
{
    *out = NULL;
    PTK_TRY(ptk_weights_check_format(file));
    ptk_mlpf_config config;
    json_t *settings = json_object();
    ptk_status status = merge_stored_settings(file, settings);
    /* The precision that a model was trained in does not bind those who use it. */
    json_object_del(settings, "dtype");
    json_object_update(settings, (json_t *)overrides);
    if (status == PTK_OK)
        status = ptk_mlpf_configure(settings, NULL, &config);
    json_decref(settings);
    if (status != PTK_OK)
        return ptk_fail_within(status, "%s", ptk_safetensors_path(file));
    PTK_TRY(ptk_mlpf_model_create(&config, device, out));
    return keep_if_ok(ptk_weights_load_model(file, &(*out)->parameters, (*out)->queue), out);
}

static ptk_status make_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task)
{
    ptk_mlpf_network *network = &model->networks[task];
    const ptk_mlpf_capacity old = network->capacity;
    bool padding = old.padding;
    for (int64_t e = 0; e < batch->event_count; e++)
        padding |= batch->events[e].padded_length > batch->events[e].length;
    if (model->plans[task] && batch->event_count <= old.events && batch->rows <= old.rows && padding == old.padding)
        return PTK_OK;

    /* The first batch may be the only size there is. Once sizes vary, leave room so that growing is rare. */
    const int64_t rows = batch->rows > old.rows ? batch->rows + (old.rows ? batch->rows / 8 : 0) : old.rows;
    const ptk_mlpf_capacity capacity = {ptk_max(1, ptk_max(old.events, batch->event_count)), ptk_max(1, rows), padding};
    drop_plan(model, task);
    PTK_TRY(ptk_mlpf_build_network(network, &model->config, &model->parameters, task, capacity, model->traced));
    return ptk_plan_create(&network->graph, network->result, model->queue, &model->plans[task]);
}

static ptk_status run(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task, int64_t result_rows)
{
    PTK_TRY(make_room(model, batch, task));
    const ptk_mlpf_network *network = &model->networks[task];
    ptk_plan *plan = model->plans[task];
    PTK_TRY(PTK_RESERVE(model->results, model->result_capacity, ptk_shape_count(&network->result->shape)));
    PTK_TRY(ptk_plan_await_inputs(plan));
    ptk_mlpf_feed(network, plan, &model->config, batch);
    PTK_TRY(ptk_plan_run(plan, model->profile));
    return ptk_plan_read(plan, network->result, result_rows, model->results);
}

ptk_status ptk_mlpf_predict(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, const float **particles)
{
    PTK_TRY(run(model, batch, PTK_MLPF_PREDICT, batch->rows));
    *particles = model->results;
    return PTK_OK;
}

ptk_status ptk_mlpf_evaluate(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, bool training, ptk_loss *loss)
{
    PTK_TRY(run(model, batch, training ? PTK_MLPF_TRAIN : PTK_MLPF_EVALUATE, batch->event_count));
    *loss = (ptk_loss){.size = batch->rows};
    for (int term = 0; term < PTK_LOSS_TERMS; term++) {
        loss->counts[term] = (double)ptk_mlpf_loss_count(batch, term);
        for (int64_t e = 0; e < batch->event_count; e++)
            loss->terms[term] += model->results[e * PTK_LOSS_TERMS + term];
    }
    return PTK_OK;
}
