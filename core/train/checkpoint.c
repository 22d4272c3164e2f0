#include "train/checkpoint.h"

#include "base/memory.h"

#include <inttypes.h>
#include <stddef.h>

#define SCALER_KEY "loss_scaling"
#define GRADSKIP_KEY "gradskip"
#define CALIBRATION_KEY "calibration"
const char *const ptk_moment_prefixes[] = {"first_moment/", "second_moment/"};

#define SETTING(member, type) \
    .key = #member, .kind = PTK_SETTING_##type, .offset = offsetof(ptk_validation_record, member)
static const ptk_setting VALIDATION[] = {
    {SETTING(samples, INTEGER), .max = 1e9},
    {SETTING(part, INTEGER), .max = PTK_MAX_VALIDATION_PART},
    {SETTING(best_step, INTEGER), .max = 1e9},
    {SETTING(best_loss, REAL), .min = -1e300, .max = 1e300},
    {SETTING(since_best, INTEGER), .max = 1e9},
    {SETTING(plateau_loss, REAL), .min = -1e300, .max = 1e300},
    {SETTING(plateau_length, INTEGER), .max = 1e9},
    {SETTING(reductions, INTEGER), .max = 1e9},
    {SETTING(quality, REAL), .min = -1e300, .max = 1e300},
    {0},
};

ptk_status ptk_snapshot_start(ptk_snapshot *snapshot, const ptk_parameters *parameters, const json_t *metadata,
                              int moments)
{
    *snapshot = (ptk_snapshot){.parameters = parameters, .metadata = metadata};
    for (int m = 0; m < moments; m++)
        PTK_TRY(PTK_ALLOCATE(snapshot->moments[m], parameters->trainable_floats));
    return PTK_ALLOCATE(snapshot->values, parameters->total_floats);
}

void ptk_snapshot_release(ptk_snapshot *snapshot)
{
    free(snapshot->values);
    free(snapshot->moments[0]);
    free(snapshot->moments[1]);
    json_decref(snapshot->progress.unvalidated);
    *snapshot = (ptk_snapshot){0};
}

static ptk_status collect_scaler(const ptk_snapshot *snapshot, json_t *metadata)
{
    json_t *scaler = json_object();
    ptk_status status = ptk_scaler_save(&snapshot->scaler, scaler);
    if (status == PTK_OK)
        status = ptk_json_set_as_text(metadata, SCALER_KEY, scaler);
    json_decref(scaler);
    return status;
}

ptk_status ptk_checkpoint_describe_calibration(const ptk_term_sums *calibration, json_t *metadata)
{
    json_t *sums = ptk_term_sums_save(calibration);
    const ptk_status status = ptk_json_set_as_text(metadata, CALIBRATION_KEY, sums);
    json_decref(sums);
    return status;
}

static ptk_status collect_gradskip(const ptk_gradskip_state *state, json_t *metadata)
{
    if (!state->halted && !state->braked && !state->samples)
        return PTK_OK;
    json_t *object = json_object();
    ptk_status status = ptk_settings_write(ptk_gradskip_state_settings, state, object);
    if (status == PTK_OK)
        status = ptk_json_set_as_text(metadata, GRADSKIP_KEY, object);
    json_decref(object);
    return status;
}

static ptk_status collect_progress(const ptk_snapshot *snapshot, ptk_tensor_list *list, json_t *metadata)
{
    for (int m = 0; m < 2 && snapshot->moments[m]; m++)
        PTK_TRY(ptk_weights_list(list, snapshot->parameters, snapshot->moments[m], false, ptk_moment_prefixes[m]));
    if (snapshot->parameters->scaler)
        PTK_TRY(collect_scaler(snapshot, metadata));
    if (snapshot->progress.calibration.steps)
        PTK_TRY(ptk_checkpoint_describe_calibration(&snapshot->progress.calibration, metadata));
    PTK_TRY(collect_gradskip(&snapshot->progress.gradskip, metadata));
    if (snapshot->progress.unvalidated)
        PTK_TRY(ptk_json_set_as_text(metadata, "unvalidated", snapshot->progress.unvalidated));
    json_t *validation = json_object();
    ptk_status status = ptk_settings_write(VALIDATION, &snapshot->progress.validation, validation);
    if (!snapshot->progress.validation.part) /* Versions that do not know the key can then still resume. */
        json_object_del(validation, "part");
    if (snapshot->progress.validation.quality == 0)
        json_object_del(validation, "quality");
    if (status == PTK_OK)
        status = ptk_json_set_as_text(metadata, "validation", validation);
    json_decref(validation);
    return status;
}

static ptk_status write_file(const char *path, const ptk_snapshot *snapshot, bool with_progress, ptk_tensor_list *list,
                             json_t *metadata)
{
    if (json_object_set_new(metadata, "format_version", json_sprintf("%d", PTK_RUN_FORMAT)) != 0 ||
        json_object_set_new(metadata, "step", json_sprintf("%" PRId64, snapshot->progress.step)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot describe %s", path);
    PTK_TRY(ptk_weights_list(list, snapshot->parameters, snapshot->values, true, ""));
    if (with_progress)
        PTK_TRY(collect_progress(snapshot, list, metadata));
    const ptk_stored_tensor *broken = ptk_find_non_finite(list->tensors, list->count);
    if (broken)
        return ptk_fail(PTK_ERR_NUMERIC, "%s is not finite after step %" PRId64, broken->name, snapshot->progress.step);
    return ptk_safetensors_save(path, list->tensors, list->count, metadata);
}

static ptk_status save(const char *path, const ptk_snapshot *snapshot, bool with_progress)
{
    ptk_tensor_list list = {0};
    json_t *metadata = json_deep_copy(snapshot->metadata);
    const ptk_status status = write_file(path, snapshot, with_progress, &list, metadata);
    json_decref(metadata);
    ptk_tensor_list_release(&list);
    return status;
}

ptk_status ptk_checkpoint_save(const char *path, const ptk_snapshot *snapshot)
{
    return save(path, snapshot, true);
}

ptk_status ptk_checkpoint_save_weights(const char *path, const ptk_snapshot *snapshot)
{
    return save(path, snapshot, false);
}

static json_t *parse_metadata(const ptk_safetensors *file, const char *key)
{
    const char *text = ptk_safetensors_metadata(file, key);
    return text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
}

static ptk_status restore_progress(const ptk_safetensors *file, bool is_own, ptk_snapshot *snapshot)
{
    json_t *step = parse_metadata(file, "step"), *validation = parse_metadata(file, "validation");
    json_t *calibration = parse_metadata(file, CALIBRATION_KEY);
    const bool has_sums = ptk_term_sums_restore(&snapshot->progress.calibration, calibration);
    const bool is_whole = (has_sums || !calibration) && json_is_integer(step) && json_integer_value(step) >= 0 &&
                          ((!is_own && !validation) ||
                           ptk_settings_check((const ptk_setting *const[]){VALIDATION, NULL}, validation) == PTK_OK);
    if (is_whole) {
        snapshot->progress.step = json_integer_value(step);
        ptk_settings_read(VALIDATION, validation, &snapshot->progress.validation);
        json_decref(snapshot->progress.unvalidated);
        snapshot->progress.unvalidated = is_own ? parse_metadata(file, "unvalidated") : NULL;
    }
    json_decref(step);
    json_decref(calibration);
    json_decref(validation);
    return is_whole ? PTK_OK
                    : ptk_fail(PTK_ERR_INPUT, "%s holds weights, but not a run's progress", ptk_safetensors_path(file));
}

static ptk_status restore_scaler(const ptk_safetensors *file, ptk_snapshot *snapshot)
{
    json_t *scaler = parse_metadata(file, SCALER_KEY);
    const ptk_status status = ptk_scaler_restore(&snapshot->scaler, scaler);
    json_decref(scaler);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s", ptk_safetensors_path(file));
}

static ptk_status restore_gradskip(const ptk_safetensors *file, ptk_gradskip_state *state)
{
    *state = (ptk_gradskip_state){0};
    if (!ptk_safetensors_metadata(file, GRADSKIP_KEY))
        return PTK_OK;
    json_t *object = parse_metadata(file, GRADSKIP_KEY);
    const ptk_status status =
        ptk_settings_check((const ptk_setting *const[]){ptk_gradskip_state_settings, NULL}, object);
    if (status == PTK_OK)
        ptk_settings_read(ptk_gradskip_state_settings, object, state);
    json_decref(object);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "%s: " GRADSKIP_KEY, ptk_safetensors_path(file));
}

static ptk_status restore(const ptk_safetensors *file, bool is_own, ptk_snapshot *snapshot)
{
    PTK_TRY(ptk_weights_check_format(file));
    PTK_TRY(ptk_weights_read_model(file, snapshot->parameters, snapshot->values));
    for (int m = 0; m < 2 && snapshot->moments[m]; m++)
        PTK_TRY(ptk_weights_read(file, snapshot->parameters, snapshot->moments[m], false, ptk_moment_prefixes[m]));
    if ((is_own && snapshot->parameters->scaler) || ptk_safetensors_metadata(file, SCALER_KEY))
        PTK_TRY(restore_scaler(file, snapshot));
    PTK_TRY(restore_gradskip(file, &snapshot->progress.gradskip));
    return restore_progress(file, is_own, snapshot);
}

ptk_status ptk_checkpoint_take_over(const ptk_safetensors *file, ptk_snapshot *snapshot)
{
    PTK_TRY(restore(file, false, snapshot));
    ptk_forget_validations(&snapshot->progress.validation);
    return PTK_OK;
}

ptk_status ptk_checkpoint_load(const char *path, ptk_snapshot *snapshot)
{
    ptk_safetensors *file;
    PTK_TRY(ptk_safetensors_open(path, &file));
    const ptk_status status = restore(file, true, snapshot);
    ptk_safetensors_close(file);
    return status;
}
