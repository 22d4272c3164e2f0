#include "mlpf/model.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mlpf/capacity.h"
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
    const ptk_device_info *info = ptk_device_describe(device);
    if (model->config.dtype == PTK_BF16 && info->lacks_bf16)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has no bf16 arithmetic. Use --dtype fp16", info->name);
    model->parameters.precision = model->config.dtype;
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

void ptk_mlpf_model_destroy(ptk_mlpf_model *model)
{
    if (!model)
        return;
    ptk_mlpf_drop_plans(model);
    ptk_queue_destroy(model->queue);
    ptk_parameters_release(&model->parameters);
    for (int r = 0; r < PTK_RUNS_IN_FLIGHT; r++)
        ptk_staging_release(&model->results[r].staging);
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
