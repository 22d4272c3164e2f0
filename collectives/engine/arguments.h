/* Checks of what a program passes. */
#pragma once

#include "collectives/engine/world.h"

/* Copies a public struct, which starts with its size. `name` is that of its type. */
ptk_status ptk_read_versioned(void *own, size_t own_size, const void *given, const char *name);
/* Fills in the request's operation, with zeros in what it does not use, and its counts, compression and timeout. */
ptk_status ptk_read_operation(ptk_request *request, const ptk_operation *given);

#define PTK_REQUIRE_ARGUMENT(pointer)                                                  \
    do {                                                                               \
        if (!(pointer))                                                                \
            return ptk_fail(PTK_ERR_ARGUMENT, "%s: `%s` is NULL", __func__, #pointer); \
    } while (0)
