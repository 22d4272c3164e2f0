/* The formulas that several operators' references share. */
#pragma once

#include "conformance/reference/real.h"
#include "ops/activation.h"

static inline real one_minus(real x)
{
    return minus(exact(1.0), x);
}

static inline real sigmoid(real z)
{
    return over(exact(1.0), plus(exact(1.0), exponential(negative(z))));
}

static inline real relu(real z)
{
    return clamped(z, 0.0, INFINITY);
}

static inline real elu(real z)
{
    return z.value > z.error ? z : plus(relu(z), minus(exponential(clamped(z, -INFINITY, 0.0)), exact(1.0)));
}

/* exp(min(z, 0)), which a kernel may recover from an output of type `y_type`. */
static inline real elu_slope(real z, ptk_dtype y_type)
{
    return plus(clamped(perhaps_stored_as(y_type, elu(z)), -INFINITY, 0.0), exact(1.0));
}

real activated(ptk_activation activation, real z);
/* A kernel may read it off the stored output. */
real slope_at(ptk_activation activation, real z, ptk_dtype y_type);

static inline uint32_t murmur_finaliser(uint32_t h)
{
    h ^= h >> 16;
    h *= 0x85ebca6b;
    h ^= h >> 13;
    h *= 0xc2b2ae35;
    h ^= h >> 16;
    return h;
}

/* ln sum exp(score) over at least one score. exponential(minus(score, result)) is then the softmax. */
real log_sum_exp(const real *scores, int64_t count);
