/* The entry points of backends/simt/image.c, compiled for the host. */
#pragma once

#include "backends/simt/kernels.h"

#include <stdbool.h>
#include <stddef.h>

/* Its parameters are its buffers, its arguments, and for an item kernel two 64-bit integers. */
typedef struct emu_kernel {
    const char *name;
    void (*run_thread)(const void *parameters);
    size_t args_size;
    int buffer_count;
    bool is_item_kernel;
} emu_kernel;

/* A list ends with a NULL name. Those of images that the architecture lacks are at address NULL. */
#define EMU_DECLARE_KERNELS(image) extern const emu_kernel emu_kernels_of_##image[] __attribute__((weak));
PTK_IMAGES(EMU_DECLARE_KERNELS)
