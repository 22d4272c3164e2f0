/* Turns the launch of an item kernel into target regions: its own, or tiled ones. */
#pragma once

#include "backends/openmp/regions.h"

/* There is one for each queue. Its backend sets the first three members, and zeroes the rest. */
typedef struct ptk_offloader {
    int device, threads;
    bool has_tiles;
    float *scratch; /* on the device */
    int64_t scratch_count;
} ptk_offloader;

/* The queue's native handle is its offloader. */
ptk_status ptk_offload(ptk_queue *queue, const ptk_kernel_launch *launch);
void ptk_offloader_release(ptk_offloader *self);
