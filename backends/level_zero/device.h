/* An open GPU: its context, its limits and its kernels. */
#pragma once

#include "backends/level_zero/driver.h"
#include "backends/simt/simt.h"
#include "hal/address.h"

#include <pthread.h>

typedef struct ptk_ze_gpu {
    ze_device_handle_t handle;
    ze_context_handle_t context;
    uint32_t compute_engines; /* the number of that group */
    double seconds_per_tick;
    uint64_t tick_mask;
    ptk_simt_device limits;
    bool has_matrix_engines;

    pthread_mutex_t lock; /* over the rest, and over the marks' counts */
    ze_module_handle_t modules[PTK_IMAGE_COUNT];
    struct ptk_ze_mark *spare_marks;
} ptk_ze_gpu;

ptk_status ptk_ze_open(ptk_device *device, const ptk_device_options *options);
void ptk_ze_close(ptk_device *device);
/* The driver compiles an image when the first of its kernels is asked for. */
ptk_status ptk_ze_create_kernel(ptk_ze_gpu *gpu, ptk_image image, int kernel, ze_kernel_handle_t *out);

typedef struct ptk_spirv {
    const uint8_t *begin, *end;
} ptk_spirv;

/* What the build put into the program. The second list has only the images that use the matrix engines. */
extern const ptk_spirv ptk_spirv_images[PTK_IMAGE_COUNT], ptk_xmx_images[PTK_IMAGE_COUNT];
