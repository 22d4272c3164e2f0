/* Reads a tar archive from its start to its end. It may be packed; see stream.h. Messages name the file. */
#pragma once

#include "io/stream.h"

#include <limits.h>

typedef struct ptk_tar_member {
    char name[PATH_MAX]; /* as stored: it may be absolute, or climb */
    enum { PTK_TAR_FILE, PTK_TAR_FOLDER, PTK_TAR_OTHER, PTK_TAR_END } kind;
    uint64_t bytes;
} ptk_tar_member;

typedef struct ptk_tar {
    const char *path;
    ptk_stream *stream;
    uint64_t unread; /* of the current member, with its padding */
} ptk_tar;

/* `path` must outlive it. Close it also if this fails. */
ptk_status ptk_tar_open(ptk_tar *tar, const char *path);
/* Passes over what is left of the last member. At the end it verifies the packing's checksum. */
ptk_status ptk_tar_next(ptk_tar *tar, ptk_tar_member *member);
/* No more than the member has left. */
ptk_status ptk_tar_read(ptk_tar *tar, void *data, size_t size);
void ptk_tar_close(ptk_tar *tar);

/* How large the file is once unpacked, without unpacking it. That is known for xz; others give their own size. */
ptk_status ptk_measure_unpacked(const char *path, uint64_t *bytes);
