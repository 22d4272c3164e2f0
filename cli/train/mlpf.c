#include "base/arithmetic.h"
#include "cli/data_options.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/train/session.h"
#include "mlpf/recipes/config_file.h"
#include "mlpf/training.h"
#include "mlpf/upstream/import.h"

#include <inttypes.h>

static ptk_status read_config(const context *c, const train_request *asked)
{
    json_t *file = NULL;
    if (ptk_settings_check(ptk_mlpf_training_settings, c->settings) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "for MLPF");
    if (asked->config)
        PTK_TRY(ptk_mlpf_load_config(asked->config, c->settings, &file));
    merge_config(c, asked, file);
    return PTK_OK;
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
}

ptk_status train_mlpf(context *c, const train_request *asked)
{
    const ptk_mlpf_training_request request = {.data = asked->data,
                                               .split = asked->split,
                                               .data_options = asked->data_options,
                                               .preset = asked->preset,
                                               .settings = c->settings,
                                               .resumed_run = find_resumed_run(asked),
                                               .start = {asked->start, asked->continues_start, asked->job.folder},
                                               .shorthand = asked->shorthand,
                                               .crew = &c->crew};
    PTK_TRY(ptk_crew_agree(&c->crew, read_config(c, asked)));
    ptk_mlpf_training training;
    ptk_status status = ptk_mlpf_training_open(&training, &request, c->device);
    if (status == PTK_OK && is_first_rank(c))
        introduce(c, &training);
    if (status == PTK_OK)
        status = run_session(c, asked, &training.trainable, &training.recipe, training.description, "events");
    ptk_mlpf_training_close(&training);
    return status;
}
