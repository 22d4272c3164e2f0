#include "archives.h"

#include <stdio.h>
#include <string.h>

enum { BLOCK = 512, NAME_BYTES = 100, SIZE_AT = 124, CHECKSUM_AT = 148, TYPE_AT = 156 };
static const char ZEROS[2 * BLOCK] = {0};

void test_append_member(ptk_byte_buffer *archive, const char *name, char type, const void *data, size_t size)
{
    char header[BLOCK] = {0};
    unsigned sum = 0;
    snprintf(header, NAME_BYTES, "%s", name);
    snprintf(header + SIZE_AT, CHECKSUM_AT - SIZE_AT, "%011o", (unsigned)size);
    memset(header + CHECKSUM_AT, ' ', TYPE_AT - CHECKSUM_AT);
    header[TYPE_AT] = type;
    for (int i = 0; i < BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + CHECKSUM_AT, TYPE_AT - CHECKSUM_AT, "%06o", sum & 0777777);
    ptk_append(archive, header, BLOCK);
    ptk_append(archive, data, size);
    ptk_append(archive, ZEROS, -size % BLOCK);
}

void test_end_archive(ptk_byte_buffer *archive)
{
    ptk_append(archive, ZEROS, sizeof ZEROS);
}
