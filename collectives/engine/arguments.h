/* Checks of what a program passes. */
#pragma once

#include "collectives/engine/world.h"

/* Copies a public struct, which starts with its size, and zeroes the fields that the program's release lacked.
 * `first_size` is what the first release had, and `name` is that of the type. */
ptk_status ptk_read_versioned(void *own, size_t own_size, size_t first_size, const void *given, const char *name);
#define PTK_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

/* Fills in the request's operation, with zeros in what it does not use, and its counts, compression and timeout. */
ptk_status ptk_read_operation(ptk_request *request, const ptk_operation *given);

#define PTK_REQUIRE_ARGUMENT(pointer)                                                  \
    do {                                                                               \
        if (!(pointer))                                                                \
            return ptk_fail(PTK_ERR_ARGUMENT, "%s: `%s` is NULL", __func__, #pointer); \
    } while (0)
