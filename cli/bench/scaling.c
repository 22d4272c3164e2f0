#include "cli/bench/scaling.h"

#include "base/arithmetic.h"
#include "cli/bench/figures.h"
#include "cli/job.h"
#include "cli/output.h"

#include <inttypes.h>
#include <stdio.h>

const char *const scaling_names[] = {"strong", "weak", "both", NULL};

/* With a larger error, the table leaves out the hidden part. */
static const double USEFUL_HIDDEN_ERROR = 0.25;

typedef struct row {
    int scaling;
    model_trial trial;
    trial_figures figures;
    double speedup; /* in events a second, so that it means the same for either scaling */
} row;

model_trial scale_trial(model_trial alone, int scaling, int ranks)
{
    alone.ranks = ranks;
    if (scaling == WEAK_SCALING)
        alone.task.recipe.batch_size *= ranks;
    return alone;
}

static void print_heading(const model_trial *alone, int scaling)
{
    printf("\n%s, %s scaling\n%6s %8s %10s %10s %9s %11s", alone->task.is_training ? "train" : "infer",
           scaling_names[scaling], "ranks", "events", "step ms", "events/s", "speed-up", "efficiency");
    if (alone->task.is_training)
        printf(" %11s %12s %14s", "compute ms", "exchange ms", "hidden");
    putchar('\n');
}

static void print_cells(const row *r)
{
    const trial_figures *f = &r->figures;
    printf("%6d %8" PRId64 " %10.2f %10.1f %9.2f %10.1f%%", r->trial.ranks, r->trial.task.recipe.batch_size,
           f->median_ms, count_events_per_second(&r->trial, f), r->speedup, 100 * r->speedup / r->trial.ranks);
    if (r->trial.times_exchange) {
        char hidden[32] = "lost in noise";
        if (f->hidden_error <= USEFUL_HIDDEN_ERROR)
            snprintf(hidden, sizeof hidden, "%.0f +- %.0f%%", 100 * f->hidden, 100 * f->hidden_error);
        printf(" %11.2f %12.2f %14s", f->compute_ms, f->exchange_ms, hidden);
    }
    putchar('\n');
    fflush(stdout);
}

static ptk_status print_row(const context *c, const row *r)
{
    const trial_figures *f = &r->figures;
    if (!c->json) {
        if (r->trial.ranks == 1)
            print_heading(&r->trial, r->scaling);
        print_cells(r);
        return PTK_OK;
    }
    json_t *more = json_pack("{s:s, s:o, s:o}", "scaling", scaling_names[r->scaling], "speedup", rounded(r->speedup),
                             "efficiency", rounded(r->speedup / r->trial.ranks));
    if (r->trial.times_exchange) {
        json_object_set_new(more, "compute_ms", rounded(f->compute_ms));
        json_object_set_new(more, "exchange_ms", rounded(f->exchange_ms));
        json_object_set_new(more, "hidden", rounded(f->hidden));
        json_object_set_new(more, "hidden_error", rounded(f->hidden_error));
        json_object_set_new(more, "gradient_bytes", json_integer(f->gradient_bytes));
        json_object_set_new(more, "buckets", json_integer(f->buckets));
    }
    return print_trial(c, &r->trial, f, more);
}

static ptk_status climb(context *c, const row *base)
{
    const double base_rate = count_events_per_second(&base->trial, &base->figures);
    for (row r = *base;;) {
        r.speedup = count_events_per_second(&r.trial, &r.figures) / base_rate;
        if (is_first_rank(c))
            PTK_TRY(print_row(c, &r));
        if (r.trial.ranks == c->crew.size)
            return PTK_OK;
        r.trial = scale_trial(base->trial, r.scaling, (int)ptk_min(INT64_C(2) * r.trial.ranks, c->crew.size));
        r.trial.times_exchange = r.trial.task.is_training;
        PTK_TRY(run_trial(c, &r.trial, &r.figures));
    }
}

ptk_status measure_scaling(context *c, const model_trial *alone, int scaling)
{
    row base = {.trial = *alone};
    PTK_TRY(run_trial(c, alone, &base.figures));
    for (base.scaling = STRONG_SCALING; base.scaling <= WEAK_SCALING; base.scaling++)
        if (scaling == base.scaling || scaling == BOTH_SCALINGS)
            PTK_TRY(climb(c, &base));
    return PTK_OK;
}
