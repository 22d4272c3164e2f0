/* The primitives of vector/vector.h for SVE. Register tiles are arrays, so the build fixes the length of a vector, and
 * there is a set of kernels for each length. */
#pragma once

#include <arm_sve.h>

enum { LANES = __ARM_FEATURE_SVE_BITS / 32, VECTOR_REGISTERS = 32 };
typedef float vec __attribute__((vector_size(4 * LANES)));
typedef uint16_t vec_halves __attribute__((vector_size(2 * LANES)));

/* The intrinsics' own type has no size. This one converts to it and to `vec`. */
typedef svfloat32_t sized_floats __attribute__((arm_sve_vector_bits(__ARM_FEATURE_SVE_BITS)));
#define ALL svptrue_b32()

VECTOR_INLINE svfloat32_t to_sve(vec v)
{
    return (sized_floats)v;
}

VECTOR_INLINE vec from_sve(sized_floats v)
{
    return (vec)v;
}

/* A half in the low end of each lane, where the conversions take and leave theirs. */
VECTOR_INLINE svuint32_t spread_halves(vec_halves halves)
{
    uint16_t stored[LANES];
    memcpy(stored, &halves, sizeof stored);
    return svld1uh_u32(ALL, stored);
}

VECTOR_INLINE vec_halves gather_halves(svuint32_t words)
{
    uint16_t stored[LANES];
    vec_halves halves;
    svst1h_u32(ALL, stored, words);
    memcpy(&halves, stored, sizeof halves);
    return halves;
}

#define vec_load_first(from, count) from_sve(svld1_f32(svwhilelt_b32_s32(0, count), from))
#define vec_store_first(to, count, v) svst1_f32(svwhilelt_b32_s32(0, count), to, to_sve(v))
#define vec_fma(a, b, c) from_sve(svmla_f32_x(ALL, to_sve(c), to_sve(a), to_sve(b)))
#define vec_sqrt(v) from_sve(svsqrt_f32_x(ALL, to_sve(v)))
#define vec_round(v) from_sve(svrintn_f32_x(ALL, to_sve(v)))
#define vec_sum(v) svaddv_f32(ALL, to_sve(v))
#define vec_any_less(a, b) svptest_any(ALL, svcmplt_f32(ALL, to_sve(a), to_sve(b)))
#define vec_times_power_of_2(v, exponent) \
    from_sve(svscale_f32_x(ALL, to_sve(v), svcvt_s32_f32_x(ALL, to_sve(exponent))))
#define vec_from_bf16(halves) from_sve(svreinterpret_f32_u32(svlsl_n_u32_x(ALL, spread_halves(halves), 16)))
#define vec_upper_halves(v) gather_halves(svlsr_n_u32_x(ALL, svreinterpret_u32_f32(to_sve(v)), 16))
#define vec_from_f16(halves) from_sve(svcvt_f32_f16_x(ALL, svreinterpret_f16_u32(spread_halves(halves))))
#define vec_to_f16(v) gather_halves(svreinterpret_u32_f16(svcvt_f16_f32_x(ALL, to_sve(v))))
#define vec_zip(a, b, low, high) \
    (*(low) = from_sve(svzip1_f32(to_sve(a), to_sve(b))), *(high) = from_sve(svzip2_f32(to_sve(a), to_sve(b))))

#include "backends/cpu/isa/generic.h"
