#include "cli/bench/modes.h"

#include "cli/bench/figures.h"
#include "cli/job.h"
#include "cli/output.h"

#include <math.h>
#include <string.h>

static bool is_training(const char *mode)
{
    return strcmp(mode, "train") == 0;
}

bool has_training(const word_list *modes)
{
    bool trains = false;
    for (int m = 0; m < modes->count; m++)
        trains |= is_training(modes->words[m]);
    return trains;
}

ptk_status check_modes(const word_list *modes, bool with_profile, int ranks)
{
    for (const char *const *mode = modes->words; mode < modes->words + modes->count; mode++)
        if (!is_training(*mode) && strcmp(*mode, "infer") != 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "--mode is '%s', expected infer or train", *mode);
    if (with_profile && ranks > 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "--profile waits for each operator, which would spoil the times of several "
                                          "ranks. Start it as one task");
    return PTK_OK;
}

ptk_status check_same_trials(context *c, const model_trial *trial, const word_list *modes, int scaling, json_t *more)
{
    json_t *names = json_array();
    for (int m = 0; m < modes->count; m++)
        json_array_append_new(names, json_string(modes->words[m]));
    json_t *identity = json_pack("{s:o, s:o?, s:o, s:I, s:I, s:I, s:s}", "build", describe_build(c), "--preset",
                                 json_string(trial->preset), "--mode", names, "--batch",
                                 (json_int_t)trial->task.recipe.batch_size, "--warmup", (json_int_t)trial->warmup,
                                 "--repeats", (json_int_t)trial->repeats, "--scaling", scaling_names[scaling]);
    const ptk_status status =
        json_object_update_new(identity, more) == 0 && json_object_update(identity, c->settings) == 0
            ? ptk_crew_check_alike(&c->crew, identity)
            : ptk_fail(PTK_ERR_MEMORY, "cannot describe the job");
    json_decref(identity);
    return status;
}

/* Returns the time of the backward pass, in ms. */
static double tell_profile(const ptk_profile *profile, int64_t repeats)
{
    double backward_ms = 0;
    tell("%-18s %-9s %10s %10s", "operator", "pass", "ms", "GFLOP/s");
    for (const struct ptk_profile_entry *entry = profile->entries; entry < profile->entries + profile->count; entry++) {
        const double ms = 1e3 * entry->seconds / (double)repeats;
        tell("%-18s %-9s %10.3f %10.0f", entry->op->name, entry->backward ? "backward" : "forward", ms,
             1e-9 * entry->flops / entry->seconds);
        backward_ms += entry->backward ? ms : 0;
    }
    return backward_ms;
}

/* For `simulate scaling`: the passes as a share of the step, and when in them the parts of the gradients are finished.
 */
static void put_progress(json_t **line, const ptk_gradient_progress *seconds, const trial_figures *figures)
{
    json_t *ready = json_array();
    for (int part = 0; part < PTK_GRADIENT_PARTS; part++)
        ptk_json_append(&ready, rounded(seconds->until_part[part] / seconds->total));
    ptk_json_put(line, "gradient_bytes", json_integer(figures->gradient_bytes));
    ptk_json_put(line, "pass_share", rounded(fmin(1, 1e3 * seconds->total / figures->total_ms)));
    ptk_json_put(line, "gradients_ready", ready);
}

static ptk_status time_one_rank(context *c, model_trial trial, bool with_profile)
{
    ptk_profile profile = {0};
    trial_figures figures;
    trial.profile = with_profile ? &profile : NULL;
    PTK_TRY(run_trial(c, &trial, &figures));
    json_t *more = with_profile ? json_pack("{s:o}", "backward_ms", rounded(tell_profile(&profile, trial.repeats)))
                                : json_object();
    if (with_profile && trial.task.is_training)
        put_progress(&more, &profile.seconds, &figures);
    return print_trial(c, &trial, &figures, more);
}

ptk_status time_modes(context *c, model_trial *trial, const word_list *modes, int scaling, bool with_profile)
{
    for (int m = 0; m < modes->count; m++) {
        trial->task.is_training = is_training(modes->words[m]);
        PTK_TRY(c->crew.size > 1 ? measure_scaling(c, trial, scaling) : time_one_rank(c, *trial, with_profile));
    }
    return PTK_OK;
}
