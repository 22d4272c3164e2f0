#include "mlpf/start.h"

#include "mlpf/upstream/import.h"

#include <string.h>

/* How often it validated, and how its ranks shared the work, was that run's own affair. */
static ptk_status read_own_recipe(const char *checkpoint, json_t *recipe)
{
    json_t *description;
    PTK_TRY(ptk_run_read_description(ptk_run_folder_of(checkpoint).text, &description));
    if (!description)
        return ptk_fail(PTK_ERR_INPUT, "%s lies in no run with a " PTK_RUN_DESCRIPTION ". Start from its weights alone",
                        checkpoint);
    const json_t *settings = json_object_get(description, "settings");
    for (const ptk_setting *setting = ptk_recipe_settings; setting->key; setting++)
        if (!setting->adjustable || strcmp(setting->key, "num_steps") == 0)
            json_object_set(recipe, setting->key, json_object_get(settings, setting->key));
    json_decref(description);
    const ptk_status status = ptk_settings_check((const ptk_setting *const[]){ptk_recipe_settings, NULL}, recipe);
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "the " PTK_RUN_DESCRIPTION " of %s", checkpoint);
}

static ptk_status open_checkpoint(const char *path, json_t *recipe, ptk_safetensors **out)
{
    if (ptk_is_upstream_model(path))
        return ptk_upstream_import(path, recipe, out);
    int64_t latest;
    PTK_TRY(ptk_run_find_checkpoint(path, INT64_MAX, &latest));
    PTK_TRY(ptk_mlpf_open_weights(latest < 0 ? path : ptk_run_checkpoint_path(path, latest).text, out));
    if (!ptk_safetensors_metadata(*out, "validation"))
        return ptk_fail(PTK_ERR_INPUT, "%s has no optimiser's state. Give a run's folder, or one of its checkpoints",
                        ptk_safetensors_path(*out));
    return read_own_recipe(ptk_safetensors_path(*out), recipe);
}

static ptk_status check_recipe(const char *path, const json_t *recipe, const json_t *given)
{
    const json_t *own = json_object_get(recipe, "optimizer"), *wanted = json_object_get(given, "optimizer");
    if (own && wanted && !json_equal(own, wanted))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s has the state of %s, which %s cannot go on from. Leave out --optimizer",
                        path, json_string_value(own), json_string_value(wanted));
    if (!json_object_get(recipe, "lr_schedule") && !json_object_get(given, "lr_schedule"))
        return ptk_fail(PTK_ERR_INPUT, "%s has a learning rate that none of our schedules gives. Choose a --schedule",
                        path);
    return PTK_OK;
}

static ptk_status open_model(ptk_mlpf_start *start, ptk_mlpf_start_request request, const json_t *given, json_t *recipe)
{
    PTK_TRY(request.with_optimiser ? open_checkpoint(request.model, recipe, &start->file)
                                   : ptk_mlpf_open_weights(request.model, &start->file));
    const char *path = ptk_safetensors_path(start->file);
    if (request.folder && ptk_is_same_file(ptk_run_folder_of(path).text, request.folder))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s lies in %s, which is to hold the new run. Choose another --out", path,
                        request.folder);
    PTK_TRY(ptk_mlpf_stored_settings(start->file, given, start->settings));
    if (ptk_mlpf_check_same_model(start->settings, given) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "%s does not fit the settings given", path);
    if (request.with_optimiser)
        PTK_TRY(check_recipe(path, recipe, given));
    json_object_update(start->settings, recipe);
    start->origin =
        json_pack("{s:o?, s:o?, s:s, s:b}", "model", json_string(request.model), "file", json_string(path), "checksum",
                  ptk_safetensors_checksum(start->file).text, "with_optimizer", request.with_optimiser);
    return start->origin ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot describe %s", path);
}

/* One command line serves a whole chain of jobs, so it may name the model again, even once that is gone. */
static ptk_status check_same_origin(ptk_mlpf_start_request request, const json_t *origin)
{
    const char *model = json_string_value(json_object_get(origin, "model"));
    const bool with_optimiser = json_is_true(json_object_get(origin, "with_optimizer"));
    if (!request.model || (origin && with_optimiser == request.with_optimiser &&
                           (!model || strcmp(model, request.model) == 0 || ptk_is_same_file(model, request.model))))
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT,
                    "%s was started from %s%s, and cannot resume from another start. Leave out --init, or start again "
                    "with --force or another --out",
                    request.folder, model ? model : "drawn weights", with_optimiser ? " and its optimiser" : "");
}

/* Our run would start from drawn weights there, and then hide upstream's model from every command. */
static ptk_status refuse_upstream_folder(const char *folder)
{
    if (!folder || !ptk_is_folder(folder) || !ptk_is_upstream_model(folder))
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT,
                    "%s holds a model of upstream's, which is not resumed or replaced in place. Choose another --out, "
                    "and to go on from that model add --init %s --init-optimizer",
                    folder, folder);
}

static ptk_status open_alone(ptk_mlpf_start *start, ptk_mlpf_start_request request, const json_t *stored, json_t *given)
{
    json_t *origin = json_object_get(stored, PTK_MLPF_ORIGIN);
    if (stored)
        PTK_TRY(check_same_origin(request, origin));
    if (origin && request.folder && ptk_run_checkpoint_before(request.folder, INT64_MAX) >= 0) {
        start->origin = json_incref(origin);
        return PTK_OK;
    }
    if (origin && !request.model) {
        request.model = json_string_value(json_object_get(origin, "model"));
        request.with_optimiser = json_is_true(json_object_get(origin, "with_optimizer"));
        if (!request.model)
            return ptk_fail(PTK_ERR_ARGUMENT, "%s has no checkpoint yet. Give its --init again", request.folder);
    }
    if (!request.model)
        return refuse_upstream_folder(request.folder);
    json_object_update_missing(given, json_object_get(stored, "settings"));
    json_t *recipe = json_object();
    start->settings = json_object();
    const ptk_status status = open_model(start, request, given, recipe);
    json_decref(recipe);
    return status;
}

ptk_status ptk_mlpf_start_open(ptk_mlpf_start *start, ptk_mlpf_start_request request, const json_t *stored,
                               const json_t *given, ptk_crew *crew)
{
    *start = (ptk_mlpf_start){0};
    json_t *all_given = given ? json_deep_copy(given) : json_object();
    const ptk_status status = crew->rank == 0 ? open_alone(start, request, stored, all_given) : PTK_OK;
    json_decref(all_given);
    PTK_TRY(ptk_crew_agree(crew, status));
    PTK_TRY(ptk_crew_share_json(crew, &start->origin, 0));
    return ptk_crew_share_json(crew, &start->settings, 0);
}

void ptk_mlpf_start_close(ptk_mlpf_start *start)
{
    ptk_safetensors_close(start->file);
    json_decref(start->origin);
    json_decref(start->settings);
    *start = (ptk_mlpf_start){0};
}

bool ptk_mlpf_start_has_optimiser(const ptk_mlpf_start *start)
{
    return json_is_true(json_object_get(start->origin, "with_optimizer"));
}
