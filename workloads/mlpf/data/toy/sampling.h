/* Distributions. Draw once in a statement: C leaves the order within one to the compiler. */
#pragma once

#include "base/arithmetic.h"
#include "base/random.h"

#include <math.h>
#include <stdbool.h>

typedef struct toy_range {
    double low, high;
} toy_range;

static inline bool toy_chance(ptk_random *random, double probability)
{
    return ptk_random_uniform(random) < probability;
}

static inline double toy_uniform(ptk_random *random, double low, double high)
{
    return low + (high - low) * ptk_random_uniform(random);
}

/* One of low .. high, both included. */
static inline int toy_integer(ptk_random *random, int low, int high)
{
    return low + (int)ptk_random_below(random, (uint64_t)high - (uint64_t)low + 1);
}

static inline double toy_normal(ptk_random *random, double mean, double sigma)
{
    return mean + sigma * ptk_random_normal(random);
}

static inline double toy_exponential(ptk_random *random, double mean)
{
    return -mean * log(ptk_random_uniform(random));
}

/* Log-normal, so that it stays positive and keeps its mean however wide it is. */
static inline double toy_fluctuate(ptk_random *random, double mean, double relative_sigma)
{
    const double variance = log(1 + relative_sigma * relative_sigma);
    return mean * exp(toy_normal(random, -variance / 2, sqrt(variance)));
}

/* At least 1, with about the spread of a Poisson count. */
static inline int toy_count(ptk_random *random, double mean)
{
    return (int)fmax(1, toy_normal(random, mean, sqrt(mean)) + 0.5);
}
