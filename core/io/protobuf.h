/* Reading the wire format of Protocol Buffers in place. Every function returns false on malformed input. */
#pragma once

#include "io/bytes.h"

typedef enum ptk_wire_type {
    PTK_WIRE_VARINT = 0,
    PTK_WIRE_FIXED64 = 1,
    PTK_WIRE_BYTES = 2,
    PTK_WIRE_FIXED32 = 5,
} ptk_wire_type;

typedef struct ptk_protobuf_field {
    uint64_t number;
    ptk_wire_type type;
    uint64_t integer; /* of a varint */
    ptk_bytes bytes;  /* of every other type */
} ptk_protobuf_field;

/* These two remove what they read from the front of `rest`. */
bool ptk_take_varint(ptk_bytes *rest, uint64_t *value);
bool ptk_take_field(ptk_bytes *rest, ptk_protobuf_field *field);

/* The last field with that number, which must have that type. An absent one has number 0, and is 0 or empty. */
bool ptk_find_field(ptk_bytes message, uint64_t number, ptk_wire_type type, ptk_protobuf_field *field);
