#include "train/trainer.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "io/file.h"
#include "train/checkpoint.h"
#include "train/metrics.h"
#include "train/prefetch.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <unistd.h>

typedef struct trainer {
    const ptk_trainable *model;
    const ptk_training_job *job;
    const ptk_recipe *recipe;
    ptk_training_state state;
    int64_t saved_step; /* of the latest checkpoint, or -1 */
    bool has_unsaved_progress;
    ptk_metrics metrics;
    ptk_prefetcher *batches;
    int lock;
} trainer;

PTK_PRINTF(2) static void note(const trainer *t, const char *format, ...)
{
    char text[2 * PTK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    t->job->observer.note(t->job->observer.self, text);
}

double ptk_loss_total(const ptk_loss *loss)
{
    double total = 0;
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        total += loss->terms[term];
    return total;
}

static bool is_asked_to_stop(const trainer *t)
{
    return t->job->observer.stop && atomic_load(t->job->observer.stop);
}

/* Validation always takes the same samples, the first of their split. */
static int64_t count_validation_samples(const trainer *t)
{
    return ptk_min(t->recipe->nvalid, t->model->validation_samples);
}

static ptk_status load_batch(const trainer *t, bool validation, int64_t number, void **batch)
{
    const int64_t size = t->recipe->batch_size, first = number * size;
    const int64_t count = validation ? ptk_min(size, count_validation_samples(t) - first) : size;
    int64_t *samples;
    PTK_TRY(PTK_ALLOCATE(samples, count));
    for (int64_t i = 0; i < count; i++)
        samples[i] = validation ? first + i : ptk_recipe_sample(t->recipe, t->model->training_samples, first + i);
    const ptk_status status = t->model->load(t->model->self, validation, samples, count, batch);
    free(samples);
    return status;
}

static ptk_status load_training_batch(void *context, int64_t number, void **batch)
{
    return load_batch(context, false, number, batch);
}

static ptk_status load_validation_batch(void *context, int64_t number, void **batch)
{
    return load_batch(context, true, number, batch);
}

static ptk_status add_loss_to_line(const trainer *t, const ptk_loss *loss, const char *prefix, json_t *line)
{
    char key[PTK_NAME_SIZE];
    snprintf(key, sizeof key, "%sloss", prefix);
    int failed = json_object_set_new(line, key, json_real(ptk_loss_total(loss)));
    for (int term = 0; t->model->term_names[term]; term++) {
        snprintf(key, sizeof key, "%s%s", prefix, t->model->term_names[term]);
        failed |= json_object_set_new(line, key, json_real(loss->terms[term]));
    }
    return failed ? ptk_fail(PTK_ERR_MEMORY, "cannot log the loss") : PTK_OK;
}

/* Merges the batches' terms as if they had been one batch. *complete is false if the run was asked to stop. */
static ptk_status measure_validation_loss(trainer *t, ptk_loss *merged, bool *complete)
{
    const int64_t count = ptk_ceil_div(count_validation_samples(t), t->recipe->batch_size);
    ptk_prefetcher *batches;
    PTK_TRY(ptk_prefetcher_start((ptk_batch_source){t, load_validation_batch, t->model->release}, 0, count, &batches));
    ptk_status status = PTK_OK;
    int64_t done = 0;
    for (; done < count && status == PTK_OK && !is_asked_to_stop(t); done++) {
        void *batch;
        ptk_loss loss = {0};
        status = ptk_prefetcher_next(batches, &batch);
        if (status == PTK_OK)
            status = t->model->evaluate(t->model->self, batch, false, &loss);
        for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++) {
            merged->terms[term] += loss.terms[term] * fmax(1, loss.counts[term]);
            merged->counts[term] += loss.counts[term];
        }
    }
    ptk_prefetcher_stop(batches);
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        merged->terms[term] /= fmax(1, merged->counts[term]);
    *complete = done == count;
    return status;
}

static bool is_over(const trainer *t)
{
    return t->state.step == t->recipe->num_steps || ptk_is_out_of_patience(t->recipe, &t->state.validation);
}

/* Only the next step shows whether the latest weights have diverged, so until the end they never stand alone. */
static ptk_status follow_up_checkpoint(const trainer *t)
{
    PTK_TRY(ptk_checkpoint_save_weights(ptk_run_path(t->job->folder, PTK_RUN_WEIGHTS).text, &t->state));
    return ptk_run_prune(t->job->folder, t->state.step, ptk_max(t->recipe->keep_checkpoints, is_over(t) ? 1 : 2));
}

/* The checkpoint comes first: the other files can be made again from it. */
static ptk_status save_checkpoint(trainer *t)
{
    PTK_TRY(ptk_metrics_sync(&t->metrics));
    PTK_TRY(ptk_checkpoint_save(ptk_run_checkpoint_path(t->job->folder, t->state.step).text, &t->state));
    t->saved_step = t->state.step;
    t->has_unsaved_progress = false;
    return follow_up_checkpoint(t);
}

static bool is_due(int64_t step, int64_t interval)
{
    return interval > 0 && step % interval == 0;
}

static bool is_validation_due(const trainer *t)
{
    const bool is_last = t->state.step == t->recipe->num_steps && t->recipe->val_freq > 0;
    return t->model->validation_samples > 0 && (is_last || is_due(t->state.step, t->recipe->val_freq));
}

static ptk_status validate(trainer *t, json_t *line, bool *complete)
{
    ptk_loss loss = {0};
    PTK_TRY(measure_validation_loss(t, &loss, complete));
    if (!*complete)
        return PTK_OK;
    if (!isfinite(ptk_loss_total(&loss)))
        return ptk_fail(PTK_ERR_NUMERIC, "the validation loss is not finite after step %" PRId64, t->state.step);
    PTK_TRY(add_loss_to_line(t, &loss, "val_", line));
    if (ptk_restart_if_sample_changed(&t->state.validation, count_validation_samples(t)))
        note(t, "validation now takes other events, so the best loss starts anew");
    if (!ptk_record_validation(&t->state.validation, t->state.step, ptk_loss_total(&loss)))
        return PTK_OK;
    return ptk_checkpoint_save_weights(ptk_run_path(t->job->folder, PTK_RUN_BEST).text, &t->state);
}

/* Validates the last step if that is due, and logs it. A validation that is cut short is done again on resuming. */
static ptk_status finish_step(trainer *t)
{
    json_t *line = t->state.unvalidated;
    bool complete = true;
    t->has_unsaved_progress = true;
    if (is_validation_due(t))
        PTK_TRY(validate(t, line, &complete));
    PTK_TRY(ptk_metrics_append(&t->metrics, line));
    t->job->observer.step(t->job->observer.self, line);
    if (!complete)
        return PTK_OK;
    json_decref(line);
    t->state.unvalidated = NULL;
    return is_due(t->state.step, t->recipe->checkpoint_freq) ? save_checkpoint(t) : PTK_OK;
}

static ptk_status take_step(trainer *t)
{
    const int64_t step = t->state.step + 1;
    void *batch;
    ptk_loss loss = {0};
    PTK_TRY(ptk_prefetcher_next(t->batches, &batch));
    PTK_TRY(t->model->evaluate(t->model->self, batch, true, &loss));
    if (!isfinite(ptk_loss_total(&loss)))
        return ptk_fail(PTK_ERR_NUMERIC, "the loss is not finite at step %" PRId64, step);
    const ptk_rate rate = ptk_schedule_rate(t->recipe, &t->state.validation, step);
    PTK_TRY(ptk_optimiser_step(&t->state.optimiser, step, rate));
    t->state.step = step;

    json_t *line = t->state.unvalidated = json_pack("{s:I}", "step", (json_int_t)step);
    PTK_TRY(add_loss_to_line(t, &loss, "", line));
    if (json_object_set_new(line, "lr", json_real(rate.lr)) != 0 ||
        json_object_set_new(line, t->model->size_name, json_integer(loss.size)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the step");
    return finish_step(t);
}

static ptk_status restore_latest(trainer *t)
{
    const char *folder = t->job->folder;
    for (int64_t step = ptk_run_checkpoint_before(folder, INT64_MAX);;) {
        const ptk_status status = ptk_checkpoint_load(ptk_run_checkpoint_path(folder, step).text, &t->state);
        if (status != PTK_ERR_INPUT)
            return status;
        step = ptk_run_checkpoint_before(folder, step);
        if (step < 0)
            return ptk_fail_within(status, "%s has no intact checkpoint. Restore one, or start again with --force",
                                   folder);
        note(t, "%s. Falling back on the checkpoint of step %" PRId64, ptk_error_message(), step);
    }
}

static ptk_status find_starting_point(trainer *t)
{
    const char *folder = t->job->folder;
    if (ptk_run_checkpoint_before(folder, INT64_MAX) < 0) {
        if (t->job->mode == PTK_RUN_RESUME)
            note(t, "%s has no checkpoint, so the run starts afresh", folder);
        t->has_unsaved_progress = true;
        return ptk_parameters_initialise(t->model->parameters, t->model->queue, (uint64_t)t->recipe->seed);
    }
    PTK_TRY(restore_latest(t));
    t->saved_step = t->state.step;
    if (t->state.step > t->recipe->num_steps)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%s has done %" PRId64 " steps already, more than the %" PRId64 " asked for. "
                        "--steps is the run's total",
                        folder, t->state.step, t->recipe->num_steps);
    note(t, "resuming after step %" PRId64, t->state.step);
    if (!ptk_path_exists(ptk_run_path(folder, PTK_RUN_METRICS).text))
        note(t, PTK_RUN_METRICS " is missing, so the log will lack the steps so far");
    return follow_up_checkpoint(t); /* a kill may have come before that was done */
}

/* A run is not given up for one that cannot even take its first step. */
static ptk_status try_first_batch(trainer *t)
{
    void *batch = NULL;
    const ptk_status status = load_training_batch(t, 0, &batch);
    t->model->release(batch);
    return status;
}

static ptk_status set_up(trainer *t)
{
    if (t->job->mode == PTK_RUN_REPLACE)
        PTK_TRY(try_first_batch(t));
    PTK_TRY(ptk_optimiser_start(&t->state.optimiser, t->recipe, t->model->parameters, t->model->queue));
    PTK_TRY(ptk_run_claim(t->job->folder, t->job->mode, &t->lock));
    PTK_TRY(find_starting_point(t));
    PTK_TRY(ptk_run_write_description(t->job->folder, t->job->description));
    PTK_TRY(ptk_metrics_open(&t->metrics, t->job->folder, t->state.step - (t->state.unvalidated != NULL)));
    return ptk_prefetcher_start((ptk_batch_source){t, load_training_batch, t->model->release}, t->state.step,
                                t->recipe->num_steps, &t->batches);
}

static bool should_go_on(const trainer *t)
{
    return !is_over(t) && (t->job->stop_at < 0 || t->state.step < t->job->stop_at) && !is_asked_to_stop(t);
}

static ptk_status run_steps(trainer *t)
{
    if (t->state.unvalidated)
        PTK_TRY(finish_step(t));
    while (should_go_on(t))
        PTK_TRY(take_step(t));
    return t->has_unsaved_progress ? save_checkpoint(t) : PTK_OK;
}

/* Saves what bad input has not touched, and says where the run can go on from. */
static ptk_status explain_failure(trainer *t, ptk_status status)
{
    char cause[PTK_MESSAGE_SIZE];
    snprintf(cause, sizeof cause, "%s", ptk_error_message());
    if ((status == PTK_ERR_INPUT || status == PTK_ERR_MEMORY) && t->has_unsaved_progress && t->state.step > 0)
        (void)save_checkpoint(t); /* the message says which one there is */
    const bool diverged = status == PTK_ERR_NUMERIC;
    const char *remedy = diverged ? ". Start again with a lower --lr and --force or another --out" : "";
    if (t->saved_step < 0)
        return ptk_fail(status, "%s%s. The run has no checkpoint yet", cause, remedy);
    const ptk_path latest = ptk_run_checkpoint_path(t->job->folder, t->saved_step);
    if (!diverged || t->saved_step < t->state.step)
        return ptk_fail(status, "%s%s. The last good checkpoint is %s", cause, remedy, latest.text);
    const int64_t earlier = ptk_run_checkpoint_before(t->job->folder, t->saved_step);
    return ptk_fail(status, "%s%s. That loss came from the weights of %s. The last good checkpoint before it is %s",
                    cause, remedy, latest.text,
                    earlier < 0 ? "none" : ptk_run_checkpoint_path(t->job->folder, earlier).text);
}

ptk_status ptk_train(const ptk_trainable *model, const ptk_training_job *job, ptk_training_result *result)
{
    trainer t = {
        .model = model,
        .job = job,
        .recipe = job->recipe,
        .state = {.parameters = model->parameters, .metadata = model->metadata},
        .saved_step = -1,
        .lock = -1,
    };
    ptk_status status = set_up(&t);
    if (status == PTK_OK && (status = run_steps(&t)) != PTK_OK)
        status = explain_failure(&t, status);

    *result = (ptk_training_result){t.state.step, PTK_TRAINING_PAUSED, t.state.validation.best_step,
                                    t.state.validation.best_loss};
    if (t.state.step == t.recipe->num_steps && !t.state.unvalidated)
        result->end = PTK_TRAINING_FINISHED;
    else if (ptk_is_out_of_patience(t.recipe, &t.state.validation))
        result->end = PTK_TRAINING_OUT_OF_PATIENCE;

    ptk_prefetcher_stop(t.batches);
    ptk_metrics_close(&t.metrics);
    ptk_optimiser_release(&t.state.optimiser);
    json_decref(t.state.unvalidated);
    if (t.lock >= 0)
        close(t.lock);
    return status;
}
