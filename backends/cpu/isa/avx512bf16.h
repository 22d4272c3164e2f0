/* AVX-512 with its products of bf16 pairs and of int8 quads. */
#pragma once

#include "backends/cpu/isa/avx512.h"

#define VECTOR_HAS_PAIRS 1
#define VECTOR_HAS_QUADS 1

VECTOR_INLINE vec vec_dot_pairs(vec a, vec b, vec sum)
{
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}

VECTOR_INLINE vec_halves vec_flush_to_bf16(vec v)
{
    return (vec_halves)_mm512_cvtneps_pbh(v);
}

VECTOR_INLINE vec vec_flush_to_pair(vec first, vec second)
{
    static const uint16_t INTERLEAVED[] = {0, 16, 1, 17, 2,  18, 3,  19, 4,  20, 5,  21, 6,  22, 7,  23,
                                           8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31};
    return (vec)_mm512_permutexvar_epi16(_mm512_loadu_si512(INTERLEAVED), (__m512i)_mm512_cvtne2ps_pbh(second, first));
}

VECTOR_INLINE vec vec_dot_quads(vec a, vec b, vec sum)
{
#if defined(PTK_INTRINSICS_HEADER) || defined(__clang__)
    return (vec)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
#else
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b)); /* GCC would copy the sum before and after */
    return sum;
#endif
}

VECTOR_INLINE vec vec_to_quads(const vec v[4])
{
    return (vec)_mm512_packs_epi16(_mm512_packs_epi32(_mm512_cvtps_epi32(v[0]), _mm512_cvtps_epi32(v[1])),
                                   _mm512_packs_epi32(_mm512_cvtps_epi32(v[2]), _mm512_cvtps_epi32(v[3])));
}
