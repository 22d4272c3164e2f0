/* Communicators: making, splitting and destroying them. */
#include "collectives/engine/arguments.h"
#include "collectives/engine/device_offload.h"
#include "collectives/engine/nodes.h"
#include "collectives/engine/startup.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"

#include <unistd.h>

/* The other ranks go on as if this one were with them, so they must hear of it. */
static ptk_status fail_for_all(ptk_world *world, ptk_status status)
{
    ptk_lock(world);
    ptk_watch_raise_own_alarm(world, status);
    ptk_wait(world, NULL);
    ptk_set_message("%s", world->watch.cause);
    ptk_unlock(world);
    return status;
}

uint64_t ptk_node_memory_id(const ptk_comm *comm, uint64_t sequence)
{
    const int first = ptk_node_ranks(&comm->topology, comm->topology.node_of[comm->group->rank])[0];
    const uint64_t place =
        ptk_mix(ptk_mix(comm->world->job, comm->group->context), (uint64_t)comm->group->members[first]);
    return ptk_mix(place, sequence);
}

static ptk_status lay_out(ptk_comm *comm)
{
    const ptk_group *group = comm->group;
    uint64_t *nodes;
    PTK_TRY(PTK_ALLOCATE(nodes, group->size));
    for (int rank = 0; rank < group->size; rank++)
        nodes[rank] = (uint64_t)comm->world->topology.node_of[group->members[rank]];
    const ptk_status status = ptk_topology_init(&comm->topology, nodes, group->size, 0);
    free(nodes);
    return status;
}

static ptk_status open_board(ptk_comm *comm)
{
    ptk_world *world = comm->world;
    if (!world->shares_memory || ptk_comm_local_size(comm) == 1)
        return PTK_OK;
    comm->board = (ptk_board){.doorbell = &world->doorbell,
                              .ranks = ptk_node_ranks(&comm->topology, comm->topology.node_of[comm->group->rank]),
                              .members = comm->group->members,
                              .place = ptk_comm_local_rank(comm),
                              .size = ptk_comm_local_size(comm)};
    PTK_TRY(ptk_board_open(&comm->board, ptk_node_memory_id(comm, 0)));
    return ptk_sharing_create(&comm->board, &world->host, &world->library_memory, &comm->sharing);
}

/* `comm` has its world and its group. On failure it is released. */
static ptk_status open_comm(ptk_comm *comm, ptk_comm **out)
{
    ptk_world *world = comm->world;
    comm->courier = (ptk_courier){.link = &world->link, .group = comm->group};
    comm->references = 1;
    comm->descriptor = -1;
    ptk_status status = lay_out(comm);
    if (status == PTK_OK)
        status = open_board(comm);
    ptk_lock(world);
    comm->next = world->comms;
    world->comms = comm;
    world->references++;
    ptk_unlock(world);
    status = status == PTK_OK ? ptk_connect_device_offload(comm) : fail_for_all(world, status);
    if (status == PTK_OK)
        *out = comm;
    else
        ptk_comm_release(comm);
    return status;
}

ptk_status ptk_comm_create_on(const ptk_machine *machine, const ptk_comm_options *options, ptk_comm **out)
{
    ptk_comm_options chosen = {0};
    ptk_comm *comm;
    PTK_REQUIRE_ARGUMENT(out);
    *out = NULL;
    if (options)
        PTK_TRY(ptk_read_versioned(&chosen, sizeof chosen, PTK_SIZE_THROUGH(ptk_comm_options, size), options,
                                   "ptk_comm_options"));
    PTK_TRY(PTK_ALLOCATE(comm, 1));
    const ptk_status status = ptk_world_create(machine, &chosen, &comm->world);
    if (status != PTK_OK) {
        free(comm);
        return status;
    }
    const double start = ptk_seconds();
    comm->group = &comm->world->group;
    PTK_TRY(open_comm(comm, out));
    comm->world->variables.facts.node_seconds = ptk_seconds() - start;
    return PTK_OK;
}

typedef struct wish {
    int32_t colour, key, rank;
    uint32_t context; /* the first that this rank has not used */
} wish;

static int compare_wishes(const void *left, const void *right)
{
    const wish *a = left, *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->rank - b->rank;
}

static ptk_status form_group(const ptk_group *parent, wish *wishes, int colour, ptk_group *group)
{
    PTK_TRY(PTK_ALLOCATE(group->members, parent->size));
    qsort(wishes, (size_t)parent->size, sizeof *wishes, compare_wishes);
    for (const wish *w = wishes; w < wishes + parent->size; w++) {
        group->context = (uint32_t)ptk_max(group->context, w->context);
        group->rank = w->rank == parent->rank ? group->size : group->rank;
        if (w->colour == colour)
            group->members[group->size++] = parent->members[w->rank];
    }
    if (group->context >= PTK_MAX_CONTEXTS)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "a job can split communicators %d times at most", PTK_MAX_CONTEXTS - 1);
    return PTK_OK;
}

static ptk_status open_group(const ptk_comm *parent, ptk_group *group, bool joins)
{
    ptk_world *world = parent->world;
    ptk_transport *transport = world->link.transport;
    ptk_status status = PTK_OK;
    ptk_lock(world);
    const bool is_taken = group->context < world->next_context;
    world->next_context = group->context + 1;
    if (world->watch.health != PTK_HEALTHY)
        status = ptk_fail(world->watch.failure, "split failed: %s", world->watch.cause);
    else if (is_taken)
        status = ptk_fail(PTK_ERR_ARGUMENT, "two threads split communicators at once. Let one end before the next");
    else if (transport->calls->open_group)
        status = transport->calls->open_group(transport, parent->group, joins ? group : NULL,
                                              world->variables.settings.timeout);
    if (status != PTK_OK && world->watch.health == PTK_HEALTHY)
        ptk_watch_give_up(world, status);
    ptk_unlock(world);
    return status;
}

static ptk_status agree_on_group(ptk_comm *parent, int colour, int key, ptk_group *group)
{
    wish *wishes;
    PTK_TRY(PTK_ALLOCATE(wishes, parent->group->size));
    ptk_lock(parent->world);
    const wish own = {colour, key, parent->group->rank, parent->world->next_context};
    ptk_unlock(parent->world);
    const ptk_operation gather = {sizeof gather, PTK_ALLGATHER, PTK_BYTE, &own, wishes, .count = sizeof own};
    ptk_status status = ptk_run_for(PTK_FOR_SPLIT, parent, &gather);
    if (status == PTK_OK)
        status = form_group(parent->group, wishes, colour, group);
    free(wishes);
    return status == PTK_OK ? open_group(parent, group, colour >= 0) : status;
}

ptk_status ptk_comm_split(ptk_comm *parent, int colour, int key, ptk_comm **out)
{
    PTK_REQUIRE_ARGUMENT(out);
    *out = NULL;
    PTK_REQUIRE_ARGUMENT(parent);
    ptk_comm *comm;
    PTK_TRY(PTK_ALLOCATE(comm, 1));
    comm->world = parent->world;
    comm->group = &comm->own_group;
    const ptk_status status = agree_on_group(parent, colour, key, comm->group);
    if (status == PTK_OK && colour >= 0)
        return open_comm(comm, out);
    free(comm->own_group.members);
    free(comm);
    return status;
}

static void release_workspaces(ptk_comm *comm, bool failed)
{
    if (comm->device_offload)
        comm->device_offload->close(comm->device_offload, failed);
    ptk_courier_release(&comm->courier);
    ptk_mark_release(&comm->mark);
    ptk_workspace_release(&comm->pinned);
}

void ptk_comm_release(ptk_comm *comm)
{
    ptk_world *world = comm->world;
    ptk_transport *transport = world->link.transport;
    ptk_lock(world);
    if (--comm->references > 0) {
        ptk_unlock(world);
        return;
    }
    const bool failed = world->watch.health != PTK_HEALTHY;
    ptk_comm **place = &world->comms;
    while (*place != comm)
        place = &(*place)->next;
    *place = comm->next;
    if (comm->group == &comm->own_group && transport && transport->calls->close_group)
        transport->calls->close_group(transport, comm->group, failed);
    ptk_unlock(world);

    release_workspaces(comm, failed);
    ptk_sharing_destroy(comm->sharing);
    ptk_board_close(&comm->board);
    ptk_topology_release(&comm->topology);
    if (comm->descriptor >= 0)
        close(comm->descriptor);
    free(comm->own_group.members);
    free(comm);
    if (atomic_fetch_sub(&world->references, 1) == 1)
        ptk_world_destroy(world);
}

void ptk_comm_destroy(ptk_comm *comm)
{
    if (comm)
        ptk_comm_release(comm);
}

void ptk_comm_abort(ptk_comm *comm, const char *reason)
{
    if (comm)
        fail_for_all(comm->world, ptk_fail(PTK_ERR_PEER, "rank %d gave up: %s", comm->world->group.rank,
                                           reason ? reason : "it gave no reason"));
}

int ptk_comm_rank(const ptk_comm *comm)
{
    return comm->group->rank;
}

int ptk_comm_size(const ptk_comm *comm)
{
    return comm->group->size;
}

int ptk_comm_local_rank(const ptk_comm *comm)
{
    return comm->topology.place_of[comm->group->rank];
}

int ptk_comm_node(const ptk_comm *comm)
{
    return comm->topology.node_of[comm->group->rank];
}

int ptk_comm_nodes(const ptk_comm *comm)
{
    return comm->topology.nodes;
}

int ptk_comm_local_size(const ptk_comm *comm)
{
    return ptk_node_size(&comm->topology, comm->topology.node_of[comm->group->rank]);
}
