/* The exponential and the activations, as in ops/activation.h. */
#pragma once

#include "backends/cpu/vector/vector.h"
#include "ops/activation.h"

#define LOG2_E 1.44269504f
#define LN_2 0.693147181f

enum { MAX_EXP2_VECTORS = 8, EXP2_DEGREE = 5 };

/* Replaces each finite x by 2^n p(x - n), where n is the nearest whole number. The polynomial has its highest power
 * first. One exponential is a long chain of dependent instructions, so several go in step to keep the pipes full. */
VECTOR_INLINE void scale_polynomials(vec *x, int count, const float p[EXP2_DEGREE + 1])
{
    vec whole[MAX_EXP2_VECTORS], power[MAX_EXP2_VECTORS];
    PTK_UNROLL
    for (int i = 0; i < count; i++)
        whole[i] = vec_round(x[i]);
    PTK_UNROLL
    for (int i = 0; i < count; i++) {
        x[i] -= whole[i];
        power[i] = p[0] == 1.0f ? x[i] + p[1] : vec_fma(vec_set(p[0]), x[i], vec_set(p[1]));
    }
    FOR_TILE (term, EXP2_DEGREE - 1, i, count)
        power[i] = vec_fma(power[i], x[i], vec_set(p[term + 2]));
    PTK_UNROLL
    for (int i = 0; i < count; i++)
        x[i] = vec_times_power_of_2(power[i], whole[i]);
}

/* 2^x in place. Both polynomials are minimax, and leave a relative error of about 2e-7. */
VECTOR_INLINE void vec_exp2_each(vec *x, int count)
{
    static const float POLYNOMIAL[] = {1.32647272e-3f, 9.67151281e-3f, 5.55073374e-2f,
                                       2.40222421e-1f, 6.93146978e-1f, 1.0f};
    scale_polynomials(x, count, POLYNOMIAL);
}

/* EXP2_GAIN 2^x, for a softmax, which divides the gain out. It turns one multiply-add into an addition, for which many
 * processors have other pipes. The gain is exact in bf16. */
#define EXP2_GAIN 752.0f

VECTOR_INLINE void vec_raised_exp2_each(vec *x, int count)
{
    static const float POLYNOMIAL[] = {1.0f, 7.27372217f, 41.7409897f, 180.647141f, 521.246521f, EXP2_GAIN};
    scale_polynomials(x, count, POLYNOMIAL);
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

/* For a positive, normal x, as 2 artanh s with |s| < 0.18. Infinity and NaN give NaN. */
VECTOR_INLINE vec vec_log(vec x)
{
    const vec_integers exponent = ((vec_integers)x - (vec_integers)vec_set(PTK_INVERSE_ROOT_2)) >> 23;
    const vec rest = (vec)((vec_bits)x - ((vec_bits)exponent << 23)) + 0.0f * x;
    const vec s = (rest - 1.0f) / (rest + 1.0f);
    vec series = vec_set(2.0f / 9);
    PTK_UNROLL
    for (int power = 7; power > 0; power -= 2)
        series = vec_fma(series, s * s, vec_set(2.0f / (float)power));
    return vec_fma(__builtin_convertvector(exponent, vec), vec_set(LN_2), s * series);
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
    case PTK_SELU:
        return vec_if_less(z, vec_zero(), (vec_exp(z) - 1.0f) * PTK_SELU_FLOOR, z * PTK_SELU_GAIN);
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
    case PTK_SELU:
        return vec_if_less(zero, y, vec_set(PTK_SELU_GAIN), y + PTK_SELU_FLOOR);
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
