/* A growing string of bytes with protobuf's encodings. It aborts when memory runs out. */
#pragma once

#include "io/bytes.h"

/* Start from all zeros; set `size` to 0 to reuse it. */
typedef struct test_buffer {
    uint8_t *data;
    size_t size, capacity;
} test_buffer;

void test_buffer_release(test_buffer *buffer);
ptk_bytes test_buffer_bytes(const test_buffer *buffer);

/* Appends `size` zeros and returns where they begin. */
uint8_t *test_put_zeros(test_buffer *buffer, size_t size);
void test_put(test_buffer *buffer, const void *data, size_t size);
void test_put_varint(test_buffer *buffer, uint64_t value);
void test_put_integer_field(test_buffer *buffer, int number, uint64_t value);
void test_put_bytes_field(test_buffer *buffer, int number, const void *data, size_t size);
/* Turns everything from `start` on into one length-delimited field. */
void test_wrap_in_field(test_buffer *buffer, size_t start, int number);
