#include "train/validation.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "train/batch_plan.h"
#include "train/groups.h"
#include "train/prefetch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    ptk_trainable model; /* narrowed to one group */
    int64_t batch_size;  /* on this rank */
    ptk_share share;
} reader;

static ptk_status load_batch(void *context, int64_t number, void **batch)
{
    const reader *r = context;
    const int64_t first = number * r->batch_size, count = ptk_min(r->batch_size, r->share.count - first);
    return r->model.load(r->model.data, true, r->share.samples + first, count, batch);
}

static ptk_status add_batch(const ptk_trainable *model, int64_t number, ptk_loss *sums)
{
    ptk_loss loss = {0};
    PTK_TRY(model->collect(model->self, number, &loss));
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++) {
        sums->terms[term] += loss.terms[term] * fmax(1, loss.counts[term]);
        sums->counts[term] += loss.counts[term];
    }
    return PTK_OK;
}

/* One rank's way through its share. */
typedef struct walk {
    const ptk_validation *v;
    ptk_prefetcher *batches;
    int64_t count, submitted;
    void *next;
    ptk_loss sums;
    ptk_status status; /* this rank's own */
} walk;

static bool is_asked_to_stop(const walk *w)
{
    return w->v->stop && atomic_load(w->v->stop);
}

static ptk_status fetch_next(walk *w)
{
    return w->submitted < w->count ? ptk_prefetcher_next(w->batches, &w->next) : PTK_OK;
}

static ptk_status start_walk(walk *w, reader *r)
{
    const ptk_crew *crew = w->v->crew;
    PTK_TRY(r->model.plan_validation ? r->model.plan_validation(&r->model, crew, &r->share)
                                     : ptk_share_validation(&r->model, crew, r->model.validation_samples, &r->share));
    w->count = ptk_ceil_div(r->share.count, r->batch_size);
    const ptk_batch_source source = {.context = r, .load = load_batch, .release = w->v->model->release};
    PTK_TRY(ptk_prefetcher_start(source, 0, w->count, &w->batches));
    return fetch_next(w);
}

/* Takes a batch, and more until that moment. Each is submitted before the loss of the one before is waited for.
 * Fails only if it has left ranks waiting within a pass. */
static ptk_status walk_until(walk *w, double end)
{
    const ptk_trainable *model = w->v->model;
    while (w->submitted < w->count) {
        if ((w->status = model->submit(model->self, w->next, &(ptk_pass){.turn = w->submitted})) != PTK_OK)
            return model->shares_samples ? w->status : PTK_OK;
        if (w->submitted++ > 0)
            w->status = add_batch(model, w->submitted - 2, &w->sums);
        if (w->status == PTK_OK)
            w->status = fetch_next(w);
        if (w->status != PTK_OK || is_asked_to_stop(w) || ptk_seconds() >= end)
            break;
    }
    return PTK_OK;
}

/* The ranks meet on the way, so that none times out for one with a larger share, and all hear of a signal or a failure.
 * Those that share samples must keep in step, and meet before every batch. */
static ptk_status walk_together(walk *w, bool *complete)
{
    enum { HAS_FAILED, IS_STOPPING, HAS_MORE, FIELDS, MEETINGS_PER_TIMEOUT = 60 };
    const double span = w->v->model->shares_samples ? 0 : ptk_crew_timeout(w->v->crew) / MEETINGS_PER_TIMEOUT;
    for (;;) {
        double any[FIELDS] = {w->status != PTK_OK, is_asked_to_stop(w), w->submitted < w->count};
        PTK_TRY(ptk_crew_reduce(w->v->crew, any, FIELDS, PTK_MAXIMUM));
        *complete = any[HAS_MORE] == 0;
        if (*complete || any[HAS_FAILED] > 0 || any[IS_STOPPING] > 0)
            break;
        PTK_TRY(walk_until(w, ptk_seconds() + span));
    }
    if (w->status == PTK_OK && w->submitted > 0)
        w->status = add_batch(w->v->model, w->submitted - 1, &w->sums);
    return PTK_OK;
}

/* A collective. The terms are not yet divided by their counts. */
static ptk_status sum_group(const ptk_validation *v, ptk_group group, ptk_loss *sums, bool *complete)
{
    enum { COUNTS = PTK_MAX_LOSS_TERMS, FAILURES = 2 * PTK_MAX_LOSS_TERMS, FIELDS };
    reader r = {.model = ptk_narrow_to_group(v->model, group),
                .batch_size = ptk_ceil_div(group.batch_size, v->crew->size * v->recipe->sharing.accumulation_steps)};
    walk w = {.v = v};
    w.status = start_walk(&w, &r);
    const ptk_status status = walk_together(&w, complete);
    ptk_prefetcher_stop(w.batches);
    free(r.share.samples);
    PTK_TRY(status);

    *sums = w.sums;
    double all[FIELDS] = {[FAILURES] = w.status != PTK_OK};
    memcpy(all, sums->terms, sizeof sums->terms);
    memcpy(all + COUNTS, sums->counts, sizeof sums->counts);
    PTK_TRY(ptk_crew_reduce(v->crew, all, FIELDS, PTK_SUM));
    if (all[FAILURES] > 0)
        return ptk_crew_agree(v->crew, w.status);
    memcpy(sums->terms, all, sizeof sums->terms);
    memcpy(sums->counts, all + COUNTS, sizeof sums->counts);
    return PTK_OK;
}

static ptk_loss divide_by_counts(ptk_loss sums)
{
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        sums.terms[term] /= fmax(1, sums.counts[term]);
    return sums;
}

/* A loss that is not finite is left out, as that of all groups shows it. */
static ptk_status add_group_loss(json_t *figures, const char *name, ptk_loss loss)
{
    static const char KEY[] = "val_groups";
    if (!json_object_get(figures, KEY))
        json_object_set_new(figures, KEY, json_object());
    const double total = ptk_loss_total(&loss);
    if (isfinite(total) && json_object_set_new(json_object_get(figures, KEY), name, json_real(total)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot log the loss of the group %s", name);
    return PTK_OK;
}

static ptk_status add_group(const ptk_validation *v, ptk_group group, ptk_validation_result *result)
{
    if (group.validation_samples == 0)
        return PTK_OK;
    ptk_loss sums;
    PTK_TRY(sum_group(v, group, &sums, &result->is_complete));
    result->samples += group.validation_samples;
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++) {
        result->loss.terms[term] += sums.terms[term];
        result->loss.counts[term] += sums.counts[term];
    }
    return group.name ? add_group_loss(result->figures, group.name, divide_by_counts(sums)) : PTK_OK;
}

ptk_status ptk_validation_measure(ptk_validation validation, ptk_validation_result *result)
{
    const ptk_trainable *model = validation.model;
    *result = (ptk_validation_result){.is_complete = true, .figures = json_object()};
    for (int g = 0; g < ptk_count_groups(model) && result->is_complete; g++)
        PTK_TRY(add_group(&validation, ptk_group_at(model, validation.recipe, g), result));
    result->loss = divide_by_counts(result->loss);
    if (!model->assess || !result->is_complete || !isfinite(ptk_loss_total(&result->loss)))
        return PTK_OK;
    return model->assess(model->assessor, validation.crew, validation.stop, result->figures, &result->is_complete);
}
