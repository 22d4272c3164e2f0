/* Borrowed bytes, and the little-endian numbers in them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored numbers are used without swapping their bytes");

typedef struct ptk_bytes {
    const uint8_t *data;
    size_t size;
} ptk_bytes;

static inline uint64_t ptk_load_u64(const uint8_t *unaligned)
{
    uint64_t value;
    memcpy(&value, unaligned, sizeof value);
    return value;
}

/* Moves the first `size` bytes of `rest` to `front`; false if there are fewer. */
static inline bool ptk_bytes_take(ptk_bytes *rest, uint64_t size, ptk_bytes *front)
{
    if (size > rest->size)
        return false;
    *front = (ptk_bytes){rest->data, size};
    *rest = (ptk_bytes){rest->data + size, rest->size - size};
    return true;
}

static inline bool ptk_bytes_equal_text(ptk_bytes bytes, const char *text)
{
    return bytes.size == strlen(text) && (bytes.size == 0 || memcmp(bytes.data, text, bytes.size) == 0);
}
