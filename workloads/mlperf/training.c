#include "mlperf/training.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/random.h"
#include "mlperf/referee.h"
#include "mlperf/rules.h"
#include "train/weights.h"

#include <string.h>

#define ORIGIN "init"

/* A run while it is opened. */
typedef struct opening {
    ptk_mlperf_training *training;
    const ptk_mlperf_training_request *request;
    json_t *stored, *settings; /* the description of the run so far; all that overrides the preset */
    const char *preset, *origin;
    ptk_recipe_shorthand lengths;
} opening;

static const char *given_or_stored(const char *given, const json_t *stored, const char *key)
{
    return given ? given : json_string_value(json_object_get(stored, key));
}

static ptk_status take_start(opening *o)
{
    json_t *own = NULL;
    PTK_TRY(ptk_run_open_weights(o->origin, &o->training->start));
    PTK_TRY(ptk_weights_check_format(o->training->start));
    const ptk_status status = ptk_mlperf_read_metadata(o->training->start, o->request->kind, &own);
    json_object_update_new(o->settings, own);
    return status;
}

/* Later layers win: the preset, the model that it starts from, the run so far, the request. */
static ptk_status layer_settings(opening *o)
{
    const ptk_mlperf_training_request *request = o->request;
    const ptk_setting *const *tables = ptk_mlperf_settings(request->kind);
    json_t *earlier = json_object_get(o->stored, "settings");
    if (earlier && ptk_settings_check(tables, earlier) != PTK_OK)
        return ptk_fail_within(PTK_ERR_INPUT, "%s/" PTK_RUN_DESCRIPTION, request->folder);
    if (ptk_settings_check(tables, request->settings) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "for %s", ptk_mlperf_titles[request->kind]);
    if (o->origin && !(o->stored && ptk_run_checkpoint_before(request->folder, INT64_MAX) >= 0))
        PTK_TRY(take_start(o));
    json_object_update(o->settings, earlier);
    json_object_update(o->settings, (json_t *)request->settings);
    return PTK_OK;
}

/* The preset's epochs count only where nothing else gives the steps. */
static double choose_epochs(const opening *o, double asked, const char *key, double usual)
{
    return asked > 0 ? asked : json_object_get(o->settings, key) ? 0 : usual;
}

static ptk_status configure(opening *o)
{
    const ptk_mlperf_training_request *request = o->request;
    ptk_mlperf_setup *setup = &o->training->setup;
    const int ranks = request->crew->size;
    o->preset = given_or_stored(request->preset, o->stored, "preset");
    o->preset = o->preset ? o->preset : *ptk_mlperf_preset_names[request->kind];
    o->origin = given_or_stored(request->start, o->stored, ORIGIN);
    PTK_TRY(ptk_run_check_workload(request->folder, o->stored, ptk_mlperf_names[request->kind]));
    PTK_TRY(ptk_mlperf_start_setup(setup, request->kind, o->preset, &o->lengths));
    PTK_TRY(layer_settings(o));
    ptk_mlperf_read_setup(setup, o->settings);
    o->lengths.epochs = choose_epochs(o, request->shorthand.epochs, "num_steps", o->lengths.epochs);
    o->lengths.warmup_epochs =
        choose_epochs(o, request->shorthand.warmup_epochs, "warmup_steps", o->lengths.warmup_epochs);
    const int64_t *grid = setup->method.partition.values;
    if (request->shorthand.batch_per_rank && !o->stored)
        setup->recipe.batch_size =
            request->shorthand.batch_per_rank * ptk_max(1, ranks / ptk_max(1, grid[0] * grid[1]));
    if (setup->recipe.batch_size > PTK_MAX_BATCH)
        return ptk_fail(PTK_ERR_ARGUMENT, "the batch of all ranks would be more than %d. Lower --batch-per-rank",
                        PTK_MAX_BATCH);
    if (request->stage && strcmp(request->data, "toy") == 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "--stage needs files. `partikern generate` writes toy samples as such");
    return ptk_check_setup(setup,
                           (ptk_run_facts){ranks, request->stage != NULL, json_object_get(o->settings, "seed") != NULL,
                                           o->origin || request->resumes});
}

static ptk_status create_model(const opening *o, ptk_device *device)
{
    ptk_mlperf_training *training = o->training;
    const ptk_mlperf_setup *setup = &training->setup;
    const ptk_crew *group = &training->group.crew;
    const ptk_partition partition = {
        group->size > 1 ? &training->group.peers : NULL,
        {(int32_t)setup->method.partition.values[0], (int32_t)setup->method.partition.values[1]}};
    if (o->request->stage && ptk_count_blocks(&partition) > 1 && ptk_comm_local_size(group->comm) != group->size)
        return ptk_fail(PTK_ERR_ARGUMENT, "the %d ranks of a cube lie on several nodes, which stage different samples",
                        group->size);
    PTK_TRY(ptk_image_model_create(&setup->config, partition, device, &training->model));
    PTK_TRY(ptk_gradskip_check(&setup->gradskip, &training->model->parameters, &setup->recipe));
    return ptk_mlperf_write_metadata(&setup->config, &training->metadata);
}

/* All that the rules allow before the clock starts. */
static ptk_status prepare(opening *o, ptk_device *device)
{
    ptk_mlperf_training *training = o->training;
    const ptk_mlperf_training_request *request = o->request;
    ptk_mlperf_setup *setup = &training->setup;
    const ptk_mlperf_method *method = &setup->method;
    const ptk_device_info *info = ptk_device_describe(device);
    ptk_crew *crew = request->crew;
    ptk_log_event(&training->logger, "init_start", NULL, NULL);
    PTK_TRY(ptk_crew_agree(crew, configure(o)));
    PTK_TRY(ptk_crew_check_alike(crew, o->settings));
    if (method->division == PTK_CLOSED_DIVISION)
        setup->recipe.seed = 1 + (int64_t)(ptk_mix(0, (uint64_t)(1e6 * ptk_read_clock(CLOCK_REALTIME))) >> 33);
    PTK_TRY(ptk_crew_broadcast(crew, &setup->recipe.seed, sizeof setup->recipe.seed, 0));
    PTK_TRY(ptk_node_crew_form(&training->node, crew));
    const int64_t together = method->partition.values[0] * method->partition.values[1] * method->batchnorm_group_size;
    PTK_TRY(ptk_peer_group_form(&training->group, crew, (int)together));
    ptk_log_submission(&training->logger, setup,
                       (ptk_submission){request->organisation ? request->organisation : "unnamed",
                                        request->platform ? request->platform : info->name, training->node.nodes,
                                        info->is_accelerator ? training->node.crew.size : 0});
    return ptk_crew_agree(crew, create_model(o, device));
}

static ptk_status open_data(const opening *o)
{
    ptk_mlperf_training *training = o->training;
    const ptk_mlperf_method *method = &training->setup.method;
    const ptk_image_data_request wanted = {
        .location = o->request->data,
        .stage = o->request->stage,
        .toy_samples = {method->toy_samples.values[0], method->toy_samples.values[1]},
        .cache_mb = method->cache_mb,
        .augments = method->augment,
        .needs_validation = method->target_quality > 0 && training->setup.recipe.val_freq != 0,
        .stop = o->request->stop,
        .config = &training->model->config,
        .partition = &training->model->partition,
        .recipe = &training->setup.recipe,
    };
    ptk_log_event(&training->logger, "init_stop", NULL, NULL);
    ptk_log_event(&training->logger, "run_start", NULL, NULL);
    training->started = ptk_seconds();
    if (wanted.stage)
        ptk_log_event(&training->logger, "staging_start", NULL, NULL);
    PTK_TRY(ptk_image_data_open(&training->data, &wanted, o->request->crew, &training->node));
    if (wanted.stage) {
        ptk_log_event(&training->logger, "staging_stop", NULL, NULL);
        training->staging_seconds = ptk_seconds() - training->started;
    }
    const double last_batch = (double)training->setup.recipe.batch_size / (double)training->data.totals[0];
    if (method->division == PTK_CLOSED_DIVISION && training->data.repeats - last_batch > PTK_TOLERABLE_REPEATS)
        return ptk_crew_agree(o->request->crew,
                              ptk_fail(PTK_ERR_ARGUMENT,
                                       "an epoch would draw %.0f%% more samples than there are, which the closed "
                                       "division forbids. Give the nodes equal shares, or --division open",
                                       100 * training->data.repeats));
    return PTK_OK;
}

/* What is staged where decides the batches, so a staged run resumes only on as many nodes and ranks. */
static ptk_status describe(const opening *o, int64_t samples)
{
    ptk_mlperf_training *training = o->training;
    const ptk_mlperf_training_request *request = o->request;
    char *whole = strcmp(request->data, "toy") == 0 ? NULL : realpath(request->data, NULL);
    json_decref(training->description);
    training->description = json_pack(
        "{s:s, s:s, s:{s:o, s:I, s:o*}, s:{}, s:o*}", "workload", ptk_mlperf_names[request->kind], "preset", o->preset,
        "data", "name", ptk_json_name(whole ? basename(whole) : request->data), "samples", (json_int_t)samples,
        "staged_on",
        request->stage ? json_sprintf("%d ranks of %d nodes", request->crew->size, training->node.nodes) : NULL,
        "settings", ORIGIN, o->origin ? ptk_json_name(o->origin) : NULL);
    free(whole);
    PTK_TRY(ptk_mlperf_write_setup(&training->setup, json_object_get(training->description, "settings")));
    return o->stored ? ptk_run_check_resumable(request->folder, o->stored, training->description,
                                               ptk_mlperf_settings(request->kind))
                     : PTK_OK;
}

static ptk_status make_trainable(const opening *o)
{
    ptk_mlperf_training *training = o->training;
    ptk_recipe *recipe = &training->setup.recipe;
    const int64_t epoch = training->data.steps_per_epoch;
    recipe->val_freq = recipe->val_freq < 0 ? epoch : recipe->val_freq;
    recipe->checkpoint_freq = recipe->checkpoint_freq < 0 ? epoch : recipe->checkpoint_freq;
    PTK_TRY(ptk_recipe_count_epochs(recipe, o->lengths, (double)epoch));
    ptk_trainable *t = &training->trainable;
    *t = ptk_image_model_as_trainable(training->model);
    t->metadata = training->metadata;
    t->start = training->start;
    t->gradskip = training->setup.gradskip.kind == PTK_NO_GRADSKIP ? NULL : &training->setup.gradskip;
    ptk_image_data_feed(&training->data, t);
    ptk_appoint_referee(training);
    ptk_log_settings(&training->logger, &training->setup, training->data.totals, epoch);
    ptk_log_epoch(&training->logger, 1);
    return describe(o, training->data.totals[0]);
}

ptk_status ptk_mlperf_training_open(ptk_mlperf_training *training, const ptk_mlperf_training_request *request,
                                    ptk_device *device)
{
    *training = (ptk_mlperf_training){.logger = {.is_active = request->crew->rank == 0, .folder = request->folder}};
    opening o = {training, request, .settings = json_object()};
    ptk_status status = ptk_run_share_description(request->crew, request->resumes ? request->folder : NULL, &o.stored);
    if (status == PTK_OK)
        status = prepare(&o, device);
    if (status == PTK_OK && o.stored) { /* before staging, which may take hours */
        const json_t *samples = json_object_get(json_object_get(o.stored, "data"), "samples");
        status = ptk_crew_agree(request->crew, describe(&o, json_integer_value(samples)));
    }
    if (status == PTK_OK)
        status = open_data(&o);
    if (status == PTK_OK)
        status = ptk_crew_agree(request->crew, make_trainable(&o));
    json_decref(o.stored);
    json_decref(o.settings);
    return status;
}

void ptk_mlperf_training_close(ptk_mlperf_training *training)
{
    ptk_image_data_close(&training->data);
    ptk_image_model_destroy(training->model);
    ptk_safetensors_close(training->start);
    ptk_peer_group_release(&training->group);
    ptk_node_crew_release(&training->node);
    ptk_mllogger_release(&training->logger);
    json_decref(training->description);
    json_decref(training->metadata);
}
