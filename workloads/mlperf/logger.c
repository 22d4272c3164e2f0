#include "mlperf/logger.h"

#include "base/clock.h"
#include "train/run.h"

#include <stdio.h>
#include <stdlib.h>

static const char *type_of(const char *key)
{
    return ptk_path_ends_with(key, "_start")  ? "INTERVAL_START"
           : ptk_path_ends_with(key, "_stop") ? "INTERVAL_END"
                                              : "POINT_IN_TIME";
}

void ptk_log_event(ptk_mllogger *logger, const char *key, json_t *value, json_t *metadata)
{
    json_t *event = json_pack("{s:s, s:I, s:s, s:s, s:o?, s:o}", "namespace", "", "time_ms",
                              (json_int_t)(1e3 * ptk_read_clock(CLOCK_REALTIME)), "event_type", type_of(key), "key",
                              key, "value", value, "metadata", metadata ? metadata : json_object());
    char *text = logger->is_active ? json_dumps(event, JSON_REAL_PRECISION(15)) : NULL;
    if (text) {
        ptk_append_text(&logger->waiting, ":::MLLOG ");
        ptk_append_text(&logger->waiting, text);
        ptk_append_byte(&logger->waiting, '\n');
    } else if (logger->is_active) {
        logger->waiting.status = ptk_fail(PTK_ERR_MEMORY, "cannot log %s", key);
    }
    free(text);
    json_decref(event);
}

/* It takes over the object. */
static void log_each(ptk_mllogger *logger, json_t *values)
{
    const char *key;
    json_t *value;
    json_object_foreach (values, key, value)
        ptk_log_event(logger, key, json_incref(value), NULL);
    json_decref(values);
}

void ptk_log_submission(ptk_mllogger *logger, const ptk_mlperf_setup *setup, ptk_submission submission)
{
    log_each(logger,
             json_pack("{s:s, s:s, s:o, s:s, s:s, s:o, s:i, s:i, s:b}", "partikern_note",
                       "in MLPerf's format, but no MLPerf result", "submission_benchmark",
                       ptk_mlperf_names[setup->config.kind], "submission_org", ptk_json_name(submission.organisation),
                       "submission_division", ptk_division_names[setup->method.division], "submission_status",
                       "research", "submission_platform", ptk_json_name(submission.platform), "number_of_nodes",
                       submission.nodes, "accelerators_per_node", submission.accelerators_per_node, "cache_clear",
                       setup->method.caches_cleared));
}

static void log_settings_as(ptk_mllogger *logger, const json_t *settings, const char *const (*names)[2])
{
    for (; **names; names++)
        if (json_object_get(settings, (*names)[1]))
            ptk_log_event(logger, (*names)[0], json_incref(json_object_get(settings, (*names)[1])), NULL);
}

/* Each has the log's key, and then ours. */
static const char *const OF_ALL[][2] = {
    {"global_batch_size", "batch_size"},
    {"seed", "seed"},
    {"gradient_accumulation_frequency", "accumulation_steps"},
    {"scheduler_type", "lr_schedule"},
    {"partikern_generation", "generation"},
    {"partikern_dtype", "dtype"},
    {"partikern_target", "target_quality"},
    {0},
};
static const char *const OF_MODELS[PTK_MLPERF_KINDS][4][2] = {
    {{"dropout", "dropout"}, {"opt_weight_decay", "l2"}},
    {{"batchnorm_group_size", "batchnorm_group_size"}, {"opt_weight_decay", "weight_decay"}, {"opt_eps", "epsilon"}},
};
static const char *const OF_SCHEDULES[][3][2] = {
    [PTK_STEPWISE] = {{"opt_learning_rate_decay_boundary_epochs", "decay_epochs"},
                      {"opt_learning_rate_decay_factor", "decay_factors"}},
    [PTK_LINEAR_DECAY] = {{"opt_learning_rate_decay_epochs", "decay_length"}},
    [PTK_MULTISTEP] = {{"scheduler_milestones", "milestones"}, {"scheduler_decay_rate", "decay_rate"}},
    [PTK_COSINE_ANNEALING] = {{"scheduler_t_max", "t_max"}, {"scheduler_eta_min", "eta_min"}},
};

void ptk_log_settings(ptk_mllogger *logger, const ptk_mlperf_setup *setup, const int64_t samples[2],
                      int64_t steps_per_epoch)
{
    static const char *const OPTIMISERS[] = {"AdamW", "LAMB", "SGD", "Adam"};
    const ptk_mlperf_method *m = &setup->method;
    const ptk_recipe *recipe = &setup->recipe;
    const double scaling = ptk_rate_scaling(recipe);
    json_t *settings = json_object();
    if (ptk_mlperf_write_setup(setup, settings) != PTK_OK)
        logger->waiting.status = PTK_ERR_MEMORY;
    log_settings_as(logger, settings, OF_ALL);
    log_settings_as(logger, settings, OF_MODELS[setup->config.kind]);
    log_settings_as(logger, settings, OF_SCHEDULES[m->lr_schedule]);
    json_decref(settings);
    log_each(logger, json_pack("{s:I, s:I, s:s}", "train_samples", (json_int_t)samples[0], "eval_samples",
                               (json_int_t)samples[1], "opt_name", OPTIMISERS[m->optimizer]));
    if (m->lr_schedule <= PTK_LINEAR_DECAY)
        log_each(logger,
                 json_pack("{s:f, s:f, s:f}", "opt_base_learning_rate", recipe->lr * scaling,
                           "opt_learning_rate_warmup_epochs", (double)recipe->warmup_steps / (double)steps_per_epoch,
                           "opt_learning_rate_warmup_factor", m->lr_schedule == PTK_STEPWISE ? scaling : 10.0));
    else
        log_each(logger, json_pack("{s:f, s:I, s:f}", "opt_lr", recipe->lr * scaling, "scheduler_lr_warmup_steps",
                                   (json_int_t)recipe->warmup_steps, "scheduler_lr_warmup_factor", m->warmup_factor));
    if (m->optimizer != PTK_METHOD_SGD)
        log_each(logger, json_pack("{s:[ff]}", "opt_betas", m->beta1, m->beta2));
    if (m->optimizer == PTK_METHOD_LAMB)
        log_each(logger, json_pack("{s:b, s:b, s:f}", "opt_bias_correction", true, "opt_grad_averaging", true,
                                   "opt_max_grad_norm", 1.0));
}

void ptk_log_epoch(ptk_mllogger *logger, int64_t epoch)
{
    if (epoch == logger->epoch)
        return;
    if (logger->epoch)
        ptk_log_event(logger, "epoch_stop", NULL, json_pack("{s:I}", "epoch_num", (json_int_t)logger->epoch));
    if (epoch)
        ptk_log_event(logger, "epoch_start", NULL, json_pack("{s:I}", "epoch_num", (json_int_t)epoch));
    logger->epoch = epoch;
}

ptk_status ptk_flush_log(ptk_mllogger *logger)
{
    ptk_byte_buffer *waiting = &logger->waiting;
    if (!logger->is_active || waiting->status != PTK_OK || waiting->size == 0)
        return waiting->status;
    const ptk_path path = ptk_run_path(logger->folder, PTK_RUN_MLLOG);
    FILE *file = fopen(path.text, logger->has_file ? "ae" : "we");
    if (!file)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "open", path.text);
    const bool is_written = fwrite(waiting->data, 1, waiting->size, file) == waiting->size;
    logger->has_file = true;
    waiting->size = 0;
    return fclose(file) == 0 && is_written ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", path.text);
}

void ptk_mllogger_release(ptk_mllogger *logger)
{
    ptk_byte_buffer_release(&logger->waiting);
}
