#include "test_buffer.h"

#include "base/memory.h"
#include "io/protobuf.h"

void test_buffer_release(test_buffer *buffer)
{
    free(buffer->data);
    *buffer = (test_buffer){0};
}

ptk_bytes test_buffer_bytes(const test_buffer *buffer)
{
    return (ptk_bytes){buffer->data, buffer->size};
}

uint8_t *test_put_zeros(test_buffer *buffer, size_t size)
{
    if (PTK_RESERVE(buffer->data, buffer->capacity, buffer->size + size) != PTK_OK)
        abort();
    buffer->size += size;
    return memset(buffer->data + buffer->size - size, 0, size);
}

void test_put(test_buffer *buffer, const void *data, size_t size)
{
    uint8_t *room = test_put_zeros(buffer, size);
    if (size > 0)
        memcpy(room, data, size);
}

void test_put_varint(test_buffer *buffer, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *test_put_zeros(buffer, 1) = (uint8_t)(value | 0x80);
    *test_put_zeros(buffer, 1) = (uint8_t)value;
}

void test_put_integer_field(test_buffer *buffer, int number, uint64_t value)
{
    test_put_varint(buffer, (uint64_t)number << 3 | PTK_WIRE_VARINT);
    test_put_varint(buffer, value);
}

void test_put_bytes_field(test_buffer *buffer, int number, const void *data, size_t size)
{
    test_put_varint(buffer, (uint64_t)number << 3 | PTK_WIRE_BYTES);
    test_put_varint(buffer, size);
    test_put(buffer, data, size);
}

void test_wrap_in_field(test_buffer *buffer, size_t start, int number)
{
    test_buffer content = {0};
    test_put(&content, buffer->data + start, buffer->size - start);
    buffer->size = start;
    test_put_bytes_field(buffer, number, content.data, content.size);
    test_buffer_release(&content);
}
