#include "train/validation.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "train/prefetch.h"

#include <math.h>

static ptk_status load_batch(void *context, int64_t number, void **batch)
{
    const ptk_validation *v = context;
    const int64_t first = number * v->batch_size, count = ptk_min(v->batch_size, v->samples - first);
    int64_t *samples;
    PTK_TRY(PTK_ALLOCATE(samples, count));
    for (int64_t i = 0; i < count; i++)
        samples[i] = first + i;
    const ptk_status status = v->model->load(v->model->self, true, samples, count, batch);
    free(samples);
    return status;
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
        PTK_TRY(v->model->submit(v->model->self, batch, false, number));
        if (number > 0)
            PTK_TRY(add_batch(v->model, number - 1, sums));
    }
    *complete = number == count;
    return number > 0 ? add_batch(v->model, number - 1, sums) : PTK_OK;
}

ptk_status ptk_validation_measure(ptk_validation validation, ptk_loss *merged, bool *complete)
{
    const int64_t count = ptk_ceil_div(validation.samples, validation.batch_size);
    ptk_prefetcher *batches;
    *merged = (ptk_loss){0};
    PTK_TRY(ptk_prefetcher_start((ptk_batch_source){&validation, load_batch, validation.model->release}, 0, count,
                                 &batches));
    const ptk_status status = sum_batches(&validation, batches, count, merged, complete);
    ptk_prefetcher_stop(batches);
    for (int term = 0; term < PTK_MAX_LOSS_TERMS; term++)
        merged->terms[term] /= fmax(1, merged->counts[term]);
    return status;
}
