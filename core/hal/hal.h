/* Devices, their memory, and ordered asynchronous work on them.
 *
 * Whatever takes a queue only enqueues: its buffers must stay alive, and pinned ones unchanged, until the queue has
 * passed that point. One thread uses a queue at a time. Every destroy and close accepts NULL. */
#pragma once

#include "base/status.h"

#include <partikern/device.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ptk_backend ptk_backend;
typedef struct ptk_buffer ptk_buffer;
typedef struct ptk_queue ptk_queue;
typedef struct ptk_queue_event ptk_queue_event;
typedef struct ptk_recording ptk_recording;

typedef struct ptk_device_options {
    int index;
    int threads;     /* host threads; 0 takes every core that the process may use */
    bool is_fastest; /* the CPU takes its fastest kernels, whatever the user has chosen */
} ptk_device_options;

enum { PTK_MAX_TRACKS = 8 };

typedef struct ptk_device_info {
    const char *backend;
    char name[128];
    const char *kernels;         /* which set runs, such as avx2 */
    char driver[64], bus_id[16]; /* empty where they are not known */
    int threads;
    int tracks;            /* if more than 1, small work ends sooner on so many queues, which can share a recording */
    uint64_t memory_bytes; /* 0 if the device does not tell */
    char advice[320];      /* empty, or why the user may want another device or build */
    bool is_accelerator;   /* it runs beside the host, and has memory of its own */
    bool is_on_host;       /* its kernels run on the host's cores, as an accelerator's may too */
    bool is_tuned;         /* these kernels have been profiled and tuned on such hardware */
    bool is_known_to_networks; /* UCX can tell its addresses from the host's */
    bool lacks_bf16;           /* as on Volta */
    bool has_int8_products;
    bool lacks_recordings;      /* although its backend has them */
    bool reads_rounded_weights; /* 16-bit products are faster if they are also given their weights in that type */
} ptk_device_info;

/* The same in every process of a node, however each numbers its GPUs. The parts of a divided GPU differ in the UUID. */
typedef struct ptk_device_identity {
    char bus_id[16]; /* on PCI, as in 0000:c1:00.0 */
    unsigned char uuid[16];
} ptk_device_identity;

ptk_status ptk_device_open(const ptk_backend *backend, const ptk_device_options *options, ptk_device **out);
const ptk_device_info *ptk_device_describe(const ptk_device *device);
/* How much could be allocated now, as far as the device knows. */
uint64_t ptk_device_free_bytes(ptk_device *device);

typedef enum ptk_memory_kind {
    PTK_MEMORY_DEVICE, /* kernels use it; the host cannot */
    PTK_MEMORY_PINNED, /* the host uses it, and copies to and from it overlap with other work */
    PTK_MEMORY_HOST,   /* the caller's own, wrapped so that it can be copied */
} ptk_memory_kind;

/* Device or pinned memory, with undefined contents. */
ptk_status ptk_buffer_create(ptk_device *device, ptk_memory_kind kind, size_t bytes, ptk_buffer **out);
void ptk_buffer_destroy(ptk_buffer *buffer);
/* NULL for device memory. */
void *ptk_buffer_host(const ptk_buffer *buffer);

/* Promises that the contents stay as they are, so that a backend may keep what it derives from them. A copy or a fill
 * ends the promise. Whoever lets a kernel or a network write there must end it first. */
void ptk_buffer_settle(ptk_buffer *buffer);
void ptk_buffer_unsettle(ptk_buffer *buffer);

/* A place in a buffer. With no buffer it stands for an optional argument that is left out. */
typedef struct ptk_view {
    ptk_buffer *buffer;
    size_t offset;
} ptk_view;

#define PTK_NO_VIEW ((ptk_view){NULL, 0})

static inline ptk_view ptk_view_at(ptk_view view, size_t bytes)
{
    return (ptk_view){view.buffer, view.offset + bytes};
}

ptk_status ptk_queue_create(ptk_device *device, ptk_queue **out);

/* Who runs a queue's kernels on the host: the caller and count - 1 new threads, or `count` shares of a lent loop. */
typedef struct ptk_host_threads {
    int count;
    ptk_parallel_for lent;
    void *context;
} ptk_host_threads;

/* The CPU's queues take turns on its threads. This lets one work beside the others, on its own. Call it once, before
 * any work. It does nothing on an accelerator. */
ptk_status ptk_queue_give_threads(ptk_queue *queue, const ptk_host_threads *threads);
/* Waits for its work first. */
void ptk_queue_destroy(ptk_queue *queue);
ptk_device *ptk_queue_device(const ptk_queue *queue);
ptk_status ptk_queue_sync(ptk_queue *queue);
/* Later work on `queue` waits for `event`; the host does not. */
ptk_status ptk_queue_wait(ptk_queue *queue, ptk_queue_event *event);

ptk_status ptk_queue_event_create(ptk_device *device, ptk_queue_event **out);
void ptk_queue_event_destroy(ptk_queue_event *event);
ptk_status ptk_queue_event_record(ptk_queue_event *event, ptk_queue *queue);
/* Blocks until the queue has passed the event. One that was never recorded counts as passed. */
ptk_status ptk_queue_event_sync(ptk_queue_event *event);
/* The same question, without waiting. */
ptk_status ptk_queue_event_query(ptk_queue_event *event, bool *passed);
/* Both must have passed. */
ptk_status ptk_queue_event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds);

/* For a caller's own stream on an accelerator, by the vendor's handle. Elsewhere they fail. */
ptk_status ptk_stream_record(void *stream, ptk_queue_event *event);
ptk_status ptk_stream_wait(void *stream, ptk_queue_event *event);

ptk_status ptk_copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes);
ptk_status ptk_fill_zero(ptk_queue *queue, ptk_view to, size_t bytes);
/* Device memory, with its clearing enqueued. Destroy *out also if this fails. */
ptk_status ptk_buffer_create_zeros(ptk_queue *queue, size_t bytes, ptk_buffer **out);
/* These two block until the queue has drained, so they are for set-up and results, not for a step. */
ptk_status ptk_upload(ptk_queue *queue, ptk_view to, const void *from, size_t bytes);
ptk_status ptk_download(ptk_queue *queue, void *to, ptk_view from, size_t bytes);

enum { PTK_MAX_KERNEL_BUFFERS = 12 };

/* The launch, its buffer list and its arguments are read before ptk_launch returns. */
typedef struct ptk_kernel_launch {
    int kernel; /* its place in the list of ops/kernels.h */
    int64_t items;
    int buffer_count;
    const ptk_view *buffers;
    const void *args;
    size_t args_size;
} ptk_kernel_launch;

ptk_status ptk_launch(ptk_queue *queue, const ptk_kernel_launch *launch);

typedef enum ptk_kernel_kind {
    PTK_RAN_LIBRARY, /* a vendor's */
    PTK_RAN_TILE,
    PTK_RAN_GROUP,
    PTK_RAN_VECTOR,
    PTK_RAN_ITEM,
    PTK_KERNEL_KINDS
} ptk_kernel_kind;

/* A bit for each kind that has been launched since the last call. A replay counts as none. */
unsigned ptk_queue_take_kinds(ptk_queue *queue);

/* A recording replays many launches at the cost of one. Between the two calls, launches, fills and copies within the
 * device are recorded and not run, and the queue takes nothing else. The same work must have run on it before.
 *
 * On a device with tracks it also takes events. A queue that waits for one joins the recording, and the first must
 * wait for all of that queue's work before the end. */
bool ptk_queue_can_record(const ptk_queue *queue);
ptk_status ptk_recording_begin(ptk_queue *queue);
/* Call it also after a failure in between. On failure *out is NULL. */
ptk_status ptk_recording_end(ptk_queue *queue, ptk_recording **out);
/* On the queue that recorded it, which must outlive it. */
ptk_status ptk_recording_replay(ptk_recording *recording);
/* Its replays must have passed. */
void ptk_recording_destroy(ptk_recording *recording);
