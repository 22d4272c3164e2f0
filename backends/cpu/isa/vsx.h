/* The primitives of vector/vector.h for VSX as POWER9 has it. altivec.h would claim our names, and the compilers'
 * builtins differ, so the few instructions stand here as they are. */
#pragma once

typedef float vec __attribute__((vector_size(16)));
typedef uint16_t vec_halves __attribute__((vector_size(8)));
enum { LANES = 4, VECTOR_REGISTERS = 32 }; /* of 64: no tile is large enough for more */

#include "backends/cpu/isa/generic.h"

#define DEFINE_UNARY(name, instruction)                             \
    VECTOR_INLINE vec name(vec v)                                   \
    {                                                               \
        vec result;                                                 \
        __asm__(instruction " %x0, %x1" : "=wa"(result) : "wa"(v)); \
        return result;                                              \
    }
DEFINE_UNARY(vec_sqrt, "xvsqrtsp")
DEFINE_UNARY(vec_round, "xvrspic")
/* These two have a half in the low end of each lane. */
DEFINE_UNARY(widen_f16, "xvcvhpsp")
DEFINE_UNARY(narrow_to_f16, "xvcvsphp")

VECTOR_INLINE vec vec_fma(vec a, vec b, vec c)
{
    __asm__("xvmaddasp %x0, %x1, %x2" : "+wa"(c) : "wa"(a), "wa"(b));
    return c;
}

VECTOR_INLINE vec vec_from_f16(vec_halves halves)
{
    return widen_f16((vec) __builtin_convertvector(halves, vec_words));
}

VECTOR_INLINE vec_halves vec_to_f16(vec v)
{
    return __builtin_convertvector((vec_words)narrow_to_f16(v), vec_halves);
}
