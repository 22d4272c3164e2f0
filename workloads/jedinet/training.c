#include "jedinet/training.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "jedinet/scores.h"
#include "train/groups.h"
#include "train/star.h"

static const ptk_setting *const SETTINGS[] = {ptk_jedinet_settings, ptk_recipe_settings, NULL};
#define ORIGIN "init"

static int64_t shuffle(void *data, uint64_t key, int64_t position)
{
    return ptk_jet_set_shuffle(((ptk_jedinet_training *)data)->splits, key, position);
}

static ptk_status load(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    ptk_jedinet_training *training = data;
    ptk_jet_batch *batch;
    PTK_TRY(ptk_jet_batch_reuse(storage, &batch));
    for (const ptk_sample *sample = samples; sample < samples + count; sample++) {
        ptk_labelled_jet jet;
        PTK_TRY(ptk_jet_set_read(&training->splits[validation], sample->index, &jet));
        PTK_TRY(ptk_jet_batch_add(batch, jet, training->model->config.slots, training->model->config.features));
    }
    return PTK_OK;
}

static ptk_status assess(void *assessor, ptk_crew *crew, const atomic_int *stop, json_t *figures, bool *is_complete)
{
    ptk_jedinet_training *training = assessor;
    const ptk_recipe *recipe = &training->recipe;
    const int64_t batch = ptk_ceil_div(recipe->batch_size, crew->size * recipe->sharing.accumulation_steps);
    ptk_jet_scores scores;
    int stopped = 0;
    ptk_status status = ptk_score_jets(
        (ptk_scoring){training->model, &training->splits[1], training->trainable.validation_samples, batch, crew, stop},
        &scores, &stopped);
    *is_complete = !stopped;
    if (status == PTK_OK && !stopped &&
        json_object_set_new(figures, "val_accuracy", json_real(ptk_jet_accuracy(&scores))))
        status = ptk_fail(PTK_ERR_MEMORY, "cannot log the accuracy");
    ptk_jet_scores_release(&scores);
    return status;
}

/* Later layers win: the preset, the data's width, the model that it starts from, the run so far, the request. */
static ptk_status layer_settings(const ptk_jedinet_training *training, const ptk_jedinet_training_request *request,
                                 const char *preset, const json_t *stored, json_t **out)
{
    const json_t *earlier = json_object_get(stored, "settings");
    PTK_TRY(ptk_jedinet_preset(preset, out));
    if (earlier && ptk_settings_check(SETTINGS, earlier) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s/" PTK_RUN_DESCRIPTION, request->resumed_run);
    if (ptk_settings_check(SETTINGS, request->settings) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "for JEDI-net");
    PTK_TRY(ptk_recipe_set_batch(*out, request->shorthand, request->crew->size));
    json_object_set_new(*out, "P", json_integer(training->splits->features));
    json_object_set_new(*out, "classes", json_integer(ptk_max(training->splits->classes, PTK_JET_CLASSES)));
    json_t *own = NULL;
    const ptk_status status = training->start ? ptk_jedinet_read_metadata(training->start, &own) : PTK_OK;
    json_object_update_new(*out, own);
    json_object_update(*out, (json_t *)earlier);
    json_object_update(*out, (json_t *)request->settings);
    return status;
}

static ptk_status configure(ptk_jedinet_training *training, const ptk_jedinet_training_request *request,
                            const char *preset, const json_t *stored, ptk_jedinet_config *config)
{
    json_t *settings = NULL;
    const ptk_status status = layer_settings(training, request, preset, stored, &settings);
    training->recipe = ptk_default_recipe;
    if (status == PTK_OK) {
        ptk_settings_read(ptk_recipe_settings, settings, &training->recipe);
        ptk_settings_read(ptk_jedinet_settings, settings, config);
    }
    json_decref(settings);
    PTK_TRY(status);
    return ptk_jet_set_check_model(training->splits, config);
}

static ptk_status make_trainable(ptk_jedinet_training *training, const ptk_jedinet_training_request *request)
{
    ptk_trainable *t = &training->trainable;
    const ptk_jet_set *splits = training->splits;
    if (training->recipe.val_freq && splits->held_out)
        PTK_TRY(ptk_jet_set_open(&training->splits[1], request->data, splits->held_out));
    PTK_TRY(ptk_jedinet_write_metadata(&training->model->config, &training->metadata));
    *t = ptk_jedinet_as_trainable(training->model);
    t->metadata = training->metadata;
    t->start = training->start;
    t->training_samples = splits[0].count;
    t->validation_samples = ptk_min(splits[1].count, training->recipe.nvalid);
    t->data_fingerprint = ptk_mix(splits[0].fingerprint, splits[1].fingerprint);
    t->data = t->assessor = training;
    t->shuffle = shuffle;
    t->load = load;
    t->assess = assess;
    const double batches = (double)ptk_batches_per_step(&training->recipe, request->crew->size);
    return ptk_recipe_count_epochs(&training->recipe, request->shorthand,
                                   ptk_steps_per_epoch(t, &training->recipe) / batches);
}

static ptk_status describe(ptk_jedinet_training *training, const char *preset, const char *origin)
{
    const ptk_jet_set *jets = training->splits;
    training->description =
        json_pack("{s:s, s:s, s:{s:o, s:s, s:I}, s:{}, s:o*}", "workload", "jedinet", "preset", preset, "data", "name",
                  ptk_json_name(jets->name), "split", jets->split, "jets", (json_int_t)jets->count, "settings", ORIGIN,
                  origin ? ptk_json_name(origin) : NULL);
    json_t *settings = json_object_get(training->description, "settings");
    PTK_TRY(ptk_settings_write(ptk_jedinet_settings, &training->model->config, settings));
    return ptk_settings_write(ptk_recipe_settings, &training->recipe, settings);
}

static const char *given_or_stored(const char *given, const json_t *stored, const char *key)
{
    return given ? given : json_string_value(json_object_get(stored, key));
}

static ptk_status open_alone(ptk_jedinet_training *training, const ptk_jedinet_training_request *request,
                             const json_t *stored, ptk_device *device)
{
    const char *preset = given_or_stored(request->preset, stored, "preset");
    const char *origin = given_or_stored(request->start, stored, ORIGIN);
    preset = preset ? preset : ptk_jedinet_preset_names[0];
    PTK_TRY(ptk_run_check_workload(request->resumed_run, stored, "jedinet"));
    PTK_TRY(ptk_jet_set_open(training->splits, request->data,
                             given_or_stored(request->split, json_object_get(stored, "data"), "split")));
    if (origin && !(stored && ptk_run_checkpoint_before(request->resumed_run, INT64_MAX) >= 0))
        PTK_TRY(ptk_run_open_weights(origin, &training->start));
    ptk_jedinet_config config = {0};
    PTK_TRY(configure(training, request, preset, stored, &config));
    PTK_TRY(ptk_jedinet_create(&config, device, &training->model));
    PTK_TRY(make_trainable(training, request));
    PTK_TRY(describe(training, preset, origin));
    if (stored)
        PTK_TRY(ptk_run_check_resumable(request->resumed_run, stored, training->description, SETTINGS));
    return ptk_recipe_check(&training->recipe);
}

ptk_status ptk_jedinet_training_open(ptk_jedinet_training *training, const ptk_jedinet_training_request *request,
                                     ptk_device *device)
{
    *training = (ptk_jedinet_training){0};
    json_t *stored;
    PTK_TRY(ptk_run_share_description(request->crew, request->resumed_run, &stored));
    const ptk_status status = ptk_crew_agree(request->crew, open_alone(training, request, stored, device));
    json_decref(stored);
    return status;
}

void ptk_jedinet_training_close(ptk_jedinet_training *training)
{
    ptk_jet_set_close(&training->splits[0]);
    ptk_jet_set_close(&training->splits[1]);
    ptk_safetensors_close(training->start);
    ptk_jedinet_destroy(training->model);
    json_decref(training->description);
    json_decref(training->metadata);
}
