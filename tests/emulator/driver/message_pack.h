/* Enough of MessagePack for the metadata of AMD's code objects. A value is the address of its first byte. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef const uint8_t *emu_packed;

/* An unsigned integer, or the length of an array. */
uint64_t emu_packed_number(emu_packed value);
bool emu_packed_text_is(emu_packed value, const char *text);
bool emu_packed_text_starts(emu_packed value, const char *prefix);
/* NULL if the map lacks the key. */
emu_packed emu_packed_member(emu_packed map, const char *key);
emu_packed emu_packed_first(emu_packed array);
emu_packed emu_packed_next(emu_packed value);
