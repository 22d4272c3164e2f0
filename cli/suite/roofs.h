/* What a device can do at best, as measured on it. */
#pragma once

#include "io/json.h"
#include "ops/op.h"

enum { MAX_FOOTPRINTS = 8 };

typedef struct roofs {
    double gflops;
    /* Caches are faster than memory, so the bandwidth is measured for growing amounts of data. */
    int footprints;
    double bytes[MAX_FOOTPRINTS], gbps[MAX_FOOTPRINTS];
} roofs;

/* `scale`, from 0 to 1, shrinks the work. Each measurement takes about `seconds`. */
ptk_status measure_roofs(ptk_device *device, ptk_dtype type, double scale, double seconds, roofs *out);
/* The least time, in ms, for so many operations and bytes. */
double compute_limit_ms(const roofs *r, double flops);
double bandwidth_limit_ms(const roofs *r, double bytes);
json_t *describe_roofs(const roofs *r);
