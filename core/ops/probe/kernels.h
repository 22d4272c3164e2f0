/* Kernels of no operator, which only keep a device's arithmetic or its memory busy. Benchmarks measure roofs with them.
 */
#pragma once

#include "ops/language.h"

#define PTK_PROBE_KERNELS(X)               \
    X(probe_arithmetic, 1, ptk_probe_args) \
    X(probe_memory, 3, ptk_probe_args)

/* Enough independent sums for the pipes of any processor, and few enough for a GPU's registers. */
enum { PTK_PROBE_CHAINS = 96 };

typedef struct ptk_probe_args {
    int64_t rounds;
    float factor;
} ptk_probe_args;

/* An item makes rounds * PTK_PROBE_CHAINS multiply-adds. With a factor of 1, its result is that number plus
 * 0 + 1 + ... + (PTK_PROBE_CHAINS - 1). */
PTK_KERNEL(probe_arithmetic, i, PTK_OUT(float, results), ptk_probe_args a)
{
    float sums[PTK_PROBE_CHAINS], total = 0.0f;
    for (int chain = 0; chain < PTK_PROBE_CHAINS; chain++)
        sums[chain] = (float)chain;
    for (int round = 0; round < (int)a.rounds; round++)
        for (int chain = 0; chain < PTK_PROBE_CHAINS; chain++)
            sums[chain] = ptk_fma(sums[chain], a.factor, 1.0f);
    for (int chain = 0; chain < PTK_PROBE_CHAINS; chain++)
        total += sums[chain];
    results[i] = total;
}

/* STREAM's triad. */
PTK_KERNEL(probe_memory, i, PTK_IN(float, first), PTK_IN(float, second), PTK_OUT(float, sum), ptk_probe_args a)
{
    sum[i] = first[i] + a.factor * second[i];
}
