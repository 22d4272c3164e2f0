/* Reads a file from its start to its end, and unpacks it if it begins as gzip, xz, zstd or bzip2 do. */
#pragma once

#include "io/buffer.h"

#define PTK_XZ_MAGIC "\3757zXZ"

typedef struct ptk_stream ptk_stream;

/* `path` must outlive the stream. Close *out also if this fails. */
ptk_status ptk_stream_open(const char *path, ptk_stream **out);
/* Gives fewer than `size` bytes only at the end. A checksum is verified when the stream gets to it. */
ptk_status ptk_stream_read(ptk_stream *stream, void *data, size_t size, size_t *got);
/* Accepts NULL. */
void ptk_stream_close(ptk_stream *stream);

/* Appends the whole, and a NUL that is not counted. Refuses more than `limit` bytes, as too many for `kind`. */
ptk_status ptk_stream_whole(const char *path, const char *kind, size_t limit, ptk_byte_buffer *out);

/* The other way, into a file that must not exist. Fails if the buffer has. */
ptk_status ptk_save_with_gzip(const ptk_byte_buffer *buffer, const char *path);
