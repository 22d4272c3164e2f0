#include "mlpf/capacity.h"

#include "base/arithmetic.h"

#include <inttypes.h>
#include <stdio.h>

/* A plan that grows takes an eighth more rows than it needs. Advice leaves a sixteenth of the memory to the backend. */
enum { SPARE_ROWS_DIVISOR = 8, SPARE_MEMORY_DIVISOR = 16 };

static void drop_plan(ptk_mlpf_model *model, ptk_mlpf_task task)
{
    ptk_plan_destroy(model->plans[task]);
    model->plans[task] = NULL;
    if (task == PTK_MLPF_TRAIN)
        model->staged = NULL;
    ptk_graph_release(&model->networks[task].graph);
}

void ptk_mlpf_drop_plans(ptk_mlpf_model *model)
{
    for (int task = 0; task < PTK_MLPF_TASK_COUNT; task++)
        drop_plan(model, task);
}

static ptk_status build_network(ptk_mlpf_network *network, ptk_mlpf_model *model, ptk_mlpf_task task,
                                ptk_mlpf_capacity capacity)
{
    capacity.selection = model->selects && !ptk_device_describe(ptk_queue_device(model->queue))->is_accelerator;
    PTK_TRY(ptk_mlpf_build_network(network, &model->config, &model->parameters, task, capacity, model->traced));
    network->graph.may_chain = !model->profile;
    return PTK_OK;
}

static ptk_status replace_plan(ptk_mlpf_model *model, ptk_mlpf_task task, ptk_mlpf_capacity capacity)
{
    ptk_mlpf_network *network = &model->networks[task];
    drop_plan(model, task);
    PTK_TRY(build_network(network, model, task, capacity));
    return ptk_plan_create(&network->graph, network->result, model->queue, &model->plans[task]);
}

static ptk_status measure_plan(ptk_mlpf_model *model, ptk_mlpf_task task, ptk_mlpf_capacity capacity, size_t *bytes)
{
    ptk_mlpf_network network;
    ptk_status status = build_network(&network, model, task, capacity);
    if (status == PTK_OK)
        status = ptk_plan_measure(&network.graph, network.result, ptk_queue_device(model->queue), bytes);
    ptk_graph_release(&network.graph);
    return status;
}

ptk_status ptk_mlpf_count_training(ptk_mlpf_model *model, int64_t length, ptk_gradient_progress *flops)
{
    const ptk_mlpf_capacity capacity = {.events = 1, .rows = length};
    ptk_mlpf_network network;
    ptk_status status = build_network(&network, model, PTK_MLPF_TRAIN, capacity);
    if (status == PTK_OK)
        status = ptk_plan_count(&network.graph, network.result, ptk_queue_device(model->queue), flops);
    ptk_graph_release(&network.graph);
    return status;
}

/* The most events of `length` rows, fewer than the batch's, whose plan takes at most `bytes`. */
static ptk_status count_fitting_events(ptk_mlpf_model *model, ptk_mlpf_task task, ptk_mlpf_capacity batch,
                                       int64_t length, uint64_t bytes, int64_t *fitting)
{
    *fitting = 0;
    for (int64_t too_many = ptk_min(batch.events, batch.rows / length + 1); too_many - *fitting > 1;) {
        const int64_t events = (*fitting + too_many) / 2;
        size_t needed;
        PTK_TRY(
            measure_plan(model, task, (ptk_mlpf_capacity){events, events * length, .padding = batch.padding}, &needed));
        *(needed <= bytes ? fitting : &too_many) = events;
    }
    return PTK_OK;
}

static ptk_mlpf_capacity find_least_capacity(const ptk_mlpf_batch *batch)
{
    ptk_mlpf_capacity least = {ptk_max(1, batch->event_count), ptk_max(1, batch->rows), .padding = false};
    for (int64_t e = 0; e < batch->event_count; e++)
        least.padding |= batch->events[e].padded_length > batch->events[e].length;
    return least;
}

static int64_t find_longest_event(const ptk_mlpf_batch *batch)
{
    int64_t longest = 1;
    for (int64_t e = 0; e < batch->event_count; e++)
        longest = ptk_max(longest, batch->events[e].length);
    return longest;
}

/* A run cannot change its batch size, so the advice reckons with events that are all as long as this batch's longest.
 */
ptk_status ptk_mlpf_explain_shortage(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task)
{
    ptk_mlpf_drop_plans(model);
    const ptk_mlpf_capacity wanted = find_least_capacity(batch);
    ptk_device *device = ptk_queue_device(model->queue);
    const uint64_t available = ptk_device_free_bytes(device), usable = available - available / SPARE_MEMORY_DIVISOR;
    const int64_t longest = find_longest_event(batch);
    size_t needed;
    int64_t fitting;
    PTK_TRY(measure_plan(model, task, wanted, &needed));
    if (needed <= usable)
        return PTK_ERR_MEMORY; /* some other memory ran out, and its message stands */
    PTK_TRY(count_fitting_events(model, task, wanted, longest, usable, &fitting));

    char remedy[256];
    if (fitting > 0)
        snprintf(remedy, sizeof remedy, "Use --batch %" PRId64 ", which fits events of up to %" PRId64 " elements",
                 fitting, longest);
    else
        snprintf(remedy, sizeof remedy,
                 "Even one event of %" PRId64 " elements does not fit. Use %s, or a device with more memory", longest,
                 model->config.dtype == PTK_F32 ? "a 16-bit --dtype" : "a smaller model");
    needed += needed / (SPARE_MEMORY_DIVISOR - 1);
    return ptk_fail(PTK_ERR_MEMORY,
                    "a batch of %" PRId64 " with %" PRId64 " elements needs about %.1f MB, but %s has %.1f MB free. %s",
                    batch->event_count, batch->rows, (double)needed / 1e6, ptk_device_describe(device)->name,
                    (double)available / 1e6, remedy);
}

/* The first batch may be the only size there is. Once sizes vary, leave room so that growing is rare. */
static ptk_mlpf_capacity grow(ptk_mlpf_capacity old, ptk_mlpf_capacity least)
{
    const int64_t spare = old.rows ? least.rows / SPARE_ROWS_DIVISOR : 0;
    return (ptk_mlpf_capacity){ptk_max(old.events, least.events), least.rows > old.rows ? least.rows + spare : old.rows,
                               .padding = old.padding || least.padding};
}

static bool has_capacity(const ptk_mlpf_model *model, ptk_mlpf_capacity least, ptk_mlpf_task task)
{
    const ptk_mlpf_capacity old = model->networks[task].capacity;
    const bool suits_profile = task == PTK_MLPF_TRAIN || model->networks[task].graph.may_chain == !model->profile;
    return model->plans[task] && suits_profile && least.events <= old.events && least.rows <= old.rows &&
           least.padding <= old.padding;
}

bool ptk_mlpf_has_room(const ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task)
{
    return has_capacity(model, find_least_capacity(batch), task);
}

ptk_status ptk_mlpf_reserve(ptk_mlpf_model *model, ptk_mlpf_capacity least, ptk_mlpf_task task)
{
    if (has_capacity(model, least, task))
        return PTK_OK;
    PTK_TRY(ptk_queue_sync(model->queue)); /* dropping a plan waits too, but would hide a failure */
    const ptk_mlpf_capacity old = model->plans[task] ? model->networks[task].capacity : (ptk_mlpf_capacity){0};
    return replace_plan(model, task, grow(old, least));
}

ptk_status ptk_mlpf_make_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task)
{
    return ptk_mlpf_reserve(model, find_least_capacity(batch), task);
}

ptk_status ptk_mlpf_make_least_room(ptk_mlpf_model *model, const ptk_mlpf_batch *batch, ptk_mlpf_task task)
{
    PTK_TRY(ptk_queue_sync(model->queue));
    ptk_mlpf_drop_plans(model);
    return replace_plan(model, task, find_least_capacity(batch));
}
