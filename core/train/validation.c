#include "train/validation.h"

#include "base/arithmetic.h"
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

/* Each batch is submitted before the loss of the one before is waited for. */
static ptk_status sum_batches(const ptk_validation *v, ptk_prefetcher *batches, int64_t count, ptk_loss *sums,
                              bool *complete)
{
    int64_t number = 0;
    for (; number < count && !(v->stop && atomic_load(v->stop)); number++) {
        void *batch;
        PTK_TRY(ptk_prefetcher_next(batches, &batch));
        PTK_TRY(v->model->submit(v->model->self, batch, &(ptk_pass){.turn = number}));
        if (number > 0)
            PTK_TRY(add_batch(v->model, number - 1, sums));
    }
    *complete = number == count;
    return number > 0 ? add_batch(v->model, number - 1, sums) : PTK_OK;
}

static ptk_status sum_share(const ptk_validation *v, reader *r, ptk_loss *sums, bool *complete)
{
    PTK_TRY(r->model.plan_validation
                ? r->model.plan_validation(&r->model, v->crew, &r->share)
                : ptk_share_validation(&r->model, v->crew, r->model.validation_samples, &r->share));
    const int64_t count = ptk_ceil_div(r->share.count, r->batch_size);
    const ptk_batch_source source = {.context = r, .load = load_batch, .release = v->model->release};
    ptk_prefetcher *batches;
    PTK_TRY(ptk_prefetcher_start(source, 0, count, &batches));
    const ptk_status status = sum_batches(v, batches, count, sums, complete);
    ptk_prefetcher_stop(batches);
    return status;
}

/* A collective. The terms are not yet divided by their counts. */
static ptk_status sum_group(const ptk_validation *v, ptk_group group, ptk_loss *sums, bool *complete)
{
    enum { COUNTS = PTK_MAX_LOSS_TERMS, FAILURES = 2 * PTK_MAX_LOSS_TERMS, STOPS, FIELDS };
    reader r = {.model = ptk_narrow_to_group(v->model, group),
                .batch_size = ptk_ceil_div(group.batch_size, v->crew->size * v->recipe->sharing.accumulation_steps)};
    *sums = (ptk_loss){0};
    *complete = false;
    const ptk_status own = sum_share(v, &r, sums, complete);
    free(r.share.samples);

    double all[FIELDS] = {[FAILURES] = own != PTK_OK, [STOPS] = !*complete};
    memcpy(all, sums->terms, sizeof sums->terms);
    memcpy(all + COUNTS, sums->counts, sizeof sums->counts);
    PTK_TRY(ptk_crew_reduce(v->crew, all, FIELDS, PTK_SUM));
    if (all[FAILURES] > 0)
        return ptk_crew_agree(v->crew, own);
    *complete = all[STOPS] == 0;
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
    if (model->shares_samples)
        validation.stop = NULL;
    *result = (ptk_validation_result){.is_complete = true, .figures = json_object()};
    for (int g = 0; g < ptk_count_groups(model) && result->is_complete; g++)
        PTK_TRY(add_group(&validation, ptk_group_at(model, validation.recipe, g), result));
    result->loss = divide_by_counts(result->loss);
    if (!model->assess || !result->is_complete || !isfinite(ptk_loss_total(&result->loss)))
        return PTK_OK;
    return model->assess(model->assessor, validation.crew, validation.stop, result->figures, &result->is_complete);
}
