/* What a device image says about its kernels. fatbin.c or offload_bundle.c reads it.
 *
 * The drivers' API gives no size with an image, so these readers trust the offsets in one that has the right magic. */
#pragma once

#include "emulator/driver/vendor.h"

enum { EMU_MAX_PARAMETERS = 32 };

typedef struct emu_signature {
    int max_threads; /* its launch bounds, or 0 */
    int parameter_count;
    struct emu_parameter {
        size_t offset, size;
    } parameters[EMU_MAX_PARAMETERS];
} emu_signature;

/* Finds the ELF file that the chip would run, or gives EMU_NO_BINARY. */
emu_error emu_choose_code(const void *image, const emu_chip *chip, const char **elf);
/* Says whether it has the kernel. */
bool emu_read_signature(const char *elf, const char *kernel, emu_signature *out);

typedef struct emu_bytes {
    const char *begin, *end;
} emu_bytes;

/* The section named `prefix` and then `suffix`. It is empty if there is none. */
emu_bytes emu_find_section(const char *elf, const char *prefix, const char *suffix);
