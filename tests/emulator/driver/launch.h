/* Checks a launch against the chip and the image, and has the executor run it when its turn comes. */
#pragma once

#include "emulator/driver/modules.h"
#include "emulator/driver/streams.h"

/* What each kernel takes on the clock that events read. */
enum { EMU_KERNEL_MICROSECONDS = 10 };

typedef struct emu_launch {
    const emu_function *function;
    unsigned groups[3], threads[3], shared_bytes;
    const void *parameters; /* as one block */
    size_t parameter_bytes;
} emu_launch;

emu_error emu_launch_kernel(const emu_launch *launch, emu_stream *stream);
