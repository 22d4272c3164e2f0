#include "emulator/driver/message_pack.h"

#include "emulator/executor/host_memory.h"

#include <string.h>

typedef struct head {
    enum family { SCALAR, TEXT, ARRAY, MAP } family;
    uint64_t number; /* the value, or the length */
    emu_packed body;
} head;

static head read_long_head(emu_packed value, enum family family, int bytes)
{
    head read = {family, 0, value + 1 + bytes};
    for (int b = 1; b <= bytes; b++)
        read.number = read.number << 8 | value[b];
    return read;
}

/* The formats are in the order of the specification's overview. */
static head read_head(emu_packed value)
{
    const int format = *value;
    if (format <= 0x7f)
        return (head){SCALAR, *value, value + 1};
    if (format <= 0x9f)
        return (head){format <= 0x8f ? MAP : ARRAY, *value & 0x0fu, value + 1};
    if (format <= 0xbf)
        return (head){TEXT, *value & 0x1fu, value + 1};
    if (format == 0xc2 || format == 0xc3)
        return (head){SCALAR, *value & 1u, value + 1};
    if (format >= 0xcc && format <= 0xcf)
        return read_long_head(value, SCALAR, 1 << (format - 0xcc));
    if (format >= 0xd9 && format <= 0xdb)
        return read_long_head(value, TEXT, 1 << (format - 0xd9));
    if (format >= 0xdc && format <= 0xdf)
        return read_long_head(value, format <= 0xdd ? ARRAY : MAP, format % 2 ? 4 : 2);
    emu_give_up("the image's metadata has the MessagePack format %#x, which the emulator does not know", format);
}

uint64_t emu_packed_number(emu_packed value)
{
    return read_head(value).number;
}

bool emu_packed_text_starts(emu_packed value, const char *prefix)
{
    const head text = read_head(value);
    return text.family == TEXT && text.number >= strlen(prefix) && memcmp(text.body, prefix, strlen(prefix)) == 0;
}

bool emu_packed_text_is(emu_packed value, const char *text)
{
    return emu_packed_number(value) == strlen(text) && emu_packed_text_starts(value, text);
}

emu_packed emu_packed_first(emu_packed array)
{
    return read_head(array).body;
}

emu_packed emu_packed_next(emu_packed value)
{
    for (uint64_t left = 1; left > 0; left--) {
        const head read = read_head(value);
        value = read.body + (read.family == TEXT ? read.number : 0);
        left += read.family == ARRAY ? read.number : read.family == MAP ? 2 * read.number : 0;
    }
    return value;
}

emu_packed emu_packed_member(emu_packed map, const char *key)
{
    emu_packed at = emu_packed_first(map);
    for (uint64_t left = emu_packed_number(map); left > 0; left--, at = emu_packed_next(emu_packed_next(at)))
        if (emu_packed_text_is(at, key))
            return emu_packed_next(at);
    return NULL;
}
