#include "base/arithmetic.h"
#include "cli/data_options.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/place.h"
#include "cli/progress.h"
#include "cli/sharing.h"
#include "mlpf/recipes/config_file.h"
#include "mlpf/training.h"
#include "mlpf/upstream/import.h"
#include "train/groups.h"
#include "train/schedule.h"

#include <inttypes.h>
#include <string.h>

typedef struct display {
    const context *c;
    const ptk_mlpf_training *training;
    progress bar;
    int64_t steps, events; /* since this job began */
} display;

static void show_note(void *self, const char *text)
{
    clear_progress(&((display *)self)->bar);
    tell("%s", text);
}

static void show_validation(int64_t step, const json_t *line)
{
    tell("validation after step %" PRId64 ": loss %.4f", step, json_real_value(json_object_get(line, "val_loss")));
    const char *name;
    json_t *value;
    json_object_foreach (json_object_get(line, "val_groups"), name, value)
        tell("  group %s: loss %.4f", name, json_real_value(value));
    json_object_foreach (json_object_get(line, "val_jets"), name, value) {
        const double matched = json_number_value(json_object_get(value, "match_frac"));
        if (matched > 0)
            tell("  jets of %s: median response %.3f, IQR %.3f, %.1f%% matched", name,
                 json_number_value(json_object_get(value, "med")), json_number_value(json_object_get(value, "iqr")),
                 100 * matched);
        else
            tell("  jets of %s: none matched", name);
    }
}

static void show_step(void *self, const json_t *line)
{
    display *d = self;
    const int64_t step = json_integer_value(json_object_get(line, "step"));
    if (d->c->json) {
        clear_progress(&d->bar);
        print_json_line(line);
    }
    d->events += ptk_group_of_step(&d->training->trainable, &d->training->recipe, step).batch_size;
    d->steps++;
    d->bar.events_per_unit = (d->events + d->steps / 2) / d->steps;
    update_progress(&d->bar, step, json_real_value(json_object_get(line, "loss")));
    if (json_object_get(line, "val_loss")) {
        clear_progress(&d->bar);
        show_validation(step, line);
    }
}

/* Flags win over the file. */
static ptk_status merge_config(const char *name, ptk_recipe_shorthand shorthand, json_t *settings)
{
    json_t *file;
    PTK_TRY(ptk_mlpf_load_config(name, settings, &file));
    if (shorthand.batch_per_rank)
        json_object_del(file, "batch_size");
    json_object_update_missing(settings, file);
    json_decref(file);
    return PTK_OK;
}

static void introduce_ranks(const context *c, const ptk_mlpf_training *training, ptk_recipe_shorthand shorthand)
{
    const ptk_recipe *recipe = &training->recipe;
    const int ranks = c->crew.size;
    const int64_t smallest = ptk_smallest_batch(&training->trainable, recipe);
    tell_sharing(&recipe->sharing, ranks);
    if (recipe->warmup_steps > recipe->num_steps)
        tell("warning: the run ends before its warm-up of %" PRId64 " steps does", recipe->warmup_steps);
    if (ptk_rate_scaling(recipe) != 1)
        tell("the rate is multiplied by %.4g, as it was chosen for a batch of %" PRId64, ptk_rate_scaling(recipe),
             recipe->lr_base_batch);
    if (shorthand.batch_per_rank && shorthand.batch_per_rank * ranks != recipe->batch_size)
        tell("the run keeps its batch of %" PRId64 " events, whatever --batch-per-rank now comes to",
             recipe->batch_size);
    if (smallest < ranks)
        tell("warning: a batch of %" PRId64 " leaves %" PRId64
             " of the %d ranks without events. Raise --batch, or give "
             "--batch-per-rank",
             smallest, ranks - smallest, ranks);
}

static void introduce_group(const ptk_group *group)
{
    char weight[32] = "";
    if (group->weight > 0)
        snprintf(weight, sizeof weight, ", weight %g", group->weight);
    tell("  group %s: %" PRId64 " events in batches of %" PRId64 "%s, and %" PRId64 " for validation", group->name,
         group->training_samples, group->batch_size, weight, group->validation_samples);
}

static void introduce_data(const ptk_mlpf_training *training)
{
    const ptk_chain *chains = training->data.chains;
    const ptk_dataset *first = ptk_mixture_first_part(&training->data);
    tell("data: %s, %" PRId64 " events in %s, %d columns",
         json_string_value(json_object_get(json_object_get(training->description, "data"), "name")), chains->events,
         first->split_names[first->split], first->features);
    for (int group = 0; group < training->trainable.group_count; group++)
        introduce_group(&training->groups[group]);
    if (training->data.location && training->data.definition.groups)
        tell("--data takes the place of the recipe's groups");
    for (const ptk_chain *chain = chains; chain < chains + PTK_COUNT(training->data.chains); chain++)
        for (int sample = 0; sample < chain->sample_count; sample++)
            for (int part = 0; part < chain->samples[sample].part_count; part++)
                tell_left_out(chain->samples[sample].parts[part]);
}

static void introduce(const context *c, const ptk_mlpf_training *training)
{
    const json_t *settings = json_object_get(training->description, "settings");
    tell_device(c->device);
    introduce_data(training);
    tell("model: %s %s for %s, %" PRId64 " parameters, %s", json_string_value(json_object_get(settings, "dialect")),
         json_string_value(json_object_get(settings, "conv_type")),
         json_string_value(json_object_get(settings, "dataset")), ptk_parameters_size(&training->model->parameters),
         json_string_value(json_object_get(settings, "dtype")));
    if (training->start.file)
        tell("starting from the weights%s of %s", training->trainable.continues_start ? " and the optimiser" : "",
             ptk_safetensors_path(training->start.file));
    const char *warning = training->start.file ? ptk_upstream_warning(training->start.file) : NULL;
    if (warning)
        tell("warning: %s", warning);
    char batch[32] = "one group's";
    if (ptk_count_groups(&training->trainable) == 1)
        snprintf(batch, sizeof batch, "%" PRId64, training->recipe.batch_size);
    tell("training: %" PRId64 " steps of %s events, %s at %g, %s", training->recipe.num_steps, batch,
         ptk_optimiser_names[training->recipe.optimizer], training->recipe.lr,
         json_string_value(json_object_get(settings, "lr_schedule")));
    if (!training->trainable.validation_samples && training->recipe.val_freq)
        tell("there is no separate test split, so the run will not validate");
}

static void conclude(context *c, const ptk_training_job *job, const ptk_training_result *result)
{
    if (result->end == PTK_TRAINING_PAUSED && result->stop)
        c->exit_status = EXIT_SIGNAL_BASE + result->stop;
    if (!is_first_rank(c))
        return;
    tell_pace(&result->pace, c->crew.size);
    if (job->trace)
        tell("timeline: %s", job->trace);
    if (result->end == PTK_TRAINING_PAUSED) {
        tell("stopped with a checkpoint after step %" PRId64 ". Add --resume to go on", result->step);
        return;
    }
    if (result->end == PTK_TRAINING_OUT_OF_PATIENCE)
        tell("stopped early after step %" PRId64 ": %" PRId64 " validations brought no improvement", result->step,
             job->recipe->patience);
    tell("weights: %s", ptk_run_path(job->folder, PTK_RUN_WEIGHTS).text);
    if (result->best_step)
        tell("best validation loss: %.4f after step %" PRId64 ", in %s", result->best_loss, result->best_step,
             ptk_run_path(job->folder, PTK_RUN_BEST).text);
}

static ptk_status train(context *c, const ptk_mlpf_training *training, ptk_training_job job)
{
    display d = {.c = c,
                 .training = training,
                 .bar = start_progress("step", training->recipe.num_steps, training->recipe.batch_size)};
    job.description = training->description;
    job.recipe = &training->recipe;
    job.observer = (ptk_training_observer){&d, show_note, show_step, job.observer.stop};
    json_t *build = describe_build(c);
    job.crew = &c->crew;
    job.build = build;
    ptk_training_result result;
    const ptk_status status = ptk_train(&training->trainable, &job, &result);
    json_decref(build);
    clear_progress(&d.bar);
    if (status == PTK_OK)
        conclude(c, &job, &result);
    return status;
}

static ptk_status refuse_both(const context *c, bool is_given, const char *flag, const char *key, const char *other)
{
    if (is_given && json_object_get(c->settings, key))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s and %s set the same thing. Give only one", flag, other);
    return PTK_OK;
}

static bool is_named_like_a_run_file(const char *path)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    return strcmp(name, PTK_RUN_DESCRIPTION) == 0 || strcmp(name, PTK_RUN_METRICS) == 0 ||
           strcmp(name, PTK_RUN_LOCK) == 0 || ptk_path_ends_with(name, ".safetensors");
}

static ptk_status check_trace(const char *path, ptk_run_mode mode)
{
    if (is_named_like_a_run_file(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is named like a file of a run. Choose another --trace", path);
    if (mode == PTK_RUN_NEW && ptk_path_exists(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists. Replace it with --force, or choose another --trace", path);
    /* One command line serves a whole chain of jobs, so each may replace the timeline of the one before. */
    if (mode == PTK_RUN_RESUME && ptk_path_exists(path) && !ptk_is_timeline(path))
        return ptk_fail(PTK_ERR_ARGUMENT, "%s exists, and is no timeline. Choose another --trace", path);
    return ptk_check_can_create(path);
}

static ptk_status check_request(const context *c, const ptk_training_job *job, ptk_recipe_shorthand shorthand,
                                const char *config)
{
    PTK_TRY(refuse_both(c, shorthand.batch_per_rank > 0, "--batch-per-rank", "batch_size", "--batch"));
    PTK_TRY(refuse_both(c, shorthand.epochs > 0, "--epochs", "num_steps", "--steps"));
    PTK_TRY(refuse_both(c, shorthand.warmup_epochs > 0, "--warmup-epochs", "warmup_steps", "--warmup"));
    if (config)
        PTK_TRY(merge_config(config, shorthand, c->settings));
    return job->trace && is_first_rank(c) ? check_trace(job->trace, job->mode) : PTK_OK;
}

ptk_status run_train(context *c)
{
    const char *workload = NULL, *config = NULL;
    bool resume = false, force = false;
    ptk_mlpf_training_request request = {.settings = c->settings, .crew = &c->crew};
    ptk_recipe_shorthand *shorthand = &request.shorthand;
    ptk_training_job job = {.stop_at = -1, .observer.stop = catch_stop_signals()};
    const option options[] = {
        {"WORKLOAD", NULL, "mlpf", true, .text = &workload},
        {"--data", "D", DATA_HELP "; or else a recipe's groups", .text = &request.data},
        DATA_OPTIONS(&request.data_options),
        {"--data-config", "LIST", "keep to these configurations of a recipe's samples, such as 1 or 1,2",
         .setting = "data_config"},
        {"--out", "RUN", "the folder for weights, checkpoints and the log", true, .text = &job.folder},
        {"--split", "S", "what to train on; train by default, else the only split", .text = &request.split},
        {"--preset", "P", "tiny, hits, cms or clic; the last two also with -calib, -v3, -gnn or -gnn-v3",
         .text = &request.preset},
        {"--config", "FILE", "JSON settings, upstream's hyperparameters.json, or a recipe such as pyg-cld-v1",
         .text = &config},
        {"--init", "MODEL", "start from the architecture and weights of a run or a file, ours or upstream's",
         .text = &request.start.model},
        {"--init-optimizer", NULL, "also go on from that model's optimiser, step and schedule",
         .flag = &request.start.with_optimiser},
        SET_OPTION,
        {"--steps", "N", "the run's total, and the schedule's horizon", .setting = "num_steps"},
        {"--epochs", "E", "the same, in passes over the data", .real = &shorthand->epochs, .min = 1e-9, .max = 1e9},
        {"--batch", "B", "events in a step, on all ranks together; of the first group, if there are several",
         .setting = "batch_size"},
        {"--batch-per-rank", "B", "the same, for each rank", .integer = &shorthand->batch_per_rank, .min = 1,
         .max = 1 << 24},
        {"--seed", "S", "for the first weights and the order of the events", .setting = "seed"},
        {"--optimizer", "O", "adamw (the default), lamb or sgd", .setting = "optimizer"},
        {"--lr", "X", "the learning rate", .setting = "lr"},
        {"--schedule", "S", "cosinedecay (the default), constant, onecycle or reduce_lr_on_plateau",
         .setting = "lr_schedule"},
        {"--lr-scaling", "S", "how the rate grows with the batch: none (the default), linear or sqrt",
         .setting = "lr_scaling"},
        {"--warmup", "N", "steps in which the rate rises to its full value", .setting = "warmup_steps"},
        {"--warmup-epochs", "E", "the same, in passes over the data", .real = &shorthand->warmup_epochs, .max = 1e9},
        {"--weight-decay", "X", "0.01 by default", .setting = "weight_decay"},
        {"--pad-multiple", "M", "give upstream's results for events padded to a multiple of M",
         .setting = "pad_to_multiple_elements"},
        {"--validate-every", "N", "steps between validations on the test split; 0 for none", .setting = "val_freq"},
        {"--validate-events", "N", "events in a validation, from each sample", .setting = "nvalid"},
        {"--patience", "N", "stop after N validations with no improvement", .setting = "patience"},
        {"--checkpoint-every", "N", "steps between checkpoints; 0 for only the last", .setting = "checkpoint_freq"},
        {"--keep-checkpoints", "N", "how many of the latest to keep, beside the best; 3 by default",
         .setting = "keep_checkpoints"},
        {"--trace", "FILE", "write a timeline of all ranks, for Perfetto", .text = &job.trace},
        {"--stop-at", "STEP", "pause after this step, with a checkpoint", .integer = &job.stop_at, .max = 1e9},
        {"--resume", NULL, "go on from the latest checkpoint in RUN", .flag = &resume},
        {"--force", NULL, "replace the run in RUN", .flag = &force},
        {.more = sharing_options},
    };
    PTK_TRY(start_shared_command(c, options, "mlpf --preset tiny --data toy:clic --out runs/toy"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(check_workload(workload, (const char *const[]){"mlpf", NULL}));
    if (resume && force)
        return ptk_fail(PTK_ERR_ARGUMENT, "--resume keeps a run and --force replaces it. Give only one");
    if (request.start.with_optimiser && !request.start.model)
        return ptk_fail(PTK_ERR_ARGUMENT, "--init-optimizer needs the model to take it from. Give --init too");
    request.start.folder = job.folder;
    job.mode = resume ? PTK_RUN_RESUME : force ? PTK_RUN_REPLACE : PTK_RUN_NEW;
    request.resumed_run = resume ? job.folder : NULL;
    PTK_TRY(ptk_crew_agree(&c->crew, check_request(c, &job, *shorthand, config)));

    ptk_mlpf_training training;
    ptk_status status = ptk_mlpf_training_open(&training, &request, c->device);
    if (status == PTK_OK && is_first_rank(c)) {
        introduce(c, &training);
        introduce_ranks(c, &training, *shorthand);
        warn_of_staged_gradients(c, &training.recipe.sharing);
    }
    if (status == PTK_OK)
        status = train(c, &training, job);
    ptk_mlpf_training_close(&training);
    return status;
}
