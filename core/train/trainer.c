#include "train/trainer.h"

#include "base/arithmetic.h"
#include "io/file.h"
#include "train/advice.h"
#include "train/archive.h"
#include "train/groups.h"
#include "train/master.h"
#include "train/replicas.h"
#include "train/validation.h"
#include "train/worker.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

/* All ranks make the same decisions from the same figures. Only the first has an archive. */
typedef struct trainer {
    const ptk_trainable *model;
    const ptk_training_job *job;
    const ptk_recipe *recipe;
    ptk_crew *crew;
    ptk_master *master; /* if set, this rank is its whole crew, and workers compute the steps */

    ptk_progress progress; /* as it will be when the queue has drained */
    int64_t settled_step;  /* the last whose loss has been seen, and found finite */
    bool has_unsaved_progress;
    atomic_int stop; /* once all ranks know of it */

    ptk_stepper stepper;
    ptk_calibration calibration;
    ptk_feeder *feeder;
    ptk_snapshot snapshot;
    ptk_archive archive;
    ptk_pace pace;
    ptk_timeline *timeline;
} trainer;

static bool is_first(const trainer *t)
{
    return t->crew->rank == 0;
}

PTK_PRINTF(2) static void note(const trainer *t, const char *format, ...)
{
    char text[2 * PTK_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (is_first(t))
        t->job->observer.note(t->job->observer.self, text);
}

/* A collective, for when the ranks have learnt that one of them was asked to stop. */
static ptk_status heed_stop(trainer *t)
{
    double stop = t->job->observer.stop ? atomic_load(t->job->observer.stop) : 0;
    stop = t->master ? fmax(stop, t->master->stop) : stop;
    PTK_TRY(ptk_crew_reduce(t->crew, &stop, 1, PTK_MAXIMUM));
    atomic_store(&t->stop, (int)stop);
    return PTK_OK;
}

static bool has_met_target(const trainer *t)
{
    const double quality = t->progress.validation.quality;
    return quality != 0 && t->model->meets_target && t->model->meets_target(t->model->assessor, quality);
}

static bool is_over(const trainer *t)
{
    return t->progress.step == t->recipe->num_steps || has_met_target(t) ||
           ptk_is_out_of_patience(t->recipe, &t->progress.validation);
}

/* Only the next step shows whether the latest weights have diverged, so until the end they never stand alone. */
static int64_t count_kept_checkpoints(const trainer *t)
{
    return ptk_max(t->recipe->keep_checkpoints, is_over(t) ? 1 : 2);
}

static void copy_progress(ptk_progress *to, const ptk_progress *from)
{
    json_decref(to->unvalidated);
    *to = *from;
    to->unvalidated = json_deep_copy(from->unvalidated);
}

static ptk_status save(trainer *t, bool as_best, bool as_checkpoint)
{
    ptk_pace_enter(&t->pace, PTK_PHASE_CHECKPOINT, "checkpoint", t->progress.step);
    PTK_TRY(ptk_archive_await(&t->archive));
    PTK_TRY(ptk_replicas_average_state(&t->stepper));
    PTK_TRY(ptk_replicas_capture(&t->stepper, as_checkpoint, &t->snapshot));
    copy_progress(&t->snapshot.progress, &t->progress);
    t->has_unsaved_progress &= !as_checkpoint;
    const ptk_archive_order order = {as_best, as_checkpoint, as_checkpoint, count_kept_checkpoints(t)};
    return is_first(t) ? ptk_archive_store(&t->archive, &t->snapshot, order) : PTK_OK;
}

static bool is_due(int64_t step, int64_t interval)
{
    return interval > 0 && step % interval == 0;
}

static bool is_validation_due(const trainer *t, int64_t step)
{
    const bool is_last = step == t->recipe->num_steps && t->recipe->val_freq > 0;
    return t->model->validation_samples > 0 && (is_last || is_due(step, t->recipe->val_freq));
}

static ptk_status record_validation(trainer *t, ptk_validation_result *result, json_t *line, bool *is_best)
{
    const double loss = ptk_loss_total(&result->loss);
    if (!isfinite(loss)) {
        t->crew->has_failed_together = true;
        return ptk_fail(PTK_ERR_NUMERIC, "the validation loss is not finite after step %" PRId64, t->progress.step);
    }
    result->loss.weights = t->calibration.weights;
    PTK_TRY(ptk_metrics_add_loss(t->model, &result->loss, "val_", line));
    if (json_object_update(line, result->figures) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the validation");
    if (ptk_restart_if_sample_changed(&t->progress.validation, result->samples, t->model->validation_part))
        note(t, "validation now takes other events, so the best loss starts anew");
    *is_best = ptk_record_validation(&t->progress.validation, t->progress.step, loss);
    if (t->model->quality_name)
        t->progress.validation.quality = json_number_value(json_object_get(line, t->model->quality_name));
    return PTK_OK;
}

static ptk_status validate(trainer *t, json_t *line, bool *complete, bool *is_best)
{
    const atomic_int *stop = atomic_load(&t->stop) ? &t->stop : t->job->observer.stop;
    ptk_pace_enter(&t->pace, PTK_PHASE_VALIDATION, "validation", t->progress.step);
    PTK_TRY(ptk_replicas_average_state(&t->stepper));
    ptk_validation_result result;
    ptk_status status = ptk_validation_measure((ptk_validation){t->model, t->recipe, t->crew, stop}, &result);
    *complete = result.is_complete;
    if (status == PTK_OK)
        status = *complete ? record_validation(t, &result, line, is_best) : heed_stop(t);
    json_decref(result.figures);
    return status;
}

/* Validates the settled step if that is due, and logs it. A validation that is cut short is done again on resuming. */
static ptk_status finish_step(trainer *t)
{
    json_t *line = t->progress.unvalidated;
    bool complete = true, is_best = false;
    t->has_unsaved_progress = true;
    if (t->model->end_step)
        PTK_TRY(t->model->end_step(t->model->assessor, t->settled_step, is_validation_due(t, t->settled_step)));
    if (is_validation_due(t, t->settled_step))
        PTK_TRY(validate(t, line, &complete, &is_best));
    if (is_first(t)) {
        PTK_TRY(ptk_metrics_append(&t->archive.metrics, line));
        t->job->observer.step(t->job->observer.self, line);
    }
    if (!complete)
        return PTK_OK;
    json_decref(line);
    t->progress.unvalidated = NULL;
    const bool is_last = t->settled_step == t->progress.step && is_over(t);
    const bool is_checkpoint_due = is_last || is_due(t->settled_step, t->recipe->checkpoint_freq);
    return is_best || is_checkpoint_due ? save(t, is_best, is_checkpoint_due) : ptk_archive_poll(&t->archive);
}

/* The rate follows from the step and the validations, and none of those comes between a step and its log line. */
static ptk_rate find_rate(const trainer *t, int64_t step)
{
    if (t->model->schedule)
        return t->model->schedule(t->model->assessor, step);
    return ptk_schedule_rate(t->recipe, &t->progress.validation, step);
}

static ptk_status run_step(trainer *t, int64_t step)
{
    if (t->master)
        return ptk_master_step(t->master, &t->stepper, step, find_rate(t, step));
    const ptk_step_input *input;
    ptk_pace_enter(&t->pace, PTK_PHASE_INPUT, "await input", step);
    PTK_TRY(ptk_feeder_next(t->feeder, &input));
    return ptk_stepper_run(&t->stepper, step, find_rate(t, step), input, ptk_feeder_peek(t->feeder));
}

static ptk_status enqueue_step(trainer *t)
{
    PTK_TRY(run_step(t, t->progress.step + 1));
    const int64_t step = ++t->progress.step;
    t->progress.validation.quality = 0;
    if (t->master)
        return ptk_master_answer(t->master, &t->pace, step, find_rate(t, step + 1));
    return t->stepper.is_any_stopping ? heed_stop(t) : PTK_OK;
}

static ptk_status log_group(const trainer *t, int64_t step, json_t *line)
{
    const char *name = ptk_group_of_step(t->model, t->recipe, step).name;
    if (name && json_object_set_new(line, "group", json_string(name)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the step's group");
    return PTK_OK;
}

static ptk_status skip_gradients(trainer *t, int64_t step)
{
    ptk_gradskip_state *state = &t->progress.gradskip;
    const int64_t before = state->halted;
    PTK_TRY(ptk_gradskip_observe(t->model->gradskip, state, &t->stepper.optimiser, step));
    if (state->halted > before)
        note(t, "GradSkip: the first %" PRId64 " tensors stop training after step %" PRId64, state->halted, step);
    return PTK_OK;
}

/* Waits for the oldest step in flight, checks it and logs it. */
static ptk_status settle_step(trainer *t)
{
    const int64_t step = t->settled_step + 1;
    ptk_loss loss;
    ptk_scaler scaler;
    PTK_TRY(ptk_stepper_settle(&t->stepper, step, &loss, &scaler));
    loss = t->master ? t->master->loss : loss;
    loss.weights = t->calibration.weights;
    PTK_TRY(ptk_metrics_describe_step(t->model, step, &loss, find_rate(t, step).lr, &scaler, &t->progress.unvalidated));
    PTK_TRY(t->master ? ptk_master_describe_step(t->master, t->progress.unvalidated)
                      : log_group(t, step, t->progress.unvalidated));
    PTK_TRY(ptk_calibration_observe(&t->calibration, &t->progress.calibration, step, &loss, t->model->queue));
    if (ptk_calibration_ends_at(&t->calibration, step)) {
        note(t, "the terms of the loss now have their calibrated weights, so the loss jumps");
        ptk_forget_validations(&t->progress.validation);
    }
    if (t->model->gradskip)
        PTK_TRY(skip_gradients(t, step));
    t->settled_step = step;
    return finish_step(t);
}

static ptk_status settle_up_to(trainer *t, int64_t step)
{
    while (t->settled_step < step)
        PTK_TRY(settle_step(t));
    return PTK_OK;
}

/* An accelerator has the next step before the host waits for this one, unless this one's weights are needed. */
static bool may_run_ahead(const trainer *t)
{
    return ptk_device_describe(ptk_queue_device(t->model->queue))->is_accelerator && !t->master &&
           !t->model->gradskip && !ptk_calibration_ends_at(&t->calibration, t->progress.step) &&
           !is_validation_due(t, t->progress.step) && !is_due(t->progress.step, t->recipe->checkpoint_freq);
}

static ptk_status take_step(trainer *t)
{
    const ptk_status status = enqueue_step(t);
    if (status == PTK_ERR_DEVICE)
        return status;
    /* A batch that cannot be used does not cost the step before it. */
    const ptk_status settled = settle_up_to(t, t->progress.step - (status == PTK_OK && may_run_ahead(t)));
    if (settled != PTK_OK) {
        t->crew->has_failed_together &= status == PTK_OK; /* the others know of the batch, but perhaps not of this */
        return settled;
    }
    /* A rank that is alone needs no reduction to hear of a stop. */
    return status == PTK_OK && t->crew->size == 1 ? heed_stop(t) : status;
}

static ptk_status read_start(trainer *t)
{
    const ptk_trainable *model = t->model;
    ptk_snapshot *snapshot = &t->snapshot;
    if (!model->continues_start)
        return ptk_weights_read_model(model->start, model->parameters, snapshot->values);
    PTK_TRY(ptk_checkpoint_take_over(model->start, snapshot));
    const int64_t step = snapshot->progress.step;
    if (step >= t->recipe->num_steps)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%s has done %" PRId64 " steps, which leaves none of %" PRId64 ". Raise --steps, which counts "
                        "those too",
                        ptk_safetensors_path(model->start), step, t->recipe->num_steps);
    if (!model->parameters->scaler || snapshot->scaler.state[PTK_SCALER_SCALE] > 0)
        return PTK_OK;
    return ptk_optimiser_late_scaler(&t->stepper.optimiser, step, find_rate(t, step + 1), &snapshot->scaler);
}

/* On the first rank: fills the snapshot with where the run starts. */
static ptk_status open_run(trainer *t)
{
    const ptk_training_job *job = t->job;
    const ptk_progress *stored = &t->snapshot.progress;
    if (t->model->start) /* first, so that no run is replaced for a model that cannot be used */
        PTK_TRY(read_start(t));
    PTK_TRY(
        ptk_archive_open(&t->archive, job->folder, job->mode, &t->snapshot, job->observer.note, job->observer.self));
    if (job->trace)
        PTK_TRY(ptk_make_parent_folder(job->trace));
    t->has_unsaved_progress = t->archive.saved_step < 0;
    if (stored->step > t->recipe->num_steps)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%s has done %" PRId64 " steps already, more than the %" PRId64 " asked for. "
                        "--steps is the run's total",
                        job->folder, stored->step, t->recipe->num_steps);
    if (t->has_unsaved_progress) {
        if (job->mode == PTK_RUN_RESUME)
            note(t, "%s has no checkpoint, so the run starts afresh", job->folder);
        if (!t->model->start)
            ptk_parameters_draw(t->model->parameters, (uint64_t)t->recipe->seed, t->snapshot.values);
    } else {
        note(t, "resuming after step %" PRId64, stored->step);
        if (!ptk_path_exists(ptk_run_path(job->folder, PTK_RUN_METRICS).text))
            note(t, PTK_RUN_METRICS " is missing, so the log will lack the steps so far");
    }
    PTK_TRY(ptk_run_write_description(job->folder, job->description));
    return ptk_metrics_open(&t->archive.metrics, job->folder,
                            t->has_unsaved_progress ? 0 : stored->step - (stored->unvalidated != NULL));
}

static ptk_status find_starting_point(trainer *t)
{
    PTK_TRY(ptk_snapshot_start(&t->snapshot, t->model->parameters, t->model->metadata,
                               ptk_count_moments(&t->stepper.optimiser)));
    PTK_TRY(ptk_crew_agree(t->crew, is_first(t) ? open_run(t) : PTK_OK));
    if (t->job->trace) /* only now, since it may lie in the run's folder */
        PTK_TRY(ptk_timeline_start(t->crew, t->job->trace, &t->timeline));
    t->archive.timeline = t->timeline;
    PTK_TRY(ptk_crew_broadcast(t->crew, &t->has_unsaved_progress, sizeof t->has_unsaved_progress, 0));
    PTK_TRY(ptk_replicas_restore(&t->stepper, &t->snapshot));
    copy_progress(&t->progress, &t->snapshot.progress);
    PTK_TRY(t->model->gradskip ? ptk_gradskip_apply(&t->progress.gradskip, &t->stepper.optimiser) : PTK_OK);
    t->settled_step = t->progress.step;
    if (t->has_unsaved_progress || !is_first(t))
        return PTK_OK;
    /* A kill may have come between the checkpoint and what follows from it. */
    const ptk_archive_order order = {.is_latest = true, .keep = count_kept_checkpoints(t)};
    return ptk_archive_store(&t->archive, &t->snapshot, order);
}

static ptk_status check_ranks_are_alike(const ptk_trainable *model, const ptk_training_job *job, ptk_crew *crew)
{
    static const char *const MODES[] = {"new", "--resume", "--force"};
    if (crew->size == 1)
        return PTK_OK;
    json_t *identity = json_pack("{s:o?}", "build", json_deep_copy(job->build));
    json_t *rest =
        json_pack("{s:o, s:o?, s:s, s:I, s:b}", "data's fingerprint",
                  json_sprintf("%016" PRIx64, model->data_fingerprint), "--out", json_string(job->folder), "start",
                  MODES[job->mode], "--stop-at", (json_int_t)job->stop_at, "--trace", job->trace != NULL);
    const bool is_whole =
        json_object_update(identity, (json_t *)job->description) == 0 && json_object_update(identity, rest) == 0;
    const ptk_status status =
        is_whole ? ptk_crew_check_alike(crew, identity) : ptk_fail(PTK_ERR_MEMORY, "cannot describe the job");
    json_decref(identity);
    json_decref(rest);
    return status;
}

static ptk_status set_up(trainer *t)
{
    const int sharers = t->master ? (int)t->recipe->roles.worker_ranks : t->crew->size;
    PTK_TRY(ptk_crew_agree(t->crew, ptk_groups_check(t->model, t->recipe, sharers)));
    /* A run is not given up for one that cannot even take its first step. */
    if (t->job->mode == PTK_RUN_REPLACE)
        PTK_TRY(ptk_crew_agree(t->crew, ptk_feeder_try(t->model, t->recipe, t->crew, 1)));
    PTK_TRY(ptk_stepper_start(&t->stepper, t->model, t->recipe, t->crew, &t->pace));
    t->stepper.stop = t->job->observer.stop;
    PTK_TRY(find_starting_point(t));
    PTK_TRY(ptk_calibration_start(&t->calibration, t->model->calibration, t->model->term_weights, t->model->parameters,
                                  t->model->queue));
    ptk_calibration_resume(&t->calibration, &t->progress.calibration, t->progress.step);
    PTK_TRY(t->master
                ? ptk_master_start(t->master, &t->calibration, t->progress.step, find_rate(t, t->progress.step + 1))
                : ptk_feeder_start(t->model, t->recipe, t->crew, t->timeline, t->progress.step, &t->feeder));
    PTK_TRY(heed_stop(t));
    ptk_pace_start(&t->pace, t->crew, t->timeline);
    return PTK_OK;
}

static bool should_go_on(const trainer *t)
{
    return !is_over(t) && (t->job->stop_at < 0 || t->progress.step < t->job->stop_at) && !atomic_load(&t->stop);
}

static double stop_feeder(trainer *t)
{
    const double reading = ptk_feeder_stop(t->feeder);
    t->feeder = NULL;
    return reading;
}

static ptk_status run_steps(trainer *t, ptk_pace_summary *summary)
{
    if (t->progress.unvalidated)
        PTK_TRY(finish_step(t));
    while (should_go_on(t))
        PTK_TRY(take_step(t));
    PTK_TRY(settle_up_to(t, t->progress.step));
    if (t->has_unsaved_progress)
        PTK_TRY(save(t, false, true));
    PTK_TRY(ptk_pace_summarise(&t->pace, stop_feeder(t), summary));
    PTK_TRY(ptk_crew_agree(t->crew, ptk_archive_await(&t->archive)));
    return ptk_timeline_write(t->timeline);
}

static bool is_progress_worth_saving(const trainer *t, ptk_status status)
{
    const bool is_worker_lost = t->master && status == PTK_ERR_PEER;
    return (status == PTK_ERR_INPUT || status == PTK_ERR_MEMORY || is_worker_lost) &&
           t->settled_step == t->progress.step && t->has_unsaved_progress && t->progress.step > 0;
}

/* For a failure that all ranks know of. Saves what bad input or a lack of memory has not touched, and the timeline. The
 * first rank's message says whether there is a new checkpoint. */
static void wind_up_together(trainer *t, ptk_status status)
{
    t->crew->has_failed_together = false;
    const ptk_status saved = is_progress_worth_saving(t, status) ? save(t, false, true) : PTK_OK;
    /* A launcher ends all ranks as soon as one exits, so they wait for the first one's files. */
    if (ptk_crew_give_up(t->crew, saved) == PTK_OK &&
        ptk_crew_agree(t->crew, ptk_archive_await(&t->archive)) != PTK_ERR_PEER) {
        stop_feeder(t);
        (void)ptk_timeline_write(t->timeline);
    }
    t->crew->has_failed_together = true;
}

static ptk_status explain_failure(trainer *t, ptk_status status)
{
    char cause[PTK_MESSAGE_SIZE];
    if (status == PTK_ERR_PEER)
        (void)ptk_fail_within(status, "after step %" PRId64, t->settled_step);
    snprintf(cause, sizeof cause, "%s", ptk_error_message());
    /* A checkpoint that was still being written came first, and may show the root of the failure. */
    const ptk_status earlier = ptk_archive_await(&t->archive);
    if (earlier == status)
        snprintf(cause, sizeof cause, "%s", ptk_error_message());
    if (t->crew->size == 1 || t->crew->has_failed_together)
        wind_up_together(t, status);
    if (!is_first(t))
        return ptk_fail(status, "%s", cause);
    const ptk_setback setback = {status,
                                 cause,
                                 t->job->folder,
                                 t->archive.saved_step,
                                 t->settled_step,
                                 t->model->parameters->precision,
                                 t->crew->size * t->recipe->sharing.accumulation_steps,
                                 ptk_count_groups(t->model) > 1};
    return ptk_advise(setback);
}

static void report(const trainer *t, ptk_training_result *result)
{
    const ptk_progress *progress = &t->progress;
    result->step = progress->step;
    result->stop = atomic_load(&t->stop);
    result->best_step = progress->validation.best_step;
    result->best_loss = progress->validation.best_loss;
    if (has_met_target(t))
        result->end = PTK_TRAINING_MET_TARGET;
    else if (progress->step == t->recipe->num_steps && !progress->unvalidated)
        result->end = PTK_TRAINING_FINISHED;
    else if (ptk_is_out_of_patience(t->recipe, &progress->validation))
        result->end = PTK_TRAINING_OUT_OF_PATIENCE;
    else
        result->end = PTK_TRAINING_PAUSED;
}

static ptk_status run(trainer *t, ptk_training_result *result)
{
    ptk_status status = ptk_crew_give_up(t->crew, set_up(t));
    if (status == PTK_OK && (status = ptk_crew_give_up(t->crew, run_steps(t, &result->pace))) != PTK_OK)
        status = explain_failure(t, status);
    report(t, result);

    stop_feeder(t);
    ptk_archive_close(&t->archive);
    ptk_snapshot_release(&t->snapshot);
    ptk_stepper_release(&t->stepper);
    ptk_timeline_destroy(t->timeline);
    json_decref(t->progress.unvalidated);
    return status;
}

static ptk_status lead(ptk_star *star, const ptk_training_job *job, ptk_training_result *result)
{
    ptk_master master;
    ptk_status status = ptk_master_create(&master, star);
    if (status == PTK_OK)
        status = run(&(trainer){star->model, job, &master.recipe, &star->team, .master = &master}, result);
    const ptk_status dismissed = status == PTK_ERR_PEER ? status : ptk_master_dismiss(&master);
    ptk_master_release(&master);
    return dismissed == PTK_OK ? ptk_star_share_outcome(star, status, result) : dismissed;
}

static ptk_status follow(ptk_star *star, const ptk_training_job *job, ptk_training_result *result)
{
    PTK_TRY(ptk_work_for_master(star, job->observer.stop));
    return ptk_star_share_outcome(star, PTK_OK, result);
}

ptk_status ptk_train(const ptk_trainable *model, const ptk_training_job *job, ptk_training_result *result)
{
    ptk_crew alone = ptk_crew_of(NULL), *crew = job->crew ? job->crew : &alone;
    *result = (ptk_training_result){0};
    PTK_TRY(ptk_crew_give_up(crew, check_ranks_are_alike(model, job, crew)));
    if (!ptk_has_master(job->recipe))
        return run(&(trainer){model, job, job->recipe, .crew = crew}, result);
    ptk_star star;
    ptk_status status = ptk_crew_give_up(crew, ptk_star_form(&star, model, job->recipe, crew));
    if (status == PTK_OK)
        status = crew->rank == PTK_MASTER_RANK ? lead(&star, job, result) : follow(&star, job, result);
    ptk_star_release(&star);
    return status;
}
