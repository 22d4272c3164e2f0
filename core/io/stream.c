#include "io/stream.h"

#include "base/arithmetic.h"
#include "base/library.h"
#include "base/memory.h"
#include "io/file.h"
#include "io/input.h"
#include "io/libarchive.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { BLOCK_BYTES = 256 << 10, MOST_READ_BYTES = 1 << 30 };

struct ptk_stream {
    ptk_input input;
    uint64_t offset;
    ptk_status (*read_some)(ptk_stream *stream, void *data, size_t size, size_t *got);
    struct gzFile_s *gzip;
    const ptk_libarchive *library;
    struct archive *archive;
};

static ptk_status read_plain(ptk_stream *s, void *data, size_t size, size_t *got)
{
    *got = (size_t)ptk_min((int64_t)size, (int64_t)(s->input.size - s->offset));
    s->offset += *got;
    return ptk_input_read(&s->input, s->offset - *got, data, *got);
}

static ptk_status read_nothing(ptk_stream *s, void *data, size_t size, size_t *got)
{
    (void)s, (void)data, (void)size;
    *got = 0;
    return PTK_OK;
}

/* Not through libarchive, which ignores gzip's checksum. */
static struct {
    struct gzFile_s *(*gzdopen)(int descriptor, const char *mode);
    int (*gzbuffer)(struct gzFile_s *file, unsigned size);
    int (*gzread)(struct gzFile_s *file, void *data, unsigned size);
    int (*gzwrite)(struct gzFile_s *file, const void *data, unsigned size);
    const char *(*gzerror)(struct gzFile_s *file, int *error);
    int (*gzclose)(struct gzFile_s *file);
} zlib;

static ptk_status read_gzip(ptk_stream *s, void *data, size_t size, size_t *got)
{
    int error;
    const int count = zlib.gzread(s->gzip, data, (unsigned)size);
    const char *message = zlib.gzerror(s->gzip, &error), *after_name = strstr(message, ": ");
    if (count < 0 || error)
        return ptk_fail_damaged(s->input.path, "gzip says '%s'", after_name ? after_name + 2 : message);
    *got = (size_t)count;
    return PTK_OK;
}

static ptk_status load_zlib(void)
{
#define ZLIB_FUNCTIONS(X) X(gzdopen) X(gzbuffer) X(gzread) X(gzwrite) X(gzerror) X(gzclose)
#define ZLIB_SYMBOL(name) PTK_FUNCTION_SYMBOL(zlib, name)
    static const ptk_symbol SYMBOLS[] = {ZLIB_FUNCTIONS(ZLIB_SYMBOL){0}};
    static bool is_loaded;
    return ptk_load_library_once(&is_loaded, (const char *[]){"libz.so.1", NULL}, SYMBOLS);
}

ptk_status ptk_save_with_gzip(const ptk_byte_buffer *buffer, const char *path)
{
    PTK_TRY(buffer->status);
    if (load_zlib() != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "%s needs zlib (Debian: zlib1g)", path);
    const int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "create", path);
    struct gzFile_s *file = zlib.gzdopen(descriptor, "wb1");
    bool is_written = file != NULL;
    for (size_t done = 0; is_written && done < buffer->size; done += BLOCK_BYTES)
        is_written =
            zlib.gzwrite(file, buffer->data + done, (unsigned)ptk_min(BLOCK_BYTES, (int64_t)(buffer->size - done))) > 0;
    is_written &= (file ? zlib.gzclose(file) : close(descriptor)) == 0;
    return is_written ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "write", path);
}

static ptk_status open_gzip(ptk_stream *s)
{
    if (load_zlib() != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "%s needs zlib (Debian: zlib1g), or unpack it", s->input.path);
    const int descriptor = fcntl(s->input.descriptor, F_DUPFD_CLOEXEC, 0);
    if (descriptor < 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "open", s->input.path);
    s->gzip = zlib.gzdopen(descriptor, "rb");
    if (!s->gzip) {
        close(descriptor);
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a decoder for %s", s->input.path);
    }
    zlib.gzbuffer(s->gzip, BLOCK_BYTES);
    s->read_some = read_gzip;
    return PTK_OK;
}

static ptk_status fail_packed(const ptk_stream *s)
{
    const char *message = s->library->error_string(s->archive);
    return ptk_fail_damaged(s->input.path, "unpacking it gives '%s'", message ? message : "a stream that ends early");
}

static ptk_status read_packed(ptk_stream *s, void *data, size_t size, size_t *got)
{
    const ssize_t count = s->library->read_data(s->archive, data, size);
    *got = count < 0 ? 0 : (size_t)count;
    return count < 0 ? fail_packed(s) : PTK_OK;
}

static ptk_status open_packed(ptk_stream *s)
{
    PTK_TRY(ptk_libarchive_load(s->input.path, &s->library));
    const ptk_libarchive *library = s->library;
    s->archive = library->read_new();
    if (!s->archive)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a decoder for %s", s->input.path);
    library->read_support_filter_xz(s->archive);
    library->read_support_filter_zstd(s->archive);
    library->read_support_filter_bzip2(s->archive);
    library->read_support_format_raw(s->archive);
    library->read_support_format_empty(s->archive);
    if (library->read_open_fd(s->archive, s->input.descriptor, BLOCK_BYTES) != PTK_ARCHIVE_OK)
        return fail_packed(s);
    struct archive_entry *entry;
    const int found = library->read_next_header(s->archive, &entry);
    s->read_some = found == PTK_ARCHIVE_EOF ? read_nothing : read_packed;
    return found == PTK_ARCHIVE_OK || found == PTK_ARCHIVE_EOF ? PTK_OK : fail_packed(s);
}

ptk_status ptk_stream_open(const char *path, ptk_stream **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    ptk_stream *s = *out;
    s->read_some = read_plain;
    PTK_TRY(ptk_input_open(path, &s->input));
    if (ptk_input_begins_with(&s->input, "\x1f\x8b\x08"))
        return open_gzip(s);
    const bool is_packed = ptk_input_begins_with(&s->input, PTK_XZ_MAGIC) ||
                           ptk_input_begins_with(&s->input, "\x28\xb5\x2f\xfd") ||
                           ptk_input_begins_with(&s->input, "BZh");
    return is_packed ? open_packed(s) : PTK_OK;
}

ptk_status ptk_stream_read(ptk_stream *stream, void *data, size_t size, size_t *got)
{
    size_t more = 1;
    for (*got = 0; *got < size && more > 0; *got += more)
        PTK_TRY(stream->read_some(stream, (char *)data + *got, (size_t)ptk_min((int64_t)(size - *got), MOST_READ_BYTES),
                                  &more));
    return PTK_OK;
}

void ptk_stream_close(ptk_stream *stream)
{
    if (!stream)
        return;
    if (stream->gzip)
        zlib.gzclose(stream->gzip);
    if (stream->archive)
        stream->library->read_free(stream->archive);
    ptk_input_close(&stream->input);
    free(stream);
}

static ptk_status read_rest(ptk_stream *stream, const char *kind, size_t limit, ptk_byte_buffer *out)
{
    for (size_t got = BLOCK_BYTES; got == BLOCK_BYTES;) {
        uint8_t *room = ptk_append_room(out, BLOCK_BYTES);
        if (!room)
            return out->status;
        PTK_TRY(ptk_stream_read(stream, room, BLOCK_BYTES, &got));
        out->size -= BLOCK_BYTES - got;
        if (out->size > limit)
            return ptk_fail(PTK_ERR_INPUT, "%s holds more than %zu bytes, which is too much for %s", stream->input.path,
                            limit, kind);
    }
    out->data[out->size] = 0; /* the last block had room to spare */
    return PTK_OK;
}

ptk_status ptk_stream_whole(const char *path, const char *kind, size_t limit, ptk_byte_buffer *out)
{
    ptk_stream *stream;
    ptk_status status = ptk_stream_open(path, &stream);
    if (status == PTK_OK)
        status = read_rest(stream, kind, limit, out);
    ptk_stream_close(stream);
    return status;
}
