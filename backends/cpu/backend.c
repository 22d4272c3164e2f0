/* The HAL on the host. Work runs when it is enqueued, on the caller's thread and the pool. */
#include "backends/cpu/backend.h"

#include "backends/cpu/host.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/memo.h"
#include "backends/cpu/windows.h"
#include "backends/synchronous.h"
#include "base/memory.h"
#include "hal/address.h"

#include <pthread.h>

typedef struct cpu {
    const ptk_cpu_isa *isa;
    ptk_team team;
    pthread_mutex_t team_lock; /* queues take turns */
} cpu;

static ptk_status start_team(ptk_team *team, const ptk_host_threads *threads)
{
    if (threads->count < 1 || threads->count > PTK_MAX_THREADS)
        return ptk_fail(PTK_ERR_ARGUMENT, "%d threads were asked for, expected 1 to %d", threads->count,
                        PTK_MAX_THREADS);
    return ptk_team_start(team, threads);
}

static ptk_status device_open(ptk_device *device, const ptk_device_options *options)
{
    const ptk_cpu_isa *isa;
    PTK_TRY(ptk_cpu_choose_isa(options->is_fastest, &isa));
    cpu *self;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    ptk_describe_host(&device->info, options->threads);
    const ptk_host_threads threads = {.count = device->info.threads};
    const ptk_status status = start_team(&self->team, &threads);
    if (status != PTK_OK) {
        free(self);
        return status;
    }
    self->isa = isa;
    pthread_mutex_init(&self->team_lock, NULL);
    device->native = self;
    device->info.kernels = isa->name;
    device->info.has_int8_products = isa->has_int8_products;
    device->info.is_tuned = isa->is_tuned;
    return PTK_OK;
}

static void device_close(ptk_device *device)
{
    cpu *self = device->native;
    ptk_team_stop(&self->team);
    pthread_mutex_destroy(&self->team_lock);
    free(self);
}

static ptk_status allocate(ptk_buffer *buffer)
{
    /* Linux would grant more than it has, and kill the process later without a word. */
    if (buffer->bytes > buffer->device->info.memory_bytes)
        return ptk_fail(PTK_ERR_MEMORY, "this needs %.1f GB, but the machine has %.1f GB. Use a smaller batch or model",
                        (double)buffer->bytes / 1e9, (double)buffer->device->info.memory_bytes / 1e9);
    return ptk_allocate_aligned(buffer->bytes, &buffer->native);
}

static void release(ptk_buffer *buffer)
{
    free(buffer->native);
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    (void)queue;
    memcpy(ptk_view_address(to), ptk_view_address(from), bytes);
    return PTK_OK;
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    (void)queue;
    memset(ptk_view_address(to), 0, bytes);
    return PTK_OK;
}

/* A queue's only state is the team that it may have been given. */
static ptk_status queue_give_threads(ptk_queue *queue, const ptk_host_threads *threads)
{
    ptk_team *team;
    PTK_TRY(PTK_ALLOCATE(team, 1));
    const ptk_status status = start_team(team, threads);
    if (status == PTK_OK)
        queue->native = team;
    else
        free(team);
    return status;
}

static void queue_destroy(ptk_queue *queue)
{
    if (queue->native)
        ptk_team_stop(queue->native);
    free(queue->native);
}

static ptk_status launch(ptk_queue *queue, const ptk_kernel_launch *request)
{
    cpu *self = queue->device->native;
    void *buffers[PTK_MAX_KERNEL_BUFFERS] = {0};
    for (int b = 0; b < request->buffer_count; b++)
        buffers[b] = ptk_view_address(request->buffers[b]);
    const ptk_cpu_kernel tuned = self->isa->kernels[request->kernel];
    const ptk_cpu_kernel kernel = tuned ? tuned : ptk_item_kernels[request->kernel];
    ptk_note_kind(queue, kernel == ptk_item_kernels[request->kernel] ? PTK_RAN_ITEM : PTK_RAN_VECTOR);
    const ptk_cpu_call call = {queue->native ? queue->native : &self->team, request->items, buffers, request->args,
                               request->buffers};
    if (queue->native || !ptk_uses_team(request->kernel))
        return kernel(&call);
    pthread_mutex_lock(&self->team_lock);
    const ptk_status status = kernel(&call);
    pthread_mutex_unlock(&self->team_lock);
    return status;
}

static ptk_status run_windows(ptk_queue *queue, const ptk_windowed_work *work)
{
    if (queue->native)
        return ptk_team_run_windows(queue->native, queue, work);
    cpu *self = queue->device->native;
    pthread_mutex_lock(&self->team_lock);
    const ptk_status status = ptk_team_run_windows(&self->team, queue, work);
    pthread_mutex_unlock(&self->team_lock);
    return status;
}

const ptk_backend ptk_backend_cpu = {
    .name = "cpu",
    .device_open = device_open,
    .device_close = device_close,
    .allocate = allocate,
    .release = release,
    .forget_derived = ptk_forget_memos,
    .copy = copy,
    .fill_zero = fill_zero,
    .queue_create = ptk_idle_queue_sync,
    .queue_give_threads = queue_give_threads,
    .queue_destroy = queue_destroy,
    .launch = launch,
    .window_rows = PTK_CPU_WINDOW_ROWS,
    .run_windows = run_windows,
    PTK_SYNCHRONOUS_CALLS,
};
