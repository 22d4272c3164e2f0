/* The input pipeline. A thread reads the rank's own samples for the coming steps, and sums the loss's counts over the
 * ranks, so that a step starts with both. */
#pragma once

#include "train/timeline.h"
#include "train/trainable.h"

typedef struct ptk_step_input {
    void **batches;  /* one for each pass */
    int passes;      /* 0 on a rank without samples */
    ptk_loss totals; /* the counts and the size of the global batch */
} ptk_step_input;

typedef struct ptk_feeder ptk_feeder;

/* A collective. It reads for the steps after `done`. `timeline` may be NULL. Stop *out also if this fails. */
ptk_status ptk_feeder_start(const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *crew,
                            ptk_timeline *timeline, int64_t done, ptk_feeder **out);
/* The same without an end, for the batches of steps `first`, `first` + `stride`, and so on. */
ptk_status ptk_feeder_start_interleaved(const ptk_trainable *model, const ptk_recipe *recipe, ptk_crew *crew,
                                        int64_t first, int64_t stride, ptk_feeder **out);
/* The last two inputs are the caller's. A sample that a rank cannot read fails all of them, at its step. */
ptk_status ptk_feeder_next(ptk_feeder *feeder, const ptk_step_input **input);
/* The input after that, or NULL if it is not there yet. */
const ptk_step_input *ptk_feeder_peek(ptk_feeder *feeder);
/* All ranks have taken the same steps, unless the job has been given up. Returns the seconds that the rank spent
 * reading for each step. Accepts NULL. */
double ptk_feeder_stop(ptk_feeder *feeder);

/* Only finds out, without other ranks, whether this one can read its samples for a step. */
ptk_status ptk_feeder_try(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew, int64_t step);
