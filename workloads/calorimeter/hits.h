/* Hits as tensors, and the files of `fit`. docs/calorimeter.md has the formats. */
#pragma once

#include "calorimeter/digis.h"
#include "io/tensor_list.h"

enum { PTK_HITS_FORMAT = 1 };

/* Adds a member of the hits, such as chi2, as a tensor whose name is the member's after `prefix`. */
ptk_status ptk_list_hit_member(ptk_tensor_list *list, const char *prefix, const char *name,
                               const ptk_calorimeter_kind *kind, const ptk_calorimeter_hit *hits, int64_t count);

/* The hits of some consecutive events. */
typedef struct ptk_hits {
    const ptk_digis *digis;
    int64_t first_event, events;
    const ptk_calorimeter_hit *values;
    const char *configuration;
    bool has_errors;
    int64_t events_before; /* those of the job that `digis` does not hold */
} ptk_hits;

/* The format goes by the ending. */
ptk_status ptk_check_hits_path(const char *path);
ptk_status ptk_save_hits(const char *path, const ptk_hits *hits);
