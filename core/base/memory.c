#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static ptk_status out_of_memory(size_t count, size_t size)
{
    return ptk_fail(PTK_ERR_MEMORY, "cannot allocate %zu x %zu bytes of host memory", count, size);
}

void *ptk_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        out_of_memory(count, size);
    return memory;
}

ptk_status ptk_reserve(void *address, size_t *capacity, size_t count, size_t size)
{
    void *array;
    memcpy(&array, address, sizeof array);
    if (array && count <= *capacity)
        return PTK_OK;
    if (count > SIZE_MAX / 4 / size)
        return out_of_memory(count, size);
    const size_t roomy = *capacity + *capacity / 2 + 1;
    const size_t wanted = count > roomy ? count : roomy;
    array = realloc(array, wanted * size);
    if (!array)
        return out_of_memory(wanted, size);
    memcpy(address, &array, sizeof array);
    *capacity = wanted;
    return PTK_OK;
}

ptk_status ptk_format(char **out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(out, format, arguments);
    va_end(arguments);
    if (length >= 0)
        return PTK_OK;
    *out = NULL;
    return out_of_memory(1, strlen(format));
}
