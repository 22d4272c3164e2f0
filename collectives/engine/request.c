/* The public calls that run operations. */
#include "collectives/engine/arguments.h"
#include "collectives/engine/stages.h"

#include "base/memory.h"

static void release_plan(ptk_request *request)
{
    free(request->schedule.rounds);
    if (request->operation.on_device) {
        ptk_mark_release(&request->mark);
        ptk_workspace_release(&request->pinned);
    }
}

static ptk_status launch_and_wait(ptk_request *request)
{
    ptk_request_launch(request);
    if (request->is_running)
        ptk_wait(request->comm->world, request);
    return ptk_request_outcome(request);
}

ptk_status ptk_run_for(ptk_purpose purpose, ptk_comm *comm, const ptk_operation *operation)
{
    ptk_request request = {.is_blocking = true};
    ptk_lock(comm->world);
    ptk_status status = ptk_plan_request(&request, comm, operation, purpose);
    if (status == PTK_OK)
        status = launch_and_wait(&request);
    ptk_unlock(comm->world);
    release_plan(&request);
    return status;
}

ptk_status ptk_await_connection(ptk_comm *comm)
{
    ptk_lock(comm->world);
    ptk_request request = {.comm = comm,
                           .signature = {.purpose = PTK_FOR_CONNECT, .algorithm = PTK_NATIVE},
                           .timeout = comm->world->variables.settings.timeout,
                           .offload = comm->device_offload,
                           .stages = {&ptk_stage_connect},
                           .is_blocking = true};
    const ptk_status status = launch_and_wait(&request);
    ptk_unlock(comm->world);
    return status;
}

ptk_status ptk_comm_run(ptk_comm *comm, const ptk_operation *operation)
{
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(operation);
    return ptk_run_for(PTK_FOR_CALLER, comm, operation);
}

ptk_status ptk_comm_prepare(ptk_comm *comm, const ptk_operation *operation, ptk_request **out)
{
    PTK_REQUIRE_ARGUMENT(out);
    *out = NULL;
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(operation);
    ptk_request *request;
    PTK_TRY(PTK_ALLOCATE(request, 1));
    ptk_lock(comm->world);
    const ptk_status status = ptk_plan_request(request, comm, operation, PTK_FOR_CALLER);
    comm->references += status == PTK_OK;
    ptk_unlock(comm->world);
    if (status == PTK_OK) {
        *out = request;
    } else {
        release_plan(request);
        free(request);
    }
    return status;
}

ptk_status ptk_request_start(ptk_request *request)
{
    PTK_REQUIRE_ARGUMENT(request);
    ptk_world *world = request->comm->world;
    ptk_status status;
    ptk_lock(world);
    if (request->is_running) {
        status = ptk_fail(PTK_ERR_ARGUMENT, "this %s is still running", ptk_signature_name(&request->signature));
    } else {
        ptk_request_launch(request);
        ptk_hand_over(world);
        status = ptk_request_outcome(request);
    }
    ptk_unlock(world);
    return status;
}

ptk_status ptk_comm_start(ptk_comm *comm, const ptk_operation *operation, ptk_request **out)
{
    PTK_TRY(ptk_comm_prepare(comm, operation, out));
    const ptk_status status = ptk_request_start(*out);
    if (status != PTK_OK) {
        ptk_request_destroy(*out);
        *out = NULL;
    }
    return status;
}

ptk_status ptk_request_test(ptk_request *request, bool *ended)
{
    PTK_REQUIRE_ARGUMENT(request);
    PTK_REQUIRE_ARGUMENT(ended);
    ptk_world *world = request->comm->world;
    ptk_lock(world);
    if (request->is_running)
        ptk_take_turn(world);
    *ended = !request->is_running;
    const ptk_status status = *ended ? ptk_request_outcome(request) : PTK_OK;
    ptk_unlock(world);
    return status;
}

ptk_status ptk_request_wait(ptk_request *request)
{
    PTK_REQUIRE_ARGUMENT(request);
    ptk_world *world = request->comm->world;
    ptk_lock(world);
    if (request->is_running)
        ptk_wait(world, request);
    const ptk_status status = ptk_request_outcome(request);
    ptk_unlock(world);
    return status;
}

/* True if it withdrew a receive. */
static bool cancel(ptk_request *request)
{
    ptk_world *world = request->comm->world;
    if (!request->is_running)
        return false;
    const bool is_posted = request->operation.kind == PTK_RECEIVE && world->watch.health == PTK_HEALTHY;
    if (is_posted && request->transfer.outcome == PTK_PENDING)
        ptk_withdraw(world->link.transport, &request->transfer);
    ptk_wait(world, request);
    return is_posted && request->transfer.outcome == PTK_CANCELLED;
}

ptk_status ptk_request_cancel(ptk_request *request, bool *was_withdrawn)
{
    PTK_REQUIRE_ARGUMENT(request);
    PTK_REQUIRE_ARGUMENT(was_withdrawn);
    ptk_lock(request->comm->world);
    *was_withdrawn = cancel(request);
    const ptk_status status = ptk_request_outcome(request);
    ptk_unlock(request->comm->world);
    return status;
}

void ptk_request_destroy(ptk_request *request)
{
    if (!request)
        return;
    ptk_comm *comm = request->comm;
    ptk_lock(comm->world);
    cancel(request);
    ptk_unlock(comm->world);
    release_plan(request);
    free(request);
    ptk_comm_release(comm);
}

#define RUN(comm, operation_kind, ...) \
    ptk_comm_run(comm, &(ptk_operation){.struct_size = sizeof(ptk_operation), .kind = (operation_kind), __VA_ARGS__})

ptk_status ptk_barrier(ptk_comm *comm)
{
    return RUN(comm, PTK_BARRIER, .count = 0);
}

ptk_status ptk_allreduce(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type,
                         ptk_reduction reduction)
{
    return RUN(comm, PTK_ALLREDUCE, .type = type, .input = input, .output = output, .count = count,
               .reduction = reduction);
}

ptk_status ptk_reduce_scatter(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type,
                              ptk_reduction reduction)
{
    return RUN(comm, PTK_REDUCE_SCATTER, .type = type, .input = input, .output = output, .count = count,
               .reduction = reduction);
}

ptk_status ptk_allgather(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type)
{
    return RUN(comm, PTK_ALLGATHER, .type = type, .input = input, .output = output, .count = count);
}

ptk_status ptk_broadcast(ptk_comm *comm, void *buffer, int64_t count, ptk_type type, int root)
{
    return RUN(comm, PTK_BROADCAST, .type = type, .output = buffer, .count = count, .peer = root);
}

ptk_status ptk_alltoall(ptk_comm *comm, const void *input, const int64_t *input_counts, void *output,
                        const int64_t *output_counts, ptk_type type)
{
    return RUN(comm, PTK_ALLTOALL, .type = type, .input = input, .output = output, .input_counts = input_counts,
               .output_counts = output_counts);
}

ptk_status ptk_send(ptk_comm *comm, const void *input, int64_t count, ptk_type type, int peer, int tag)
{
    return RUN(comm, PTK_SEND, .type = type, .input = input, .count = count, .peer = peer, .tag = tag);
}

ptk_status ptk_receive(ptk_comm *comm, void *output, int64_t count, ptk_type type, int peer, int tag,
                       ptk_message *received)
{
    return RUN(comm, PTK_RECEIVE, .type = type, .output = output, .count = count, .peer = peer, .tag = tag,
               .received = received);
}
