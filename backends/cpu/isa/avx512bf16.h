/* AVX-512 with its products of bf16 pairs. */
#pragma once

#include "backends/cpu/isa/avx512.h"

#define VECTOR_HAS_PAIRS 1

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
