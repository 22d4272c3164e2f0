#include "cli/reconstruction.h"

#include "base/arithmetic.h"
#include "cli/data_options.h"
#include "cli/job.h"
#include "cli/output.h"
#include "mlpf/quantise.h"

#include <inttypes.h>
#include <stdio.h>

/* Events of tracks and clusters are too small to keep the threads busy one at a time. */
static int64_t choose_batch(ptk_detector detector)
{
    return detector == PTK_DETECTOR_CLIC || detector == PTK_DETECTOR_CLD ? 16 : 1;
}

static ptk_status load_model(const context *c, const char *path, reconstruction *own)
{
    ptk_safetensors *weights;
    PTK_TRY(ptk_mlpf_open_weights(path, &weights));
    const ptk_status status = ptk_mlpf_model_load(weights, c->settings, c->device, &own->model);
    snprintf(own->weights.text, sizeof own->weights.text, "%s", ptk_safetensors_path(weights));
    const char *step = ptk_safetensors_metadata(weights, "step");
    snprintf(own->provenance.step, sizeof own->provenance.step, "%s", step ? step : "");
    snprintf(own->provenance.weights, sizeof own->provenance.weights, "%s", ptk_safetensors_checksum(weights).text);
    if (status == PTK_OK && is_first_rank(c))
        tell_import(weights, own->model);
    ptk_safetensors_close(weights);
    return status;
}

static ptk_status quantise(const context *c, const reconstruction_request *asked, reconstruction *own)
{
    if (json_object_get(c->settings, "dtype") && own->model->config.dtype != PTK_BF16)
        return ptk_fail(PTK_ERR_ARGUMENT, "it computes the rest in bf16. Leave out --dtype");
    ptk_dataset *data;
    int64_t events;
    PTK_TRY(ptk_dataset_open_with(asked->int8, NULL, asked->data_options, &data));
    const ptk_status status = ptk_mlpf_quantise_on_data(&own->model, data, &events);
    own->int8_fingerprint = data->fingerprint;
    snprintf(own->provenance.int8, sizeof own->provenance.int8, "%s", data->name);
    ptk_dataset_close(data);
    if (status != PTK_OK || !is_first_rank(c))
        return status;
    tell("int8: calibrated on %" PRId64 " events of %s", events, asked->int8);
    if (!ptk_device_describe(c->device)->has_int8_products)
        tell("warning: the %s kernels have no int8 products, so this gains no time",
             ptk_device_describe(c->device)->kernels);
    return PTK_OK;
}

ptk_status open_reconstruction(const context *c, const reconstruction_request *asked, reconstruction *out)
{
    PTK_TRY(load_model(c, asked->model, out));
    PTK_TRY(ptk_dataset_open_with(asked->data, asked->split, asked->data_options, &out->data));
    if (ptk_mlpf_check_data(&out->model->config, out->data) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s does not fit %s", asked->model, asked->data);
    const ptk_status status = asked->int8 ? quantise(c, asked, out) : PTK_OK;
    if (status != PTK_OK)
        return ptk_fail_within(status, "--int8");
    ptk_provenance_set_data(&out->provenance, out->data, out->model->config.dataset);
    out->events = ptk_min(asked->events, out->data->events);
    out->batch = asked->batch ? asked->batch : choose_batch(out->model->config.dataset);
    if (!is_first_rank(c))
        return PTK_OK;
    tell_left_out(out->data);
    if (!asked->split && ptk_dataset_has_split(out->data, "all") && ptk_dataset_has_split(out->data, "test"))
        tell("warning: split train lacks the last tenth of the files. Give --split all to take them too");
    if (out->data->features < out->model->config.input_dim)
        tell("the model takes %" PRId64 " columns and the data has %d, so the rest count as zero",
             out->model->config.input_dim, out->data->features);
    return PTK_OK;
}

void close_reconstruction(reconstruction *own)
{
    ptk_dataset_close(own->data);
    ptk_mlpf_model_destroy(own->model);
    *own = (reconstruction){0};
}

static json_t *describe_data(const ptk_dataset *data)
{
    return json_pack("{s:o?, s:o?, s:I, s:o}", "name", json_string(data->name), "split",
                     json_string(data->split_names[data->split]), "events", (json_int_t)data->events, "fingerprint",
                     json_sprintf("%016" PRIx64, data->fingerprint));
}

static json_t *describe_model(const reconstruction *own)
{
    json_t *model = json_pack("{s:s}", "weights", own->provenance.weights);
    if (ptk_settings_write(ptk_mlpf_architecture_settings, &own->model->config, model) == PTK_OK &&
        ptk_settings_write(ptk_mlpf_usage_settings, &own->model->config, model) == PTK_OK)
        return model;
    json_decref(model);
    return NULL;
}

json_t *describe_reconstruction(const reconstruction *own, const reconstruction_request *asked)
{
    return json_pack("{s:o, s:o, s:I, s:I, s:o}", "model", describe_model(own), "data", describe_data(own->data),
                     "--events", (json_int_t)asked->events, "--batch", (json_int_t)asked->batch, "--int8",
                     asked->int8 ? json_sprintf("%016" PRIx64, own->int8_fingerprint) : json_null());
}

/* Weights and results have the same ending. */
static ptk_status refuse_to_replace_weights(const char *path)
{
    const ptk_path run = ptk_run_folder_of(path);
    const bool is_weights = ptk_is_same_file(path, ptk_run_path(run.text, PTK_RUN_WEIGHTS).text) ||
                            (ptk_path_exists(path) && ptk_path_ends_with(path, ".safetensors") &&
                             !ptk_is_same_file(run.text, ptk_folder_of(path).text));
    if (!is_weights || !ptk_path_exists(ptk_run_path(run.text, PTK_RUN_DESCRIPTION).text))
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "%s holds the weights of a run. Choose another --out", path);
}

ptk_status prepare_results_file(const char *path, bool force, const char *weights)
{
    if (!ptk_is_same_file(path, weights))
        PTK_TRY(refuse_to_replace_weights(path));
    return prepare_output_file(path, force, weights);
}
