#include "deferred_backend.h"

#include "backends/cpu/backend.h"
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "deferred_device.h"
#include "ops/kernels.h"

#include <string.h>

static void device_close(ptk_device *device)
{
    deferred *self = device->native;
    for (backlog *queue = self->backlogs, *older; queue; queue = older) {
        older = queue->older;
        free(queue);
    }
    for (stamp *event = self->stamps, *older; event; event = older) {
        older = event->older;
        free(event);
    }
    ptk_queue_destroy(self->cpu_queue);
    ptk_device_close(self->cpu);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static ptk_status device_open(ptk_device *device, const ptk_device_options *options)
{
    deferred *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    pthread_mutex_init(&self->lock, NULL);
    device->native = self;
    ptk_status status = ptk_device_open(&ptk_backend_cpu, options, &self->cpu);
    if (status == PTK_OK)
        status = ptk_queue_create(self->cpu, &self->cpu_queue);
    if (status != PTK_OK) {
        device_close(device);
        return status;
    }
    device->info = self->cpu->info;
    device->info.backend = device->backend->name;
    device->info.is_accelerator = device->info.is_known_to_networks = true;
    self->controls.info = &device->info;
    return PTK_OK;
}

deferred_controls *deferred_controls_of(const ptk_device *device)
{
    return &((deferred *)device->native)->controls;
}

static uint64_t free_bytes(ptk_device *device)
{
    deferred *self = lock(device);
    const uint64_t bytes = device->info.memory_bytes - self->controls.used_bytes;
    unlock(self);
    return bytes;
}

static size_t device_bytes(const ptk_buffer *buffer)
{
    return buffer->kind == PTK_MEMORY_DEVICE ? buffer->bytes : 0;
}

static ptk_status allocate(ptk_buffer *buffer)
{
    if (device_bytes(buffer) > free_bytes(buffer->device))
        return ptk_fail(PTK_ERR_MEMORY, "the device has no room for %zu bytes. Use a smaller batch", buffer->bytes);
    PTK_TRY(ptk_backend_cpu.allocate(buffer));
    memset(buffer->native, 0xff, buffer->bytes);
    deferred *self = lock(buffer->device);
    self->controls.used_bytes += device_bytes(buffer);
    unlock(self);
    return PTK_OK;
}

static void release(ptk_buffer *buffer)
{
    deferred *self = lock(buffer->device);
    abort_if(backlogs_use(self->backlogs, buffer), "buffer");
    self->controls.used_bytes -= device_bytes(buffer);
    unlock(self);
    ptk_backend_cpu.release(buffer);
}

static ptk_status enqueue(ptk_queue *queue, const command *wanted)
{
    deferred *self = lock(queue->device);
    const ptk_status status = deferred_append(queue->native, wanted);
    unlock(self);
    return status;
}

static void count_launch(deferred *self, const ptk_kernel_launch *launch)
{
    deferred_controls *controls = &self->controls;
    const bool is_product =
        launch->kernel == PTK_KERNEL_linear_forward || launch->kernel == PTK_KERNEL_linear_backward_input;
    controls->launches_on_rounded_weights += is_product && launch->buffers[launch->buffer_count - 1].buffer;
    self->is_broken = ++controls->launches == controls->failing_launch;
}

static ptk_status execute(deferred *self, const command *due)
{
    switch (due->kind) {
    case COPY:
        return ptk_backend_cpu.copy(self->cpu_queue, due->views[0], due->views[1], due->bytes);
    case FILL:
        return ptk_backend_cpu.fill_zero(self->cpu_queue, due->views[0], due->bytes);
    case LAUNCH:
        count_launch(self, &due->launch);
        return ptk_backend_cpu.launch(self->cpu_queue, &due->launch);
    case RECORD:
        due->stamp->seconds = ptk_seconds();
        break;
    case WAIT:
        break;
    }
    return PTK_OK;
}

/* Runs what `goal` depends on and nothing else. It goes on after a failure, so that no buffer stays in use. */
static ptk_status advance_to(deferred *self, milestone goal)
{
    ptk_status outcome = PTK_OK;
    while (!milestone_has_passed(goal)) {
        backlog *queue = milestone_blocker(goal);
        const ptk_status status = self->is_broken ? PTK_OK : execute(self, queue->first);
        if (status != PTK_OK)
            outcome = status;
        backlog_pop(queue);
    }
    self->controls.least_backlog = ptk_min(self->controls.least_backlog, backlogs_count_launches(self->backlogs));
    return outcome;
}

static ptk_status wait_for(deferred *self, milestone goal)
{
    PTK_TRY(advance_to(self, goal));
    return self->is_broken ? ptk_fail(PTK_ERR_DEVICE, "the device has failed") : PTK_OK;
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    return enqueue(queue, &(command){.kind = COPY, .views = {to, from}, .bytes = bytes});
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    return enqueue(queue, &(command){.kind = FILL, .views = {to}, .bytes = bytes});
}

static ptk_status launch(ptk_queue *queue, const ptk_kernel_launch *request)
{
    if (deferred_controls_of(queue->device)->scratch_bytes > free_bytes(queue->device))
        return ptk_fail(PTK_ERR_MEMORY, "the device has no room for scratch");
    command wanted = {.kind = LAUNCH, .launch = *request};
    memcpy(wanted.views, request->buffers, (size_t)request->buffer_count * sizeof(ptk_view));
    return enqueue(queue, &wanted);
}

static ptk_status queue_create(ptk_queue *queue)
{
    backlog *created;
    PTK_TRY(PTK_ALLOCATE(created, 1));
    deferred *self = lock(queue->device);
    created->older = self->backlogs;
    queue->native = self->backlogs = created;
    unlock(self);
    return PTK_OK;
}

static ptk_status queue_sync(ptk_queue *queue)
{
    deferred *self = lock(queue->device);
    backlog *own = queue->native;
    const ptk_status status = own->recorded ? refuse_while_recording() : wait_for(self, backlog_end(own));
    unlock(self);
    return status;
}

static void queue_destroy(ptk_queue *queue)
{
    deferred *self = lock(queue->device);
    (void)advance_to(self, backlog_end(queue->native));
    unlock(self);
}

static ptk_status queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    const stamp *awaited = event->native;
    deferred *self = lock(queue->device);
    const ptk_status status = deferred_append(queue->native, &(command){.kind = WAIT, .awaited = awaited->recorded_at});
    unlock(self);
    return status;
}

static ptk_status event_create(ptk_queue_event *event)
{
    stamp *created;
    PTK_TRY(PTK_ALLOCATE(created, 1));
    deferred *self = lock(event->device);
    created->older = self->stamps;
    event->native = self->stamps = created;
    unlock(self);
    return PTK_OK;
}

static void event_destroy(ptk_queue_event *event)
{
    (void)event;
}

static ptk_status event_record(ptk_queue_event *event, ptk_queue *queue)
{
    stamp *recorded = event->native;
    deferred *self = lock(queue->device);
    const ptk_status status = deferred_append(queue->native, &(command){.kind = RECORD, .stamp = recorded});
    recorded->recorded_at = backlog_end(queue->native);
    recorded->queries = 0;
    unlock(self);
    return status;
}

static ptk_status event_sync(ptk_queue_event *event)
{
    const stamp *awaited = event->native;
    deferred *self = lock(event->device);
    const ptk_status status = wait_for(self, awaited->recorded_at);
    unlock(self);
    return status;
}

static ptk_status event_query(ptk_queue_event *event, bool *passed)
{
    enum { QUERIES_TOO_EARLY = 2 };
    stamp *awaited = event->native;
    deferred *self = lock(event->device);
    *passed = milestone_has_passed(awaited->recorded_at) || awaited->queries++ == QUERIES_TOO_EARLY;
    const ptk_status status = *passed ? wait_for(self, awaited->recorded_at) : PTK_OK;
    unlock(self);
    return status;
}

static ptk_status event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds)
{
    const stamp *from = start->native, *to = stop->native;
    deferred *self = lock(start->device);
    const bool passed = milestone_has_passed(from->recorded_at) && milestone_has_passed(to->recorded_at);
    *seconds = to->seconds - from->seconds;
    unlock(self);
    return passed ? PTK_OK
                  : ptk_fail(PTK_ERR_ARGUMENT, "an event has not passed yet. Wait for both before timing them");
}

const ptk_backend ptk_backend_deferred = {
    .name = "deferred",
    .device_open = device_open,
    .device_close = device_close,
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
    .launch = launch,
    .recording_begin = deferred_recording_begin,
    .recording_end = deferred_recording_end,
    .recording_replay = deferred_recording_replay,
    .recording_destroy = deferred_recording_destroy,
};
