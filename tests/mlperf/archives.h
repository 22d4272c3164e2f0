/* Tar archives that no tar would write. */
#pragma once

#include "io/buffer.h"

/* `type` is that of the header, such as '0' for a file or '2' for a symbolic link. */
void test_append_member(ptk_byte_buffer *archive, const char *name, char type, const void *data, size_t size);
void test_end_archive(ptk_byte_buffer *archive);
