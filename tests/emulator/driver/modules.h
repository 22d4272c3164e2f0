/* A module is a real device image. Each of its functions is paired with the same kernel compiled for the host. */
#pragma once

#include "emulator/driver/image.h"
#include "emulator/driver/objects.h"
#include "emulator/executor/kernels.h"

typedef struct emu_module emu_module;

typedef struct emu_function {
    emu_object object;
    const emu_module *module;
    const emu_kernel *kernel;
    size_t parameter_bytes;
    int max_threads, max_shared_bytes;
} emu_function;

/* Unlike the real drivers, this does not copy the image. */
emu_error emu_load_module(void **module, const void *image);
emu_error emu_unload_module(emu_module *module);
emu_error emu_find_function(void **function, const emu_module *module, const char *name);
emu_error emu_allow_shared(emu_function *function, int bytes);
