/* The calls of partikern/tools.h, and the descriptor. */
#include "collectives/engine/arguments.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

ptk_status ptk_comm_get(ptk_comm *comm, const char *name, char value[PTK_VALUE_SIZE])
{
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(name);
    PTK_REQUIRE_ARGUMENT(value);
    ptk_lock(comm->world);
    const ptk_status status = ptk_variables_get(&comm->world->variables, name, value);
    ptk_unlock(comm->world);
    return status;
}

ptk_status ptk_comm_set(ptk_comm *comm, const char *name, const char *value)
{
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(name);
    PTK_REQUIRE_ARGUMENT(value);
    ptk_lock(comm->world);
    const ptk_status status = ptk_variables_set(&comm->world->variables, name, value);
    ptk_unlock(comm->world);
    return status;
}

ptk_status ptk_comm_describe_peer(ptk_comm *comm, int peer, char value[PTK_VALUE_SIZE])
{
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(value);
    const ptk_group *group = comm->group;
    if (peer < 0 || peer >= group->size)
        return ptk_fail(PTK_ERR_ARGUMENT, "the peer is %d, expected 0 to %d", peer, group->size - 1);
    if (peer == group->rank) {
        snprintf(value, PTK_VALUE_SIZE, "self");
        return PTK_OK;
    }
    ptk_world *world = comm->world;
    char transports[PTK_VALUE_SIZE];
    ptk_lock(world);
    const ptk_status status =
        world->watch.health == PTK_HEALTHY
            ? world->link.transport->calls->describe(world->link.transport, group->members[peer], transports)
            : ptk_fail(world->watch.failure, "%s", world->watch.cause);
    ptk_unlock(world);
    PTK_TRY(status);
    const bool shares_board = comm->sharing && comm->topology.node_of[peer] == comm->topology.node_of[group->rank];
    snprintf(value, PTK_VALUE_SIZE, "%s%.480s", shares_board ? "shared memory, " : "", transports);
    return PTK_OK;
}

void ptk_comm_trace(ptk_comm *comm, ptk_trace_function function, void *context)
{
    if (!comm)
        return;
    ptk_lock(comm->world);
    comm->world->trace = function;
    comm->world->trace_context = context;
    ptk_unlock(comm->world);
}

ptk_status ptk_comm_descriptor(ptk_comm *comm, int *out)
{
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_REQUIRE_ARGUMENT(out);
    ptk_lock(comm->world);
    if (comm->descriptor < 0)
        comm->descriptor = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    const int error = errno;
    *out = comm->descriptor;
    ptk_unlock(comm->world);
    return *out >= 0 ? PTK_OK : ptk_fail(PTK_ERR_SYSTEM, "cannot make a descriptor: %s", strerror(error));
}
