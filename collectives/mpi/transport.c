/* Messages over MPI. Each group has a communicator, and each channel a range of its tags. */
#include "collectives/mpi/provider.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "collectives/launch/environment.h"
#include "collectives/mpi/offload.h"
#include "collectives/mpi/session.h"

#include <limits.h>
#include <stdio.h>

enum { CONTROL_TAG = PTK_MAX_TAG + 1, FIRST_COLLECTIVE_TAG, BLOCK_BYTES = 1 << 30 };

/* A transfer's `native`. It outlives the transfer of a failed job, so that close can still cancel a receive. */
typedef struct slot {
    struct slot *next, *next_free;
    ptk_mpi_handle request;
    bool is_pending, is_send, is_cancelling;
} slot;

typedef struct mpi_transport {
    ptk_transport transport;
    slot *slots, *free_slots;
    ptk_mpi_world world;
    bool has_failed;
} mpi_transport;

static slot *take_slot(mpi_transport *self, bool is_send)
{
    slot *taken = self->free_slots;
    if (taken) {
        self->free_slots = taken->next_free;
    } else if (PTK_ALLOCATE(taken, 1) == PTK_OK) {
        taken->next = self->slots;
        self->slots = taken;
    }
    if (taken)
        *taken = (slot){.next = taken->next, .is_pending = true, .is_send = is_send};
    return taken;
}

static void finish(mpi_transport *self, ptk_transfer *transfer, ptk_outcome outcome)
{
    slot *used = transfer->native;
    if (used) {
        used->is_pending = false;
        used->next_free = self->free_slots;
        self->free_slots = used;
    }
    transfer->native = NULL;
    transfer->outcome = outcome;
}

static int tag_of(const mpi_transport *self, const ptk_transfer *transfer)
{
    if (transfer->channel != PTK_CHANNEL_COLLECTIVE)
        return transfer->channel == PTK_CHANNEL_CONTROL ? CONTROL_TAG : (int)transfer->tag;
    return FIRST_COLLECTIVE_TAG + (int)(transfer->tag % (uint64_t)(self->world.max_tag - FIRST_COLLECTIVE_TAG + 1));
}

/* For more bytes than an int can count. */
static ptk_status make_long_type(size_t bytes, ptk_mpi_handle *out)
{
    const int count = (int)ptk_ceil_div((int64_t)bytes, BLOCK_BYTES);
    int *lengths = NULL;
    intptr_t *offsets = NULL;
    ptk_status status = PTK_ALLOCATE(lengths, count);
    if (status == PTK_OK)
        status = PTK_ALLOCATE(offsets, count);
    for (int i = 0; i < count && status == PTK_OK; i++) {
        offsets[i] = (intptr_t)i * BLOCK_BYTES;
        lengths[i] = (int)ptk_min(BLOCK_BYTES, (int64_t)bytes - offsets[i]);
    }
    *out = 0;
    if (status == PTK_OK)
        status = PTK_MPI_CALL(Type_create_hindexed, count, lengths, offsets, ptk_mpi.handles[PTK_MPI_BYTE], out);
    free(lengths);
    free(offsets);
    return status == PTK_OK ? PTK_MPI_CALL(Type_commit, out) : status;
}

static ptk_status post(const mpi_transport *self, const ptk_transfer *transfer, ptk_mpi_handle *request)
{
    const ptk_mpi_handle communicator = ((const ptk_mpi_group *)transfer->group->native)->communicator;
    const bool is_long = transfer->bytes > INT_MAX;
    const int count = is_long ? 1 : (int)transfer->bytes, tag = tag_of(self, transfer);
    const int peer = transfer->peer == PTK_ANY_RANK ? ptk_mpi.abi->any_source : transfer->peer;
    ptk_mpi_handle type = ptk_mpi.handles[PTK_MPI_BYTE];
    if (is_long)
        PTK_TRY(make_long_type(transfer->bytes, &type));
    const ptk_status status = transfer->is_send
                                  ? PTK_MPI_CALL(Isend, transfer->data, count, type, peer, tag, communicator, request)
                                  : PTK_MPI_CALL(Irecv, transfer->data, count, type, peer, tag, communicator, request);
    if (is_long)
        ptk_mpi.Type_free(&type); /* the request holds on to it */
    return status;
}

static void start(ptk_transport *transport, ptk_transfer *transfer)
{
    mpi_transport *self = (mpi_transport *)transport;
    slot *taken = transfer->native = take_slot(self, transfer->is_send);
    transfer->outcome = PTK_PENDING;
    if (!taken || post(self, transfer, &taken->request) != PTK_OK)
        finish(self, transfer, PTK_BROKEN);
}

static ptk_outcome read_receive(ptk_transfer *transfer, int result, const ptk_mpi_status *status)
{
    int class = 0, is_cancelled = 0;
    int64_t bytes = 0;
    if (result != 0)
        ptk_mpi.Error_class(result, &class);
    if (class != ptk_mpi.abi->err_truncate && ptk_mpi_check("MPI_Irecv", result) != PTK_OK)
        return PTK_BROKEN;
    if (result == 0 && ((const slot *)transfer->native)->is_cancelling)
        ptk_mpi.Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        return PTK_CANCELLED;
    if (transfer->peer == PTK_ANY_RANK)
        transfer->peer = status->words[ptk_mpi.abi->source_word];
    if (result != 0)
        return PTK_TOO_LONG;
    if (PTK_MPI_CALL(Get_elements_x, status, ptk_mpi.handles[PTK_MPI_BYTE], &bytes) != PTK_OK)
        return PTK_BROKEN;
    transfer->bytes = (size_t)bytes;
    return PTK_DELIVERED;
}

static void test(ptk_transport *transport, ptk_transfer *transfer)
{
    mpi_transport *self = (mpi_transport *)transport;
    int has_ended = 0;
    ptk_mpi_status status = {0};
    const int result = ptk_mpi.Test(&((slot *)transfer->native)->request, &has_ended, &status);
    if (result == 0 && !has_ended)
        return;
    if (transfer->is_send)
        finish(self, transfer, ptk_mpi_check("MPI_Isend", result) == PTK_OK ? PTK_DELIVERED : PTK_BROKEN);
    else
        finish(self, transfer, read_receive(transfer, result, &status));
}

static void cancel_slot(slot *pending)
{
    if (!pending->is_cancelling)
        ptk_mpi.Cancel(&pending->request);
    pending->is_cancelling = true;
}

static void cancel(ptk_transport *transport, ptk_transfer *transfer)
{
    (void)transport;
    cancel_slot(transfer->native);
}

static ptk_status describe(ptk_transport *transport, int rank, char text[PTK_VALUE_SIZE])
{
    (void)rank; /* MPI does not tell its routes */
    snprintf(text, PTK_VALUE_SIZE, "%s", transport->name);
    return PTK_OK;
}

static ptk_status open_group(ptk_transport *transport, const ptk_group *parent, ptk_group *group, double seconds)
{
    ptk_mpi_handle communicator = 0;
    const ptk_status status = parent ? ptk_mpi_split(((const ptk_mpi_group *)parent->native)->communicator,
                                                     group ? group->members[0] : PTK_MPI_UNDEFINED,
                                                     group ? group->rank : 0, seconds, &communicator)
                                     : ptk_mpi_duplicate_world(seconds, &communicator);
    ((mpi_transport *)transport)->has_failed |= status != PTK_OK;
    if (status != PTK_OK || !group)
        return status;
    ptk_mpi_group *native;
    PTK_TRY(PTK_ALLOCATE(native, 1));
    *native = (ptk_mpi_group){
        .offload = ptk_mpi_offload, .communicator = communicator, .rank = group->rank, .size = group->size};
    group->native = native;
    group->offload = &native->offload;
    return PTK_OK;
}

static void close_group(ptk_transport *transport, ptk_group *group, bool failed)
{
    ptk_mpi_group *native = group->native;
    if (!native)
        return;
    native->offload.close(&native->offload, failed);
    if (!failed && !((mpi_transport *)transport)->has_failed)
        ptk_mpi_free(native->communicator);
    free(native);
    group->native = NULL;
    group->offload = NULL;
}

/* A receive is cancelled even after a failure, since the program may go on calling MPI. */
static void close_transport(ptk_transport *transport, bool failed, double seconds)
{
    mpi_transport *self = (mpi_transport *)transport;
    const double deadline = ptk_seconds() + seconds;
    const bool is_running = ptk_mpi_stage_now() == PTK_MPI_RUNNING;
    failed |= self->has_failed;
    for (slot *each = self->slots; each && is_running; each = each->next)
        if (each->is_pending && !each->is_send)
            cancel_slot(each);
    for (slot *each = self->slots, *next; each; each = next) {
        if (each->is_pending && is_running && !failed)
            failed = ptk_mpi_wait("a last message", each->request, deadline - ptk_seconds()) != PTK_OK;
        next = each->next;
        free(each);
    }
    ptk_mpi_leave(failed, deadline - ptk_seconds());
    free(self);
}

static const ptk_transport_calls calls = {
    .start = start,
    .test = test,
    .cancel = cancel,
    .describe = describe,
    .open_group = open_group,
    .close_group = close_group,
    .close = close_transport,
};

static ptk_status check_world(const ptk_mpi_world *world, int rank, int size)
{
    if (world->size != size || world->rank != rank)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s makes this process number %d of %d, but in the job it is %d of %d. Start the job with that "
                        "MPI's launcher, or name the launcher's MPI in PTK_MPI_LIBRARY",
                        ptk_mpi.name, world->rank, world->size, rank, size);
    if (!world->is_thread_safe)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s runs without MPI_THREAD_MULTIPLE, which our progress thread needs. Ask MPI_Init_thread for "
                        "it, or set PTK_PROVIDER=ucx",
                        ptk_mpi.name);
    if (world->max_tag < FIRST_COLLECTIVE_TAG)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has too few tags: MPI_TAG_UB is %d. Set PTK_PROVIDER=ucx",
                        ptk_mpi.name, world->max_tag);
    return PTK_OK;
}

ptk_status ptk_mpi_open_transport(int rank, int size, double seconds, ptk_transport **out)
{
    *out = NULL;
    if (size > 1 && ptk_mpi_stage_now() == PTK_MPI_UNSTARTED && !ptk_read_environment().is_launched)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "MPI cannot find the other ranks, since no launcher started them. Use "
                                             "mpirun or srun, or set PTK_PROVIDER=ucx");
    ptk_mpi_world world;
    mpi_transport *self = NULL;
    PTK_TRY(ptk_mpi_join(seconds, &world));
    ptk_status status = check_world(&world, rank, size);
    if (status == PTK_OK)
        status = PTK_ALLOCATE(self, 1);
    if (status != PTK_OK) {
        char reason[PTK_MESSAGE_SIZE];
        snprintf(reason, sizeof reason, "%s", ptk_error_message());
        /* Only where all ranks have come to the same end can they meet in MPI_Finalize. */
        ptk_mpi_leave(status == PTK_ERR_MEMORY || (world.size == size && world.rank != rank), seconds);
        return ptk_fail(status, "%s", reason);
    }
    self->world = world;
    self->transport = (ptk_transport){.calls = &calls, .descriptor = -1};
    snprintf(self->transport.name, sizeof self->transport.name, "MPI (%s)", ptk_mpi.name);
    *out = &self->transport;
    return PTK_OK;
}
