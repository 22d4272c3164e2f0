#include "cli/train/session.h"

#include "base/arithmetic.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/place.h"
#include "cli/progress.h"
#include "cli/sharing.h"
#include "train/groups.h"
#include "train/star.h"

#include <inttypes.h>

const char *find_resumed_run(const train_request *asked)
{
    return asked->job.mode == PTK_RUN_RESUME ? asked->job.folder : NULL;
}

void merge_config(const context *c, const train_request *asked, json_t *file)
{
    if (asked->shorthand.batch_per_rank)
        json_object_del(file, "batch_size");
    json_object_update_missing(c->settings, file);
    json_decref(file);
}

ptk_status take_plain_config(const context *c, const train_request *asked)
{
    if (asked->continues_start || asked->data_options.data_dir || asked->data_options.partial)
        return ptk_fail(PTK_ERR_ARGUMENT, "--init-optimizer, --data-dir and --partial are for MLPF alone");
    json_t *file = NULL;
    if (asked->config)
        PTK_TRY(ptk_json_load(asked->config, &file));
    const bool is_usable = !file || json_is_object(file);
    merge_config(c, asked, file);
    if (!is_usable)
        return ptk_fail(PTK_ERR_INPUT, "%s holds no JSON object of settings", asked->config);
    return PTK_OK;
}

typedef struct display {
    const context *c;
    const ptk_trainable *model;
    const ptk_recipe *recipe;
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
    static const char *const FIGURES[][2] = {
        {"val_accuracy", "accuracy"}, {"val_mae", "mean absolute error"}, {"val_iou", "IoU"}};
    char quality[64] = "";
    for (int f = 0; f < PTK_COUNT(FIGURES); f++)
        if (json_object_get(line, FIGURES[f][0]))
            snprintf(quality, sizeof quality, ", %s %.3f", FIGURES[f][1],
                     json_real_value(json_object_get(line, FIGURES[f][0])));
    tell("validation after step %" PRId64 ": loss %.4f%s", step, json_real_value(json_object_get(line, "val_loss")),
         quality);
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
    d->events +=
        ptk_group_of_step(d->model, d->recipe, step).batch_size * ptk_batches_per_step(d->recipe, d->c->crew.size);
    d->steps++;
    d->bar.events_per_unit = (d->events + d->steps / 2) / d->steps;
    update_progress(&d->bar, step, json_real_value(json_object_get(line, "loss")));
    if (json_object_get(line, "val_loss")) {
        clear_progress(&d->bar);
        show_validation(step, line);
    }
}

static void introduce_recipe(const ptk_trainable *model, const ptk_recipe *recipe, const json_t *settings,
                             const char *unit)
{
    char batch[32] = "one group's";
    if (ptk_count_groups(model) == 1)
        snprintf(batch, sizeof batch, "%" PRId64, recipe->batch_size);
    tell("training: %" PRId64 " steps of %s %s, %s at %g, %s", recipe->num_steps, batch, unit,
         json_string_value(json_object_get(settings, "optimizer")), recipe->lr,
         json_string_value(json_object_get(settings, "lr_schedule")));
    if (!model->validation_samples && recipe->val_freq)
        tell("there is no separate test split, so the run will not validate");
}

static void introduce_ranks(const context *c, const ptk_trainable *model, const ptk_recipe *recipe,
                            ptk_recipe_shorthand shorthand, const char *unit)
{
    const int ranks = ptk_has_master(recipe) ? (int)recipe->roles.worker_ranks : c->crew.size;
    const int64_t smallest = ptk_smallest_batch(model, recipe);
    tell_roles(&recipe->roles, c->crew.size);
    tell_sharing(&recipe->sharing, ranks);
    if (recipe->warmup_steps > recipe->num_steps)
        tell("warning: the run ends before its warm-up of %" PRId64 " steps does", recipe->warmup_steps);
    if (ptk_rate_scaling(recipe) != 1)
        tell("the rate is multiplied by %.4g, as it was chosen for a batch of %" PRId64, ptk_rate_scaling(recipe),
             recipe->lr_base_batch);
    if (model->shares_samples)
        return;
    if (shorthand.batch_per_rank && shorthand.batch_per_rank * ranks != recipe->batch_size)
        tell("the run keeps its batch of %" PRId64 " %s, whatever --batch-per-rank now comes to", recipe->batch_size,
             unit);
    if (smallest < ranks)
        tell("warning: a batch of %" PRId64 " leaves %" PRId64 " of the %d ranks without %s. Raise --batch%s", smallest,
             ranks - smallest, ranks, unit, ptk_has_master(recipe) ? "" : ", or give --batch-per-rank");
}

static void conclude(context *c, const ptk_training_job *job, const ptk_training_result *result)
{
    if (result->end == PTK_TRAINING_PAUSED && result->stop)
        c->exit_status = EXIT_SIGNAL_BASE + result->stop;
    if (!is_first_rank(c))
        return;
    tell_pace(&result->pace, ptk_has_master(job->recipe) ? 1 : c->crew.size);
    if (job->trace)
        tell("timeline: %s", job->trace);
    if (result->end == PTK_TRAINING_PAUSED) {
        tell("stopped with a checkpoint after step %" PRId64 ". Add --resume to go on", result->step);
        return;
    }
    if (result->end == PTK_TRAINING_OUT_OF_PATIENCE)
        tell("stopped early after step %" PRId64 ": %" PRId64 " validations brought no improvement", result->step,
             job->recipe->patience);
    if (result->end == PTK_TRAINING_MET_TARGET)
        tell("the target is met after step %" PRId64, result->step);
    tell("weights: %s", ptk_run_path(job->folder, PTK_RUN_WEIGHTS).text);
    if (result->best_step)
        tell("best validation loss: %.4f after step %" PRId64 ", in %s", result->best_loss, result->best_step,
             ptk_run_path(job->folder, PTK_RUN_BEST).text);
}

static ptk_status check_roles(const context *c, const train_request *asked, const ptk_recipe *recipe)
{
    if (!ptk_has_master(recipe))
        return PTK_OK;
    if (asked->shorthand.batch_per_rank)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "under --rule %s, --batch is that of each worker. Give it, and not "
                        "--batch-per-rank",
                        ptk_rule_names[recipe->roles.rule]);
    return ptk_count_workers(recipe, c->crew.size, &(int){0});
}

ptk_status run_session(context *c, const train_request *asked, const ptk_trainable *model, const ptk_recipe *recipe,
                       const json_t *description, const char *unit)
{
    PTK_TRY(ptk_crew_agree(&c->crew, check_roles(c, asked, recipe)));
    if (is_first_rank(c)) {
        introduce_recipe(model, recipe, json_object_get(description, "settings"), unit);
        introduce_ranks(c, model, recipe, asked->shorthand, unit);
        warn_of_staged_gradients(c, &recipe->sharing);
    }
    display d = {c, model, recipe, .bar = start_progress("step", recipe->num_steps, recipe->batch_size)};
    json_t *build = describe_build(c);
    ptk_training_job job = asked->job;
    job.description = description;
    job.recipe = recipe;
    job.observer = (ptk_training_observer){&d, show_note, show_step, job.observer.stop};
    job.crew = &c->crew;
    job.build = build;
    ptk_training_result result;
    const ptk_status status = ptk_train(model, &job, &result);
    json_decref(build);
    clear_progress(&d.bar);
    if (status == PTK_OK)
        conclude(c, &job, &result);
    return status;
}
