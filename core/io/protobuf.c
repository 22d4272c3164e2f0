#include "io/protobuf.h"

bool ptk_take_varint(ptk_bytes *rest, uint64_t *value)
{
    *value = 0;
    ptk_bytes next;
    for (int shift = 0; shift < 64 && ptk_bytes_take(rest, 1, &next); shift += 7) {
        const uint8_t byte = *next.data;
        *value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return shift < 63 || byte <= 1; /* The tenth byte has room for one bit. */
    }
    return false;
}

bool ptk_take_field(ptk_bytes *rest, ptk_protobuf_field *field)
{
    uint64_t tag, size;
    if (!ptk_take_varint(rest, &tag) || tag >> 3 == 0)
        return false;
    *field = (ptk_protobuf_field){.number = tag >> 3, .type = (ptk_wire_type)(tag & 7)};
    switch (field->type) {
    case PTK_WIRE_VARINT:
        return ptk_take_varint(rest, &field->integer);
    case PTK_WIRE_FIXED64:
        return ptk_bytes_take(rest, sizeof(uint64_t), &field->bytes);
    case PTK_WIRE_FIXED32:
        return ptk_bytes_take(rest, sizeof(uint32_t), &field->bytes);
    case PTK_WIRE_BYTES:
        return ptk_take_varint(rest, &size) && ptk_bytes_take(rest, size, &field->bytes);
    }
    return false;
}

bool ptk_find_field(ptk_bytes message, uint64_t number, ptk_wire_type type, ptk_protobuf_field *field)
{
    *field = (ptk_protobuf_field){.type = type};
    while (message.size > 0) {
        ptk_protobuf_field next;
        if (!ptk_take_field(&message, &next))
            return false;
        if (next.number == number)
            *field = next;
    }
    return field->type == type;
}
