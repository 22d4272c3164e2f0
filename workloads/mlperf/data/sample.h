/* A sample as files and the cache hold it, and its way into a batch. */
#pragma once

#include "mlperf/models/batch.h"

/* Both lie in one block of memory, which starts with the targets. */
typedef struct ptk_stored_sample {
    union {
        float *parameters;
        int32_t *labels;
    };
    union {
        int16_t *counts;
        float *fields;
    };
} ptk_stored_sample;

size_t ptk_stored_sample_bytes(const ptk_mlperf_config *config);
ptk_stored_sample ptk_view_sample(const ptk_mlperf_config *config, void *memory);

/* ln(1 + count). A negative one gives NaN. */
void ptk_take_logarithms(float *to, const int16_t *counts, int64_t count);

enum { PTK_CUBE_SYMMETRIES = 48 };

/* Turns the cube, where 0 leaves it as it is, and takes the logarithms of one block of it. */
void ptk_prepare_cube(float *to, const ptk_mlperf_config *config, const int16_t *counts, int symmetry,
                      ptk_block_place block);
/* Maps each channel's range to 0 .. 1. `range` has the least values, and then the largest. */
void ptk_prepare_fields(float *to, const ptk_mlperf_config *config, const float *fields, const float *range);
