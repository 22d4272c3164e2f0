#include "emulator/executor/host_memory.h"

#include "emulator/executor/sanitizers.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ALIGNMENT = 256, MARGIN_BYTES = 2 * ALIGNMENT };
/* Repeated, it is NaN in fp16 and huge in other types. It differs from poison, which a stray write may well carry. */
enum { MARGIN_VALUE = 0x7f };

char *emu_guarded_allocate(size_t bytes)
{
    void *block;
    if (posix_memalign(&block, ALIGNMENT, MARGIN_BYTES + bytes + MARGIN_BYTES) != 0)
        return NULL;
    char *memory = (char *)block + MARGIN_BYTES;
    memset(block, MARGIN_VALUE, MARGIN_BYTES);
    memset(memory, EMU_POISON, bytes);
    memset(memory + bytes, MARGIN_VALUE, MARGIN_BYTES);
    UNDER_ASAN(__asan_poison_memory_region(block, MARGIN_BYTES));
    UNDER_ASAN(__asan_poison_memory_region(memory + bytes, MARGIN_BYTES));
    return memory;
}

bool emu_margins_are_intact(const char *memory, size_t bytes)
{
    int changes = 0;
    for (int i = 0; i < MARGIN_BYTES; i++)
        changes |= (memory[i - MARGIN_BYTES] ^ MARGIN_VALUE) | (memory[bytes + (size_t)i] ^ MARGIN_VALUE);
    return !changes;
}

void emu_guarded_release(char *memory)
{
    free(memory - MARGIN_BYTES);
}

void *emu_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        emu_give_up("the host has no memory for %zu bytes", bytes);
    return memory;
}

void emu_give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("emulator: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    fflush(NULL);
    _Exit(EMU_EXIT_STATUS);
}
