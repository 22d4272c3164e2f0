/* How the suite times a piece of work. */
#pragma once

#include "hal/hal.h"
#include "io/json.h"
#include "train/crew.h"

typedef struct timed_work {
    ptk_status (*run)(void *state); /* it may leave work on the queue */
    void *state;
    ptk_queue *queue;
    const ptk_crew *crew; /* optional: all its ranks take part, and the slowest counts */
} timed_work;

/* For one run. */
typedef struct timing {
    double median_ms, error_ms, min_ms, lower_ms, upper_ms; /* the last two are the quartiles */
    int samples;
    int64_t runs; /* in all samples together */
} timing;

/* Takes about `seconds`, but at least three samples. The work must have run before. */
ptk_status time_work(timed_work work, double seconds, timing *out);
/* From times in ms, which it sorts. */
timing summarise_times(double *ms, int count);
/* Adds its keys to a row. */
void put_timing(json_t **row, const timing *t);
/* Which kinds of kernel the queue has run since this was last asked, as in "tile+group". */
json_t *take_kernel_kinds(ptk_queue *queue);
