#include "train/peers.h"

#include "base/memory.h"

static ptk_status add_up(const void *crew, ptk_queue *queue, ptk_view values, int64_t count)
{
    return ptk_crew_reduce_on_device(crew, queue, values, count, PTK_SUM);
}

/* The send does not block, so that a chain of ranks takes one turn and not one for each link. */
static ptk_status exchange(ptk_comm *comm, const char *outgoing, char *incoming, size_t bytes, int to, int from)
{
    const ptk_operation sending = {.struct_size = sizeof sending,
                                   .kind = PTK_SEND,
                                   .type = PTK_BYTE,
                                   .input = outgoing,
                                   .count = (int64_t)bytes,
                                   .peer = to};
    ptk_request *request = NULL;
    ptk_status status = to == PTK_NO_PEER ? PTK_OK : ptk_comm_start(comm, &sending, &request);
    if (status == PTK_OK && from != PTK_NO_PEER)
        status = ptk_receive(comm, incoming, (int64_t)bytes, PTK_BYTE, from, 0, NULL);
    if (status == PTK_OK && request)
        status = ptk_request_wait(request);
    ptk_request_destroy(request);
    return status;
}

static ptk_status pass_on(const void *crew, ptk_queue *queue, ptk_view values, size_t bytes, int to, int from)
{
    char *both;
    PTK_TRY(PTK_ALLOCATE(both, 2 * bytes));
    ptk_status status = to == PTK_NO_PEER ? PTK_OK : ptk_download(queue, both, values, bytes);
    if (status == PTK_OK)
        status = exchange(((const ptk_crew *)crew)->comm, both, both + bytes, bytes, to, from);
    if (status == PTK_OK && from != PTK_NO_PEER)
        status = ptk_upload(queue, values, both + bytes, bytes);
    free(both);
    return status;
}

ptk_status ptk_peer_group_form(ptk_peer_group *group, const ptk_crew *all, int size)
{
    const int rank = all->rank % size;
    *group = (ptk_peer_group){{.rank = rank, .size = size, .first_in_job = all->first_in_job + all->rank - rank},
                              {size, rank, &group->crew, add_up, pass_on}};
    return size > 1 ? ptk_comm_split(all->comm, all->rank / size, rank, &group->crew.comm) : PTK_OK;
}

void ptk_peer_group_release(ptk_peer_group *group)
{
    ptk_comm_destroy(group->crew.comm);
    *group = (ptk_peer_group){0};
}
