/* A queue is a stream, and a recording is a captured graph. */
#include "backends/accelerator.h"

#include "backends/gpu/device.h"
#include "base/memory.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* CUDA's limit on a kernel's parameters is 4,096 bytes. Ours need far fewer. */
enum { MAX_PARAMETER_BYTES = 512 };
enum { LARGEST_PAGE_BYTES = 2 << 20 };

typedef struct gpu_queue {
    void *stream;
    ptk_simt simt;
} gpu_queue;

static const ptk_driver *const driver = &ptk_vendor_driver;

static int enter(const ptk_device *device)
{
    const ptk_gpu *gpu = device->native;
    return ptk_gpu_vendor.context_enter(gpu->handle, gpu->context);
}

/* Yields the status of a driver's call on a device. */
#define CALL(device, doing, call) \
    (ptk_gpu_enter(device) == PTK_OK ? ptk_check_driver(driver->call, doing) : PTK_ERR_DEVICE)
/* For releasing. It leaves the message alone, which may hold the failure that is being cleaned up after. */
#define CALL_QUIETLY(device, call) (enter(device), (void)driver->call)

void *ptk_gpu_stream(const ptk_queue *queue)
{
    return ((const gpu_queue *)queue->native)->stream;
}

static ptk_simt *simt_of(const ptk_queue *queue)
{
    return &((gpu_queue *)queue->native)->simt;
}

const ptk_simt *ptk_gpu_simt(const ptk_queue *queue)
{
    return simt_of(queue);
}

ptk_status ptk_count_gpus(int *count)
{
    const ptk_driver *started;
    return ptk_start_driver(&started, count);
}

ptk_status ptk_identify_gpu(int index, ptk_device_identity *out)
{
    const ptk_driver *started;
    int count, handle;
    *out = (ptk_device_identity){0};
    PTK_TRY(ptk_start_driver(&started, &count));
    PTK_TRY(ptk_check_driver(started->device_get(&handle, index), "be found"));
    PTK_TRY(ptk_check_driver(started->device_bus_id(out->bus_id, sizeof out->bus_id - 1, handle), "give its bus"));
    return ptk_check_driver(started->device_uuid(out->uuid, handle), "give its UUID");
}

static uint64_t free_bytes(ptk_device *device)
{
    size_t unused = 0, total = 0;
    CALL_QUIETLY(device, memory_info(&unused, &total));
    return unused;
}

static ptk_status allocate(ptk_buffer *buffer)
{
    ptk_device *device = buffer->device;
    const size_t bytes = buffer->bytes ? buffer->bytes : 1; /* the drivers refuse 0 */
    if (buffer->kind == PTK_MEMORY_PINNED)
        return CALL(device, "pin host memory", allocate_pinned(&buffer->native, bytes, 0));
    const ptk_status status = CALL(device, "allocate", allocate(&buffer->native, bytes));
    if (status != PTK_ERR_MEMORY)
        return status;
    const uint64_t unused = free_bytes(device);
    const bool would_fit = bytes < unused && unused - bytes > LARGEST_PAGE_BYTES;
    return ptk_fail(status, "%s cannot give %.3g MB more, with %.1f MB free. %s", device->info.name,
                    (double)bytes / 1e6, (double)unused / 1e6,
                    would_fit ? "Another process may be using it" : "Use a smaller batch or model");
}

static void release(ptk_buffer *buffer)
{
    if (buffer->kind == PTK_MEMORY_PINNED)
        CALL_QUIETLY(buffer->device, release_pinned(buffer->native));
    else
        CALL_QUIETLY(buffer->device, release(buffer->native));
}

static ptk_status queue_sync(ptk_queue *queue)
{
    return CALL(queue->device, "finish its work", stream_sync(ptk_gpu_stream(queue)));
}

static bool is_on_device(ptk_view view)
{
    return view.buffer->kind == PTK_MEMORY_DEVICE;
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    void *target = ptk_view_address(to), *source = ptk_view_address(from), *stream = ptk_gpu_stream(queue);
    if (is_on_device(to) && is_on_device(from))
        return CALL(queue->device, "copy", copy_within(target, source, bytes, stream));
    if (is_on_device(to))
        return CALL(queue->device, "copy from the host", copy_to_device(target, source, bytes, stream));
    if (is_on_device(from))
        return CALL(queue->device, "copy to the host", copy_to_host(target, source, bytes, stream));
    PTK_TRY(queue_sync(queue));
    memcpy((char *)to.buffer->native + to.offset, (char *)from.buffer->native + from.offset, bytes);
    return PTK_OK;
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    if (is_on_device(to))
        return CALL(queue->device, "fill memory", fill(ptk_view_address(to), 0, bytes, ptk_gpu_stream(queue)));
    PTK_TRY(queue_sync(queue));
    memset((char *)to.buffer->native + to.offset, 0, bytes);
    return PTK_OK;
}

/* A kernel's parameters as one block. All are aligned to eight bytes, so there are no gaps. */
typedef struct parameters {
    _Alignas(int64_t) char bytes[MAX_PARAMETER_BYTES];
    size_t size;
} parameters;

#define CHECK_ARGUMENTS(name, buffers, args_type)                                                    \
    _Static_assert(_Alignof(args_type) == sizeof(int64_t) &&                                         \
                       ((buffers) + 2) * sizeof(int64_t) + sizeof(args_type) <= MAX_PARAMETER_BYTES, \
                   "the arguments of " #name " fit a block of parameters");
PTK_KERNELS(CHECK_ARGUMENTS)
PTK_GROUP_KERNELS(CHECK_ARGUMENTS)
PTK_TILE_KERNELS(CHECK_ARGUMENTS)

static void append(parameters *block, const void *value, size_t size)
{
    memcpy(block->bytes + block->size, value, size);
    block->size += size;
}

static ptk_status start(ptk_queue *queue, const ptk_grid *grid)
{
    const ptk_gpu *gpu = queue->device->native;
    const unsigned threads = PTK_SUBGROUPS * PTK_LANES;
    if (grid->groups > UINT32_MAX / threads) /* HIP counts a grid's threads in 32 bits */
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s would need %" PRId64 " groups, more than a grid holds. Use a smaller batch",
                        ptk_name_entry(grid->image, grid->kernel).text, grid->groups);
    parameters block;
    block.size = 0;
    for (int b = 0; b < grid->buffer_count; b++)
        append(&block, &(void *){ptk_view_address(grid->buffers[b])}, sizeof(void *));
    append(&block, grid->args, grid->args_size);
    if (grid->image == PTK_IMAGE_OF_items)
        append(&block, (int64_t[]){grid->items, grid->item_step}, sizeof(int64_t[2]));
    /* NOLINTBEGIN(performance-no-int-to-ptr): the drivers define these keys so */
    void *extra[] = {(void *)PTK_DRIVER_EXTRA_POINTER, block.bytes, (void *)PTK_DRIVER_EXTRA_SIZE, &block.size,
                     (void *)ptk_gpu_vendor.extra_end};
    /* NOLINTEND(performance-no-int-to-ptr) */
    void *function = gpu->functions[grid->image][grid->kernel], *stream = ptk_gpu_stream(queue);
    const unsigned groups = (unsigned)grid->groups, shared_bytes = (unsigned)grid->shared_bytes;
    const int code = gpu->launches_early
                         ? ptk_gpu_vendor.launch_early(function, groups, threads, shared_bytes, stream, extra)
                         : driver->launch(function, groups, 1, 1, threads, 1, 1, shared_bytes, stream, NULL, extra);
    if (code == 0)
        return PTK_OK;
    char doing[sizeof(ptk_entry_name) + sizeof "launch "];
    snprintf(doing, sizeof doing, "launch %s", ptk_name_entry(grid->image, grid->kernel).text);
    return ptk_check_driver(code, doing);
}

static ptk_status launch(ptk_queue *queue, const ptk_kernel_launch *request)
{
    PTK_TRY(ptk_gpu_enter(queue->device));
    return ptk_simt_launch(simt_of(queue), request);
}

static void queue_destroy(ptk_queue *queue)
{
    gpu_queue *own = queue->native;
    CALL_QUIETLY(queue->device, stream_sync(own->stream));
    if (own->simt.library)
        ptk_gpu_vendor.library_close(own->simt.library);
    ptk_simt_release(&own->simt);
    CALL_QUIETLY(queue->device, stream_destroy(own->stream));
    free(own);
}

static ptk_status queue_create(ptk_queue *queue)
{
    gpu_queue *own;
    PTK_TRY(PTK_ALLOCATE(own, 1));
    own->simt = (ptk_simt){.device = &((ptk_gpu *)queue->device->native)->limits, .queue = queue, .start = start};
    ptk_status status =
        CALL(queue->device, "create a stream", stream_create(&own->stream, PTK_DRIVER_STREAM_NON_BLOCKING));
    if (status != PTK_OK) {
        free(own);
        return status;
    }
    queue->native = own;
    if (ptk_gpu_vendor.library_open)
        status = ptk_gpu_vendor.library_open(queue, own->stream, &own->simt.library);
    if (status != PTK_OK)
        queue_destroy(queue);
    return status;
}

static ptk_status stream_wait(void *stream, ptk_queue_event *event)
{
    return CALL(event->device, "order two streams", stream_wait(stream, event->native, 0));
}

static ptk_status queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    return stream_wait(ptk_gpu_stream(queue), event);
}

static ptk_status event_create(ptk_queue_event *event)
{
    return CALL(event->device, "create an event", event_create(&event->native, 0));
}

static void event_destroy(ptk_queue_event *event)
{
    CALL_QUIETLY(event->device, event_destroy(event->native));
}

static ptk_status stream_record(void *stream, ptk_queue_event *event)
{
    return CALL(event->device, "record an event", event_record(event->native, stream));
}

static ptk_status event_record(ptk_queue_event *event, ptk_queue *queue)
{
    return stream_record(ptk_gpu_stream(queue), event);
}

static ptk_status event_sync(ptk_queue_event *event)
{
    return CALL(event->device, "finish its work", event_sync(event->native));
}

static ptk_status event_query(ptk_queue_event *event, bool *passed)
{
    PTK_TRY(ptk_gpu_enter(event->device));
    const int code = driver->event_query(event->native);
    *passed = code != PTK_DRIVER_NOT_READY;
    return *passed ? ptk_check_driver(code, "finish its work") : PTK_OK;
}

static ptk_status event_elapsed(ptk_queue_event *first, ptk_queue_event *last, double *seconds)
{
    float milliseconds = 0;
    PTK_TRY(CALL(first->device, "time its work", event_elapsed(&milliseconds, first->native, last->native)));
    *seconds = 1e-3 * milliseconds;
    return PTK_OK;
}

static ptk_status recording_begin(ptk_queue *queue)
{
    PTK_TRY(
        CALL(queue->device, "start a graph", capture_begin(ptk_gpu_stream(queue), PTK_DRIVER_CAPTURE_THREAD_LOCAL)));
    simt_of(queue)->is_recording = true;
    return PTK_OK;
}

static ptk_status recording_end(ptk_recording *recording)
{
    ptk_queue *queue = recording->queue;
    void *graph = NULL;
    simt_of(queue)->is_recording = false;
    enter(queue->device); /* whatever it says, the capture must end */
    PTK_TRY(ptk_check_driver(driver->capture_end(ptk_gpu_stream(queue), &graph),
                             "capture a graph, which PTK_REPLAY=0 avoids"));
    const int code = driver->graph_instantiate(&recording->native, graph, 0);
    driver->graph_destroy(graph);
    return ptk_check_driver(code, "prepare a graph, which PTK_REPLAY=0 avoids");
}

static ptk_status recording_replay(ptk_recording *recording)
{
    return CALL(recording->queue->device, "launch a graph",
                executable_launch(recording->native, ptk_gpu_stream(recording->queue)));
}

static void recording_destroy(ptk_recording *recording)
{
    CALL_QUIETLY(recording->queue->device, executable_destroy(recording->native));
}

const ptk_backend ptk_backend_gpu = {
    .name = PTK_TARGET,
    .device_open = ptk_gpu_open,
    .device_close = ptk_gpu_close,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill_zero = fill_zero,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .queue_sync = queue_sync,
    .queue_wait = queue_wait,
    .event_create = event_create,
    .event_destroy = event_destroy,
    .event_record = event_record,
    .event_sync = event_sync,
    .event_query = event_query,
    .event_elapsed = event_elapsed,
    .stream_record = stream_record,
    .stream_wait = stream_wait,
    .launch = launch,
    .recording_begin = recording_begin,
    .recording_end = recording_end,
    .recording_replay = recording_replay,
    .recording_destroy = recording_destroy,
};
