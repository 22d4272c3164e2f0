/* On one rank, the same work, options and keys as the PyTorch peer's benchmark. On several, how that work scales. */
#include "cli/bench/bench.h"
#include "cli/bench/modes.h"
#include "cli/bench/tuning.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/sharing.h"
#include "mlpf/presets.h"

#include <inttypes.h>

enum { HEAD_SIZE = 16, LEAST_REPEATS_FOR_TUNING = 3 };

typedef struct request {
    const char *preset;
    word_list modes;
    int64_t events, elements, width;
    double min_fill;
    int scaling;
    bool profile, tune, int8;
} request;

static ptk_status check_request(const request *asked, int64_t repeats, int ranks)
{
    const bool trains = has_training(&asked->modes);
    PTK_TRY(check_modes(&asked->modes, asked->profile, ranks));
    if (asked->int8 && (trains || ranks > 1))
        return ptk_fail(PTK_ERR_ARGUMENT, "--int8 needs --mode infer, and one task");
    if (asked->width % HEAD_SIZE)
        return ptk_fail(PTK_ERR_ARGUMENT, "--width is %" PRId64 ", expected a multiple of %d", asked->width, HEAD_SIZE);
    if (asked->tune && (ranks == 1 || !trains))
        return ptk_fail(PTK_ERR_ARGUMENT, "--tune-buckets times the exchange of gradients, so it needs %s",
                        trains ? "several ranks. Start it under mpirun or srun" : "--mode train");
    if (asked->tune && repeats < LEAST_REPEATS_FOR_TUNING)
        return ptk_fail(PTK_ERR_ARGUMENT, "--tune-buckets needs --repeats of at least %d, to tell a gain from noise",
                        LEAST_REPEATS_FOR_TUNING);
    return PTK_OK;
}

static ptk_status configure(const context *c, const request *asked, model_task *task)
{
    const ptk_mlpf_preset *preset;
    PTK_TRY(ptk_mlpf_find_preset(asked->preset, &preset));
    const ptk_mlpf_synthetic source = {.events = asked->events ? asked->events : preset->batch,
                                       .elements = asked->elements ? asked->elements : preset->elements,
                                       .min_fill = asked->min_fill};
    PTK_TRY(describe_mlpf_task(preset, c->settings, source, task));
    task->is_int8 = asked->int8;
    task->config.dtype = asked->int8 ? PTK_BF16 : task->config.dtype;
    if (asked->width) {
        task->config.embedding_dim = task->config.width = asked->width;
        task->config.num_heads = asked->width / HEAD_SIZE;
    }
    ptk_settings_read(ptk_recipe_settings, c->settings, &task->recipe);
    return ptk_recipe_check(&task->recipe);
}

static void introduce(const context *c, const request *asked, int64_t events)
{
    const int ranks = c->crew.size;
    tell_device(c->device);
    if (ranks > 1)
        tell("provider: %s", read_variable(c, "choice").text);
    if (asked->scaling != WEAK_SCALING && events < ranks)
        tell("warning: in strong scaling, a batch of %" PRId64 " leaves %" PRId64
             " of the %d ranks without events. Raise --batch",
             events, ranks - events, ranks);
}

static ptk_status run_request(context *c, const request *asked, model_trial trial)
{
    trial.preset = asked->preset;
    PTK_TRY(check_request(asked, trial.repeats, c->crew.size));
    PTK_TRY(configure(c, asked, &trial.task));
    json_t *identity =
        json_pack("{s:I, s:f, s:I, s:b}", "--elements", (json_int_t)trial.task.source.elements, "--min-fill",
                  asked->min_fill, "--width", (json_int_t)trial.task.config.width, "--tune-buckets", asked->tune);
    PTK_TRY(check_same_trials(c, &trial, &asked->modes, asked->scaling, identity));
    if (is_first_rank(c))
        introduce(c, asked, trial.task.source.events);
    if (asked->tune) {
        trial.task.is_training = true;
        trial = scale_trial(trial, asked->scaling, c->crew.size);
        return tune_buckets(c, &trial);
    }
    return time_modes(c, &trial, &asked->modes, asked->scaling, asked->profile);
}

ptk_status bench_mlpf(context *c)
{
    request asked = {
        .preset = "clic", .modes = {2, .words = {"infer", "train"}}, .min_fill = 1, .scaling = BOTH_SCALINGS};
    model_trial trial = {.ranks = 1, .warmup = 2, .repeats = 7};
    const option options[] = {
        {"--preset", "P", "as for train; clic by default", .text = &asked.preset},
        {"--batch", "B", "events", .integer = &asked.events, .min = 1, .max = 1 << 20},
        {"--elements", "N", "the padded length of each", .integer = &asked.elements, .min = 1, .max = 1 << 24},
        {"--min-fill", "F", "the shortest event as a fraction of that; 1 by default", .real = &asked.min_fill,
         .max = 1},
        {"--width", "W", "the model's width, a multiple of 16", .integer = &asked.width, .min = 16, .max = 1 << 16},
        {"--int8", NULL, "infer as `infer --int8` does, whatever --dtype says", .flag = &asked.int8},
        TRIAL_OPTIONS(&trial, &asked.modes, &asked.scaling, &asked.profile),
        {"--tune-buckets", NULL, "on several ranks: try sizes of buckets instead, and suggest one",
         .flag = &asked.tune},
        {.more = sharing_options},
    };
    PTK_TRY(start_shared_command(c, options, "--preset cms --mode infer --threads 2"));
    return c->device ? run_request(c, &asked, trial) : PTK_OK;
}
