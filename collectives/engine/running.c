/* A request from its start to its end. */
#include "collectives/engine/world.h"

#include "base/arithmetic.h"
#include "base/clock.h"

#include <sys/eventfd.h>

static void trace(const ptk_request *request, bool is_end)
{
    const ptk_world *world = request->comm->world;
    const ptk_operation *operation = &request->operation;
    if (!world->trace)
        return;
    const ptk_trace_event event = {
        .comm = request->comm,
        .request = request,
        .operation = ptk_signature_name(&request->signature),
        .algorithm = request->sequence ? ptk_algorithm_names[request->signature.algorithm] : "",
        .bytes = ptk_max(request->input_count, request->output_count) * (int64_t)ptk_type_size(operation->type),
        .seconds = ptk_seconds(),
        .peer = operation->peer,
        .status = request->status,
        .is_end = is_end};
    world->trace(world->trace_context, &event);
}

static void append(ptk_request **list, ptk_request *request)
{
    while (*list)
        list = &(*list)->next;
    request->next = NULL;
    *list = request;
}

static void end(ptk_request *request, ptk_status status)
{
    ptk_world *world = request->comm->world;
    request->status = status;
    request->is_running = false;
    world->has_news = true;
    if (world->watch.subject == request)
        world->watch.subject = NULL;
    trace(request, true);
    if (request->comm->descriptor >= 0 && !request->is_blocking)
        eventfd_write(request->comm->descriptor, 1);
    if (request->is_waited_for && (world->waiters > 1 || world->has_sleeper)) {
        pthread_cond_broadcast(&world->changed);
        ptk_hand_over(world);
    }
}

static void activate_next_collective(ptk_comm *comm)
{
    comm->current = comm->queue;
    if (!comm->current)
        return;
    comm->queue = comm->current->next;
    append(&comm->world->running, comm->current);
}

static ptk_status step_stages(ptk_request *request, ptk_pace *pace)
{
    for (const ptk_stage *stage; (stage = *request->stage); request->stage++) {
        if (!request->has_begun_stage) {
            request->has_begun_stage = pace->has_moved = true;
            PTK_TRY(stage->begin(request));
        }
        if (stage->step) {
            PTK_TRY(stage->step(request, pace));
            if (!pace->has_ended)
                return PTK_OK;
        }
        request->has_begun_stage = pace->has_ended = false;
    }
    pace->has_ended = pace->has_moved = true;
    return PTK_OK;
}

/* A failure leaves the other ranks halfway through the operation, so it ends the job. */
static ptk_pace step(ptk_request *request)
{
    ptk_world *world = request->comm->world;
    ptk_pace pace = {.awaited = PTK_NOBODY};
    const ptk_status status = step_stages(request, &pace);
    if (status != PTK_OK) {
        ptk_watch_raise_own_alarm(world, status);
        return (ptk_pace){.has_moved = true};
    }
    request->awaited = pace.awaited;
    if (pace.has_moved)
        request->stall = (ptk_stall){0};
    if (pace.is_broken)
        ptk_watch_note_breakage(world, request);
    world->needs_polling |= pace.needs_polling;
    return pace;
}

void ptk_request_launch(ptk_request *request)
{
    ptk_comm *comm = request->comm;
    ptk_world *world = comm->world;
    const bool is_message = ptk_kind_is_message(request->operation.kind);
    request->sequence = is_message ? 0 : ++comm->sequence;
    request->stage = request->stages;
    request->stall = (ptk_stall){0};
    request->awaited = PTK_NOBODY;
    request->status = PTK_OK;
    request->has_begun_stage = false;
    request->is_running = world->has_news = true;
    if (request->offload && request->operation.on_device)
        request->ticket = world->tickets_given++;
    world->variables.counters.operations++;
    trace(request, false);
    if (world->watch.health == PTK_FAILED) {
        end(request, world->watch.failure);
    } else if (!is_message) {
        if (request->signature.purpose == PTK_FOR_CALLER)
            world->variables.facts.last_algorithm = ptk_algorithm_names[request->signature.algorithm];
        append(&comm->queue, request);
        if (!comm->current)
            activate_next_collective(comm);
    } else if (world->watch.health == PTK_HEALTHY && step(request).has_ended) {
        end(request, PTK_OK); /* a message is posted at once, which keeps messages in order */
    } else {
        append(&world->running, request);
    }
}

bool ptk_step_requests(ptk_world *world)
{
    bool has_moved = false;
    world->needs_polling = false;
    for (ptk_request **place = &world->running, *request; (request = *place) && world->watch.health == PTK_HEALTHY;) {
        const ptk_pace pace = step(request);
        has_moved |= pace.has_moved;
        if (!pace.has_ended) {
            place = &request->next;
            continue;
        }
        *place = request->next;
        if (request->sequence)
            activate_next_collective(request->comm);
        end(request, request->status);
    }
    return has_moved;
}

/* The caller may then free the buffers, and a GPU's driver would wait for ever for a kernel that has lost its peers. */
static void stop_device_offload(const ptk_request *request)
{
    ptk_comm *comm = request->comm;
    if (comm->device_offload && request->offload == comm->device_offload) {
        comm->device_offload->close(comm->device_offload, true);
        comm->device_offload = NULL;
    }
}

void ptk_end_all_requests(ptk_world *world, ptk_status status)
{
    for (const ptk_request *request = world->running; request; request = request->next)
        stop_device_offload(request);
    if (world->device.is_device)
        ptk_queue_sync(world->device.queue);
    for (ptk_request *request; (request = world->running);) {
        world->running = request->next;
        if (request->sequence)
            activate_next_collective(request->comm);
        end(request, status);
    }
}

ptk_status ptk_request_outcome(const ptk_request *request)
{
    if (request->status == PTK_OK)
        return PTK_OK;
    return ptk_fail(request->status, "%s failed: %s", ptk_signature_name(&request->signature),
                    request->comm->world->watch.cause);
}
