#include "conformance/harness/target.h"

#include "base/memory.h"
#include "hal/backend.h"
#include "ops/kernels.h"

/* A backend that notes each launch and passes it on. */
typedef struct recorder {
    ptk_backend table; /* first, so that a launch finds its recorder */
    const ptk_backend *inner;
    bool launched[PTK_KERNEL_COUNT];
} recorder;

static ptk_status record_launch(ptk_queue *queue, const ptk_kernel_launch *launch)
{
    recorder *self = (recorder *)queue->device->backend;
    self->launched[launch->kernel] = true;
    return self->inner->launch(queue, launch);
}

ptk_status open_target(test_target *t, const ptk_backend *backend, const char *kernels)
{
    static const int THREADS[THREAD_CHOICES] = {[ONE_THREAD] = 1, [TWO_THREADS] = 2, [FIVE_THREADS] = 5};
    *t = (test_target){.kernels = kernels};
    PTK_TRY(PTK_ALLOCATE(t->recorder, 1));
    *t->recorder = (recorder){.table = *backend, .inner = backend};
    t->recorder->table.launch = record_launch;
    for (int i = 0; i < THREAD_CHOICES; i++) {
        ptk_device *device;
        PTK_TRY(ptk_device_open(&t->recorder->table, &(ptk_device_options){.threads = THREADS[i]}, &device));
        const ptk_status status = ptk_queue_create(device, &t->queues[i]);
        if (status != PTK_OK) {
            ptk_device_close(device);
            return status;
        }
    }
    return PTK_OK;
}

void close_target(test_target *t)
{
    for (int i = 0; i < THREAD_CHOICES && t->queues[i]; i++) {
        ptk_device *device = ptk_queue_device(t->queues[i]);
        ptk_queue_destroy(t->queues[i]);
        ptk_device_close(device);
    }
    free(t->recorder);
}

#define KERNEL_NAME(name, buffers, args_type) #name,

const char *find_unlaunched_kernel(const test_target *t)
{
    static const char *const NAMES[] = {PTK_KERNELS(KERNEL_NAME)};
    for (int kernel = 0; kernel < PTK_OPERATOR_KERNEL_COUNT; kernel++)
        if (!t->recorder->launched[kernel])
            return NAMES[kernel];
    return NULL;
}
