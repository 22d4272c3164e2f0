/* On one rank, the same work, options and keys as the PyTorch peer's benchmark. On several, how that work scales. */
#include "base/arithmetic.h"
#include "cli/bench/bench.h"
#include "cli/bench/modes.h"
#include "cli/job.h"
#include "cli/output.h"

enum { SPLIT, DENSE };

typedef struct request {
    word_list modes;
    int64_t jets, chunk;
    int form, scaling;
    bool collapses, profile;
} request;

static ptk_status run_request(context *c, const request *asked, model_trial *trial)
{
    PTK_TRY(require_fp32(c, "JEDI-net needs"));
    PTK_TRY(check_modes(&asked->modes, asked->profile, c->crew.size));
    PTK_TRY(describe_jedinet_task(trial->preset, asked->jets, &trial->task));
    trial->task.has_toy_jets = asked->collapses;
    trial->task.recipe.sharing.accumulation_steps = ptk_ceil_div(asked->jets, ptk_min(asked->chunk, asked->jets));
    json_t *identity = json_pack("{s:I, s:b}", "--chunk", (json_int_t)asked->chunk, "--collapse", asked->collapses);
    PTK_TRY(check_same_trials(c, trial, &asked->modes, asked->scaling, identity));
    if (is_first_rank(c))
        tell_device(c->device);
    if (is_first_rank(c) && asked->form == DENSE)
        tell("Partikern has only the split form, which gives the dense one's results. That is what is timed");
    return time_modes(c, trial, &asked->modes, asked->scaling, asked->profile);
}

ptk_status bench_jedinet(context *c)
{
    request asked = {
        .modes = {2, .words = {"infer", "train"}}, .jets = 100, .chunk = PTK_MAX_BATCH, .scaling = BOTH_SCALINGS};
    model_trial trial = {.preset = ptk_jedinet_preset_names[0], .ranks = 1, .warmup = 2, .repeats = 7};
    const option options[] = {
        {"--preset", "P", "n150_sum (the default), n100, n50_sum or tiny", .text = &trial.preset,
         .choices = ptk_jedinet_preset_names},
        {"--batch", "B", "jets; 100 by default", .integer = &asked.jets, .min = 1, .max = 1 << 20},
        {"--chunk", "N", "jets in a pass, at most; all by default", .integer = &asked.chunk, .min = 1, .max = 1 << 20},
        {"--form", "F", "split or dense, as for the peer; the same kernel runs for both", .choice = &asked.form,
         .choices = (const char *[]){"split", "dense", NULL}},
        {"--collapse", NULL, "take toy jets and collapse their padding; by default noise fills every slot",
         .flag = &asked.collapses},
        TRIAL_OPTIONS(&trial, &asked.modes, &asked.scaling, &asked.profile),
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--preset n150_sum --mode infer --threads 2"));
    return c->device ? run_request(c, &asked, &trial) : PTK_OK;
}
