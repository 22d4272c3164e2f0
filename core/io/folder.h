/* The names in a folder. A listing can break off, as on a network file system, and must not pass for a whole one. */
#pragma once

#include "base/status.h"

#include <dirent.h>

typedef struct ptk_folder {
    const char *path;
    DIR *entries;
    int error; /* the errno that ended the listing early, or 0 */
} ptk_folder;

/* A path that is no folder has no names. `path` must outlive the result. */
ptk_folder ptk_folder_open(const char *path);
/* In no order, and without "." and "..". NULL at the end or after a failure. A name lasts until the next call. */
const char *ptk_folder_next(ptk_folder *folder);
/* For a caller that only guesses at what a folder is, or looks at `error` itself. */
void ptk_folder_close(ptk_folder *folder);
/* Closes it. Returns `status`, the outcome of the caller's loop, or else `if_broken` if the listing ended early. */
ptk_status ptk_folder_finish(ptk_folder *folder, ptk_status status, ptk_status if_broken);
