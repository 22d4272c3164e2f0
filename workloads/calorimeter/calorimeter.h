/* What lies behind <partikern/calorimeter.h>. */
#pragma once

#include "calorimeter/conditions.h"
#include "graph/staging.h"

#include <pthread.h>

/* What one call works with. */
typedef struct ptk_fit_workspace {
    struct ptk_fit_workspace *next;
    ptk_queue *queue;
    ptk_staging staging; /* on an accelerator, with `arrays` as its twin there */
    ptk_buffer *arrays;
} ptk_fit_workspace;

struct ptk_calorimeter {
    const ptk_calorimeter_kind *kind;
    int64_t channels;
    ptk_fit_args args;
    ptk_device *device, *own_device;
    ptk_buffer *conditions, *table;

    pthread_mutex_t lock;
    ptk_fit_workspace *idle; /* there are as many as calls have ever run at once */
};

/* The arrays of a call, on the host. */
typedef struct ptk_fit_call {
    int64_t count;
    const uint16_t *words;
    const int32_t *channels;
    ptk_calorimeter_hit *hits;
    ptk_hcal_samples *samples; /* optional */
} ptk_fit_call;

ptk_status ptk_calorimeter_create(const ptk_calorimeter_kind *kind, const ptk_conditions *conditions,
                                  const ptk_calorimeter_options *options, ptk_calorimeter **out);
ptk_status ptk_calorimeter_run(ptk_calorimeter *calorimeter, const ptk_fit_call *call);

/* On failure *out is NULL. */
ptk_status ptk_fit_workspace_create(ptk_device *device, ptk_fit_workspace **out);
void ptk_fit_workspace_destroy(ptk_fit_workspace *workspace);
/* Leaves its queue idle, also on failure. */
ptk_status ptk_fit_workspace_run(ptk_fit_workspace *workspace, const ptk_calorimeter *calorimeter,
                                 const ptk_fit_call *call);
