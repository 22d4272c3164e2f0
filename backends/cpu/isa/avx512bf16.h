/* AVX-512 with its products of bf16 pairs. */
#pragma once

#include "backends/cpu/isa/avx512.h"

#define VECTOR_HAS_PAIRS 1

VECTOR_INLINE vec vec_dot_pairs(vec a, vec b, vec sum)
{
    return _mm512_dpbf16_ps(sum, (__m512bh)a, (__m512bh)b);
}
