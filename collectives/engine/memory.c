/* Library memory: one segment for each node and allocation, with a part for each rank. */
#include "collectives/engine/arguments.h"

#include <stdio.h>

static ptk_status find_maxima(ptk_comm *comm, int64_t *values, int count)
{
    const ptk_operation vote = {sizeof vote, PTK_ALLREDUCE, PTK_INT64, values, values, count, .reduction = PTK_MAXIMUM};
    return ptk_run_for(PTK_FOR_ALLOCATE, comm, &vote);
}

static ptk_status agree_on_size(ptk_comm *comm, size_t bytes)
{
    const int64_t own = bytes > INT64_MAX ? INT64_MAX : (int64_t)bytes;
    int64_t sizes[] = {own, -own};
    PTK_TRY(find_maxima(comm, sizes, 2));
    if (sizes[0] == -sizes[1])
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "allocate: the ranks disagree, and ask for %lld to %lld bytes",
                    (long long)-sizes[1], (long long)sizes[0]);
}

/* If one rank has no memory, none keeps any, and the communicator goes on. */
static ptk_status agree_on_outcome(ptk_comm *comm, ptk_status own)
{
    char reason[PTK_VALUE_SIZE];
    snprintf(reason, sizeof reason, "%s", ptk_error_message());
    int64_t last_failed = own == PTK_OK ? -1 : comm->world->group.rank;
    PTK_TRY(find_maxima(comm, &last_failed, 1));
    if (own != PTK_OK)
        return ptk_fail(own, "%s", reason);
    if (last_failed >= 0)
        return ptk_fail(PTK_ERR_MEMORY, "rank %d has no room in memory or in /dev/shm. " PTK_SHM_REMEDY,
                        (int)last_failed);
    return PTK_OK;
}

ptk_status ptk_comm_allocate(ptk_comm *comm, size_t bytes, void **out)
{
    PTK_REQUIRE_ARGUMENT(out);
    *out = NULL;
    PTK_REQUIRE_ARGUMENT(comm);
    PTK_TRY(agree_on_size(comm, bytes));
    const int part = comm->sharing ? comm->board.place : 0, parts = comm->sharing ? comm->board.size : 1;
    ptk_segment *segment;
    const ptk_status status = agree_on_outcome(
        comm, ptk_segment_open(ptk_node_memory_id(comm, comm->sequence), part, parts, bytes, false, &segment));
    if (status != PTK_OK) {
        ptk_segment_close(segment);
        return status;
    }
    ptk_lock(comm->world);
    segment->next = comm->world->library_memory;
    comm->world->library_memory = segment;
    ptk_unlock(comm->world);
    *out = ptk_segment_part(segment, part);
    return PTK_OK;
}

void ptk_comm_free(ptk_comm *comm, void *memory)
{
    if (!comm)
        return;
    ptk_lock(comm->world);
    ptk_segment **place = &comm->world->library_memory;
    while (*place && ptk_segment_part(*place, (*place)->own_part) != memory)
        place = &(*place)->next;
    ptk_segment *segment = *place;
    if (segment)
        *place = segment->next;
    ptk_unlock(comm->world);
    ptk_segment_close(segment);
}
