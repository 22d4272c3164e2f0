#include "mlperf/data/listing.h"

#include "base/memory.h"
#include "base/random.h"
#include "io/buffer.h"
#include "io/folder.h"
#include "mlperf/data/files.h"

#include <string.h>

bool ptk_is_archive_name(const char *name)
{
    static const char *const ENDINGS[] = {".tar", ".tar.xz", ".tar.gz", ".tar.zst", ".txz", ".tgz", NULL};
    for (const char *const *ending = ENDINGS; *ending && *name != '.'; ending++)
        if (ptk_path_ends_with(name, *ending))
            return true;
    return false;
}

/* Each name with its NUL. */
static ptk_status read_names(ptk_listing *listing, ptk_mlperf_kind kind, ptk_byte_buffer *text)
{
    ptk_folder folder = ptk_folder_open(listing->folder.text);
    for (const char *name; (name = ptk_folder_next(&folder));) {
        if (ptk_is_sample_name(kind, name) || ptk_is_archive_name(name))
            ptk_append(text, name, strlen(name) + 1);
        else if (*name != '.' && strcmp(name, PTK_RANGE_FILE) != 0 && listing->left_out.count++ == 0)
            listing->left_out.example = ptk_run_path(listing->folder.text, name);
    }
    return ptk_folder_finish(&folder, text->status, PTK_ERR_INPUT);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static ptk_status sort_names(ptk_listing *listing, size_t bytes)
{
    for (size_t at = 0; at < bytes; at++)
        listing->count += listing->text[at] == 0;
    listing->names = (char **)ptk_allocate((size_t)listing->count, sizeof(char *));
    if (!listing->names)
        return PTK_ERR_MEMORY;
    char *next = listing->text;
    for (int64_t i = 0; i < listing->count; next += strlen(next) + 1)
        listing->names[i++] = next;
    qsort((void *)listing->names, (size_t)listing->count, sizeof(char *), compare_names);
    for (int64_t i = 0; i < listing->count; i++)
        listing->fingerprint = ptk_mix_text(listing->fingerprint, listing->names[i]);
    return PTK_OK;
}

ptk_status ptk_list_split(ptk_listing *listing, const char *root, bool is_validation, ptk_mlperf_kind kind,
                          ptk_crew *crew)
{
    *listing = (ptk_listing){.folder = ptk_run_path(root, ptk_split_names[is_validation])};
    ptk_byte_buffer text = {0};
    const ptk_status status = crew->rank == 0 ? read_names(listing, kind, &text) : PTK_OK;
    listing->text = (char *)text.data;
    PTK_TRY(ptk_crew_agree(crew, status));
    PTK_TRY(ptk_crew_broadcast(crew, &text.size, sizeof text.size, 0));
    if (!listing->text)
        PTK_TRY(PTK_ALLOCATE(listing->text, text.size));
    PTK_TRY(ptk_crew_broadcast(crew, listing->text, text.size, 0));
    return sort_names(listing, text.size);
}

void ptk_listing_release(ptk_listing *listing)
{
    free(listing->text);
    free((void *)listing->names);
    *listing = (ptk_listing){0};
}
