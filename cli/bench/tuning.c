#include "cli/bench/tuning.h"

#include "cli/bench/figures.h"
#include "cli/job.h"
#include "cli/output.h"
#include "train/buckets.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum { SMALLEST_BYTES = 64 << 10 };

typedef struct bucket_timing {
    int64_t bytes;
    measurement ms;
} bucket_timing;

typedef struct tuning {
    context *c;
    model_trial trial;
    int64_t gradient_bytes;
} tuning;

static ptk_status print_row(const tuning *t, const trial_figures *figures, int64_t bytes, bool is_present)
{
    if (t->c->json)
        return print_trial(t->c, &t->trial, figures,
                           json_pack("{s:I, s:i, s:o}", "bucket_bytes", (json_int_t)bytes, "buckets", figures->buckets,
                                     "error_ms", rounded(figures->error_ms)));
    printf("%14" PRId64 " %8d %10.2f %9.2f%s\n", bytes, figures->buckets, figures->median_ms, figures->error_ms,
           is_present ? "  the present size" : "");
    fflush(stdout);
    return PTK_OK;
}

/* 0 is the usual size. */
static ptk_status try_size(tuning *t, int64_t bytes, bool is_present, bucket_timing *timing)
{
    trial_figures figures;
    t->trial.task.recipe.sharing.bucket_bytes = bytes;
    PTK_TRY(run_trial(t->c, &t->trial, &figures));
    t->gradient_bytes = figures.gradient_bytes;
    if (!bytes)
        bytes = ptk_usual_bucket_bytes(t->gradient_bytes / (int64_t)sizeof(float), t->trial.ranks);
    *timing = (bucket_timing){bytes, {figures.median_ms, figures.error_ms}};
    return is_first_rank(t->c) ? print_row(t, &figures, bytes, is_present) : PTK_OK;
}

static ptk_status suggest(const context *c, bucket_timing before, bucket_timing after, bucket_timing fastest)
{
    const int64_t bytes = is_clearly_less(fastest.ms, before.ms, after.ms) ? fastest.bytes : before.bytes;
    const double gain = bytes == before.bytes ? 0 : 1 - fastest.ms.value / fmin(before.ms.value, after.ms.value);
    if (c->json)
        return print_result(
            c, json_pack("{s:I, s:o}", "suggested_bucket_bytes", (json_int_t)bytes, "time_saved", rounded(gain)));
    if (bytes == before.bytes)
        printf("\nKeep the present size: no other is faster by more than the noise.\n");
    else
        printf("\nTrain with --bucket-bytes %" PRId64 ": a step took %.1f%% less time.\n", bytes, 100 * gain);
    return PTK_OK;
}

ptk_status tune_buckets(context *c, const model_trial *trial)
{
    tuning t = {c, *trial, 0};
    const int64_t present = trial->task.recipe.sharing.bucket_bytes;
    bucket_timing before, after, fastest = {.ms.value = INFINITY}, other = {0};
    if (is_first_rank(c) && !c->json)
        printf("%14s %8s %10s %9s\n", "bucket bytes", "buckets", "step ms", "error ms");
    PTK_TRY(try_size(&t, present, true, &before));
    for (int64_t bytes = SMALLEST_BYTES; other.bytes < t.gradient_bytes; bytes *= 2) {
        PTK_TRY(try_size(&t, bytes, false, &other));
        fastest = other.ms.value < fastest.ms.value ? other : fastest;
    }
    PTK_TRY(try_size(&t, present, true, &after));
    return is_first_rank(c) ? suggest(c, before, after, fastest) : PTK_OK;
}
