/* On one rank, the same work, options and keys as the PyTorch peer's benchmark. On several, how that work scales. */
#include "cli/bench/bench.h"
#include "cli/bench/modes.h"
#include "cli/job.h"
#include "cli/output.h"

#include <string.h>

enum { USUAL_HEIGHT = 384, USUAL_WIDTH = 576 };

typedef struct request {
    ptk_mlperf_kind kind;
    word_list modes;
    int64_t samples, height, width;
    int layout, scaling;
    bool profile;
} request;

static ptk_status run_request(context *c, const request *asked, model_trial *trial)
{
    PTK_TRY(check_modes(&asked->modes, asked->profile, c->crew.size));
    PTK_TRY(describe_mlperf_task(asked->kind, trial->preset, c->settings, asked->samples, &trial->task));
    int64_t *extents = trial->task.images.extents.values;
    if (asked->kind == PTK_DEEPCAM) {
        const bool is_tiny = strcmp(trial->preset, "tiny") == 0;
        extents[0] = asked->height ? asked->height : is_tiny ? extents[0] : USUAL_HEIGHT;
        extents[1] = asked->width ? asked->width : is_tiny ? extents[1] : USUAL_WIDTH;
    } else if (asked->height || asked->width) {
        return ptk_fail(PTK_ERR_ARGUMENT, "--height and --width are for DeepCAM alone");
    }
    PTK_TRY(ptk_mlperf_check_config(&trial->task.images));
    json_t *identity =
        json_pack("{s:I, s:I}", "--height", (json_int_t)asked->height, "--width", (json_int_t)asked->width);
    PTK_TRY(check_same_trials(c, trial, &asked->modes, asked->scaling, identity));
    if (is_first_rank(c))
        tell_device(c->device);
    if (is_first_rank(c) && asked->layout != 0)
        tell("Partikern always has the channels last. That is what is timed");
    return time_modes(c, trial, &asked->modes, asked->scaling, asked->profile);
}

static ptk_status bench_model(context *c, ptk_mlperf_kind kind)
{
    request asked = {
        kind, {2, .words = {"infer", "train"}}, .samples = kind == PTK_COSMOFLOW ? 1 : 2, .scaling = BOTH_SCALINGS};
    model_trial trial = {.preset = *ptk_mlperf_preset_names[kind], .ranks = 1, .warmup = 2, .repeats = 7};
    const option options[] = {
        {"--preset", "P", "the model's name with -v3 (the default) or -v0.7, or tiny", .text = &trial.preset,
         .choices = ptk_mlperf_preset_names[kind]},
        {"--batch", "B", "samples; 1 for CosmoFlow and 2 for DeepCAM by default", .integer = &asked.samples, .min = 1,
         .max = 1 << 20},
        {"--height", "H", "of DeepCAM's fields; 384 by default, and 768 in the benchmark", .integer = &asked.height,
         .min = 1, .max = 1 << 14},
        {"--width", "W", "likewise 576, and 1152", .integer = &asked.width, .min = 1, .max = 1 << 14},
        {"--layout", "L", "as for the peer; the channels are last for both", .choice = &asked.layout,
         .choices = (const char *[]){"channels-last", "channels-first", NULL}},
        TRIAL_OPTIONS(&trial, &asked.modes, &asked.scaling, &asked.profile),
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--mode train --threads 2"));
    return c->device ? run_request(c, &asked, &trial) : PTK_OK;
}

ptk_status bench_cosmoflow(context *c)
{
    return bench_model(c, PTK_COSMOFLOW);
}

ptk_status bench_deepcam(context *c)
{
    return bench_model(c, PTK_DEEPCAM);
}
