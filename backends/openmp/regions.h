/* All that needs a compiler with OpenMP. The rest of the program is built without. */
#pragma once

#include "backends/openmp/arguments.h"
#include "hal/hal.h"

#define PTK_TILED_KERNEL_ID(name, buffers, args_type) PTK_REGION_##name,
/* A region has the number of its item kernel, or one of these. */
enum { PTK_LAST_ITEM_REGION = PTK_KERNEL_COUNT - 1, PTK_TILED_KERNELS(PTK_TILED_KERNEL_ID) PTK_REGION_COUNT };

typedef struct ptk_region_launch {
    int device;
    int threads;        /* where the device is the host's own processor */
    int64_t first, end; /* items */
    void *buffers[PTK_MAX_KERNEL_BUFFERS];
    const void *args;
} ptk_region_launch;

/* Returns when it has run. */
void ptk_run_region(int region, const ptk_region_launch *launch);

/* Those that can run this build's image. */
int ptk_count_offload_devices(void);
/* Stands for the host in a copy. */
enum { PTK_NO_OFFLOAD_DEVICE = -1 };
/* NULL if there is no room. */
void *ptk_offload_allocate(int device, size_t bytes);
void ptk_offload_release(int device, void *address);
bool ptk_offload_copy(int to_device, void *to, int from_device, const void *from, size_t bytes);
void ptk_offload_clear(int device, void *address, size_t bytes);
