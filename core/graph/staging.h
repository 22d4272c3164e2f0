/* Pinned memory through which the host and a queue exchange bytes without waiting for each other. */
#pragma once

#include "hal/hal.h"

/* The host enqueues one run while the device works on the one before, so whatever they share exists twice. */
enum { PTK_RUNS_IN_FLIGHT = 2 };

/* Start from all zeros. */
typedef struct ptk_staging {
    ptk_buffer *pinned;
    size_t capacity;
    ptk_queue_event *copied;
} ptk_staging;

/* Growing waits for the last copy, and loses the contents. */
ptk_status ptk_staging_reserve(ptk_staging *staging, ptk_device *device, size_t bytes);
/* Its last copy must have passed. */
void ptk_staging_release(ptk_staging *staging);

/* Each enqueues a copy. The host must then await it before it touches the memory. */
ptk_status ptk_staging_send(ptk_staging *staging, ptk_queue *queue, ptk_view to, size_t bytes);
ptk_status ptk_staging_fetch(ptk_staging *staging, ptk_queue *queue, ptk_view from, size_t bytes);
ptk_status ptk_staging_await(const ptk_staging *staging);
void *ptk_staging_host(const ptk_staging *staging);

/* For clean-up: waits for the queue, and keeps the message of whatever failure led there. Accepts NULL. */
void ptk_drain_quietly(ptk_queue *queue);
