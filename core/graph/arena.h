/* Places blocks of memory so that two share bytes only if their lifetimes do not meet. */
#pragma once

#include "base/status.h"

#include <stddef.h>

enum { PTK_ARENA_ALIGNMENT = 256 };

typedef struct ptk_block {
    size_t bytes;
    int first, last; /* the times between which it is in use, both included */
    size_t offset;
} ptk_block;

/* Sets each block's offset, and *bytes to the size of the whole. */
ptk_status ptk_arena_place(ptk_block *blocks, int count, size_t *bytes);
