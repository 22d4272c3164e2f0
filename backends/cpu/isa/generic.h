/* The primitives of vector/vector.h that the compilers' vector extensions can express, at any width. A header includes
 * this after its `vec`, LANES and vec_halves. Where it has a better instruction, it has defined a macro of that name.
 */
#pragma once

#include <stdbool.h>

typedef uint32_t vec_words __attribute__((vector_size(sizeof(vec))));

#define vec_fnma(a, b, c) vec_fma(-(a), b, c)
#define vec_keep_in_register(v) ((void)(v))

VECTOR_INLINE vec vec_set(float value)
{
    return value - (vec){0}; /* an addition would lose the sign of zero */
}

VECTOR_INLINE vec vec_load(const float *from)
{
    vec v;
    memcpy(&v, from, sizeof v);
    return v;
}

VECTOR_INLINE void vec_store(float *to, vec v)
{
    memcpy(to, &v, sizeof v);
}

VECTOR_INLINE vec vec_if_less(vec a, vec b, vec then, vec otherwise)
{
    const vec_words is_less = (vec_words)(a < b);
    return (vec)((is_less & (vec_words)then) | (~is_less & (vec_words)otherwise));
}

VECTOR_INLINE vec vec_min(vec a, vec b)
{
    return vec_if_less(a, b, a, b);
}

VECTOR_INLINE vec vec_max(vec a, vec b)
{
    return vec_if_less(b, a, a, b);
}

#ifndef vec_load_first
VECTOR_INLINE vec vec_load_first(const float *from, int count)
{
    vec v = {0};
    PTK_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            v[lane] = from[lane];
    return v;
}

VECTOR_INLINE void vec_store_first(float *to, int count, vec v)
{
    PTK_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        if (lane < count)
            to[lane] = v[lane];
}
#endif

#ifndef vec_from_bf16
VECTOR_INLINE vec vec_from_bf16(vec_halves halves)
{
    return (vec)(__builtin_convertvector(halves, vec_words) << 16);
}

VECTOR_INLINE vec_halves vec_upper_halves(vec v)
{
    return __builtin_convertvector((vec_words)v >> 16, vec_halves);
}
#endif

#ifndef vec_any_less
VECTOR_INLINE bool vec_any_less(vec a, vec b)
{
    const vec_words is_less = (vec_words)(a < b);
    uint32_t any = 0;
    PTK_UNROLL
    for (int lane = 0; lane < LANES; lane++)
        any |= is_less[lane];
    return any != 0;
}
#endif

#ifndef vec_sum
VECTOR_INLINE float vec_sum(vec v)
{
    float sum = v[0];
    PTK_UNROLL
    for (int lane = 1; lane < LANES; lane++)
        sum += v[lane];
    return sum;
}
#endif

#ifndef vec_times_power_of_2
VECTOR_INLINE vec vec_times_power_of_2(vec v, vec exponent)
{
    /* Adding 2^23 leaves the biased exponent in the lowest bits. */
    const vec biased = vec_min(vec_max(exponent, vec_set(-127.0f)), vec_set(127.0f)) + vec_set(0x1p23f + 127.0f);
    return v * (vec)((vec_words)biased << 23);
}
#endif

#ifndef vec_zip
VECTOR_INLINE void vec_zip(vec a, vec b, vec *low, vec *high)
{
    vec first = {0}, second = {0};
    PTK_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        first[lane] = (lane % 2 ? b : a)[lane / 2];
        second[lane] = (lane % 2 ? b : a)[(LANES + lane) / 2];
    }
    *low = first;
    *high = second;
}
#endif
