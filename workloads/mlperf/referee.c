#include "mlperf/referee.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "mlperf/benchmark.h"

static bool meets_target(const void *context, double quality)
{
    const ptk_mlperf_setup *setup = &((const ptk_mlperf_training *)context)->setup;
    const double target = setup->method.target_quality;
    return target > 0 && (setup->config.kind == PTK_COSMOFLOW ? quality <= target : quality >= target);
}

bool ptk_is_target_met(const ptk_mlperf_training *training)
{
    return meets_target(training, training->quality);
}

static int64_t epoch_of(const ptk_mlperf_training *training, int64_t step)
{
    return ptk_ceil_div(step, training->data.steps_per_epoch);
}

static void log_in_epoch(ptk_mlperf_training *training, const char *key, json_t *value)
{
    ptk_log_event(&training->logger, key, value,
                  json_pack("{s:I, s:I}", "epoch_num", (json_int_t)epoch_of(training, training->step), "step_num",
                            (json_int_t)training->step));
}

ptk_status ptk_mlperf_training_finish(ptk_mlperf_training *training)
{
    if (training->seconds > 0 || training->step == 0)
        return PTK_OK;
    training->seconds = ptk_seconds() - training->started;
    ptk_log_epoch(&training->logger, 0);
    ptk_log_event(&training->logger, "run_stop", NULL,
                  json_pack("{s:s}", "status", ptk_is_target_met(training) ? "success" : "aborted"));
    return ptk_flush_log(&training->logger);
}

static ptk_status go_on(ptk_mlperf_training *training)
{
    if (ptk_is_target_met(training) || training->step == training->setup.recipe.num_steps)
        return ptk_mlperf_training_finish(training);
    ptk_log_epoch(&training->logger, epoch_of(training, training->step + 1));
    return ptk_flush_log(&training->logger);
}

static ptk_status end_step(void *context, int64_t step, bool will_validate)
{
    ptk_mlperf_training *training = context;
    training->logger.is_active &= step == training->step + 1; /* a resumed run has no clock */
    training->step = step;
    if (!will_validate)
        return go_on(training);
    training->model->quality_sum = training->model->quality_count = 0;
    log_in_epoch(training, "eval_start", NULL);
    return PTK_OK;
}

/* The validation's own passes have judged the samples. */
static ptk_status assess(void *context, ptk_crew *crew, const atomic_int *stop, json_t *figures, bool *is_complete)
{
    (void)stop;
    ptk_mlperf_training *training = context;
    const ptk_mlperf_kind kind = training->setup.config.kind;
    double sums[] = {training->model->quality_sum, training->model->quality_count};
    PTK_TRY(ptk_crew_reduce(crew, sums, PTK_COUNT(sums), PTK_SUM));
    training->quality = sums[0] / sums[1];
    *is_complete = true;
    if (json_object_set_new(figures, training->trainable.quality_name, ptk_json_number(training->quality)))
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the quality");
    log_in_epoch(training, ptk_find_benchmark(ptk_mlperf_names[kind])->quality_key, ptk_json_number(training->quality));
    log_in_epoch(training, "eval_stop", NULL);
    return go_on(training);
}

static ptk_rate schedule(const void *context, int64_t step)
{
    const ptk_mlperf_training *training = context;
    return ptk_mlperf_rate(&training->setup, training->data.steps_per_epoch, step);
}

void ptk_appoint_referee(ptk_mlperf_training *training)
{
    ptk_trainable *t = &training->trainable;
    training->quality = NAN;
    t->assessor = training;
    t->assess = assess;
    t->schedule = schedule;
    t->end_step = end_step;
    t->meets_target = meets_target;
    t->quality_name = training->setup.config.kind == PTK_COSMOFLOW ? "val_mae" : "val_iou";
}
