#include "collectives/mpi/messages.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "collectives/mpi/offload.h"
#include "collectives/mpi/provider.h"
#include "collectives/mpi/session.h"

#include <limits.h>

enum { BLOCK_BYTES = 1 << 30 };

typedef enum stage { FREE, UNMATCHED, WITHDRAWN, SENDING, MATCHED, RECEIVING, CANCELLING } stage;

/* A transfer's `native`, which outlives the transfer of a failed job. */
struct ptk_mpi_slot {
    ptk_mpi_slot *next;         /* of all */
    ptk_mpi_slot *next_in_line; /* of the free or the unmatched */
    const ptk_transfer *transfer;
    void *discarded; /* takes a message that is too long */
    ptk_mpi_handle request;
    stage stage;
};

static bool has_request(const ptk_mpi_slot *slot)
{
    return slot->stage >= SENDING;
}

static ptk_mpi_slot *take_slot(ptk_mpi_transport *self, const ptk_transfer *transfer)
{
    ptk_mpi_slot *slot = self->free_slots;
    if (slot) {
        self->free_slots = slot->next_in_line;
    } else if (PTK_ALLOCATE(slot, 1) == PTK_OK) {
        slot->next = self->slots;
        self->slots = slot;
    }
    if (slot)
        *slot = (ptk_mpi_slot){.next = slot->next, .transfer = transfer};
    return slot;
}

/* With NULL, the end of the queue. */
static ptk_mpi_slot **place_in_line(ptk_mpi_transport *self, const ptk_mpi_slot *slot)
{
    ptk_mpi_slot **place = &self->unmatched;
    while (*place != slot)
        place = &(*place)->next_in_line;
    return place;
}

static void finish(ptk_mpi_transport *self, ptk_transfer *transfer, ptk_outcome outcome)
{
    ptk_mpi_slot *slot = transfer->native;
    transfer->native = NULL;
    transfer->outcome = outcome;
    if (!slot)
        return;
    if (slot->stage == UNMATCHED)
        *place_in_line(self, slot) = slot->next_in_line;
    free(slot->discarded);
    *slot = (ptk_mpi_slot){.next = slot->next, .next_in_line = self->free_slots, .stage = FREE};
    self->free_slots = slot;
}

static int tag_of(const ptk_mpi_transport *self, const ptk_transfer *transfer)
{
    if (transfer->channel != PTK_CHANNEL_COLLECTIVE)
        return transfer->channel == PTK_CHANNEL_CONTROL ? PTK_MPI_CONTROL_TAG : (int)transfer->tag;
    const int count = self->max_tag - PTK_MPI_FIRST_COLLECTIVE_TAG + 1;
    return PTK_MPI_FIRST_COLLECTIVE_TAG + (int)(transfer->tag % (uint64_t)count);
}

static int peer_of(const ptk_transfer *transfer)
{
    return transfer->peer == PTK_ANY_RANK ? ptk_mpi.abi->any_source : transfer->peer;
}

static ptk_mpi_handle communicator_of(const ptk_transfer *transfer)
{
    return ((const ptk_mpi_group *)transfer->group->native)->communicator;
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

/* With a `message`, it receives that one. */
static ptk_status post(const ptk_mpi_transport *self, ptk_mpi_slot *slot, void *data, size_t bytes,
                       ptk_mpi_handle *message)
{
    const ptk_transfer *transfer = slot->transfer;
    const ptk_mpi_handle communicator = communicator_of(transfer);
    const bool is_long = bytes > INT_MAX;
    const int count = is_long ? 1 : (int)bytes, peer = peer_of(transfer), tag = tag_of(self, transfer);
    ptk_mpi_handle type = ptk_mpi.handles[PTK_MPI_BYTE];
    if (is_long)
        PTK_TRY(make_long_type(bytes, &type));
    ptk_status status;
    if (message)
        status = PTK_MPI_CALL(Imrecv, data, count, type, message, &slot->request);
    else if (transfer->is_send)
        status = PTK_MPI_CALL(Isend, data, count, type, peer, tag, communicator, &slot->request);
    else
        status = PTK_MPI_CALL(Irecv, data, count, type, peer, tag, communicator, &slot->request);
    if (is_long)
        ptk_mpi.Type_free(&type); /* the request holds on to it */
    if (status == PTK_OK)
        slot->stage = transfer->is_send ? SENDING : message ? MATCHED : RECEIVING;
    return status;
}

void ptk_mpi_start_transfer(ptk_transport *transport, ptk_transfer *transfer)
{
    ptk_mpi_transport *self = (ptk_mpi_transport *)transport;
    ptk_mpi_slot *slot = transfer->native = take_slot(self, transfer);
    transfer->outcome = PTK_PENDING;
    /* MPICH 5.0 over UCX never ends a receive from any rank whose message came first. To keep their order, all
     * receives of the channels that have such are probed for. */
    if (slot && !transfer->is_send && (self->probes || transfer->channel != PTK_CHANNEL_COLLECTIVE)) {
        slot->stage = UNMATCHED;
        *place_in_line(self, NULL) = slot;
    } else if (!slot || post(self, slot, transfer->data, transfer->bytes, NULL) != PTK_OK) {
        finish(self, transfer, PTK_BROKEN);
    }
}

static ptk_status read_length(const ptk_mpi_status *status, size_t *bytes)
{
    int64_t count = 0;
    PTK_TRY(PTK_MPI_CALL(Get_elements_x, status, ptk_mpi.handles[PTK_MPI_BYTE], &count));
    *bytes = (size_t)count;
    return PTK_OK;
}

/* The oldest receive that takes a message which `prober` has found. */
static ptk_mpi_slot *first_taker(const ptk_mpi_transport *self, ptk_mpi_slot *prober, int source)
{
    for (ptk_mpi_slot *slot = self->unmatched; slot != prober; slot = slot->next_in_line) {
        const ptk_transfer *older = slot->transfer;
        if ((older->peer == source || older->peer == PTK_ANY_RANK) &&
            communicator_of(older) == communicator_of(prober->transfer) &&
            tag_of(self, older) == tag_of(self, prober->transfer))
            return slot;
    }
    return prober;
}

static ptk_status probe(ptk_mpi_transport *self, ptk_mpi_slot *prober)
{
    while (prober->stage == UNMATCHED) {
        int is_found = 0;
        size_t bytes;
        ptk_mpi_handle message = 0;
        ptk_mpi_status status;
        PTK_TRY(PTK_MPI_CALL(Improbe, peer_of(prober->transfer), tag_of(self, prober->transfer),
                             communicator_of(prober->transfer), &is_found, &message, &status));
        if (!is_found)
            break;
        PTK_TRY(read_length(&status, &bytes));
        ptk_mpi_slot *taker = first_taker(self, prober, status.words[ptk_mpi.abi->source_word]);
        if (bytes > taker->transfer->bytes && !(taker->discarded = ptk_allocate(bytes, 1)))
            return PTK_ERR_MEMORY;
        PTK_TRY(post(self, taker, taker->discarded ? taker->discarded : taker->transfer->data, bytes, &message));
        *place_in_line(self, taker) = taker->next_in_line;
    }
    return PTK_OK;
}

static ptk_outcome read_receive(ptk_transfer *transfer, int result, const ptk_mpi_status *status)
{
    const ptk_mpi_slot *slot = transfer->native;
    int class = 0, is_cancelled = 0;
    if (result != 0)
        ptk_mpi.Error_class(result, &class);
    if (class != ptk_mpi.abi->err_truncate && ptk_mpi_check("MPI_Irecv", result) != PTK_OK)
        return PTK_BROKEN;
    if (result == 0 && slot->stage == CANCELLING)
        ptk_mpi.Test_cancelled(status, &is_cancelled);
    if (is_cancelled)
        return PTK_CANCELLED;
    if (transfer->peer == PTK_ANY_RANK)
        transfer->peer = status->words[ptk_mpi.abi->source_word];
    if (result != 0 || slot->discarded)
        return PTK_TOO_LONG;
    return read_length(status, &transfer->bytes) == PTK_OK ? PTK_DELIVERED : PTK_BROKEN;
}

static ptk_outcome advance(ptk_mpi_transport *self, ptk_transfer *transfer)
{
    ptk_mpi_slot *slot = transfer->native;
    if (probe(self, slot) != PTK_OK)
        return PTK_BROKEN;
    if (!has_request(slot))
        return slot->stage == WITHDRAWN ? PTK_CANCELLED : PTK_PENDING;
    int has_ended = 0;
    ptk_mpi_status status = {0};
    const int result = ptk_mpi.Test(&slot->request, &has_ended, &status);
    if (result == 0 && !has_ended)
        return PTK_PENDING;
    if (transfer->is_send)
        return ptk_mpi_check("MPI_Isend", result) == PTK_OK ? PTK_DELIVERED : PTK_BROKEN;
    return read_receive(transfer, result, &status);
}

void ptk_mpi_test_transfer(ptk_transport *transport, ptk_transfer *transfer)
{
    const ptk_outcome outcome = advance((ptk_mpi_transport *)transport, transfer);
    if (outcome != PTK_PENDING)
        finish((ptk_mpi_transport *)transport, transfer, outcome);
}

static void cancel_posted(ptk_mpi_slot *slot)
{
    if (slot->stage == RECEIVING) {
        ptk_mpi.Cancel(&slot->request);
        slot->stage = CANCELLING;
    }
}

void ptk_mpi_cancel_transfer(ptk_transport *transport, ptk_transfer *transfer)
{
    ptk_mpi_transport *self = (ptk_mpi_transport *)transport;
    ptk_mpi_slot *slot = transfer->native;
    if (slot->stage == UNMATCHED) {
        *place_in_line(self, slot) = slot->next_in_line;
        slot->stage = WITHDRAWN;
    }
    cancel_posted(slot);
}

/* A receive is cancelled even after a failure, since the program may go on calling MPI. */
void ptk_mpi_end_transfers(ptk_mpi_transport *self, double seconds)
{
    const double deadline = ptk_seconds() + seconds;
    const bool is_running = ptk_mpi_stage_now() == PTK_MPI_RUNNING;
    for (ptk_mpi_slot *slot = self->slots; slot && is_running; slot = slot->next)
        cancel_posted(slot);
    while (self->slots) {
        ptk_mpi_slot *slot = self->slots;
        if (has_request(slot) && is_running && !self->has_failed)
            self->has_failed = ptk_mpi_wait("a last message", slot->request, deadline - ptk_seconds()) != PTK_OK;
        if (!self->has_failed)
            free(slot->discarded);
        self->slots = slot->next;
        free(slot);
    }
}
