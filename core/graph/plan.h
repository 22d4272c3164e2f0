/* A graph made ready to run: its backward pass derived, and all its tensors placed in one arena. */
#pragma once

#include "graph/graph.h"
#include "graph/profile.h"
#include "graph/staging.h"

typedef struct ptk_plan ptk_plan;

/* The graph and the queue must outlive the plan, and the graph's parameters must be placed. A graph for training needs
 * a float32 `objective`: each run then leaves the gradient of its sum, times the loss scale if there is one, in the
 * parameters' gradients. */
ptk_status ptk_plan_create(const ptk_graph *graph, const ptk_tensor *objective, ptk_queue *queue, ptk_plan **out);
/* Waits for the plan's work. Accepts NULL. */
void ptk_plan_destroy(ptk_plan *plan);
/* The device memory that such a plan needs, beside the parameters'. It allocates none. Where much is free,
 * the plan takes more, for its tracks. */
ptk_status ptk_plan_measure(const ptk_graph *graph, const ptk_tensor *objective, const ptk_device *device,
                            size_t *bytes);
/* Likewise adds the operations in such a plan's matrix products, at capacity. */
ptk_status ptk_plan_count(const ptk_graph *graph, const ptk_tensor *objective, const ptk_device *device,
                          ptk_gradient_progress *flops);

/* Gives the host room for a new set of inputs, all of which it must write. It does not wait for the last run.
 * The next run fails unless the place of each has been asked for. */
ptk_status ptk_plan_open_inputs(ptk_plan *plan);
/* Where the host writes an input. */
void *ptk_plan_input(const ptk_plan *plan, const ptk_tensor *input);
/* Where an input or a kept tensor lies on the device, for work on the plan's queue between its runs. NULL gives
 * no view. */
ptk_view ptk_plan_view(const ptk_plan *plan, const ptk_tensor *tensor);
/* Enqueues the zeroing of all inputs there. The next run fails unless the view of each has been asked for. */
ptk_status ptk_plan_clear_inputs(ptk_plan *plan);

typedef struct ptk_run_options {
    bool accumulates; /* adds to the parameters' gradients, which otherwise start from zero */
    /* Called for each of the parameters' buckets in turn, once all work that writes to it has been enqueued. */
    ptk_status (*hand_on)(void *context, int bucket);
    void *context;
    ptk_profile *profile; /* waits for each node and times it */
    bool has_inputs;      /* earlier work on the queue has written them, so none come from the host */
} ptk_run_options;

/* Enqueues one run, without allocating or waiting. `options` may be NULL. */
ptk_status ptk_plan_run(ptk_plan *plan, const ptk_run_options *options);
/* Enqueues a copy of the first rows of a kept tensor. The staging gets room for all its rows. */
ptk_status ptk_plan_fetch(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, ptk_staging *to);
/* The same, but waits for the run. */
ptk_status ptk_plan_read(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, void *to);
