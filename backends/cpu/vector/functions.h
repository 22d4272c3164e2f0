/* The exponential and the activations, as in ops/activation.h. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "ops/activation.h"

#define LOG2_E 1.44269504f
#define LN_2 0.693147181f

/* (2^f - 1) / f for |f| <= 1/2. With it, 2^f has a relative error of about 2e-7. */
VECTOR_INLINE vec vec_exp2_quotient(vec f)
{
    vec p = vec_fma(vec_set(1.32647272e-3f), f, vec_set(9.67151281e-3f));
    p = vec_fma(p, f, vec_set(5.55073374e-2f));
    p = vec_fma(p, f, vec_set(2.40222421e-1f));
    return vec_fma(p, f, vec_set(6.93146978e-1f));
}

/* For finite x. */
VECTOR_INLINE vec vec_exp2(vec x)
{
    const vec whole = vec_round(x), f = x - whole;
    return vec_times_power_of_2(vec_fma(vec_exp2_quotient(f), f, vec_set(1.0f)), whole);
}

VECTOR_INLINE vec vec_exp(vec x)
{
    return vec_exp2(x * LOG2_E);
}

VECTOR_INLINE vec vec_sigmoid(vec z)
{
    return 1.0f / (1.0f + vec_exp2(z * -LOG2_E));
}

/* Abramowitz and Stegun 7.1.26 for the tail; the absolute error is about 1e-7. */
VECTOR_INLINE vec vec_normal_cdf(vec z)
{
    const vec t = 1.0f / vec_fma(vec_max(z, -z), vec_set(0.3275911f * PTK_INVERSE_ROOT_2), vec_set(1.0f));
    vec p = vec_fma(vec_set(1.061405429f), t, vec_set(-1.453152027f));
    p = vec_fma(p, t, vec_set(1.421413741f));
    p = vec_fma(p, t, vec_set(-0.284496736f));
    p = vec_fma(p, t, vec_set(0.254829592f));
    const vec tail = 0.5f * p * t * vec_exp(-0.5f * z * z);
    return vec_if_less(z, vec_zero(), tail, 1.0f - tail);
}

VECTOR_INLINE vec vec_activate(int32_t activation, vec z)
{
    switch (activation) {
    case PTK_ELU:
        return vec_if_less(z, vec_zero(), vec_exp(z) - 1.0f, z);
    case PTK_RELU:
        return vec_max(vec_zero(), z);
    case PTK_RELU6:
        return vec_min(vec_set(6.0f), vec_max(vec_zero(), z));
    case PTK_LEAKY_RELU:
        return vec_max(z * PTK_LEAKY_SLOPE, z);
    case PTK_GELU:
        return z * vec_normal_cdf(z);
    default:
        return z;
    }
}

VECTOR_INLINE vec vec_slope_from_output(int32_t activation, vec y)
{
    const vec zero = vec_zero(), one = vec_set(1.0f);
    switch (activation) {
    case PTK_ELU:
        return vec_min(one, y + 1.0f);
    case PTK_RELU:
        return vec_if_less(zero, y, one, zero);
    case PTK_RELU6:
        return vec_if_less(zero, y, vec_if_less(y, vec_set(6.0f), one, zero), zero);
    case PTK_LEAKY_RELU:
        return vec_if_less(zero, y, one, vec_set(PTK_LEAKY_SLOPE));
    default:
        return one;
    }
}

VECTOR_INLINE vec vec_slope(int32_t activation, vec z, vec y)
{
    if (activation == PTK_GELU)
        return vec_fma(z * PTK_INVERSE_ROOT_2PI, vec_exp(-0.5f * z * z), vec_normal_cdf(z));
    return vec_slope_from_output(activation, y);
}
