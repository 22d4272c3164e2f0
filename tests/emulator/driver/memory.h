/* Device and pinned memory. A device address is not one of the host's: touching it is a segmentation fault, and work is
 * given the storage behind it only while it runs. No address is handed out twice. */
#pragma once

#include "emulator/driver/objects.h"

#include <stdint.h>

typedef struct emu_allocation {
    emu_object object;
    uintptr_t address;
    size_t bytes;
    char *storage;
} emu_allocation;

/* What some work touches. Without an allocation it stands for a null pointer. */
typedef struct emu_access {
    const emu_allocation *allocation;
    size_t offset, bytes;
    bool writes;
} emu_access;

/* `kind` is EMU_DEVICE_MEMORY or EMU_PINNED_MEMORY. */
emu_error emu_allocate_memory(emu_kind kind, void *address_out, size_t bytes);
emu_error emu_release_memory(emu_kind kind, uintptr_t address);
emu_error emu_memory_info(size_t *unused, size_t *total);

bool emu_is_memory(emu_kind kind, uintptr_t address);
/* Complains about `what` unless all of the range lies in one allocation of that kind. */
emu_error emu_find_range(emu_kind kind, const char *what, uintptr_t address, size_t bytes, emu_access *out);
