#include "mlpf/training.h"

#include "base/arithmetic.h"
#include "base/random.h"
#include "mlpf/capacity.h"
#include "mlpf/feed.h"
#include "mlpf/presets.h"
#include "train/groups.h"
#include "train/star.h"

#include <inttypes.h>

/* A larger batch would be no faster for jets, and would take another plan's worth of memory. */
enum { DEFAULT_JET_EVENTS = 100, MOST_JET_BATCH = 16 };

static const ptk_setting JET_SETTINGS[] = {
    {.key = "ntest",
     .kind = PTK_SETTING_INTEGER,
     .adjustable = true,
     .offset = offsetof(ptk_validation_jets, events),
     .max = 1e9},
    {0},
};

const ptk_setting *const ptk_mlpf_training_settings[] = {ptk_mlpf_architecture_settings,
                                                         ptk_mlpf_usage_settings,
                                                         ptk_recipe_settings,
                                                         JET_SETTINGS,
                                                         ptk_data_definition_settings,
                                                         NULL};

static void count_batch(const void *batch, ptk_loss *totals)
{
    ptk_mlpf_count(batch, totals);
}

static ptk_status stage(void *model, const void *batch, const double *counts)
{
    return ptk_mlpf_stage(model, batch, counts);
}

static ptk_status submit(void *model, const void *batch, const ptk_pass *pass)
{
    return ptk_mlpf_submit_pass(model, batch, pass);
}

static ptk_status collect(void *model, int64_t turn, ptk_loss *loss)
{
    return ptk_mlpf_collect_loss(model, turn, loss);
}

/* The longer the event, the more of backward lies between the gradients of two blocks. */
static ptk_status count_flops(void *model, ptk_gradient_progress *flops)
{
    enum { LONG_EVENT = 4096 };
    return ptk_mlpf_count_training(model, LONG_EVENT, flops);
}

ptk_trainable ptk_mlpf_as_trainable(ptk_mlpf_model *model)
{
    return (ptk_trainable){
        .self = model,
        .queue = model->queue,
        .parameters = &model->parameters,
        .term_names = ptk_mlpf_loss_names(&model->config),
        .term_weights = ptk_mlpf_task_weights_name(&model->config),
        .calibration = model->config.task_loss_weights,
        .size_name = "elements",
        .count = count_batch,
        .count_flops = count_flops,
        .stage = stage,
        .submit = submit,
        .collect = collect,
    };
}

/* Beside a model, a preset lends only its recipe. The run is for the detector that its data names, if the model can
 * read that. */
static ptk_status layer_start(const ptk_mlpf_training *training, const ptk_mlpf_training_request *request,
                              json_t *settings)
{
    const json_t *own = training->start.settings;
    if (ptk_mlpf_check_same_model(own, settings) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "--init does not fit --preset");
    const bool has_own_batch = request->shorthand.batch_per_rank || training->data.definition.groups;
    json_t *batch = json_incref(has_own_batch ? json_object_get(settings, "batch_size") : NULL);
    json_object_update(settings, (json_t *)own);
    json_object_set_new(settings, "batch_size", batch);
    ptk_mlpf_config model = {.dataset = PTK_DETECTOR_UNKNOWN};
    ptk_settings_read(ptk_mlpf_architecture_settings, own, &model);
    const ptk_dataset *data = ptk_mixture_first_part(&training->data);
    const ptk_detector found = data->is_detector_guessed ? PTK_DETECTOR_UNKNOWN : data->detector;
    if (found != PTK_DETECTOR_UNKNOWN && model.dataset != PTK_DETECTOR_UNKNOWN &&
        ptk_detector_layout(found) == ptk_detector_layout(model.dataset))
        json_object_set_new(settings, "dataset", json_string(ptk_detector_names[found]));
    return PTK_OK;
}

/* Later layers win: the preset, the first group's batch, the model that it starts from, the run so far, the request. */
static ptk_status layer_settings(const ptk_mlpf_training *training, const ptk_mlpf_training_request *request,
                                 const char *preset_name, const json_t *stored, json_t **out)
{
    const ptk_mlpf_preset *preset;
    PTK_TRY(ptk_mlpf_find_preset(preset_name, &preset));
    PTK_TRY(ptk_mlpf_preset_settings(preset, out));
    const ptk_group_definition *first = training->data.definition.groups;
    if (first)
        json_object_set_new(*out, "batch_size", json_integer(first->batch_size));
    PTK_TRY(ptk_recipe_set_batch(*out, request->shorthand, request->crew ? request->crew->size : 1));
    if (training->start.settings)
        PTK_TRY(layer_start(training, request, *out));
    json_object_update(*out, json_object_get(stored, "settings"));
    json_object_update(*out, (json_t *)request->settings);
    return PTK_OK;
}

static ptk_status open_data(ptk_mixture *data, const ptk_mlpf_training_request *request, const json_t *stored)
{
    const json_t *earlier = json_object_get(stored, "settings");
    if (earlier && ptk_settings_check(ptk_mlpf_training_settings, earlier) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s/" PTK_RUN_DESCRIPTION, request->resumed_run);
    const json_t *old = json_object_get(earlier, "groups"), *wanted = json_object_get(request->settings, "groups");
    if (old && wanted && !json_equal(old, wanted))
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%s was started with other groups, which its " PTK_RUN_DESCRIPTION " lists. Leave out "
                        "--config, or start again with --force or another --out",
                        request->resumed_run);
    *data = (ptk_mixture){.location = request->data, .options = request->data_options};
    PTK_TRY(ptk_data_definition_read(&data->definition, earlier, request->settings));
    if (!data->location && !data->definition.groups)
        return ptk_fail(PTK_ERR_ARGUMENT, "train needs --data, such as toy:clic or a dataset's folder, or a --config "
                                          "with groups of datasets, such as pyg-cld-v1");
    const char *split = json_string_value(json_object_get(json_object_get(stored, "data"), "split"));
    return ptk_mixture_open(data, request->split ? request->split : split);
}

static ptk_status configure(ptk_mlpf_training *training, const ptk_mlpf_training_request *request, const char *preset,
                            const json_t *stored, ptk_mlpf_config *config)
{
    json_t *settings = NULL;
    ptk_status status = layer_settings(training, request, preset, stored, &settings);
    if (status == PTK_OK) {
        training->recipe = ptk_default_recipe;
        training->jets.events = DEFAULT_JET_EVENTS;
        ptk_settings_read(ptk_recipe_settings, settings, &training->recipe);
        ptk_settings_read(JET_SETTINGS, settings, &training->jets);
        status = ptk_mlpf_configure(settings, ptk_mixture_first_part(&training->data), config);
    }
    json_decref(settings);
    return status;
}

static ptk_status open_validation(ptk_mlpf_training *training)
{
    const ptk_recipe *recipe = &training->recipe;
    const ptk_status status = recipe->val_freq ? ptk_mixture_open_validation(&training->data, recipe->nvalid) : PTK_OK;
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "for validation, which --validate-every 0 turns off");
}

/* The run's batch is the first group's, and the others keep their proportion to it. */
static ptk_status join_group(ptk_mlpf_training *training, int number)
{
    const ptk_group_definition *first = training->data.definition.groups, *own = first + number;
    const int64_t batch = (own->batch_size * training->recipe.batch_size + first->batch_size / 2) / first->batch_size;
    if (batch > PTK_MAX_BATCH)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "the group %s would have a batch of %" PRId64 ", and the limit is %d. Lower --batch", own->name,
                        batch, PTK_MAX_BATCH);
    ptk_mlpf_reader *reader = &training->readers[number];
    *reader = ptk_mlpf_reader_of(&training->data, number, &training->model->config);
    training->groups[number] =
        (ptk_group){own->name, reader, ptk_max(batch, 1), own->weight, reader->count[0], reader->count[1]};
    return PTK_OK;
}

static ptk_status join_data(ptk_mlpf_training *training)
{
    ptk_trainable *trainable = &training->trainable;
    const ptk_chain *trained = &training->data.chains[0], *held_out = &training->data.chains[1];
    trainable->training_samples = trained->events;
    trainable->validation_samples = held_out->events;
    if (held_out->is_partial)
        trainable->validation_part = 1 + (int64_t)(held_out->fingerprint % PTK_MAX_VALIDATION_PART);
    trainable->data_fingerprint = ptk_mix(trained->fingerprint, held_out->fingerprint);
    ptk_mlpf_read_with_readers(trainable);
    if (training->data.location) {
        training->readers[0] = ptk_mlpf_reader_of(&training->data, 0, &training->model->config);
        trainable->data = training->readers;
        return PTK_OK;
    }
    trainable->groups = training->groups;
    trainable->group_count = training->data.definition.group_count;
    for (int group = 0; group < trainable->group_count; group++)
        PTK_TRY(join_group(training, group));
    return PTK_OK;
}

static void join_jets(ptk_mlpf_training *training, int ranks)
{
    const int64_t passes = ranks * training->recipe.sharing.accumulation_steps;
    const int64_t batch = ptk_ceil_div(ptk_smallest_batch(&training->trainable, &training->recipe), passes);
    ptk_validation_jets *jets = &training->jets;
    *jets =
        (ptk_validation_jets){training->model, &training->data.chains[1], jets->events, ptk_min(batch, MOST_JET_BATCH)};
    training->trainable.assessor = jets;
    training->trainable.assess = jets->events ? ptk_validation_jets_assess : NULL;
}

static ptk_status make_trainable(ptk_mlpf_training *training, const ptk_mlpf_training_request *request)
{
    ptk_trainable *trainable = &training->trainable;
    *trainable = ptk_mlpf_as_trainable(training->model);
    PTK_TRY(ptk_mlpf_model_metadata(&training->model->config, &training->metadata));
    trainable->metadata = training->metadata;
    trainable->start = training->start.file;
    trainable->continues_start = ptk_mlpf_start_has_optimiser(&training->start);
    PTK_TRY(join_data(training));
    const int ranks = request->crew ? request->crew->size : 1;
    join_jets(training, ranks);
    return ptk_recipe_count_epochs(&training->recipe, request->shorthand,
                                   ptk_steps_per_epoch(trainable, &training->recipe) /
                                       (double)ptk_batches_per_step(&training->recipe, ranks));
}

static ptk_status describe(ptk_mlpf_training *training, const char *preset, const ptk_mlpf_config *config)
{
    training->description = json_pack("{s:s, s:s, s:o, s:{}}", "workload", "mlpf", "preset", preset, "data",
                                      ptk_mixture_describe(&training->data), "settings");
    json_object_set(training->description, PTK_MLPF_ORIGIN, training->start.origin);
    json_t *settings = json_object_get(training->description, "settings");
    PTK_TRY(ptk_settings_write(ptk_mlpf_architecture_settings, config, settings));
    PTK_TRY(ptk_settings_write(ptk_mlpf_usage_settings, config, settings));
    PTK_TRY(ptk_settings_write(ptk_recipe_settings, &training->recipe, settings));
    PTK_TRY(ptk_settings_write(JET_SETTINGS, &training->jets, settings));
    if (!training->data.location && json_object_update(settings, training->data.definition.settings) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot store the groups");
    return PTK_OK;
}

static const char *choose_preset(const ptk_mlpf_training *training, const char *asked, const json_t *stored)
{
    const char *preset = asked ? asked : json_string_value(json_object_get(stored, "preset"));
    return preset ? preset : ptk_mlpf_default_preset(ptk_mixture_first_part(&training->data)->detector);
}

static ptk_status open_alone(ptk_mlpf_training *training, const ptk_mlpf_training_request *request,
                             const json_t *stored, ptk_device *device)
{
    PTK_TRY(ptk_run_check_workload(request->resumed_run, stored, "mlpf"));
    PTK_TRY(open_data(&training->data, request, stored));
    const char *preset = choose_preset(training, request->preset, stored);
    ptk_mlpf_config config;
    PTK_TRY(configure(training, request, preset, stored, &config));
    PTK_TRY(open_validation(training));
    PTK_TRY(ptk_mlpf_model_create(&config, device, &training->model));
    PTK_TRY(make_trainable(training, request));
    PTK_TRY(describe(training, preset, &config));
    if (stored)
        PTK_TRY(
            ptk_run_check_resumable(request->resumed_run, stored, training->description, ptk_mlpf_training_settings));
    PTK_TRY(ptk_recipe_check(&training->recipe));
    return ptk_mixture_check_model(&training->data, &config);
}

ptk_status ptk_mlpf_training_open(ptk_mlpf_training *training, const ptk_mlpf_training_request *request,
                                  ptk_device *device)
{
    *training = (ptk_mlpf_training){0};
    ptk_crew alone = ptk_crew_of(NULL), *crew = request->crew ? request->crew : &alone;
    json_t *stored;
    PTK_TRY(ptk_run_share_description(crew, request->resumed_run, &stored));
    ptk_status status = ptk_mlpf_start_open(&training->start, request->start, stored, request->settings, crew);
    if (status == PTK_OK)
        status = ptk_crew_agree(crew, open_alone(training, request, request->resumed_run ? stored : NULL, device));
    json_decref(stored);
    return status;
}

void ptk_mlpf_training_close(ptk_mlpf_training *training)
{
    for (int group = 0; group < PTK_MAX_GROUPS; group++)
        ptk_mlpf_reader_release(&training->readers[group]);
    ptk_mixture_close(&training->data);
    ptk_mlpf_start_close(&training->start);
    ptk_mlpf_model_destroy(training->model);
    json_decref(training->description);
    json_decref(training->metadata);
}
