#pragma once

#include <stdbool.h>

/* What one step of an operation found. No step waits. */
typedef struct ptk_pace {
    int awaited; /* the rank of the communicator that it needs next, PTK_ANYBODY or PTK_NOBODY */
    bool has_moved, has_ended;
    bool needs_polling; /* it waits for something that wakes no sleeper, such as a device */
    bool is_broken;     /* a transfer has failed, and the thread's message says why */
} ptk_pace;

enum { PTK_NOBODY = -1, PTK_ANYBODY = -2 };
