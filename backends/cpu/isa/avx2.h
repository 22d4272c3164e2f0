/* The primitives of vector/vector.h for AVX2 with FMA and F16C. */
#pragma once

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

typedef float vec __attribute__((vector_size(32)));
typedef __m128i vec_halves;
enum { LANES = 8, VECTOR_REGISTERS = 16 };

#define vec_set(...) ((vec)_mm256_set1_ps(__VA_ARGS__))
#define vec_load(...) ((vec)_mm256_loadu_ps(__VA_ARGS__))
#define vec_store _mm256_storeu_ps
#define vec_fma(...) ((vec)_mm256_fmadd_ps(__VA_ARGS__))
#define vec_fnma(...) ((vec)_mm256_fnmadd_ps(__VA_ARGS__))
#define vec_max(...) ((vec)_mm256_max_ps(__VA_ARGS__))
#define vec_min(...) ((vec)_mm256_min_ps(__VA_ARGS__))
#define vec_sqrt(...) ((vec)_mm256_sqrt_ps(__VA_ARGS__))
#define vec_from_f16(halves) ((vec)_mm256_cvtph_ps(halves))
#define vec_to_f16(v) _mm256_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)
/* With so few registers, GCC would load an operand again for each multiply-add, and loads would set the pace. */
#define vec_keep_in_register(v) __asm__("" : "+x"(v))

VECTOR_INLINE __m256i first_lanes(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

VECTOR_INLINE vec vec_load_first(const float *from, int count)
{
    return _mm256_maskload_ps(from, first_lanes(count));
}

VECTOR_INLINE void vec_store_first(float *to, int count, vec v)
{
    _mm256_maskstore_ps(to, first_lanes(count), v);
}

VECTOR_INLINE vec vec_from_bf16(vec_halves halves)
{
    return (vec)_mm256_slli_epi32(_mm256_cvtepu16_epi32(halves), 16);
}

VECTOR_INLINE vec_halves vec_upper_halves(vec v)
{
    const __m256i halves = _mm256_srli_epi32((__m256i)v, 16);
    return _mm_packus_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

VECTOR_INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm256_blendv_ps(otherwise, then, _mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

VECTOR_INLINE bool vec_any_less(vec a, vec b)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ)) != 0;
}

#define vec_count_negative(v) __builtin_popcount((unsigned)_mm256_movemask_ps((vec)(v)))

VECTOR_INLINE float vec_sum(vec v)
{
    __m128 sum = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    sum += _mm_movehl_ps(sum, sum);
    return sum[0] + sum[1];
}

VECTOR_INLINE vec vec_round(vec v)
{
    return _mm256_round_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE vec vec_times_power_of_2(vec v, vec exponent)
{
    /* Adding 2^23 leaves the biased exponent in the lowest bits. */
    const vec biased = vec_min(vec_max(exponent, vec_set(-127.0f)), vec_set(127.0f)) + vec_set(0x1p23f + 127.0f);
    return v * (vec)_mm256_slli_epi32((__m256i)biased, 23);
}

VECTOR_INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    const vec first = _mm256_unpacklo_ps(a, b), second = _mm256_unpackhi_ps(a, b);
    *low = _mm256_permute2f128_ps(first, second, 0x20);
    *high = _mm256_permute2f128_ps(first, second, 0x31);
}
