#include "base/arithmetic.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/train/session.h"
#include "mlperf/referee.h"

#include <inttypes.h>
#include <string.h>

static ptk_status take_partition(const context *c, const char *text)
{
    char *middle, *end;
    const long deep = strtol(text, &middle, 10), high = strtol(middle + (*middle == 'x'), &end, 10);
    if (*middle != 'x' || *end || deep < 1 || high < 1)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--partition is '%s', expected blocks along the depth and the height, such as 2x1", text);
    json_object_set_new(c->settings, "partition", json_pack("[II]", (json_int_t)deep, (json_int_t)high));
    return PTK_OK;
}

static ptk_status check_request(const context *c, const train_request *asked, ptk_mlperf_kind kind)
{
    const benchmark_options *own = &asked->benchmark;
    if (!asked->data)
        return ptk_fail(PTK_ERR_ARGUMENT, "train %s needs --data: toy, or the folder above train and validation",
                        ptk_mlperf_names[kind]);
    if (asked->split)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s always trains on the folder train. Leave out --split",
                        ptk_mlperf_titles[kind]);
    if (is_first_rank(c)) /* before staging, which may take hours */
        PTK_TRY(ptk_run_check_claimable(asked->job.folder, asked->job.mode));
    if (own->division)
        json_object_set_new(c->settings, "division", ptk_json_name(own->division));
    if (own->target >= 0)
        json_object_set_new(c->settings, "target_quality", json_real(own->target));
    if (own->partition)
        PTK_TRY(take_partition(c, own->partition));
    return take_plain_config(c, asked);
}

static void warn_of_surprises(const ptk_mlperf_training *training)
{
    const ptk_image_data *data = &training->data;
    const ptk_mlperf_setup *setup = &training->setup;
    const int64_t lowest_step = setup->recipe.warmup_steps + setup->method.t_max;
    for (const ptk_left_out *own = data->left_out; own < data->left_out + PTK_COUNT(data->left_out); own++)
        if (own->count > 0)
            tell("warning: what is no sample or archive is left out: %s, and %" PRId64 " more", own->example.text,
                 own->count - 1);
    if (data->repeats > PTK_TOLERABLE_REPEATS)
        tell("warning: an epoch draws %.0f%% more samples than there are. Give the nodes equal shares of whole batches",
             100 * data->repeats);
    if (data->idle_nodes > 0)
        tell("warning: %d of the %d nodes have nothing to validate, and will wait. Pack that split into more archives",
             data->idle_nodes, training->node.nodes);
    if (setup->method.lr_schedule == PTK_COSINE_ANNEALING && setup->recipe.num_steps > lowest_step + 1)
        tell("the rate rises again after step %" PRId64 ", as upstream's does. --set t_max moves that",
             lowest_step + 1);
}

static void introduce(const context *c, const train_request *asked, const ptk_mlperf_training *training)
{
    const ptk_mlperf_config *config = &training->setup.config;
    const ptk_image_data *data = &training->data;
    const ptk_parameters *parameters = &training->model->parameters;
    int64_t trained = 0;
    for (const ptk_parameter *p = parameters->list; p < parameters->list + parameters->count; p++)
        trained += p->frozen ? 0 : ptk_shape_count(&p->shape);
    tell_device(c->device);
    tell("data: %s, %" PRId64 " samples to train on and %" PRId64 " to validate, %" PRId64 " steps in an epoch",
         asked->data, data->totals[0], data->totals[1], data->steps_per_epoch);
    if (data->is_staged)
        tell("staged %.3g GB to %d node%s in %.3g s", data->area.bytes / 1e9, training->node.nodes,
             training->node.nodes == 1 ? "" : "s", training->staging_seconds);
    tell("model: %s %s, %" PRId64 " parameters, %s", ptk_mlperf_titles[config->kind],
         ptk_generation_names[config->generation], trained,
         json_string_value(json_object_get(json_object_get(training->description, "settings"), "dtype")));
    if (data->ranks_per_reader > 1)
        tell("each cube is cut over %d ranks", data->ranks_per_reader);
    if (training->start)
        tell("starting from the weights of %s", ptk_safetensors_path(training->start));
    warn_of_surprises(training);
}

static void conclude(const ptk_mlperf_training *training)
{
    const double target = training->setup.method.target_quality;
    if (!training->logger.has_file)
        return;
    if (ptk_is_target_met(training))
        tell("time to the target of %g: %.4g s, of which staging took %.3g s", target, training->seconds,
             training->staging_seconds);
    else if (target > 0)
        tell("the target of %g was not met in %.4g s", target, training->seconds);
    tell("log in MLPerf's format, though no MLPerf result: %s",
         ptk_run_path(training->logger.folder, PTK_RUN_MLLOG).text);
}

/* None leaves before all nodes have removed what they staged, or the launcher would kill those that are still at it. */
static ptk_status wind_up(context *c, ptk_mlperf_training *training, ptk_status status)
{
    const bool is_staged = training->data.is_staged;
    ptk_mlperf_training_close(training);
    if (is_staged && (status == PTK_OK || c->crew.has_failed_together))
        ptk_crew_linger(&c->crew);
    return status;
}

ptk_status train_mlperf(context *c, const train_request *asked, ptk_mlperf_kind kind)
{
    const ptk_mlperf_training_request request = {
        .kind = kind,
        .data = asked->data,
        .stage = asked->benchmark.stage,
        .preset = asked->preset,
        .settings = c->settings,
        .folder = asked->job.folder,
        .resumes = asked->job.mode == PTK_RUN_RESUME,
        .start = asked->start,
        .organisation = asked->benchmark.organisation,
        .platform = asked->benchmark.platform,
        .shorthand = asked->shorthand,
        .crew = &c->crew,
        .stop = asked->job.observer.stop,
    };
    PTK_TRY(ptk_crew_agree(&c->crew, check_request(c, asked, kind)));
    ptk_mlperf_training training;
    ptk_status status = ptk_mlperf_training_open(&training, &request, c->device);
    if (status == PTK_ERR_SYSTEM && atomic_load(request.stop)) {
        if (is_first_rank(c))
            tell("%s", ptk_error_message());
        c->exit_status = EXIT_SIGNAL_BASE + atomic_load(request.stop);
        return wind_up(c, &training, PTK_OK);
    }
    if (status == PTK_OK && is_first_rank(c))
        introduce(c, asked, &training);
    if (status == PTK_OK)
        status = run_session(c, asked, &training.trainable, &training.setup.recipe, training.description, "samples");
    if (status == PTK_OK && (status = ptk_mlperf_training_finish(&training)) == PTK_OK)
        conclude(&training);
    return wind_up(c, &training, status);
}
