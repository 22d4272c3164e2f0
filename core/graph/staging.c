#include "graph/staging.h"

#include <stdio.h>

ptk_status ptk_staging_reserve(ptk_staging *staging, ptk_device *device, size_t bytes)
{
    if (staging->pinned && bytes <= staging->capacity)
        return PTK_OK;
    if (!staging->copied)
        PTK_TRY(ptk_queue_event_create(device, &staging->copied));
    PTK_TRY(ptk_staging_await(staging));
    ptk_buffer_destroy(staging->pinned);
    staging->capacity = bytes;
    return ptk_buffer_create(device, PTK_MEMORY_PINNED, bytes, &staging->pinned);
}

void ptk_staging_release(ptk_staging *staging)
{
    ptk_queue_event_destroy(staging->copied);
    ptk_buffer_destroy(staging->pinned);
    *staging = (ptk_staging){0};
}

ptk_status ptk_staging_send(ptk_staging *staging, ptk_queue *queue, ptk_view to, size_t bytes)
{
    PTK_TRY(ptk_copy(queue, to, (ptk_view){staging->pinned, 0}, bytes));
    return ptk_queue_event_record(staging->copied, queue);
}

ptk_status ptk_staging_fetch(ptk_staging *staging, ptk_queue *queue, ptk_view from, size_t bytes)
{
    PTK_TRY(ptk_copy(queue, (ptk_view){staging->pinned, 0}, from, bytes));
    return ptk_queue_event_record(staging->copied, queue);
}

ptk_status ptk_staging_await(const ptk_staging *staging)
{
    return ptk_queue_event_sync(staging->copied);
}

void *ptk_staging_host(const ptk_staging *staging)
{
    return ptk_buffer_host(staging->pinned);
}

void ptk_drain_quietly(ptk_queue *queue)
{
    char message[PTK_MESSAGE_SIZE];
    snprintf(message, sizeof message, "%s", ptk_error_message());
    if (queue && ptk_queue_sync(queue) != PTK_OK)
        ptk_set_message("%s", message);
}
