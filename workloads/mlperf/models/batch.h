/* Samples as the networks take them: this rank's block of each, with the channels last. */
#pragma once

#include "mlperf/models/partition.h"

/* Start from all zeros. */
typedef struct ptk_image_batch {
    int64_t samples;
    int64_t values_each, targets_each;
    bool counts_samples; /* of the ranks that share them, one does */
    float *values;
    union {
        float *parameters;
        int32_t *labels;
    };
    uint32_t *noise_keys; /* two for each */
    size_t capacities[3];
} ptk_image_batch;

/* Makes room for so many samples, whose contents are undefined. */
ptk_status ptk_image_batch_size(ptk_image_batch *batch, const ptk_mlperf_config *config, const ptk_partition *partition,
                                int64_t samples);
void ptk_image_batch_release(ptk_image_batch *batch);

/* As a trainer holds them. The first creates *storage if it is NULL. */
ptk_status ptk_image_batch_reuse(void **storage, ptk_image_batch **batch);
void ptk_image_batch_destroy(void *batch);
