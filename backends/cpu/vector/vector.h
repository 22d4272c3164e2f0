/* Vectors of floats. The files of this folder are compiled once for each instruction set, whose header gives:
 *
 *   vec, LANES, VECTOR_REGISTERS          vec takes + - * /, also with a float
 *   vec_set, vec_load, vec_store          at any alignment
 *   vec_load_first, vec_store_first       fewer than LANES values; the other lanes load as 0
 *   vec_halves                            LANES values of 16 bits
 *   vec_from_bf16, vec_upper_halves
 *   vec_from_f16, vec_to_f16              to nearest, ties to even, with fp16's subnormals
 *   vec_fma, vec_sqrt, vec_round, vec_sum
 *   vec_fnma                              c - a b, with one rounding
 *   vec_min, vec_max                      the second operand if either is NaN
 *   vec_if_less, vec_any_less
 *   vec_times_power_of_2                  for whole exponents; at least 2^126 on overflow, and 0 on underflow
 *   vec_zip                               interleaves two vectors
 *   vec_keep_in_register
 *   vec_count_negative                    of 32-bit integers; optional
 *
 * and, if it defines VECTOR_HAS_PAIRS:
 *
 *   vec_dot_pairs                         adds the products of the two bf16 values in each lane
 *   vec_flush_to_bf16, vec_flush_to_pair  as vec_to_bf16 and vec_pair, but subnormal numbers become 0. A file that
 *                                         defines VECTOR_KEEPS_SUBNORMALS goes without.
 *
 * and, if it defines VECTOR_HAS_QUADS:
 *
 *   vec_to_quads                          rounds four vectors to signed bytes, in an order of its own
 *   vec_dot_quads                         adds the products of four unsigned and four signed bytes to an int32 */
#pragma once

#include "base/arithmetic.h"
#include "ops/storage.h"

#include <string.h>

#ifdef __has_feature /* Clang's way to tell */
#if __has_feature(address_sanitizer)
#define VECTOR_IS_INSTRUMENTED
#endif
#endif

#if defined(__SANITIZE_ADDRESS__) || defined(VECTOR_IS_INSTRUMENTED) || defined(PTK_INTRINSICS_HEADER)
/* Instrumented or emulated vectors are slow anyway, and unrolled they take minutes to compile. */
#define VECTOR_INLINE static inline
#define PTK_UNROLL
#define VECTOR_IS_UNROLLED 0
#else
#define VECTOR_INLINE static inline __attribute__((always_inline))
#define PTK_UNROLL _Pragma("GCC unroll 16")
#define VECTOR_IS_UNROLLED 1
#endif

/* Two unrolled loops. */
// NOLINTBEGIN(bugprone-macro-parentheses): r and v are declared
#define FOR_TILE(r, rows, v, vectors) \
    PTK_UNROLL                        \
    for (int r = 0; r < (rows); r++)  \
        PTK_UNROLL                    \
    for (int v = 0; v < (vectors); v++)
// NOLINTEND(bugprone-macro-parentheses)

/* Makes `variable` a constant within `statement`. */
#define AS(variable, constant, statement) \
    if ((variable) == (constant)) {       \
        (variable) = (constant);          \
        statement;                        \
    }
#define FOR_ITS_FLOAT_TYPE(type, statement) \
    AS(type, PTK_F32, statement) else AS(type, PTK_BF16, statement) else AS(type, PTK_F16, statement)

#include PTK_ISA_HEADER

#ifndef VECTOR_HAS_PAIRS
#define VECTOR_HAS_PAIRS 0
#define vec_dot_pairs vec_fma
#endif

#ifndef VECTOR_HAS_QUADS
#define VECTOR_HAS_QUADS 0
#define vec_dot_quads vec_fma
#endif

/* Each instruction set's copy of a function has a name of its own. */
#define VECTOR_JOIN(isa, name) ptk_##isa##_##name
#define VECTOR_EXPAND(isa, name) VECTOR_JOIN(isa, name)
#define VECTOR_SYMBOL(name) VECTOR_EXPAND(PTK_ISA, name)

typedef uint32_t vec_bits __attribute__((vector_size(sizeof(vec))));
typedef int32_t vec_integers __attribute__((vector_size(sizeof(vec))));

VECTOR_INLINE vec vec_zero(void)
{
    return vec_set(0.0f);
}

VECTOR_INLINE vec vec_round_to(int32_t type, vec v)
{
    if (type == PTK_F32)
        return v;
    if (type == PTK_F16)
        return vec_from_f16(vec_to_f16(v));
    const vec_bits bits = (vec_bits)v, is_nan = (vec_bits)((bits & 0x7fffffffu) > 0x7f800000u);
    return (vec)(((bits + 0x7fffu + ((bits >> 16) & 1u)) | is_nan) & 0xffff0000u);
}

#if VECTOR_HAS_PAIRS && !defined(VECTOR_KEEPS_SUBNORMALS)
#define vec_to_bf16 vec_flush_to_bf16
#define vec_pair vec_flush_to_pair
#else
VECTOR_INLINE vec_halves vec_to_bf16(vec v)
{
    return vec_upper_halves(vec_round_to(PTK_BF16, v));
}

/* Two bf16 values in each lane, as they would lie in memory. */
VECTOR_INLINE vec vec_pair(vec first, vec second)
{
    return (vec)((vec_bits)vec_round_to(PTK_BF16, first) >> 16 | (vec_bits)vec_round_to(PTK_BF16, second));
}
#endif

static inline const void *advance(const void *buffer, int32_t type, int64_t count)
{
    return buffer ? (const char *)buffer + count * (ptk_is_16_bit(type) ? 2 : 4) : NULL;
}

/* These two take a 16-bit type, and any alignment. */
VECTOR_INLINE vec vec_load_halves(const uint16_t *from, int32_t type)
{
    vec_halves halves;
    memcpy(&halves, from, sizeof halves);
    return type == PTK_BF16 ? vec_from_bf16(halves) : vec_from_f16(halves);
}

VECTOR_INLINE void vec_store_halves(uint16_t *to, int32_t type, vec v)
{
    const vec_halves halves = type == PTK_BF16 ? vec_to_bf16(v) : vec_to_f16(v);
    memcpy(to, &halves, sizeof halves);
}

/* Reads floats of any type. `left` says how many there are: lanes past it are 0, and it may be negative or large. */
VECTOR_INLINE vec vec_read(const void *buffer, int32_t type, int64_t at, int64_t left)
{
    if (__builtin_expect(left >= LANES, 1))
        return type == PTK_F32 ? vec_load((const float *)buffer + at)
                               : vec_load_halves((const uint16_t *)buffer + at, type);
    if (left <= 0)
        return vec_zero();
    if (type == PTK_F32)
        return vec_load_first((const float *)buffer + at, (int)left);
    uint16_t whole[LANES] = {0};
    memcpy(whole, (const uint16_t *)buffer + at, (size_t)left * sizeof *whole);
    return vec_load_halves(whole, type);
}

/* Writes up to `left` lanes, which is at least 1. */
VECTOR_INLINE void vec_write(void *buffer, int32_t type, int64_t at, int64_t left, vec v)
{
    if (type == PTK_F32) {
        if (__builtin_expect(left >= LANES, 1))
            vec_store((float *)buffer + at, v);
        else
            vec_store_first((float *)buffer + at, (int)left, v);
    } else if (left >= LANES) {
        vec_store_halves((uint16_t *)buffer + at, type, v);
    } else {
        uint16_t whole[LANES];
        vec_store_halves(whole, type, v);
        memcpy((uint16_t *)buffer + at, whole, (size_t)left * sizeof *whole);
    }
}

/* As ptk_put: writes a gradient or adds to it, unless it was left out. */
VECTOR_INLINE void vec_put(void *buffer, int32_t type, int64_t at, int64_t left, vec v, bool accumulate)
{
    if (buffer)
        vec_write(buffer, type, at, left, accumulate ? vec_read(buffer, type, at, left) + v : v);
}

/* Zeroes the lanes from `left` on. */
VECTOR_INLINE vec vec_first(vec v, int64_t left)
{
    static const float LANE_NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    _Static_assert(LANES <= PTK_COUNT(LANE_NUMBERS), "every lane has a number");
    return left >= LANES ? v : vec_if_less(vec_load(LANE_NUMBERS), vec_set((float)left), v, vec_zero());
}

/* log2(LANES) perfect shuffles transpose a square. */
VECTOR_INLINE void vec_transpose(vec rows[LANES])
{
    PTK_UNROLL
    for (int round = 0; round < __builtin_ctz(LANES); round++) {
        vec mixed[LANES];
        PTK_UNROLL
        for (int r = 0; r < LANES / 2; r++)
            vec_zip(rows[r], rows[r + LANES / 2], &mixed[2 * r], &mixed[2 * r + 1]);
        PTK_UNROLL
        for (int r = 0; r < LANES; r++)
            rows[r] = mixed[r];
    }
}
