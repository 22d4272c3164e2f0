/* Finds all that the files around a model tell of its training. */
#include "mlpf/export/export.h"

#include "base/arithmetic.h"
#include "mlpf/upstream/import.h"

#include <string.h>

static json_t *parse_metadata(const ptk_safetensors *file, const char *key)
{
    const char *text = ptk_safetensors_metadata(file, key);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

/* Only our own files say how the model was used. */
static void read_metadata(ptk_mlpf_source *source, const ptk_safetensors *file)
{
    json_t *step = parse_metadata(file, "step"), *usage = parse_metadata(file, "usage");
    ptk_mlpf_config as_trained = {0};
    ptk_settings_read(ptk_mlpf_usage_settings, usage, &as_trained);
    source->trained_dtype = as_trained.dtype;
    source->was_trained_here = usage != NULL;
    source->state.progress.step = ptk_min(ptk_max(0, json_integer_value(step)), INT32_MAX);
    json_decref(step);
    json_decref(usage);
}

static ptk_pad_keys find_pad_keys(const ptk_mlpf_config *config, bool was_trained_here)
{
    if (config->mask_keys || config->conv_type != PTK_CONV_ATTENTION)
        return PTK_PAD_KEYS_NONE;
    if (config->pad_to_multiple_elements)
        return PTK_PAD_KEYS_TO_MULTIPLE;
    return was_trained_here ? PTK_PAD_KEYS_NONE : PTK_PAD_KEYS_AS_GIVEN;
}

static ptk_status read_recipe(ptk_mlpf_source *source, const char *folder)
{
    json_t *description;
    PTK_TRY(ptk_run_read_description(folder, &description));
    json_t *own = json_object();
    const json_t *settings = json_object_get(description, "settings");
    for (const ptk_setting *setting = ptk_recipe_settings; setting->key; setting++)
        json_object_set(own, setting->key, json_object_get(settings, setting->key));
    const ptk_status status = ptk_settings_check((const ptk_setting *const[]){ptk_recipe_settings, NULL}, own);
    if (status == PTK_OK)
        ptk_settings_read(ptk_recipe_settings, own, &source->recipe);
    source->has_recipe = description != NULL;
    json_decref(own);
    json_decref(description);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", ptk_run_path(folder, PTK_RUN_DESCRIPTION).text);
}

/* A checkpoint counts only if it has these very weights: a file may have been copied into another run. */
static ptk_status adopt_checkpoint(ptk_mlpf_source *source, const char *path)
{
    ptk_snapshot *own = &source->state, loaded;
    ptk_status status = ptk_snapshot_start(&loaded, own->parameters, NULL, source->recipe.optimizer == PTK_SGD ? 0 : 2);
    if (status == PTK_OK)
        status = ptk_checkpoint_load(path, &loaded);
    if (status == PTK_OK &&
        memcmp(loaded.values, own->values, (size_t)own->parameters->total_floats * sizeof(float)) == 0) {
        const ptk_snapshot without_progress = *own;
        *own = loaded;
        loaded = without_progress;
    }
    ptk_snapshot_release(&loaded);
    return status;
}

static ptk_status read_own_run(ptk_mlpf_source *source, const char *file)
{
    const ptk_path folder = ptk_run_folder_of(file);
    PTK_TRY(read_recipe(source, folder.text));
    const ptk_path checkpoint = ptk_run_checkpoint_path(folder.text, source->state.progress.step);
    return source->has_recipe && ptk_path_exists(checkpoint.text) ? adopt_checkpoint(source, checkpoint.text) : PTK_OK;
}

/* An optimiser or a schedule that we lack leaves the weights as good as they were. */
static ptk_status read_upstream_run(ptk_mlpf_source *source, const char *file)
{
    ptk_safetensors *checkpoint;
    json_t *recipe = json_object();
    ptk_status status = ptk_upstream_import(file, recipe, &checkpoint);
    source->has_recipe = status == PTK_OK && json_object_get(recipe, "lr_schedule");
    if (source->has_recipe) {
        ptk_settings_read(ptk_recipe_settings, recipe, &source->recipe);
        const ptk_parameters *parameters = source->state.parameters;
        ptk_snapshot_release(&source->state);
        status = ptk_snapshot_start(&source->state, parameters, NULL, source->recipe.optimizer == PTK_SGD ? 0 : 2);
        if (status == PTK_OK)
            status = ptk_checkpoint_take_over(checkpoint, &source->state);
    }
    ptk_safetensors_close(checkpoint);
    json_decref(recipe);
    return status == PTK_ERR_INPUT && !source->has_recipe ? PTK_OK : status;
}

ptk_status ptk_mlpf_source_open(ptk_mlpf_source *source, const char *path, const json_t *overrides, ptk_device *device)
{
    *source = (ptk_mlpf_source){.path = path, .recipe = ptk_default_recipe};
    PTK_TRY(ptk_mlpf_open_weights(path, &source->file));
    PTK_TRY(ptk_mlpf_model_load(source->file, overrides, device, &source->model));
    PTK_TRY(ptk_snapshot_start(&source->state, &source->model->parameters, NULL, 0));
    read_metadata(source, source->file);
    source->pad_keys = find_pad_keys(&source->model->config, source->was_trained_here);
    return ptk_weights_read_model(source->file, source->state.parameters, source->state.values);
}

ptk_status ptk_mlpf_source_find_training(ptk_mlpf_source *source)
{
    const char *file = ptk_safetensors_path(source->file);
    if (ptk_is_imported(source->file))
        return read_upstream_run(source, file);
    return source->was_trained_here ? read_own_run(source, file) : PTK_OK;
}

void ptk_mlpf_source_close(ptk_mlpf_source *source)
{
    ptk_snapshot_release(&source->state);
    ptk_mlpf_model_destroy(source->model);
    ptk_safetensors_close(source->file);
}
