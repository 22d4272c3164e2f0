/* On one rank, the same work, options and keys as the PyTorch peer's benchmark. On several, how that work scales. */
#include "cli/bench/bench.h"
#include "cli/bench/figures.h"
#include "cli/bench/mlpf_scaling.h"
#include "cli/bench/mlpf_tuning.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/sharing.h"
#include "mlpf/presets.h"

#include <inttypes.h>
#include <string.h>

enum { HEAD_SIZE = 16, LEAST_REPEATS_FOR_TUNING = 3 };

typedef struct request {
    const char *preset;
    word_list modes;
    int64_t events, elements, width, warmup, repeats;
    double min_fill;
    int scaling;
    bool profile, tune, int8;
} request;

static bool is_training(const char *mode)
{
    return strcmp(mode, "train") == 0;
}

static ptk_status check_request(const request *asked, int ranks)
{
    bool trains = false;
    for (const char *const *mode = asked->modes.words; mode < asked->modes.words + asked->modes.count; mode++) {
        if (!is_training(*mode) && strcmp(*mode, "infer") != 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "--mode is '%s', expected infer or train", *mode);
        trains |= is_training(*mode);
    }
    if (asked->int8 && (trains || ranks > 1))
        return ptk_fail(PTK_ERR_ARGUMENT, "--int8 needs --mode infer, and one task");
    if (asked->width % HEAD_SIZE)
        return ptk_fail(PTK_ERR_ARGUMENT, "--width is %" PRId64 ", expected a multiple of %d", asked->width, HEAD_SIZE);
    if (asked->profile && ranks > 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "--profile waits for each operator, which would spoil the times of several "
                                          "ranks. Start it as one task");
    if (asked->tune && (ranks == 1 || !trains))
        return ptk_fail(PTK_ERR_ARGUMENT, "--tune-buckets times the exchange of gradients, so it needs %s",
                        trains ? "several ranks. Start it under mpirun or srun" : "--mode train");
    if (asked->tune && asked->repeats < LEAST_REPEATS_FOR_TUNING)
        return ptk_fail(PTK_ERR_ARGUMENT, "--tune-buckets needs --repeats of at least %d, to tell a gain from noise",
                        LEAST_REPEATS_FOR_TUNING);
    return PTK_OK;
}

static ptk_status check_ranks_are_alike(context *c, const request *asked, const mlpf_task *task)
{
    json_t *modes = json_array();
    for (int m = 0; m < asked->modes.count; m++)
        json_array_append_new(modes, json_string(asked->modes.words[m]));
    json_t *identity = json_pack(
        "{s:o, s:o?, s:o, s:I, s:I, s:f, s:I, s:I, s:I, s:s, s:b, s:b}", "build", describe_build(c), "--preset",
        json_string(asked->preset), "--mode", modes, "--batch", (json_int_t)task->source.events, "--elements",
        (json_int_t)task->source.elements, "--min-fill", asked->min_fill, "--width", (json_int_t)task->config.width,
        "--warmup", (json_int_t)asked->warmup, "--repeats", (json_int_t)asked->repeats, "--scaling",
        scaling_names[asked->scaling], "--profile", asked->profile, "--tune-buckets", asked->tune);
    const ptk_status status = json_object_update(identity, c->settings) == 0
                                  ? ptk_crew_check_alike(&c->crew, identity)
                                  : ptk_fail(PTK_ERR_MEMORY, "cannot describe the job");
    json_decref(identity);
    return status;
}

static ptk_status configure(const context *c, const request *asked, mlpf_task *task)
{
    const ptk_mlpf_preset *preset;
    PTK_TRY(ptk_mlpf_find_preset(asked->preset, &preset));
    PTK_TRY(configure_for_benchmark(preset, c->settings, &task->config));
    task->is_int8 = asked->int8;
    task->config.dtype = asked->int8 ? PTK_BF16 : task->config.dtype;
    if (asked->width) {
        task->config.embedding_dim = task->config.width = asked->width;
        task->config.num_heads = asked->width / HEAD_SIZE;
    }
    task->source = (ptk_mlpf_synthetic){.events = asked->events ? asked->events : preset->batch,
                                        .elements = asked->elements ? asked->elements : preset->elements,
                                        .min_fill = asked->min_fill};
    task->recipe = ptk_default_recipe;
    task->recipe.batch_size = task->source.events;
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

static ptk_status time_one_rank(context *c, mlpf_trial trial, bool with_profile)
{
    ptk_profile profile = {0};
    mlpf_figures figures;
    trial.profile = with_profile ? &profile : NULL;
    PTK_TRY(run_trial(c, &trial, &figures));
    json_t *more = with_profile ? json_pack("{s:o}", "backward_ms", rounded(tell_profile(&profile, trial.repeats)))
                                : json_object();
    return print_trial(c, &trial, &figures, more);
}

static ptk_status run_request(context *c, const request *asked)
{
    mlpf_trial trial = {.preset = asked->preset, .ranks = 1, .warmup = asked->warmup, .repeats = asked->repeats};
    PTK_TRY(check_request(asked, c->crew.size));
    PTK_TRY(configure(c, asked, &trial.task));
    PTK_TRY(check_ranks_are_alike(c, asked, &trial.task));
    if (is_first_rank(c))
        introduce(c, asked, trial.task.source.events);
    if (asked->tune) {
        trial.task.is_training = true;
        trial = scale_trial(trial, asked->scaling, c->crew.size);
        return tune_buckets(c, &trial);
    }
    for (int m = 0; m < asked->modes.count; m++) {
        trial.task.is_training = is_training(asked->modes.words[m]);
        PTK_TRY(c->crew.size > 1 ? measure_scaling(c, &trial, asked->scaling)
                                 : time_one_rank(c, trial, asked->profile));
    }
    return PTK_OK;
}

ptk_status bench_mlpf(context *c)
{
    request asked = {.preset = "clic",
                     .modes = {2, {"infer", "train"}},
                     .warmup = 2,
                     .repeats = 7,
                     .min_fill = 1,
                     .scaling = BOTH_SCALINGS};
    const option options[] = {
        {"--preset", "P", "as for train; clic by default", .text = &asked.preset},
        {"--mode", "M...", "infer, train, or both (the default)", .words = &asked.modes,
         .choices = (const char *[]){"infer", "train", NULL}},
        {"--batch", "B", "events", .integer = &asked.events, .min = 1, .max = 1 << 20},
        {"--elements", "N", "the padded length of each", .integer = &asked.elements, .min = 1, .max = 1 << 24},
        {"--min-fill", "F", "the shortest event as a fraction of that; 1 by default", .real = &asked.min_fill,
         .max = 1},
        {"--width", "W", "the model's width, a multiple of 16", .integer = &asked.width, .min = 16, .max = 1 << 16},
        {"--warmup", "N", "untimed runs; 2 by default", .integer = &asked.warmup, .max = 1e6},
        {"--repeats", "N", "timed runs; 7 by default", .integer = &asked.repeats, .min = 1, .max = 1e6},
        {"--int8", NULL, "infer as `infer --int8` does, whatever --dtype says", .flag = &asked.int8},
        {"--profile", NULL, "also show the time of each operator", .flag = &asked.profile},
        {"--scaling", "S", "on several ranks: strong (they share the batch), weak (each has one) or both (the default)",
         .choice = &asked.scaling, .choices = scaling_names},
        {"--tune-buckets", NULL, "on several ranks: try sizes of buckets instead, and suggest one",
         .flag = &asked.tune},
        {.more = sharing_options},
    };
    PTK_TRY(start_shared_command(c, options, "--preset cms --mode infer --threads 2"));
    return c->device ? run_request(c, &asked) : PTK_OK;
}
