#include "train/feeder.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "train/batch_plan.h"
#include "train/groups.h"
#include "train/prefetch.h"

#include <string.h>

struct ptk_feeder {
    const ptk_trainable *model;
    const ptk_recipe *recipe;
    ptk_crew *trainers, readers; /* the same ranks; the second communicator is the thread's */
    ptk_timeline *timeline;
    ptk_prefetcher *inputs;
    int64_t first_step, stride;
    int64_t steps_read;
    double seconds_reading;
};

typedef struct slot {
    ptk_step_input input;
    const ptk_trainable *model;
    int capacity; /* in passes */
    int64_t *lengths;
    ptk_share share;
} slot;

static void release_slot(void *storage)
{
    slot *s = storage;
    if (!s)
        return;
    for (int pass = 0; s->input.batches && pass < s->capacity; pass++)
        s->model->release(s->input.batches[pass]);
    free((void *)s->input.batches);
    free(s->lengths);
    free(s->share.samples);
    free(s);
}

static ptk_status reuse_slot(const ptk_feeder *feeder, void **storage)
{
    if (*storage)
        return PTK_OK;
    slot *s;
    PTK_TRY(PTK_ALLOCATE(s, 1));
    *storage = s;
    s->model = feeder->model;
    s->capacity =
        (int)ptk_min(feeder->recipe->sharing.accumulation_steps, ptk_largest_batch(feeder->model, feeder->recipe));
    PTK_TRY(PTK_ALLOCATE(s->lengths, s->capacity));
    s->input.batches = (void **)ptk_allocate((size_t)s->capacity, sizeof(void *));
    return s->input.batches ? PTK_OK : PTK_ERR_MEMORY;
}

static ptk_status read_share(const ptk_feeder *feeder, int64_t step, void **storage)
{
    const ptk_trainable *model = feeder->model;
    PTK_TRY(reuse_slot(feeder, storage));
    slot *s = *storage;
    ptk_step_input *input = &s->input;
    const ptk_batch_plan plan = model->plan ? model->plan : ptk_share_global_batch;
    PTK_TRY(plan(model, feeder->recipe, &feeder->readers, step, &s->share));
    const ptk_trainable group = ptk_narrow_to_group(model, ptk_group_of_step(model, feeder->recipe, step));
    input->totals = (ptk_loss){0};
    input->passes = (int)ptk_min(s->capacity, s->share.count);
    if (input->passes > 0)
        PTK_TRY(ptk_share_into_passes(&group, &s->share, input->passes, s->lengths));
    const ptk_sample *next = s->share.samples;
    for (int pass = 0; pass < input->passes; next += s->lengths[pass++]) {
        PTK_TRY(model->load(group.data, false, next, s->lengths[pass], &input->batches[pass]));
        model->count(input->batches[pass], &input->totals);
    }
    return PTK_OK;
}

/* `totals` is NULL on a rank that has failed with `status`. */
static ptk_status add_up_counts(ptk_crew *readers, ptk_status status, ptk_loss *totals)
{
    enum { SIZE = PTK_MAX_LOSS_TERMS, FAILURES, FIELDS };
    double sums[FIELDS] = {[SIZE] = totals ? (double)totals->size : 0, [FAILURES] = !totals};
    if (totals)
        memcpy(sums, totals->counts, sizeof totals->counts);
    PTK_TRY(ptk_crew_reduce(readers, sums, FIELDS, PTK_SUM));
    if (!totals || sums[FAILURES] > 0)
        return ptk_crew_agree(readers, status);
    memcpy(totals->counts, sums, sizeof totals->counts);
    totals->size = (int64_t)sums[SIZE];
    return PTK_OK;
}

static ptk_status load_step(void *context, int64_t number, void **storage)
{
    ptk_feeder *feeder = context;
    const int64_t step = feeder->first_step + number * feeder->stride;
    const double begin = ptk_seconds();
    const ptk_status status = read_share(feeder, step, storage);
    const double end = ptk_seconds();
    ptk_timeline_add(feeder->timeline, PTK_TRACK_INPUT, "read", step, begin, end);
    feeder->seconds_reading += end - begin;
    feeder->steps_read++;
    return add_up_counts(&feeder->readers, status, status == PTK_OK ? &((slot *)*storage)->input.totals : NULL);
}

static ptk_status start(ptk_feeder wanted, int64_t count, ptk_feeder **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_feeder *feeder = *out;
    *feeder = wanted;
    PTK_TRY(ptk_crew_duplicate(feeder->trainers, &feeder->readers));
    const ptk_batch_source source = {feeder, load_step, release_slot, .is_collective = feeder->trainers->size > 1};
    return ptk_prefetcher_start(source, 0, count, &feeder->inputs);
}

ptk_status ptk_feeder_start(const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *crew,
                            ptk_timeline *timeline, int64_t done, ptk_feeder **out)
{
    return start((ptk_feeder){model, recipe, crew, .timeline = timeline, .first_step = done + 1, .stride = 1},
                 recipe->num_steps - done, out);
}

ptk_status ptk_feeder_start_interleaved(const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *crew,
                                        int64_t first, int64_t stride, ptk_feeder **out)
{
    return start((ptk_feeder){model, recipe, crew, .first_step = first, .stride = stride}, INT64_MAX, out);
}

ptk_status ptk_feeder_next(ptk_feeder *feeder, const ptk_step_input **input)
{
    void *next = NULL;
    const ptk_status status = ptk_prefetcher_next(feeder->inputs, &next);
    if (status != PTK_OK)
        feeder->trainers->has_failed_together = feeder->readers.has_failed_together;
    *input = next;
    return status;
}

const ptk_step_input *ptk_feeder_peek(ptk_feeder *feeder)
{
    return ptk_prefetcher_peek(feeder->inputs);
}

double ptk_feeder_stop(ptk_feeder *feeder)
{
    if (!feeder)
        return 0;
    ptk_prefetcher_stop(feeder->inputs);
    ptk_comm_destroy(feeder->readers.comm);
    const double seconds = feeder->seconds_reading / (double)ptk_max(1, feeder->steps_read);
    free(feeder);
    return seconds;
}

ptk_status ptk_feeder_try(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew, int64_t step)
{
    void *storage = NULL;
    const ptk_status status =
        read_share(&(ptk_feeder){.model = model, .recipe = recipe, .readers = *crew}, step, &storage);
    release_slot(storage);
    return status;
}
