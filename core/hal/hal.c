#include "hal/address.h"

#include "base/arithmetic.h"
#include "base/memory.h"

/* Yields the object if the backend set it up, else frees it and yields NULL. */
static void *keep_if_ok(void *object, ptk_status status)
{
    if (status == PTK_OK)
        return object;
    free(object);
    return NULL;
}

ptk_status ptk_device_open(const ptk_backend *backend, const ptk_device_options *options, ptk_device **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    **out = (ptk_device){.backend = backend, .info.backend = backend->name};
    const ptk_status status = backend->device_open(*out, options);
    *out = keep_if_ok(*out, status);
    return status;
}

void ptk_device_close(ptk_device *device)
{
    if (device)
        device->backend->device_close(device);
    free(device);
}

const ptk_device_info *ptk_device_describe(const ptk_device *device)
{
    return &device->info;
}

uint64_t ptk_device_free_bytes(ptk_device *device)
{
    if (device->backend->free_bytes)
        return device->backend->free_bytes(device);
    return device->info.memory_bytes ? device->info.memory_bytes : INT64_MAX;
}

ptk_status ptk_buffer_create(ptk_device *device, ptk_memory_kind kind, size_t bytes, ptk_buffer **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    **out = (ptk_buffer){.device = device, .kind = kind, .bytes = bytes};
    const ptk_status status = device->backend->allocate(*out);
    *out = keep_if_ok(*out, status);
    return status;
}

void ptk_buffer_destroy(ptk_buffer *buffer)
{
    if (!buffer)
        return;
    ptk_buffer_unsettle(buffer);
    buffer->device->backend->release(buffer);
    free(buffer);
}

/* Neither writes unless it changes something, since threads share buffers that stay as they are. */
void ptk_buffer_settle(ptk_buffer *buffer)
{
    if (!buffer->is_settled && buffer->device->backend->forget_derived)
        buffer->is_settled = true;
}

void ptk_buffer_unsettle(ptk_buffer *buffer)
{
    if (!buffer->is_settled)
        return;
    buffer->is_settled = false;
    buffer->device->backend->forget_derived(buffer);
}

void *ptk_buffer_host(const ptk_buffer *buffer)
{
    return buffer->kind == PTK_MEMORY_DEVICE ? NULL : buffer->native;
}

ptk_status ptk_queue_create(ptk_device *device, ptk_queue **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    (*out)->device = device;
    const ptk_status status = device->backend->queue_create(*out);
    *out = keep_if_ok(*out, status);
    return status;
}

ptk_status ptk_queue_give_threads(ptk_queue *queue, const ptk_host_threads *threads)
{
    const ptk_backend *backend = queue->device->backend;
    return backend->queue_give_threads ? backend->queue_give_threads(queue, threads) : PTK_OK;
}

void ptk_queue_destroy(ptk_queue *queue)
{
    if (queue)
        queue->device->backend->queue_destroy(queue);
    free(queue);
}

ptk_device *ptk_queue_device(const ptk_queue *queue)
{
    return queue->device;
}

ptk_status ptk_queue_sync(ptk_queue *queue)
{
    return queue->device->backend->queue_sync(queue);
}

ptk_status ptk_queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    return queue->device->backend->queue_wait(queue, event);
}

ptk_status ptk_queue_event_create(ptk_device *device, ptk_queue_event **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    (*out)->device = device;
    const ptk_status status = device->backend->event_create(*out);
    *out = keep_if_ok(*out, status);
    return status;
}

void ptk_queue_event_destroy(ptk_queue_event *event)
{
    if (event)
        event->device->backend->event_destroy(event);
    free(event);
}

ptk_status ptk_queue_event_record(ptk_queue_event *event, ptk_queue *queue)
{
    return event->device->backend->event_record(event, queue);
}

ptk_status ptk_queue_event_sync(ptk_queue_event *event)
{
    return event->device->backend->event_sync(event);
}

ptk_status ptk_queue_event_query(ptk_queue_event *event, bool *passed)
{
    const ptk_backend *backend = event->device->backend;
    *passed = true;
    return backend->event_query ? backend->event_query(event, passed) : backend->event_sync(event);
}

ptk_status ptk_queue_event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds)
{
    return start->device->backend->event_elapsed(start, stop, seconds);
}

static ptk_status refuse_stream(const ptk_backend *backend)
{
    return ptk_fail(PTK_ERR_ARGUMENT, "a stream was given, but the %s backend has none. Give NULL", backend->name);
}

ptk_status ptk_stream_record(void *stream, ptk_queue_event *event)
{
    const ptk_backend *backend = event->device->backend;
    return backend->stream_record ? backend->stream_record(stream, event) : refuse_stream(backend);
}

ptk_status ptk_stream_wait(void *stream, ptk_queue_event *event)
{
    const ptk_backend *backend = event->device->backend;
    return backend->stream_wait ? backend->stream_wait(stream, event) : refuse_stream(backend);
}

static ptk_status check_range(const ptk_queue *queue, ptk_view view, size_t bytes)
{
    if (!view.buffer || view.buffer->device != queue->device)
        return ptk_fail(PTK_ERR_ARGUMENT, "a buffer is missing, or belongs to another device than its queue");
    if (view.offset > view.buffer->bytes || bytes > view.buffer->bytes - view.offset)
        return ptk_fail(PTK_ERR_ARGUMENT, "%zu bytes at offset %zu do not fit a buffer of %zu", bytes, view.offset,
                        view.buffer->bytes);
    return PTK_OK;
}

ptk_status ptk_copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    PTK_TRY(check_range(queue, to, bytes));
    PTK_TRY(check_range(queue, from, bytes));
    ptk_buffer_unsettle(to.buffer);
    return bytes ? queue->device->backend->copy(queue, to, from, bytes) : PTK_OK;
}

ptk_status ptk_fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    PTK_TRY(check_range(queue, to, bytes));
    ptk_buffer_unsettle(to.buffer);
    return bytes ? queue->device->backend->fill_zero(queue, to, bytes) : PTK_OK;
}

ptk_status ptk_buffer_create_zeros(ptk_queue *queue, size_t bytes, ptk_buffer **out)
{
    PTK_TRY(ptk_buffer_create(queue->device, PTK_MEMORY_DEVICE, bytes, out));
    return ptk_fill_zero(queue, (ptk_view){*out, 0}, bytes);
}

ptk_status ptk_upload(ptk_queue *queue, ptk_view to, const void *from, size_t bytes)
{
    ptk_buffer host = ptk_buffer_wrap(queue->device, PTK_MEMORY_HOST, from, bytes);
    PTK_TRY(ptk_copy(queue, to, (ptk_view){&host, 0}, bytes));
    return ptk_queue_sync(queue);
}

ptk_status ptk_download(ptk_queue *queue, void *to, ptk_view from, size_t bytes)
{
    ptk_buffer host = ptk_buffer_wrap(queue->device, PTK_MEMORY_HOST, to, bytes);
    PTK_TRY(ptk_copy(queue, (ptk_view){&host, 0}, from, bytes));
    return ptk_queue_sync(queue);
}

ptk_status ptk_launch(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    for (int b = 0; b < launch->buffer_count; b++) {
        const ptk_view view = launch->buffers[b];
        if (!view.buffer)
            continue;
        PTK_TRY(check_range(queue, view, 0));
        if (view.buffer->kind != PTK_MEMORY_DEVICE)
            return ptk_fail(PTK_ERR_ARGUMENT, "buffer %d of kernel %d is not device memory", b, launch->kernel);
    }
    return launch->items > 0 ? queue->device->backend->launch(queue, launch) : PTK_OK;
}

int64_t ptk_count_window_rows(const ptk_device *device, int64_t longest_segment)
{
    return device->backend->run_windows ? ptk_max(device->backend->window_rows, longest_segment) : 0;
}

ptk_status ptk_run_windows(ptk_queue *queue, const ptk_windowed_work *work)
{
    if (!queue->device->backend->run_windows)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the %s backend has no windows", queue->device->backend->name);
    PTK_TRY(check_range(queue, work->offsets, (size_t)(work->segments + 1) * sizeof(int32_t)));
    return queue->device->backend->run_windows(queue, work);
}

unsigned ptk_queue_take_kinds(ptk_queue *queue)
{
    const unsigned kinds = queue->kinds;
    queue->kinds = 0;
    return kinds;
}

bool ptk_queue_can_record(const ptk_queue *queue)
{
    return queue->device->backend->recording_begin && !queue->device->info.lacks_recordings;
}

ptk_status ptk_recording_begin(ptk_queue *queue)
{
    if (!ptk_queue_can_record(queue))
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the %s backend cannot record", queue->device->backend->name);
    return queue->device->backend->recording_begin(queue);
}

ptk_status ptk_recording_end(ptk_queue *queue, ptk_recording **out)
{
    /* The queue must stop recording even if the host has no memory left. */
    ptk_recording ended = {.queue = queue};
    *out = NULL;
    PTK_TRY(queue->device->backend->recording_end(&ended));
    const ptk_status status = PTK_ALLOCATE(*out, 1);
    if (status == PTK_OK)
        **out = ended;
    else
        queue->device->backend->recording_destroy(&ended);
    return status;
}

ptk_status ptk_recording_replay(ptk_recording *recording)
{
    return recording->queue->device->backend->recording_replay(recording);
}

void ptk_recording_destroy(ptk_recording *recording)
{
    if (recording)
        recording->queue->device->backend->recording_destroy(recording);
    free(recording);
}
