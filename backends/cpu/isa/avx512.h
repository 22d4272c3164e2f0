/* The primitives of vector/vector.h for AVX-512. */
#pragma once

#ifdef PTK_INTRINSICS_HEADER
#include PTK_INTRINSICS_HEADER
#else
#include <immintrin.h>
#endif
#include <stdbool.h>
#include <stdint.h>

typedef float vec __attribute__((vector_size(64)));
typedef __m256i vec_halves;
enum { LANES = 16, VECTOR_REGISTERS = 32 };

#define vec_set(...) ((vec)_mm512_set1_ps(__VA_ARGS__))
#define vec_load(...) ((vec)_mm512_loadu_ps(__VA_ARGS__))
#define vec_store _mm512_storeu_ps
#define vec_fma(...) ((vec)_mm512_fmadd_ps(__VA_ARGS__))
#define vec_fnma(...) ((vec)_mm512_fnmadd_ps(__VA_ARGS__))
#define vec_max(...) ((vec)_mm512_max_ps(__VA_ARGS__))
#define vec_min(...) ((vec)_mm512_min_ps(__VA_ARGS__))
#define vec_sqrt(...) ((vec)_mm512_sqrt_ps(__VA_ARGS__))
#define vec_sum _mm512_reduce_add_ps
#define vec_times_power_of_2(...) ((vec)_mm512_scalef_ps(__VA_ARGS__))
#define vec_from_f16(halves) ((vec)_mm512_cvtph_ps(halves))
#define vec_to_f16(v) _mm512_cvtps_ph(v, _MM_FROUND_TO_NEAREST_INT)
#define vec_keep_in_register(v) ((void)(v))

VECTOR_INLINE vec vec_load_first(const float *from, int count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1u << count) - 1), from);
}

VECTOR_INLINE void vec_store_first(float *to, int count, vec v)
{
    _mm512_mask_storeu_ps(to, (__mmask16)((1u << count) - 1), v);
}

VECTOR_INLINE vec vec_from_bf16(vec_halves halves)
{
    return (vec)_mm512_slli_epi32(_mm512_cvtepu16_epi32(halves), 16);
}

VECTOR_INLINE vec_halves vec_upper_halves(vec v)
{
    return _mm512_cvtepi32_epi16(_mm512_srli_epi32((__m512i)v, 16));
}

VECTOR_INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    return _mm512_mask_blend_ps(_mm512_cmp_ps_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

VECTOR_INLINE bool vec_any_less(vec a, vec b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ) != 0;
}

#define vec_count_negative(v) __builtin_popcount(_mm512_movepi32_mask((__m512i)(v)))

VECTOR_INLINE vec vec_round(vec v)
{
    return _mm512_roundscale_ps(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

VECTOR_INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    *low = _mm512_permutex2var_ps(a, _mm512_set_epi32(23, 7, 22, 6, 21, 5, 20, 4, 19, 3, 18, 2, 17, 1, 16, 0), b);
    *high =
        _mm512_permutex2var_ps(a, _mm512_set_epi32(31, 15, 30, 14, 29, 13, 28, 12, 27, 11, 26, 10, 25, 9, 24, 8), b);
}
