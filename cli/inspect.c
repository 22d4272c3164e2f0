#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/data_options.h"
#include "cli/output.h"
#include "cli/tagging.h"
#include "mlperf/models/model.h"
#include "mlpf/model.h"
#include "mlpf/upstream/import.h"
#include "train/weights.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { MAX_TYPES = 64 };

/* Types beyond the limit share the last count. */
typedef struct type_counts {
    int kinds;
    float types[MAX_TYPES];
    int64_t counts[MAX_TYPES + 1];
} type_counts;

typedef struct census {
    int64_t events, elements, shortest, longest, particles;
    int64_t non_finite, first_non_finite_event;
    ptk_flaw first_flaw;
    int64_t classes[PTK_MAX_CLASSES];
    type_counts types;
    double *sums;
} census;

static void count_type(type_counts *seen, float type)
{
    int kind = 0;
    while (kind < seen->kinds && seen->types[kind] != type && !(isnan(type) && isnan(seen->types[kind])))
        kind++;
    if (kind == seen->kinds && kind < MAX_TYPES)
        seen->types[seen->kinds++] = type;
    seen->counts[kind]++;
}

static json_t *describe_types(const type_counts *seen)
{
    json_t *counts = json_object();
    for (int kind = 0; kind < seen->kinds; kind++) {
        char key[32];
        snprintf(key, sizeof key, "%.9g", (double)seen->types[kind]);
        json_object_set_new(counts, key, json_integer(seen->counts[kind]));
    }
    if (seen->counts[MAX_TYPES])
        json_object_set_new(counts, "other", json_integer(seen->counts[MAX_TYPES]));
    return counts;
}

static void count_non_finite(census *total, const float *values, int64_t columns, int64_t element, bool is_target)
{
    for (int64_t c = 0; c < columns; c++) {
        if (!isfinite(values[c]) && total->non_finite++ == 0) {
            total->first_non_finite_event = total->events;
            total->first_flaw = (ptk_flaw){true, is_target, element, c};
        }
    }
}

static void describe_first_flaw(const census *total, json_t *result)
{
    const ptk_flaw *flaw = &total->first_flaw;
    json_object_set_new(result, "first_non_finite_event", json_integer(total->first_non_finite_event));
    json_object_set_new(result, "first_non_finite_element", json_integer(flaw->element));
    json_object_set_new(result, "first_non_finite_column", json_integer(flaw->column));
    json_object_set_new(result, "first_non_finite_table", json_string(flaw->is_in_target ? "ytarget" : "X"));
    tell("warning: event %" PRId64 " has NaN or infinity in column %" PRId64 " of %selement %" PRId64,
         total->first_non_finite_event, flaw->column, flaw->is_in_target ? "the target of " : "", flaw->element);
}

static void count_event(census *total, const ptk_event *event)
{
    int64_t length = 0;
    for (int64_t row = 0; row < event->x.rows; row++) {
        const float *x = ptk_table_row(&event->x, row), *y = ptk_table_row(&event->ytarget, row);
        for (int64_t c = 0; c < event->x.cols; c++)
            total->sums[c] += x[c];
        count_non_finite(total, x, event->x.cols, row, false);
        if (x[PTK_X_TYPE] == 0)
            continue;
        count_non_finite(total, y, PTK_Y_ENERGY + 1, row, true);
        length++;
        count_type(&total->types, x[PTK_X_TYPE]);
        total->particles += y[PTK_Y_CLASS] != 0;
        if (y[PTK_Y_CLASS] >= 0 && y[PTK_Y_CLASS] < PTK_MAX_CLASSES)
            total->classes[(int)y[PTK_Y_CLASS]]++;
    }
    total->elements += length;
    total->shortest = total->events ? ptk_min(total->shortest, length) : length;
    total->longest = ptk_max(total->longest, length);
    total->events++;
}

static json_t *describe_events(const ptk_dataset *data, const census *total)
{
    const bool is_known = data->detector != PTK_DETECTOR_UNKNOWN;
    json_t *splits = json_array(), *sums = json_array(), *classes = json_object();
    for (int s = 0; s < data->split_count; s++)
        json_array_append_new(splits, json_string(data->split_names[s]));
    for (int c = 0; c < data->features; c++)
        json_array_append_new(sums, ptk_json_number(total->sums[c]));
    for (int c = 1; is_known && c < ptk_detector_layout(data->detector)->class_count; c++)
        json_object_set_new(classes, ptk_detector_layout(data->detector)->class_names[c],
                            json_integer(total->classes[c]));
    json_t *result = json_pack("{s:s, s:s, s:s, s:o, s:s}", "name", data->name, "format", data->format, "detector",
                               is_known ? ptk_detector_names[data->detector] : "unknown", "splits", splits, "split",
                               data->split_names[data->split]);
    json_object_set_new(result, "shards", json_integer(data->shards));
    if (data->shards_left_out) {
        json_object_set_new(result, "shards_left_out", json_integer(data->shards_left_out));
        json_object_set_new(result, "events_left_out", json_integer(data->events_left_out));
    }
    json_object_set_new(result, "columns", json_integer(data->features));
    json_object_set_new(result, "events_in_split", json_integer(data->events));
    json_object_set_new(result, "events", json_integer(total->events));
    json_object_set_new(result, "elements", json_integer(total->elements));
    json_object_set_new(result, "shortest_event", json_integer(total->shortest));
    json_object_set_new(result, "longest_event", json_integer(total->longest));
    json_object_set_new(result, "elements_by_type", describe_types(&total->types));
    json_object_set_new(result, "particles", json_integer(total->particles));
    json_object_set_new(result, "particles_by_class", classes);
    json_object_set_new(result, "non_finite_values", json_integer(total->non_finite));
    if (total->non_finite)
        describe_first_flaw(total, result);
    json_object_set_new(result, "feature_sums", sums);
    return result;
}

static ptk_status inspect_events(const context *c, const char *path, const char *split, ptk_dataset_options options,
                                 int64_t limit)
{
    ptk_dataset *data;
    PTK_TRY(ptk_dataset_open_with(path, split, options, &data));
    tell_left_out(data);
    census total = {0};
    ptk_event event = {0};
    ptk_status status = PTK_ALLOCATE(total.sums, data->features);
    while (status == PTK_OK && total.events < ptk_min(limit, data->events))
        if ((status = ptk_dataset_read(data, total.events, &event)) == PTK_OK)
            count_event(&total, &event);
    if (status == PTK_OK)
        status = print_result(c, describe_events(data, &total));
    ptk_event_release(&event);
    free(total.sums);
    ptk_dataset_close(data);
    return status;
}

static json_t *list_checkpoints(const char *folder)
{
    json_t *steps = json_array();
    for (int64_t at = ptk_run_checkpoint_before(folder, INT64_MAX); at >= 0; at = ptk_run_checkpoint_before(folder, at))
        json_array_insert_new(steps, 0, json_integer(at));
    return steps;
}

static void describe_weights(const char *workload, const char *path, const ptk_safetensors *file,
                             const ptk_parameters *parameters, json_t *result)
{
    const char *step = ptk_safetensors_metadata(file, "step");
    json_object_set_new(result, "workload", json_string(workload));
    json_object_set_new(result, "parameters", json_integer(ptk_parameters_size(parameters)));
    json_object_set_new(result, "tensors", json_integer(parameters->count));
    if (step)
        json_object_set_new(result, "step", json_integer(strtoll(step, NULL, 10)));
    if (ptk_is_imported(file))
        json_object_set_new(result, "checkpoint", json_string(ptk_safetensors_path(file)));
    else if (ptk_is_folder(path))
        json_object_set_new(result, "checkpoints", list_checkpoints(path));
}

static ptk_status describe_model(const char *path, const ptk_safetensors *file, const ptk_mlpf_model *model,
                                 json_t *result)
{
    describe_weights("mlpf", path, file, &model->parameters, result);
    json_object_set_new(result, "pad_to_multiple_elements", json_integer(model->config.pad_to_multiple_elements));
    json_object_set_new(result, "config", json_object());
    return ptk_settings_write(ptk_mlpf_architecture_settings, &model->config, json_object_get(result, "config"));
}

/* It takes over the file. */
static ptk_status inspect_mlperf(const context *c, const char *path, ptk_safetensors *file, ptk_mlperf_kind kind)
{
    ptk_image_model *model = NULL;
    json_t *result = json_object(), *settings = NULL;
    ptk_mlperf_config config;
    ptk_status status = ptk_mlperf_preset(kind, NULL, &config);
    if (status == PTK_OK && (status = ptk_mlperf_read_metadata(file, kind, &settings)) == PTK_OK) {
        ptk_settings_read(ptk_mlperf_model_settings(kind), settings, &config);
        status = ptk_image_model_create(&config, (ptk_partition){0}, c->device, &model);
    }
    if (status == PTK_OK && (status = ptk_weights_load_model(file, &model->parameters, model->queue)) == PTK_OK) {
        describe_weights(ptk_mlperf_names[kind], path, file, &model->parameters, result);
        json_object_set(result, "config", settings);
        status = print_result(c, json_incref(result));
    }
    json_decref(settings);
    json_decref(result);
    ptk_image_model_destroy(model);
    ptk_safetensors_close(file);
    return status;
}

static ptk_status inspect_model(const context *c, const char *path)
{
    ptk_safetensors *file;
    ptk_mlpf_model *model;
    PTK_TRY(ptk_mlpf_open_weights(path, &file));
    const int kind = ptk_find_mlperf_kind(ptk_safetensors_metadata(file, "workload"));
    if (kind >= 0)
        return inspect_mlperf(c, path, file, (ptk_mlperf_kind)kind);
    json_t *result = json_object();
    ptk_status status = ptk_mlpf_model_load(file, c->settings, c->device, &model);
    if (status == PTK_OK)
        status = describe_model(path, file, model, result);
    if (status == PTK_OK)
        status = print_result(c, json_incref(result));
    json_decref(result);
    ptk_mlpf_model_destroy(model);
    ptk_safetensors_close(file);
    return status;
}

static ptk_status inspect_jedinet(const context *c, const char *path)
{
    ptk_safetensors *file;
    ptk_jedinet *model = NULL;
    PTK_TRY(ptk_run_open_weights(path, &file));
    json_t *result = json_object();
    ptk_status status =
        ptk_jedinet_load(file, ptk_safetensors_find(file, "w.fr1.weight") ? "w." : "", c->device, &model);
    if (status == PTK_OK) {
        describe_weights("jedinet", path, file, &model->parameters, result);
        json_object_set_new(result, "config", json_object());
        status = ptk_settings_write(ptk_jedinet_settings, &model->config, json_object_get(result, "config"));
    }
    if (status == PTK_OK)
        status = print_result(c, json_incref(result));
    json_decref(result);
    ptk_jedinet_destroy(model);
    ptk_safetensors_close(file);
    return status;
}

static bool is_model(const char *path)
{
    if (ptk_is_upstream_model(path))
        return true;
    if (!ptk_is_folder(path))
        return ptk_path_ends_with(path, ".safetensors");
    return ptk_path_exists(ptk_run_path(path, PTK_RUN_DESCRIPTION).text) ||
           ptk_path_exists(ptk_run_path(path, PTK_RUN_WEIGHTS).text) ||
           ptk_is_folder(ptk_run_path(path, PTK_RUN_CHECKPOINTS).text);
}

ptk_status run_inspect(context *c)
{
    const char *path = NULL, *split = NULL;
    int64_t limit = INT64_MAX;
    ptk_dataset_options data_options = {0};
    const option options[] = {
        {"PATH", NULL, "a dataset as for --data, a run's folder or a file of weights", true, .text = &path},
        DATA_OPTIONS(&data_options),
        {"--split", "S", "train by default, else the only split", .text = &split},
        {"--events", "N", "read only the first N events; by default all are read and checked", .integer = &limit,
         .min = 1, .max = 1e15},
        SET_OPTION,
        {0},
    };
    PTK_TRY(start_command(c, options, "toy:clic --split test"));
    if (!c->device)
        return PTK_OK;
    if (ptk_is_jet_scores_path(path) && !ptk_is_jedinet_path(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s holds the scores of jets. `evaluate --predictions` reads it", path);
    if (ptk_is_jedinet_path(path))
        return inspect_jedinet(c, path);
    if (ptk_is_jets_location(path))
        return inspect_jets(c, path, split, limit);
    return is_model(path) ? inspect_model(c, path) : inspect_events(c, path, split, data_options, limit);
}
