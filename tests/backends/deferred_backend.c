#include "deferred_backend.h"

#include "backends/cpu/backend.h"
#include "base/clock.h"
#include "base/memory.h"
#include "hal/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

/* The point at which a queue has finished `count` commands. Without a queue it counts as passed. */
typedef struct milestone {
    struct backlog *backlog;
    uint64_t count;
} milestone;

typedef struct stamp {
    milestone recorded_at;
    double seconds;
    struct stamp *older;
} stamp;

typedef enum command_kind { COPY, FILL, LAUNCH, RECORD, WAIT } command_kind;

typedef struct command {
    struct command *next;
    command_kind kind;
    ptk_view views[PTK_MAX_KERNEL_BUFFERS];
    size_t bytes;             /* COPY and FILL */
    ptk_kernel_launch launch; /* LAUNCH; it points at `views` and `args` */
    stamp *stamp;             /* RECORD */
    milestone awaited;        /* WAIT */
    max_align_t args[];
} command;

typedef struct backlog {
    command *first, *last;
    uint64_t enqueued, finished;
    struct backlog *older;
} backlog;

/* Backlogs and stamps stay until the device closes, since pending work may refer to them after they are destroyed. */
typedef struct deferred {
    ptk_device *cpu;
    ptk_queue *cpu_queue;
    pthread_mutex_t lock; /* guards every backlog and stamp: waiting for one queue runs the work of others */
    backlog *backlogs;
    stamp *stamps;
} deferred;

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
    return PTK_OK;
}

static deferred *lock(const ptk_device *device)
{
    deferred *self = device->native;
    pthread_mutex_lock(&self->lock);
    return self;
}

static void unlock(deferred *self)
{
    pthread_mutex_unlock(&self->lock);
}

static ptk_status allocate(ptk_buffer *buffer)
{
    PTK_TRY(ptk_backend_cpu.allocate(buffer));
    memset(buffer->native, 0xff, buffer->bytes);
    return PTK_OK;
}

static bool is_in_use(const deferred *self, const ptk_buffer *buffer)
{
    for (const backlog *queue = self->backlogs; queue; queue = queue->older)
        for (const command *pending = queue->first; pending; pending = pending->next)
            for (int v = 0; v < PTK_MAX_KERNEL_BUFFERS; v++)
                if (pending->views[v].buffer == buffer)
                    return true;
    return false;
}

static void release(ptk_buffer *buffer)
{
    deferred *self = lock(buffer->device);
    if (is_in_use(self, buffer)) {
        fprintf(stderr, "a buffer of %zu bytes was released while pending work uses it. Wait for its queue first\n",
                buffer->bytes);
        abort();
    }
    unlock(self);
    ptk_backend_cpu.release(buffer);
}

/* Appends a copy of `wanted`, and of the kernel arguments it points at, to a backlog that the caller has locked. */
static ptk_status append(backlog *queue, const command *wanted)
{
    const size_t args_size = wanted->launch.args_size;
    command *kept = ptk_allocate(1, sizeof *kept + args_size);
    if (!kept)
        return PTK_ERR_MEMORY;
    *kept = *wanted;
    kept->launch.buffers = kept->views;
    if (args_size)
        kept->launch.args = memcpy(kept->args, wanted->launch.args, args_size);
    *(queue->first ? &queue->last->next : &queue->first) = kept;
    queue->last = kept;
    queue->enqueued++;
    return PTK_OK;
}

static ptk_status enqueue(ptk_queue *queue, const command *wanted)
{
    deferred *self = lock(queue->device);
    const ptk_status status = append(queue->native, wanted);
    unlock(self);
    return status;
}

static ptk_status execute(const deferred *self, const command *due)
{
    switch (due->kind) {
    case COPY:
        return ptk_backend_cpu.copy(self->cpu_queue, due->views[0], due->views[1], due->bytes);
    case FILL:
        return ptk_backend_cpu.fill_zero(self->cpu_queue, due->views[0], due->bytes);
    case LAUNCH:
        return ptk_backend_cpu.launch(self->cpu_queue, &due->launch);
    case RECORD:
        due->stamp->seconds = ptk_seconds();
        break;
    case WAIT:
        break;
    }
    return PTK_OK;
}

static bool has_passed(milestone point)
{
    return !point.backlog || point.backlog->finished >= point.count;
}

static milestone end_of(backlog *queue)
{
    return (milestone){queue, queue->enqueued};
}

/* Runs what `goal` depends on and nothing else. It goes on after a failure, so that no buffer stays in use. */
static ptk_status advance_to(const deferred *self, milestone goal)
{
    ptk_status outcome = PTK_OK;
    while (!has_passed(goal)) {
        backlog *queue = goal.backlog;
        /* A wait refers to work that was enqueued before it, so this chain ends. */
        while (!has_passed(queue->first->awaited))
            queue = queue->first->awaited.backlog;
        command *due = queue->first;
        const ptk_status status = execute(self, due);
        if (status != PTK_OK)
            outcome = status;
        queue->first = due->next;
        queue->finished++;
        free(due);
    }
    return outcome;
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
    const ptk_status status = advance_to(self, end_of(queue->native));
    unlock(self);
    return status;
}

static void queue_destroy(ptk_queue *queue)
{
    (void)queue_sync(queue);
}

static ptk_status queue_wait(ptk_queue *queue, ptk_queue_event *event)
{
    const stamp *awaited = event->native;
    deferred *self = lock(queue->device);
    const ptk_status status = append(queue->native, &(command){.kind = WAIT, .awaited = awaited->recorded_at});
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
    const ptk_status status = append(queue->native, &(command){.kind = RECORD, .stamp = recorded});
    recorded->recorded_at = end_of(queue->native);
    unlock(self);
    return status;
}

static ptk_status event_sync(ptk_queue_event *event)
{
    const stamp *awaited = event->native;
    deferred *self = lock(event->device);
    const ptk_status status = advance_to(self, awaited->recorded_at);
    unlock(self);
    return status;
}

static ptk_status event_elapsed(ptk_queue_event *start, ptk_queue_event *stop, double *seconds)
{
    const stamp *from = start->native, *to = stop->native;
    deferred *self = lock(start->device);
    const bool passed = has_passed(from->recorded_at) && has_passed(to->recorded_at);
    *seconds = to->seconds - from->seconds;
    unlock(self);
    return passed ? PTK_OK
                  : ptk_fail(PTK_ERR_ARGUMENT, "an event has not passed yet. Wait for both before timing them");
}

const ptk_backend ptk_backend_deferred = {
    .name = "deferred",
    .device_open = device_open,
    .device_close = device_close,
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
    .event_elapsed = event_elapsed,
    .launch = launch,
};
