/* The limit on locked memory, which InfiniBand's buffers count against. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

#define PTK_LOCKED_MEMORY_ADVICE                                                                                   \
    "Locked memory is limited to %llu KiB, and InfiniBand needs much more: run `ulimit -l unlimited`, or ask the " \
    "site "                                                                                                        \
    "to set LimitMEMLOCK=infinity for its batch system"

/* In KiB. False if there is none, or no device to which it matters. */
bool ptk_find_locked_memory_limit(unsigned long long *out);
/* Fails if the limit is too small for UCX's receive buffers. Its worker would try for them for ever. */
ptk_status ptk_check_locked_memory(void);
