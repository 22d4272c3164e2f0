#include "collectives/transport/loopback.h"

#include "base/memory.h"

#include <string.h>

/* A message that no receive has matched, or a receive that no message has. */
typedef struct unmatched {
    struct unmatched *next;
    ptk_transfer *receive;
    uint64_t tag;
    size_t bytes;
    uint32_t context;
    ptk_channel channel;
    char data[];
} unmatched;

typedef struct loopback {
    ptk_transport base;
    unmatched *oldest;
} loopback;

static bool matches(const unmatched *u, const ptk_transfer *transfer)
{
    return (u->receive != NULL) == transfer->is_send && u->context == transfer->group->context &&
           u->channel == transfer->channel && u->tag == transfer->tag;
}

static void deliver(ptk_transfer *receive, const void *data, size_t bytes)
{
    receive->peer = 0;
    receive->outcome = bytes > receive->bytes ? PTK_TOO_LONG : PTK_DELIVERED;
    if (receive->outcome == PTK_DELIVERED && bytes > 0)
        memcpy(receive->data, data, bytes);
    receive->bytes = bytes;
}

static void remove_from_list(unmatched **place)
{
    unmatched *removed = *place;
    *place = removed->next;
    free(removed);
}

static ptk_outcome keep(unmatched **end, ptk_transfer *transfer)
{
    const size_t bytes = transfer->is_send ? transfer->bytes : 0;
    unmatched *u = *end = ptk_allocate(1, sizeof *u + bytes);
    if (!u)
        return PTK_BROKEN;
    *u = (unmatched){
        NULL, transfer->is_send ? NULL : transfer, transfer->tag, bytes, transfer->group->context, transfer->channel};
    if (bytes > 0)
        memcpy(u->data, transfer->data, bytes);
    return transfer->is_send ? PTK_DELIVERED : PTK_PENDING;
}

static unmatched **find(ptk_transport *self, const ptk_transfer *transfer)
{
    unmatched **place = &((loopback *)self)->oldest;
    while (*place && !matches(*place, transfer))
        place = &(*place)->next;
    return place;
}

/* A receive that waited learns of its message only when it is tested, as on any other transport. */
static void start(ptk_transport *self, ptk_transfer *transfer)
{
    unmatched **place = find(self, transfer);
    transfer->native = NULL;
    if (!*place) {
        transfer->outcome = keep(place, transfer);
        return;
    }
    if (transfer->is_send) {
        unmatched *message = NULL;
        transfer->outcome = keep(&message, transfer);
        (*place)->receive->native = message;
    } else {
        deliver(transfer, (*place)->data, (*place)->bytes);
    }
    remove_from_list(place);
}

static void test(ptk_transport *self, ptk_transfer *transfer)
{
    unmatched *message = transfer->native;
    if (transfer->native == self) {
        transfer->outcome = PTK_CANCELLED;
    } else if (message) {
        deliver(transfer, message->data, message->bytes);
        free(message);
    }
}

static void cancel(ptk_transport *self, ptk_transfer *transfer)
{
    for (unmatched **place = &((loopback *)self)->oldest; *place; place = &(*place)->next) {
        if ((*place)->receive == transfer) {
            remove_from_list(place);
            transfer->native = self;
            return;
        }
    }
}

static bool arm(ptk_transport *self)
{
    (void)self;
    return true;
}

static ptk_status describe(ptk_transport *self, int rank, char text[PTK_VALUE_SIZE])
{
    (void)self, (void)rank;
    memcpy(text, "self", sizeof "self");
    return PTK_OK;
}

static void close_loopback(ptk_transport *self, bool failed, double seconds)
{
    (void)failed, (void)seconds;
    for (loopback *a = (loopback *)self; a->oldest;)
        remove_from_list(&a->oldest);
    free(self);
}

ptk_status ptk_loopback_open(ptk_transport **out)
{
    static const ptk_transport_calls CALLS = {
        .start = start, .test = test, .cancel = cancel, .arm = arm, .describe = describe, .close = close_loopback};
    loopback *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    self->base = (ptk_transport){.calls = &CALLS, .name = "none", .descriptor = -1};
    *out = &self->base;
    return PTK_OK;
}
