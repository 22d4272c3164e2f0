#include "io/folder.h"

#include "io/file.h"

#include <errno.h>
#include <string.h>

ptk_folder ptk_folder_open(const char *path)
{
    DIR *entries = opendir(path);
    return (ptk_folder){path, entries, entries || errno == ENOENT || errno == ENOTDIR ? 0 : errno};
}

const char *ptk_folder_next(ptk_folder *folder)
{
    while (folder->entries && !folder->error) {
        errno = 0; /* nothing else tells a failure from the end */
        const struct dirent *entry = readdir(folder->entries);
        if (!entry) {
            folder->error = errno;
            break;
        }
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            return entry->d_name;
    }
    return NULL;
}

void ptk_folder_close(ptk_folder *folder)
{
    if (folder->entries)
        closedir(folder->entries);
    folder->entries = NULL;
}

ptk_status ptk_folder_finish(ptk_folder *folder, ptk_status status, ptk_status if_broken)
{
    ptk_folder_close(folder);
    if (status != PTK_OK || !folder->error)
        return status;
    errno = folder->error;
    return ptk_fail_errno(if_broken, "list", folder->path);
}
