#include "collectives/engine/device_offload.h"

#include <stdio.h>
#include <string.h>

typedef struct attempt {
    ptk_comm *comm;
    const ptk_device_library *library;
    char trouble[PTK_VALUE_SIZE]; /* empty while all is well on every rank */
} attempt;

/* Lets all ranks know if `outcome` is a failure on any. It fails itself only with the job. */
static ptk_status compare_outcomes(attempt *a, ptk_status outcome)
{
    const ptk_group *group = a->comm->group;
    if (outcome != PTK_OK)
        snprintf(a->trouble, sizeof a->trouble, "%s", ptk_error_message());
    int32_t first = outcome == PTK_OK ? group->size : group->rank;
    const ptk_operation vote = {sizeof vote, PTK_ALLREDUCE, PTK_INT32, &first, &first, 1, .reduction = PTK_MINIMUM};
    PTK_TRY(ptk_run_for(PTK_FOR_CONNECT, a->comm, &vote));
    if (first < group->size && !*a->trouble)
        snprintf(a->trouble, sizeof a->trouble, "it does not start on rank %d", group->members[first]);
    return PTK_OK;
}

static ptk_status try_library(attempt *a)
{
    ptk_comm *comm = a->comm;
    const ptk_group *group = comm->group;
    char id[PTK_OFFLOAD_ID_SIZE] = "";
    ptk_status outcome = a->library->load();
    if (outcome == PTK_OK && group->rank == 0)
        outcome = a->library->make_id(id);
    PTK_TRY(compare_outcomes(a, outcome));
    if (*a->trouble)
        return PTK_OK;
    const ptk_operation tell = {sizeof tell, PTK_BROADCAST, PTK_BYTE, .output = id, .count = sizeof id};
    PTK_TRY(ptk_run_for(PTK_FOR_CONNECT, comm, &tell));
    PTK_TRY(compare_outcomes(
        a, a->library->open(comm->world->device.device, id, group->rank, group->size, &comm->device_offload)));
    return *a->trouble ? PTK_OK : compare_outcomes(a, ptk_await_connection(comm));
}

static void tell_choice(ptk_world *world, const attempt *a)
{
    const size_t length = strlen(world->choice);
    if (*a->trouble) {
        snprintf(world->choice + length, sizeof world->choice - length, "; not %s for device memory: %.300s",
                 a->library->name, a->trouble);
        world->device_library = NULL;
    } else {
        snprintf(world->choice + length, sizeof world->choice - length, "; %s for device memory", a->library->name);
        world->variables.facts.device_provider = a->library->name;
    }
}

ptk_status ptk_connect_device_offload(ptk_comm *comm)
{
    ptk_world *world = comm->world;
    const bool is_demanded = world->variables.settings.provider == PTK_PROVIDER_NCCL;
    attempt a = {comm, world->device_library, ""};
    if (!a.library || (comm->group->size == 1 && !is_demanded))
        return PTK_OK;
    PTK_TRY(try_library(&a));
    if (*a.trouble && comm->device_offload) {
        comm->device_offload->close(comm->device_offload, true);
        comm->device_offload = NULL;
    }
    if (*a.trouble && is_demanded)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "PTK_PROVIDER asks for %s, but %s", a.library->name, a.trouble);
    if (comm->group == &world->group)
        tell_choice(world, &a);
    return PTK_OK;
}
