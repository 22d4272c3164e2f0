#include "io/file.h"

#include "base/memory.h"
#include "io/folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTIAL_SUFFIX ".partial"

struct ptk_output {
    char *path, *partial_path;
    FILE *stream;
    int write_error; /* errno of the first write that failed */
};

static const char *remedy_for(int error)
{
    switch (error) {
    case ENOSPC:
        return "; free some space, or write to another disk";
    case EDQUOT:
        return "; remove some of your files, or ask for a larger quota";
    case EFBIG:
        return "; raise the file size limit (ulimit -f), or write to another disk";
    case EMFILE:
        return "; raise the limit (ulimit -n)";
    case ENFILE:
        return "; try again when the machine is less busy";
    case EACCES:
        return "; check its permissions and those of the folders above it";
    case EEXIST:
        return "; move that file away, or choose another path";
    case EROFS:
        return "; write to another disk";
    default:
        return "";
    }
}

void ptk_set_errno_message(const char *action, const char *path)
{
    const int error = errno;
    ptk_set_message("cannot %s %s: %s%s", action, path, strerror(error), remedy_for(error));
}

bool ptk_path_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

bool ptk_path_ends_with(const char *path, const char *ending)
{
    return strlen(path) >= strlen(ending) && strcasecmp(path + strlen(path) - strlen(ending), ending) == 0;
}

bool ptk_is_same_file(const char *path, const char *other)
{
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool ptk_is_folder(const char *path)
{
    struct stat entry;
    return stat(path, &entry) == 0 && S_ISDIR(entry.st_mode);
}

bool ptk_is_empty_folder(const char *path)
{
    ptk_folder folder = ptk_folder_open(path);
    const bool has_name = ptk_folder_next(&folder);
    ptk_folder_close(&folder);
    return !has_name && !folder.error && ptk_is_folder(path);
}

ptk_status ptk_check_can_create(const char *path)
{
    char copy[PATH_MAX];
    const bool fits = snprintf(copy, sizeof copy, "%s", path) < (int)sizeof copy;
    errno = !fits ? ENAMETOOLONG : ptk_is_folder(path) ? EISDIR : 0;
    if (errno)
        return ptk_fail_errno(PTK_ERR_ARGUMENT, "write", path);
    char *ancestor = dirname(copy);
    while (!ptk_path_exists(ancestor) && strcmp(ancestor, ".") != 0)
        ancestor = dirname(ancestor);
    errno = ENOTDIR;
    const bool can_create = ptk_is_folder(ancestor) && access(ancestor, W_OK | X_OK) == 0;
    return can_create ? PTK_OK : ptk_fail_errno(PTK_ERR_ARGUMENT, "write", path);
}

ptk_status ptk_make_parent_folder(const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash || slash == path)
        return PTK_OK;
    char *folder;
    PTK_TRY(ptk_format(&folder, "%.*s", (int)(slash - path), path));
    const ptk_status status = ptk_make_folder(folder);
    free(folder);
    return status;
}

ptk_status ptk_sync_folder(const char *path)
{
    const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) /* One may write to a folder that one may not list, but not sync it. */
        return errno == EACCES ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "sync", path);
    /* Some network file systems cannot sync folders. */
    const bool synced = fsync(folder) == 0 || errno == EINVAL || errno == ENOTSUP;
    const ptk_status status = synced ? PTK_OK : ptk_fail_errno(PTK_ERR_SYSTEM, "sync", path);
    close(folder);
    return status;
}

static ptk_status sync_parent(const char *path)
{
    char *copy;
    PTK_TRY(ptk_format(&copy, "%s", path));
    const ptk_status status = ptk_sync_folder(dirname(copy));
    free(copy);
    return status;
}

/* A path that cannot be written to is the caller's mistake; a full disk is not. */
static ptk_status blame_for(int error)
{
    const bool is_bad_path = error == EEXIST || error == ENOTDIR || error == ENOENT || error == ENAMETOOLONG ||
                             error == EACCES || error == EROFS;
    return is_bad_path ? PTK_ERR_ARGUMENT : PTK_ERR_SYSTEM;
}

static ptk_status make_last_folder(const char *path)
{
    if (mkdir(path, 0777) == 0)
        return sync_parent(path);
    const int error = errno;
    if (ptk_is_folder(path))
        return PTK_OK;
    errno = error;
    return ptk_fail_errno(blame_for(error), "create the folder", path);
}

ptk_status ptk_make_folder(const char *path)
{
    char *prefix;
    PTK_TRY(ptk_format(&prefix, "%s", path));
    ptk_status status = PTK_OK;
    for (char *slash = prefix + strspn(prefix, "/"); status == PTK_OK && (slash = strchr(slash, '/')); slash++) {
        *slash = '\0';
        status = make_last_folder(prefix);
        *slash = '/';
    }
    free(prefix);
    return status == PTK_OK ? make_last_folder(path) : status;
}

static ptk_status create_partial_file(ptk_output *output, const char *path)
{
    PTK_TRY(ptk_format(&output->path, "%s", path));
    PTK_TRY(ptk_format(&output->partial_path, "%s.%ld" PARTIAL_SUFFIX, path, (long)getpid()));
    unlink(output->partial_path); /* Process numbers repeat, above all in containers. */
    output->stream = fopen(output->partial_path, "wbxe");
    return output->stream ? PTK_OK : ptk_fail_errno(blame_for(errno), "create", path);
}

ptk_status ptk_output_open(const char *path, ptk_output **out)
{
    *out = NULL;
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode))
        return ptk_fail(PTK_ERR_ARGUMENT, "cannot write %s: it is a folder, a pipe or a device; name a file", path);
    ptk_output *output;
    PTK_TRY(PTK_ALLOCATE(output, 1));
    const ptk_status status = create_partial_file(output, path);
    if (status == PTK_OK)
        *out = output;
    else
        ptk_output_discard(output);
    return status;
}

static ptk_status write_status(const ptk_output *output)
{
    if (!output->write_error)
        return PTK_OK;
    errno = output->write_error;
    return ptk_fail_errno(PTK_ERR_SYSTEM, "write", output->path);
}

ptk_status ptk_output_write(ptk_output *output, const void *data, size_t size)
{
    if (!output->write_error && size > 0 && fwrite(data, 1, size, output->stream) != size)
        output->write_error = errno;
    return write_status(output);
}

static ptk_status publish(ptk_output *output)
{
    PTK_TRY(write_status(output));
    if (fflush(output->stream) != 0 || fsync(fileno(output->stream)) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", output->path);
    const bool closed = fclose(output->stream) == 0;
    output->stream = NULL;
    if (!closed || rename(output->partial_path, output->path) != 0)
        return ptk_fail_errno(PTK_ERR_SYSTEM, "write", output->path);
    return sync_parent(output->path);
}

ptk_status ptk_output_commit(ptk_output *output)
{
    const ptk_status status = publish(output);
    ptk_output_discard(output);
    return status;
}

void ptk_output_discard(ptk_output *output)
{
    if (!output)
        return;
    if (output->stream)
        fclose(output->stream);
    if (output->partial_path)
        unlink(output->partial_path);
    free(output->partial_path);
    free(output->path);
    free(output);
}

ptk_status ptk_output_finish(ptk_output *output, ptk_status status)
{
    if (status == PTK_OK)
        return ptk_output_commit(output);
    ptk_output_discard(output);
    return status;
}

static bool is_partial_name(const char *name)
{
    const char *suffix = strrchr(name, '.');
    if (!suffix || strcmp(suffix, PARTIAL_SUFFIX) != 0)
        return false;
    const char *pid = suffix;
    while (pid > name && isdigit((unsigned char)pid[-1]))
        pid--;
    return pid < suffix && pid > name && pid[-1] == '.';
}

void ptk_remove_partial_files(const char *folder)
{
    ptk_folder listing = ptk_folder_open(folder);
    for (const char *name; (name = ptk_folder_next(&listing));)
        if (is_partial_name(name))
            unlinkat(dirfd(listing.entries), name, 0);
    ptk_folder_close(&listing);
}
