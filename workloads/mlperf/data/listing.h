/* The files of one split. One rank asks the file system, and tells the others. */
#pragma once

#include "mlperf/models/config.h"
#include "train/run.h"

/* Entries that are neither samples nor archives. */
typedef struct ptk_left_out {
    int64_t count;
    ptk_path example;
} ptk_left_out;

/* Start from all zeros. */
typedef struct ptk_listing {
    ptk_path folder;
    char *text, **names; /* sorted */
    int64_t count;
    uint64_t fingerprint;
    ptk_left_out left_out; /* on the rank that asked */
} ptk_listing;

bool ptk_is_archive_name(const char *name);

/* A collective. It has the samples and the archives in the split's folder, or nothing if there is no such folder.
 * Release it also if this fails. */
ptk_status ptk_list_split(ptk_listing *listing, const char *root, bool is_validation, ptk_mlperf_kind kind,
                          ptk_crew *crew);
void ptk_listing_release(ptk_listing *listing);

static inline ptk_path ptk_listed_path(const ptk_listing *listing, int64_t index)
{
    return ptk_run_path(listing->folder.text, listing->names[index]);
}
