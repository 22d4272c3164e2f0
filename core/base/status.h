/* Raising and passing on errors. A message names the file, the value and the remedy. */
#pragma once

#include <partikern/status.h>

#define PTK_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

enum { PTK_MESSAGE_SIZE = 2048 };

PTK_PRINTF(1) void ptk_set_message(const char *format, ...);
PTK_PRINTF(1) void ptk_prefix_message(const char *format, ...);

/* Sets this thread's message and yields `status`. Macros, so that analysers see which status comes back. */
#define ptk_fail(status, ...) (ptk_set_message(__VA_ARGS__), (ptk_status)(status))
/* The same, but keeps the message and puts "<text>: " before it. */
#define ptk_fail_within(status, ...) (ptk_prefix_message(__VA_ARGS__), (ptk_status)(status))

/* Returns from the caller on failure. Only for functions that hold nothing to release. */
#define PTK_TRY(call)                    \
    do {                                 \
        const ptk_status tried = (call); \
        if (tried != PTK_OK)             \
            return tried;                \
    } while (0)
