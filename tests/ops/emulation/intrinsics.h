/* The AVX-512 intrinsics of backends/cpu/isa, for a processor that has only AVX2. */
#pragma once

#define SIMDE_ENABLE_NATIVE_ALIASES
/* One header for each intrinsic, since the whole of SIMDe is slow to parse. */
#include <simde/x86/avx512/blend.h>
#include <simde/x86/avx512/cmp.h>
#include <simde/x86/avx512/dpbf16.h>
#include <simde/x86/avx512/dpbusd.h>
#include <simde/x86/avx512/fmadd.h>
#include <simde/x86/avx512/fnmadd.h>
#include <simde/x86/avx512/loadu.h>
#include <simde/x86/avx512/max.h>
#include <simde/x86/avx512/min.h>
#include <simde/x86/avx512/mov_mask.h>
#include <simde/x86/avx512/packs.h>
#include <simde/x86/avx512/permutex2var.h>
#include <simde/x86/avx512/permutexvar.h>
#include <simde/x86/avx512/roundscale.h>
#include <simde/x86/avx512/scalef.h>
#include <simde/x86/avx512/set.h>
#include <simde/x86/avx512/set1.h>
#include <simde/x86/avx512/slli.h>
#include <simde/x86/avx512/sqrt.h>
#include <simde/x86/avx512/srli.h>
#include <simde/x86/avx512/storeu.h>

/* What SIMDe 0.7.4 lacks. Later versions have some of it, but ours are used throughout. */
#undef _mm512_maskz_loadu_ps
#undef _mm512_mask_storeu_ps
#undef _mm512_reduce_add_ps
#undef _mm512_cvtepu16_epi32
#undef _mm512_cvtepi32_epi16
#undef _mm512_cvtph_ps
#undef _mm512_cvtps_ph
#undef _mm512_cvtps_epi32
#undef _mm512_cvtneps_pbh
#undef _mm512_cvtne2ps_pbh
/* NOLINTBEGIN(bugprone-reserved-identifier): these are Intel's names */
#define _mm512_maskz_loadu_ps emulated_masked_load
#define _mm512_mask_storeu_ps emulated_masked_store
#define _mm512_reduce_add_ps emulated_sum
#define _mm512_cvtph_ps emulated_from_f16
#define _mm512_cvtps_ph(v, rounding) emulated_to_f16(v)
#define _mm512_cvtps_epi32 emulated_to_integers
#define _mm512_cvtneps_pbh emulated_to_bf16
#define _mm512_cvtne2ps_pbh emulated_two_to_bf16
#define _mm512_cvtepu16_epi32(halves) \
    ((simde__m512i) __builtin_convertvector((emulated_halves)(halves), emulated_words))
#define _mm512_cvtepi32_epi16(words) ((simde__m256i) __builtin_convertvector((emulated_words)(words), emulated_halves))
/* NOLINTEND(bugprone-reserved-identifier) */

enum { EMULATED_LANES = 16 };
typedef uint16_t emulated_halves __attribute__((vector_size(2 * EMULATED_LANES)));
typedef uint32_t emulated_words __attribute__((vector_size(4 * EMULATED_LANES)));

/* Like the instructions, these two touch no memory outside the mask. */
static inline simde__m512 emulated_masked_load(simde__mmask16 mask, const float *from)
{
    simde__m512 v = simde_mm512_setzero_ps();
    for (int lane = 0; lane < EMULATED_LANES; lane++)
        if (mask >> lane & 1)
            v[lane] = from[lane];
    return v;
}

static inline void emulated_masked_store(float *to, simde__mmask16 mask, simde__m512 v)
{
    for (int lane = 0; lane < EMULATED_LANES; lane++)
        if (mask >> lane & 1)
            to[lane] = v[lane];
}

typedef union emulated_floats {
    simde__m512 whole;
    __m256 parts[2];
} emulated_floats;

static inline simde__m512 emulated_from_f16(__m256i halves)
{
    const emulated_floats floats = {.parts = {_mm256_cvtph_ps(_mm256_castsi256_si128(halves)),
                                              _mm256_cvtph_ps(_mm256_extracti128_si256(halves, 1))}};
    return floats.whole;
}

static inline __m256i emulated_to_f16(simde__m512 v)
{
    const emulated_floats floats = {v};
    return _mm256_set_m128i(_mm256_cvtps_ph(floats.parts[1], _MM_FROUND_TO_NEAREST_INT),
                            _mm256_cvtps_ph(floats.parts[0], _MM_FROUND_TO_NEAREST_INT));
}

static inline simde__m512i emulated_to_integers(simde__m512 v)
{
    emulated_floats floats = {v};
    for (int half = 0; half < 2; half++)
        floats.parts[half] = (__m256)_mm256_cvtps_epi32(floats.parts[half]);
    return (simde__m512i)floats.whole;
}

/* To nearest even. NaN turns quiet, and a subnormal number keeps only its sign. */
static inline __m256i emulated_to_bf16(simde__m512 v)
{
    const emulated_words bits = (emulated_words)v, size = bits & 0x7fffffffu;
    const emulated_words is_nan = (emulated_words)(size > 0x7f800000u), is_tiny = (emulated_words)(size < 0x800000u);
    const emulated_words rounded = (bits + 0x7fffu + (bits >> 16 & 1u)) & ~(is_tiny >> 1);
    return _mm512_cvtepi32_epi16(((is_nan & (bits | 0x400000u)) | (~is_nan & rounded)) >> 16);
}

static inline simde__m512i emulated_two_to_bf16(simde__m512 high, simde__m512 low)
{
    const emulated_floats both = {.parts = {(__m256)emulated_to_bf16(low), (__m256)emulated_to_bf16(high)}};
    return (simde__m512i)both.whole;
}

static inline float emulated_sum(simde__m512 v)
{
    for (int half = EMULATED_LANES / 2; half > 0; half /= 2)
        for (int lane = 0; lane < half; lane++)
            v[lane] += v[lane + half];
    return v[0];
}
