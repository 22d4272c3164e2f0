/* Host memory with overflow checks and a message on failure. Release it with free(). */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <stdlib.h>

/* Zeroed memory, or NULL with the message set. A count of 0 is fine. */
void *ptk_allocate(size_t count, size_t size);
/* Points `pointer` at `count` zeroed elements and yields a status. */
#define PTK_ALLOCATE(pointer, count) \
    (((pointer) = ptk_allocate((size_t)(count), sizeof *(pointer))) ? PTK_OK : PTK_ERR_MEMORY)

/* Grows the array at *address to hold `count` elements, keeping its contents. On failure it is unchanged. */
ptk_status ptk_reserve(void *address, size_t *capacity, size_t count, size_t size);
#define PTK_RESERVE(pointer, capacity, count) ptk_reserve(&(pointer), &(capacity), (size_t)(count), sizeof *(pointer))

/* A newly allocated string. *out is NULL on failure. */
PTK_PRINTF(2) ptk_status ptk_format(char **out, const char *format, ...);
