/* An open GPU: its context, its limits and the kernels loaded on it. */
#pragma once

#include "backends/gpu/vendor.h"
#include "hal/address.h"

typedef struct ptk_gpu {
    const ptk_driver *driver;
    int handle;
    void *context;
    ptk_simt_device limits;
    bool launches_early;
    void *modules[PTK_IMAGE_COUNT];
    void *functions[PTK_IMAGE_COUNT][PTK_MAX_IMAGE_KERNELS];
} ptk_gpu;

ptk_status ptk_gpu_open(ptk_device *device, const ptk_device_options *options);
void ptk_gpu_close(ptk_device *device);
/* Makes the device this thread's current one. That must precede any use of the driver, since the caller may have
 * others. */
ptk_status ptk_gpu_enter(const ptk_device *device);
void *ptk_gpu_stream(const ptk_queue *queue);
