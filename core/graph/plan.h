/* A graph made ready to run: its backward pass derived, and all its tensors placed in one arena. */
#pragma once

#include "graph/graph.h"

typedef struct ptk_plan ptk_plan;

/* The graph and the queue must outlive the plan, and the graph's parameters must be placed. A graph for training needs
 * a float32 `objective`: each run then leaves the gradient of its sum in the parameters' gradients. */
ptk_status ptk_plan_create(const ptk_graph *graph, const ptk_tensor *objective, ptk_queue *queue, ptk_plan **out);
/* Waits for the plan's work. Accepts NULL. */
void ptk_plan_destroy(ptk_plan *plan);
size_t ptk_plan_bytes(const ptk_plan *plan);

/* Waits until the last run has taken its inputs. Call it before writing the next ones. */
ptk_status ptk_plan_await_inputs(ptk_plan *plan);
/* Where the host writes an input. */
void *ptk_plan_input(const ptk_plan *plan, const ptk_tensor *input);

enum { PTK_MAX_PROFILE_ENTRIES = 64 };

/* Time by operator and pass, added up over runs. Start from all zeros. */
typedef struct ptk_profile {
    int count;
    struct ptk_profile_entry {
        const ptk_op *op;
        bool backward;
        double seconds, flops;
    } entries[PTK_MAX_PROFILE_ENTRIES];
} ptk_profile;

/* Enqueues one run, without allocating or waiting. With a `profile`, it waits for each node and times it. */
ptk_status ptk_plan_run(ptk_plan *plan, ptk_profile *profile);
/* Waits for the run, and copies the first rows of a kept tensor. */
ptk_status ptk_plan_read(const ptk_plan *plan, const ptk_tensor *kept, int64_t rows, void *to);
