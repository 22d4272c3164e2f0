/* One split of a dataset, as this rank sees it: toy samples, or files. One thread reads it at a time. */
#pragma once

#include "mlperf/data/listing.h"
#include "mlperf/data/sample.h"
#include "train/trainable.h"

/* Set the first members, and start it. */
typedef struct ptk_image_set {
    const ptk_mlperf_config *config;
    const ptk_partition *partition;
    bool is_validation, augments;
    ptk_listing files; /* none for toy samples */
    int64_t count;
    const float *range; /* DeepCAM's */
    size_t cache_bytes; /* that are left */

    void **cached, *spare;
} ptk_image_set;

ptk_status ptk_image_set_start(ptk_image_set *set);
/* Accepts all zeros. */
void ptk_image_set_release(ptk_image_set *set);
ptk_status ptk_image_set_load(ptk_image_set *set, const ptk_sample *samples, int64_t count, ptk_image_batch *batch);
