/* The HAL on Level Zero. A queue is an immediate command list, which keeps its order only across barriers. */
#include "backends/accelerator.h"
#include "backends/level_zero/marks.h"
#include "base/arithmetic.h"
#include "base/memory.h"

#include <inttypes.h>

enum { ALIGNMENT = 256, LEAST_SHARED_BYTES = 64 };
/* A queue brings as many as a step holds at once, so that a step allocates nothing. */
enum { USUAL_MARKS = 16 };

typedef struct ze_queue {
    ze_command_list_handle_t list;
    ptk_ze_trail trail;
    ptk_simt simt;
    /* A kernel holds its arguments, so queues cannot share one. */
    ze_kernel_handle_t kernels[PTK_IMAGE_COUNT][PTK_MAX_IMAGE_KERNELS];
} ze_queue;

static ptk_ze_gpu *gpu_of(const ptk_device *device)
{
    return device->native;
}

static ze_queue *own_of(const ptk_queue *queue)
{
    return queue->native;
}

const ptk_simt *ptk_gpu_simt(const ptk_queue *queue)
{
    return &own_of(queue)->simt;
}

static ptk_status allocate(ptk_buffer *buffer)
{
    const ptk_ze_gpu *gpu = gpu_of(buffer->device);
    const size_t bytes = buffer->bytes ? buffer->bytes : 1; /* the driver refuses 0 */
    const ze_relaxed_allocation_limits_exp_desc_t past_4_gb = {.stype =
                                                                   ZE_STRUCTURE_TYPE_RELAXED_ALLOCATION_LIMITS_EXP_DESC,
                                                               .flags = ZE_RELAXED_ALLOCATION_LIMITS_EXP_FLAG_MAX_SIZE};
    const ze_host_mem_alloc_desc_t pinned = {.stype = ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC, .pNext = &past_4_gb};
    const ze_device_mem_alloc_desc_t own = {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC, .pNext = &past_4_gb};
    if (buffer->kind == PTK_MEMORY_PINNED)
        return ptk_ze_check(ptk_ze.zeMemAllocHost(gpu->context, &pinned, bytes, ALIGNMENT, &buffer->native),
                            "pin host memory");
    const ptk_status status = ptk_ze_check(
        ptk_ze.zeMemAllocDevice(gpu->context, &own, bytes, ALIGNMENT, gpu->handle, &buffer->native), "allocate");
    if (status != PTK_ERR_MEMORY)
        return status;
    return ptk_fail(status, "%s cannot give %.3g MB more. Use a smaller batch or model", buffer->device->info.name,
                    (double)bytes / 1e6);
}

static void release(ptk_buffer *buffer)
{
    ptk_ze.zeMemFree(gpu_of(buffer->device)->context, buffer->native);
}

/* Follows every command. */
static ptk_status keep_order(const ptk_queue *queue)
{
    return ptk_ze_check(ptk_ze.zeCommandListAppendBarrier(own_of(queue)->list, NULL, 0, NULL), "order its work");
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    PTK_ZE_TRY("copy", zeCommandListAppendMemoryCopy(own_of(queue)->list, ptk_view_address(to), ptk_view_address(from),
                                                     bytes, NULL, 0, NULL));
    return keep_order(queue);
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    static const char ZERO = 0;
    PTK_ZE_TRY("fill memory", zeCommandListAppendMemoryFill(own_of(queue)->list, ptk_view_address(to), &ZERO,
                                                            sizeof ZERO, bytes, NULL, 0, NULL));
    return keep_order(queue);
}

static ptk_status pass(ze_kernel_handle_t kernel, uint32_t *index, size_t size, const void *value)
{
    return ptk_ze_check(ptk_ze.zeKernelSetArgumentValue(kernel, (*index)++, size, value), "take a kernel's argument");
}

static ptk_status pass_arguments(ze_kernel_handle_t kernel, const ptk_grid *grid)
{
    uint32_t index = 0;
    for (int b = 0; b < grid->buffer_count; b++) {
        const void *address = ptk_view_address(grid->buffers[b]);
        PTK_TRY(pass(kernel, &index, sizeof address, address ? &address : NULL));
    }
    PTK_TRY(pass(kernel, &index, grid->args_size, grid->args));
    if (grid->image != PTK_IMAGE_OF_items)
        return pass(kernel, &index, (size_t)ptk_max((int64_t)grid->shared_bytes, LEAST_SHARED_BYTES), NULL);
    PTK_TRY(pass(kernel, &index, sizeof grid->items, &grid->items));
    return pass(kernel, &index, sizeof grid->item_step, &grid->item_step);
}

static ptk_status start(ptk_queue *queue, const ptk_grid *grid)
{
    ze_queue *own = own_of(queue);
    ze_kernel_handle_t *kernel = &own->kernels[grid->image][grid->kernel];
    if (grid->groups > INT32_MAX)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s would need %" PRId64 " groups, more than a grid holds. Use a smaller batch",
                        ptk_name_entry(grid->image, grid->kernel).text, grid->groups);
    if (!*kernel)
        PTK_TRY(ptk_ze_create_kernel(gpu_of(queue->device), grid->image, grid->kernel, kernel));
    PTK_TRY(pass_arguments(*kernel, grid));
    const ze_group_count_t groups = {(uint32_t)grid->groups, 1, 1};
    PTK_ZE_TRY("launch a kernel", zeCommandListAppendLaunchKernel(own->list, *kernel, &groups, NULL, 0, NULL));
    return keep_order(queue);
}

static ptk_status launch(ptk_queue *queue, const ptk_kernel_launch *request)
{
    return ptk_simt_launch(&own_of(queue)->simt, request);
}

static ptk_status append_mark(const ptk_queue *queue, ptk_ze_mark *awaited)
{
    PTK_TRY(ptk_ze_append_mark(gpu_of(queue->device), own_of(queue)->list, &own_of(queue)->trail, awaited));
    return keep_order(queue);
}

static ptk_status wait_for(const ptk_ze_mark *mark)
{
    return mark ? ptk_ze_check(ptk_ze.zeEventHostSynchronize(mark->event, UINT64_MAX), "finish its work") : PTK_OK;
}

static ptk_status queue_sync(ptk_queue *queue)
{
    PTK_TRY(append_mark(queue, NULL));
    return wait_for(own_of(queue)->trail.last);
}

static ptk_status queue_create(ptk_queue *queue)
{
    ptk_ze_gpu *gpu = gpu_of(queue->device);
    const ze_command_queue_desc_t immediate = {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC,
                                               .ordinal = gpu->compute_engines,
                                               .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};
    for (int mark = 0; mark < USUAL_MARKS; mark++)
        PTK_TRY(ptk_ze_add_spare_mark(gpu));
    ze_queue *own;
    PTK_TRY(PTK_ALLOCATE(own, 1));
    own->simt = (ptk_simt){.device = &gpu->limits, .queue = queue, .start = start};
    const ptk_status status = ptk_ze_check(
        ptk_ze.zeCommandListCreateImmediate(gpu->context, gpu->handle, &immediate, &own->list), "create a queue");
    if (status == PTK_OK)
        queue->native = own;
    else
        free(own);
    return status;
}

static void queue_destroy(ptk_queue *queue)
{
    ze_queue *own = own_of(queue);
    queue_sync(queue);
    ptk_ze_shorten_trail(gpu_of(queue->device), &own->trail, true);
    ptk_ze_destroy_spare_marks(gpu_of(queue->device), USUAL_MARKS);
    ptk_simt_release(&own->simt);
    ptk_ze.zeCommandListDestroy(own->list);
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        for (int kernel = 0; kernel < PTK_MAX_IMAGE_KERNELS; kernel++)
            if (own->kernels[image][kernel])
                ptk_ze.zeKernelDestroy(own->kernels[image][kernel]);
    free(own);
}

/* An event is the mark of its last recording, and NULL before the first. */
static ptk_status event_create(ptk_queue_event *event)
{
    event->native = NULL;
    return PTK_OK;
}

static void make_event_hold(ptk_queue_event *event, ptk_ze_mark *mark)
{
    ptk_ze_mark *held = event->native;
    ptk_ze_hold(gpu_of(event->device), &held, mark);
    event->native = held;
}

static void event_destroy(ptk_queue_event *event)
{
    make_event_hold(event, NULL);
}

static ptk_status event_record(ptk_queue_event *event, ptk_queue *queue)
{
    PTK_TRY(append_mark(queue, NULL));
    make_event_hold(event, own_of(queue)->trail.last);
    return PTK_OK;
}

static ptk_status queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    return event->native ? append_mark(queue, event->native) : PTK_OK;
}

static ptk_status event_sync(ptk_queue_event *event)
{
    return wait_for(event->native);
}

static ptk_status event_query(ptk_queue_event *event, bool *passed)
{
    const ptk_ze_mark *mark = event->native;
    const ze_result_t result = mark ? ptk_ze.zeEventQueryStatus(mark->event) : ZE_RESULT_SUCCESS;
    *passed = result != ZE_RESULT_NOT_READY;
    return *passed ? ptk_ze_check(result, "finish its work") : PTK_OK;
}

static ptk_status event_elapsed(ptk_queue_event *first, ptk_queue_event *last, double *seconds)
{
    const ptk_ze_gpu *gpu = gpu_of(first->device);
    const ptk_ze_mark *from = first->native, *to = last->native;
    if (!from || !to)
        return ptk_fail(PTK_ERR_ARGUMENT, "an event that was never recorded has no time");
    /* The counter wraps round, so the shorter way counts. */
    const uint64_t ahead = (*to->tick - *from->tick) & gpu->tick_mask,
                   behind = (*from->tick - *to->tick) & gpu->tick_mask;
    *seconds = gpu->seconds_per_tick * (ahead <= behind ? (double)ahead : -(double)behind);
    return PTK_OK;
}

const ptk_backend ptk_backend_gpu = {
    .name = "level-zero",
    .device_open = ptk_ze_open,
    .device_close = ptk_ze_close,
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
    .launch = launch,
};
