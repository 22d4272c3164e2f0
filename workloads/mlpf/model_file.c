/* Models to and from their files. */
#include "base/arithmetic.h"
#include "mlpf/model.h"
#include "mlpf/upstream/import.h"
#include "train/weights.h"

#include <stdlib.h>
#include <string.h>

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

/* What lies beside a model, or is made from one. */
static bool is_other_file(const char *path)
{
    static const char *const ENDINGS[] = {".pkl", ".json", ".yaml", ".onnx", ".parquet", ".csv"};
    for (int e = 0; e < PTK_COUNT(ENDINGS); e++)
        if (ptk_path_ends_with(path, ENDINGS[e]))
            return true;
    return false;
}

ptk_status ptk_mlpf_open_weights(const char *path, ptk_safetensors **out)
{
    *out = NULL;
    if (!ptk_path_exists(path))
        return ptk_fail(PTK_ERR_INPUT, "%s does not exist. Give a run's folder, or a .safetensors or .pth file", path);
    if (ptk_is_upstream_model(path))
        return ptk_upstream_import(path, NULL, out);
    if (!ptk_is_folder(path))
        return is_other_file(path)
                   ? ptk_fail(PTK_ERR_INPUT,
                              "%s is not read as a model. Give its run's folder, or a .safetensors or .pth file", path)
                   : ptk_safetensors_open(path, out);
    const ptk_path weights = ptk_run_path(path, PTK_RUN_WEIGHTS);
    if (!ptk_path_exists(weights.text))
        return ptk_fail(PTK_ERR_INPUT,
                        "%s has no " PTK_RUN_WEIGHTS " and no .pth file. Give the folder of one run, which has "
                        "reached its first checkpoint",
                        path);
    return ptk_safetensors_open(weights.text, out);
}

static ptk_status merge_stored_settings(const ptk_safetensors *file, json_t *settings)
{
    if (ptk_safetensors_metadata(file, "sum_o"))
        return ptk_fail(PTK_ERR_INPUT, "it is a JEDI-net, and this needs an MLPF model");
    const char *workload = ptk_safetensors_metadata(file, "workload");
    if (workload && strcmp(workload, "mlpf") != 0)
        return ptk_fail(PTK_ERR_INPUT, "it is a model of %s, and this needs one of MLPF", workload);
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

static const ptk_setting *const MODEL_TABLES[] = {ptk_mlpf_architecture_settings, ptk_mlpf_usage_settings, NULL};

ptk_status ptk_mlpf_stored_settings(const ptk_safetensors *file, const json_t *given, json_t *settings)
{
    PTK_TRY(ptk_weights_check_format(file));
    ptk_status status =
        ptk_is_imported(file) ? ptk_upstream_recognise(file, given, settings) : merge_stored_settings(file, settings);
    if (status == PTK_OK)
        status = ptk_settings_check(MODEL_TABLES, settings);
    /* The precision that a model was trained in does not bind those who use it. */
    json_object_del(settings, "dtype");
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", ptk_safetensors_path(file));
}

/* NULL for a name that is no detector's. */
static const ptk_layout *layout_of(const json_t *dataset)
{
    const char *name = json_string_value(dataset);
    for (int detector = 0; name && ptk_detector_names[detector]; detector++)
        if (strcmp(ptk_detector_names[detector], name) == 0)
            return ptk_detector_layout(detector);
    return NULL;
}

/* The same weights can serve a similar detector, and be trained on with other dropout or without padded keys. */
static bool may_change(const char *key, const json_t *own, const json_t *wanted)
{
    if (strcmp(key, "dataset") == 0)
        return layout_of(own) == layout_of(wanted);
    return !ptk_settings_find((const ptk_setting *const[]){ptk_mlpf_architecture_settings, NULL}, key) ||
           strcmp(key, "mask_keys") == 0 || strstr(key, "dropout");
}

ptk_status ptk_mlpf_check_same_model(const json_t *stored, const json_t *wanted)
{
    const char *key;
    const json_t *value;
    json_object_foreach ((json_t *)wanted, key, value) {
        const json_t *own = json_object_get(stored, key);
        if (!own || may_change(key, own, value) ||
            (json_is_number(own) ? json_number_value(own) == json_number_value(value) : json_equal(own, value)))
            continue;
        char *texts[] = {json_dumps(own, JSON_ENCODE_ANY), json_dumps(value, JSON_ENCODE_ANY)};
        ptk_set_message("the model has %s %s, and cannot take %s. Leave that out", key, texts[0] ? texts[0] : "set",
                        texts[1] ? texts[1] : "another");
        free(texts[0]);
        free(texts[1]);
        return PTK_ERR_ARGUMENT;
    }
    return PTK_OK;
}

static ptk_status configure(const ptk_safetensors *file, const json_t *overrides, json_t *settings,
                            ptk_mlpf_config *config)
{
    if (overrides)
        PTK_TRY(ptk_settings_check(MODEL_TABLES, overrides));
    PTK_TRY(ptk_mlpf_stored_settings(file, overrides, settings));
    ptk_status status = ptk_mlpf_check_same_model(settings, overrides);
    json_object_update(settings, (json_t *)overrides);
    if (status == PTK_OK)
        status = ptk_mlpf_configure(settings, NULL, config);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", ptk_safetensors_path(file));
}

ptk_status ptk_mlpf_model_load(const ptk_safetensors *file, const json_t *overrides, ptk_device *device,
                               ptk_mlpf_model **out)
{
    *out = NULL;
    ptk_mlpf_config config;
    json_t *settings = json_object();
    ptk_status status = configure(file, overrides, settings, &config);
    json_decref(settings);
    PTK_TRY(status);
    PTK_TRY(ptk_mlpf_model_create(&config, device, out));
    status = ptk_weights_load_model(file, &(*out)->parameters, (*out)->queue);
    if (status != PTK_OK) {
        ptk_mlpf_model_destroy(*out);
        *out = NULL;
    }
    return status;
}
