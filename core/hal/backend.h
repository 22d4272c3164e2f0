/* What a backend implements. It moves bytes, orders work and launches kernels; hal.c has checked the arguments. */
#pragma once

#include "hal/windows.h"

/* `native` is the backend's own handle throughout. */
struct ptk_device {
    const ptk_backend *backend;
    ptk_device_info info;
    void *native;
};

struct ptk_buffer {
    ptk_device *device;
    ptk_memory_kind kind;
    bool is_wrapped; /* this struct may be gone once the call has returned */
    bool is_settled;
    size_t bytes;
    void *native;          /* a host address, unless the kind is PTK_MEMORY_DEVICE */
    void *_Atomic derived; /* the backend's, while it is settled */
};

struct ptk_queue {
    ptk_device *device;
    void *native;
    unsigned kinds;
};

static inline void ptk_note_kind(ptk_queue *queue, ptk_kernel_kind kind)
{
    queue->kinds |= 1u << kind;
}

struct ptk_queue_event {
    ptk_device *device;
    void *native;
};

struct ptk_recording {
    ptk_queue *queue;
    void *native;
};

/* A call that creates something fills in `native`, and leaves nothing to release if it fails. */
struct ptk_backend {
    const char *name;

    ptk_status (*device_open)(ptk_device *device, const ptk_device_options *options);
    void (*device_close)(ptk_device *device);
    uint64_t (*free_bytes)(ptk_device *device); /* optional */

    ptk_status (*allocate)(ptk_buffer *buffer);
    void (*release)(ptk_buffer *buffer);
    void (*forget_derived)(ptk_buffer *buffer); /* optional; without it no buffer counts as settled */
    ptk_status (*copy)(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes);
    ptk_status (*fill_zero)(ptk_queue *queue, ptk_view to, size_t bytes);

    ptk_status (*queue_create)(ptk_queue *queue);
    ptk_status (*queue_give_threads)(ptk_queue *queue, const ptk_host_threads *threads); /* optional */
    void (*queue_destroy)(ptk_queue *queue);
    ptk_status (*queue_sync)(ptk_queue *queue);
    ptk_status (*queue_wait)(ptk_queue *queue, ptk_queue_event *event);

    ptk_status (*event_create)(ptk_queue_event *event);
    void (*event_destroy)(ptk_queue_event *event);
    ptk_status (*event_record)(ptk_queue_event *event, ptk_queue *queue);
    ptk_status (*event_sync)(ptk_queue_event *event);
    ptk_status (*event_query)(ptk_queue_event *event, bool *passed); /* optional where a wait is always short */
    ptk_status (*event_elapsed)(ptk_queue_event *start, ptk_queue_event *stop, double *seconds);

    /* Both or neither. */
    ptk_status (*stream_record)(void *stream, ptk_queue_event *event);
    ptk_status (*stream_wait)(void *stream, ptk_queue_event *event);

    ptk_status (*launch)(ptk_queue *queue, const ptk_kernel_launch *launch);

    /* Both or neither. A window may also be one longer segment. */
    int64_t window_rows;
    ptk_status (*run_windows)(ptk_queue *queue, const ptk_windowed_work *work);

    /* All or none. */
    ptk_status (*recording_begin)(ptk_queue *queue);
    ptk_status (*recording_end)(ptk_recording *recording);
    ptk_status (*recording_replay)(ptk_recording *recording);
    void (*recording_destroy)(ptk_recording *recording);
};
