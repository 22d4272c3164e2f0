/* The exponential and the activations, as in ops/activation.h. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "ops/activation.h"

#define LOG2_E 1.44269504f
#define LN_2 0.693147181f

enum { MAX_EXP2_VECTORS = 8 };

/* 2^x in place, for finite x, with a relative error of about 2e-7. One exponential is a long chain of dependent
 * instructions, so several go in step to keep the pipes full. */
VECTOR_INLINE void vec_exp2_each(vec *x, int count)
{
    /* Minimax on [-1/2, 1/2], highest power first. */
    static const float POLYNOMIAL[] = {1.32647272e-3f, 9.67151281e-3f, 5.55073374e-2f,
                                       2.40222421e-1f, 6.93146978e-1f, 1.0f};
    vec whole[MAX_EXP2_VECTORS], power[MAX_EXP2_VECTORS];
    PTK_UNROLL
    for (int i = 0; i < count; i++) {
        whole[i] = vec_round(x[i]);
        power[i] = vec_set(POLYNOMIAL[0]);
    }
    PTK_UNROLL
    for (int i = 0; i < count; i++)
        x[i] -= whole[i];
    FOR_TILE (term, PTK_COUNT(POLYNOMIAL) - 1, i, count)
        power[i] = vec_fma(power[i], x[i], vec_set(POLYNOMIAL[term + 1]));
    PTK_UNROLL
    for (int i = 0; i < count; i++)
        x[i] = vec_times_power_of_2(power[i], whole[i]);
}

VECTOR_INLINE vec vec_exp2(vec x)
{
    vec_exp2_each(&x, 1);
    return x;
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
