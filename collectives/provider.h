/* What carries the collectives. A transport moves messages; an offload runs a whole collective in its own way.
 * The engine makes one call at a time into either, from any thread, and none of them waits unless it says so. */
#pragma once

#include "base/status.h"

#include <partikern/comm.h>
#include <partikern/tools.h>

/* An offload has one operation at a time: an allreduce, reduce-scatter, allgather or broadcast whose count is not 0,
 * and on which the ranks have agreed. It reduces only types of 32 and 64 bits, by sums, and integers also by minimum
 * and maximum. */
typedef struct ptk_offload ptk_offload;
struct ptk_offload {
    const char *name;
    /* The answer is the same on every rank. */
    bool (*takes)(const ptk_offload *self, const ptk_operation *operation);
    ptk_status (*start)(ptk_offload *self, const ptk_operation *operation);
    ptk_status (*test)(ptk_offload *self, bool *ended);
    /* Needs no other rank, and ends within a few seconds whatever is running. */
    void (*close)(ptk_offload *self, bool failed);
};

enum { PTK_OFFLOAD_ID_SIZE = 128 };

/* The collectives library of an accelerator's vendor. */
typedef struct ptk_device_library {
    const char *name;
    /* Fails, with the reason, where the library cannot be loaded. */
    ptk_status (*load)(void);
    /* One rank makes it, and all open with it. */
    ptk_status (*make_id)(char id[PTK_OFFLOAD_ID_SIZE]);
    /* Only begins to connect: the offload is ready once its test has ended. */
    ptk_status (*open)(ptk_device *device, const char id[PTK_OFFLOAD_ID_SIZE], int rank, int size, ptk_offload **out);
} ptk_device_library;

/* The ranks of a communicator. */
typedef struct ptk_group {
    int *members;         /* the rank in the whole job of each */
    void *native;         /* the transport's */
    ptk_offload *offload; /* the transport's own collectives, if it has any */
    int rank, size;
    uint32_t context; /* below PTK_MAX_CONTEXTS; no two groups with a rank in common share it */
} ptk_group;

enum { PTK_MAX_CONTEXTS = 1 << 22, PTK_MAX_JOB_SIZE = 1 << 20 };

/* A message matches a receive with its group, channel, sender and tag, in the order in which both were started. */
typedef enum ptk_channel {
    PTK_CHANNEL_COLLECTIVE, /* the tag is a hash, of which the transport keeps as many bits as it can */
    PTK_CHANNEL_TAGGED,     /* the tag is the user's */
    PTK_CHANNEL_CONTROL,    /* the tag is 0, and a message has less than 1 KiB */
} ptk_channel;

typedef enum ptk_outcome {
    PTK_PENDING,
    PTK_DELIVERED,
    PTK_TOO_LONG,  /* the message was longer than the receive */
    PTK_CANCELLED, /* before any message matched it */
    PTK_BROKEN,    /* the transport gave up, as when the peer has died; the thread's message says why */
} ptk_outcome;

/* It stays in place while it is pending. A job that has failed calls only halt and close, so its transfers may then go.
 */
typedef struct ptk_transfer {
    const ptk_group *group;
    void *data;
    size_t bytes; /* of any size; a delivered receive has here how many came */
    uint64_t tag;
    void *native, *protocol; /* the transport's */
    int peer; /* in the group. A receive that is not a collective's may say PTK_ANY_RANK, and then learns who. */
    ptk_channel channel;
    ptk_outcome outcome;
    bool is_send, on_device;
    bool is_withdrawn; /* the engine has asked to cancel it */
    bool has_moved;    /* the transport may set this when a part has gone across */
} ptk_transfer;

typedef struct ptk_transport ptk_transport;
typedef struct ptk_transport_calls {
    /* Both set the outcome. Test is called only while that is PTK_PENDING. */
    void (*start)(ptk_transport *self, ptk_transfer *transfer);
    void (*test)(ptk_transport *self, ptk_transfer *transfer);
    /* Of a pending receive, which is then tested until it has ended one way or another. */
    void (*cancel)(ptk_transport *self, ptk_transfer *transfer);
    /* Optional. True if anything happened. */
    bool (*progress)(ptk_transport *self);
    /* Optional. True if `descriptor` will become readable when there is more to do, and false if there is some now. */
    bool (*arm)(ptk_transport *self);
    /* Names what reaches a rank of the whole job. */
    ptk_status (*describe)(ptk_transport *self, int rank, char text[PTK_VALUE_SIZE]);

    /* Optional. They set and release `native` and `offload`. With no parent, `group` is the whole job. Otherwise all
     * ranks of `parent` have agreed to split it, and this waits for them for `seconds` at most; ranks of no group
     * pass NULL. */
    ptk_status (*open_group)(ptk_transport *self, const ptk_group *parent, ptk_group *group, double seconds);
    void (*close_group)(ptk_transport *self, ptk_group *group, bool failed);

    /* Optional. The job has failed: keep other ranks from writing to this one's buffers. */
    void (*halt)(ptk_transport *self);
    /* Unless the job has failed, it spends up to `seconds` on delivering what was sent. */
    void (*close)(ptk_transport *self, bool failed, double seconds);
} ptk_transport_calls;

struct ptk_transport {
    const ptk_transport_calls *calls;
    char name[64];  /* with its version */
    int descriptor; /* for `arm` */
    bool moves_device_memory;
};

/* Cancels a pending receive. */
static inline void ptk_withdraw(ptk_transport *transport, ptk_transfer *receive)
{
    if (!receive->is_withdrawn)
        transport->calls->cancel(transport, receive);
    receive->is_withdrawn = true;
}
