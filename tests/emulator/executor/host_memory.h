/* The host memory that stands for a device's, and the emulator's own. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>

/* Bytes of this value are NaN in every floating-point type, and -1 as integers. */
enum { EMU_POISON = 0xff };
/* The exit status of a process with which the emulator found fault. */
enum { EMU_EXIT_STATUS = 70 };

/* Poisoned memory between two margins, aligned as by a GPU's driver, or NULL. AddressSanitizer sees any access to the
 * margins. Without it, a write shows afterwards. */
char *emu_guarded_allocate(size_t bytes);
bool emu_margins_are_intact(const char *memory, size_t bytes);
void emu_guarded_release(char *memory);

/* Zeroed memory for free(). It does not fail. */
void *emu_allocate(size_t bytes);
/* Ends the process, where the emulator itself cannot go on. */
PTK_PRINTF(1) _Noreturn void emu_give_up(const char *format, ...);
