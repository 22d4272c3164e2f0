#include "mlpf/data/parquet_files.h"

#include "base/memory.h"
#include "io/file.h"
#include "io/folder.h"
#include "io/parquet/reader.h"
#include "io/tfds_folder.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Arrow and Spark too pass over names that begin with a dot or an underscore. */
static bool is_member(const char *name)
{
    return name[0] != '.' && name[0] != '_' && ptk_path_ends_with(name, ".parquet");
}

static bool has_member(const char *path)
{
    ptk_folder folder = ptk_folder_open(path);
    bool is_found = false;
    for (const char *name; !is_found && (name = ptk_folder_next(&folder));)
        is_found = is_member(name);
    ptk_folder_close(&folder);
    return is_found;
}

bool ptk_is_parquet_dataset(const char *path)
{
    if (!ptk_is_folder(path))
        return ptk_path_ends_with(path, ".parquet") || ptk_parquet_has_magic(path);
    char info[PATH_MAX];
    snprintf(info, sizeof info, "%s/" PTK_TFDS_INFO_FILE, path);
    return !ptk_path_exists(info) && has_member(path);
}

static ptk_status add_file(ptk_parquet_files *files, const char *path, const char *name)
{
    const bool needs_slash = *name && !ptk_path_ends_with(path, "/");
    PTK_TRY(PTK_RESERVE(files->paths, files->capacity, files->count + 1));
    PTK_TRY(ptk_format(&files->paths[files->count], "%s%s%s", path, needs_slash ? "/" : "", name));
    files->count++;
    return PTK_OK;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

ptk_status ptk_parquet_files_list(const char *path, ptk_parquet_files *files)
{
    if (!ptk_is_folder(path))
        return add_file(files, path, "");
    ptk_folder folder = ptk_folder_open(path);
    ptk_status status = PTK_OK;
    for (const char *name; status == PTK_OK && (name = ptk_folder_next(&folder));)
        if (is_member(name))
            status = add_file(files, path, name);
    if (files->count > 1)
        qsort((void *)files->paths, (size_t)files->count, sizeof *files->paths, compare_paths);
    return ptk_folder_finish(&folder, status, PTK_ERR_INPUT);
}

void ptk_parquet_files_release(ptk_parquet_files *files)
{
    for (int64_t i = 0; i < files->count; i++)
        free(files->paths[i]);
    free((void *)files->paths);
    *files = (ptk_parquet_files){0};
}

static bool is_word_at(const char *path, size_t at, const char *word)
{
    const size_t length = strlen(word);
    return (at == 0 || !isalpha((unsigned char)path[at - 1])) && strncasecmp(path + at, word, length) == 0 &&
           !isalpha((unsigned char)path[at + length]);
}

bool ptk_path_suggests_cld(const char *path)
{
    for (size_t at = strlen(path); at-- > 0;)
        if (is_word_at(path, at, "cld") || is_word_at(path, at, "clic"))
            return is_word_at(path, at, "cld");
    return false;
}
