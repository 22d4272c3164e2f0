/* What differs between the two stand-in drivers. cuda.c or hip.c defines it. */
#pragma once

#include "emulator/driver/errors.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct emu_chip {
    const char *name, *architecture;
    int multiprocessors, memory_gib;
    int shared_per_group, shared_per_multiprocessor; /* bytes */
    bool flushes_subnormals;                         /* in 16-bit matrix instructions */
} emu_chip;

typedef struct emu_vendor {
    const char *maker;
    const emu_chip *chips; /* up to a NULL name */
    bool has_contexts;     /* else the driver starts by itself, and a thread on device 0 */
    int shared_unasked;    /* what a function may have before it asks for more, or 0 for all */
    uint64_t max_groups, max_grid_threads;
    emu_error beyond_limits; /* of a launch */
} emu_vendor;

extern const emu_vendor emu_this_vendor;
