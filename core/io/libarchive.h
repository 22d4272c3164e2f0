/* The few functions of libarchive that are used. It is loaded when first needed, and its header is not. */
#pragma once

#include "base/status.h"

#include <stddef.h>
#include <sys/types.h>

struct archive;
struct archive_entry;
enum { PTK_ARCHIVE_OK = 0, PTK_ARCHIVE_EOF = 1 };

/* Each has "archive_" before its name there. */
#define PTK_LIBARCHIVE_FUNCTIONS(X)                                     \
    X(struct archive *, read_new, void)                                 \
    X(int, read_free, struct archive *)                                 \
    X(int, read_support_filter_xz, struct archive *)                    \
    X(int, read_support_filter_zstd, struct archive *)                  \
    X(int, read_support_filter_bzip2, struct archive *)                 \
    X(int, read_support_format_raw, struct archive *)                   \
    X(int, read_support_format_empty, struct archive *)                 \
    X(int, read_open_fd, struct archive *, int, size_t)                 \
    X(int, read_next_header, struct archive *, struct archive_entry **) \
    X(ssize_t, read_data, struct archive *, void *, size_t)             \
    X(const char *, error_string, struct archive *)

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration
#define PTK_LIBARCHIVE_MEMBER(result, name, ...) result (*name)(__VA_ARGS__);
typedef struct ptk_libarchive {
    PTK_LIBARCHIVE_FUNCTIONS(PTK_LIBARCHIVE_MEMBER)
} ptk_libarchive;

/* `path` is the file that needs it, for the message. */
ptk_status ptk_libarchive_load(const char *path, const ptk_libarchive **out);
