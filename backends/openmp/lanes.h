/* The primitives of backends/cpu/vector/vector.h for an OpenMP device, from Clang's builtins. On a GPU a vector has one
 * lane, since a thread is a lane already. */
#pragma once

enum { LANES = PTK_TILE_LANES };
typedef float vec __attribute__((vector_size(4 * LANES)));
typedef uint16_t vec_halves __attribute__((vector_size(2 * LANES)));

#define memcpy __builtin_memcpy /* a GPU has no C library */
#define vec_fma __builtin_elementwise_fma
#define vec_sqrt __builtin_elementwise_sqrt
#define vec_round __builtin_elementwise_roundeven

#include "backends/cpu/isa/generic.h"

VECTOR_INLINE vec vec_from_f16(vec_halves halves)
{
    vec v = {0};
    for (int lane = 0; lane < LANES; lane++)
        v[lane] = ptk_from_f16(halves[lane]);
    return v;
}

VECTOR_INLINE vec_halves vec_to_f16(vec v)
{
    vec_halves halves = {0};
    for (int lane = 0; lane < LANES; lane++)
        halves[lane] = ptk_to_f16(v[lane]);
    return halves;
}
