/* The primitives of vector/vector.h for NEON, which every 64-bit Arm processor has. */
#pragma once

#include <arm_neon.h>

typedef float vec __attribute__((vector_size(16)));
typedef uint16_t vec_halves __attribute__((vector_size(8)));
enum { LANES = 4, VECTOR_REGISTERS = 32 };

#define vec_fma(a, b, c) ((vec)vfmaq_f32(c, a, b))
#define vec_sqrt(v) ((vec)vsqrtq_f32(v))
#define vec_round(v) ((vec)vrndnq_f32(v))
#define vec_sum vaddvq_f32
#define vec_any_less(a, b) (vmaxvq_u32(vcltq_f32(a, b)) != 0)
#define vec_from_bf16(halves) ((vec)vshll_n_u16(halves, 16))
#define vec_upper_halves(v) ((vec_halves)vshrn_n_u32((uint32x4_t)(v), 16))
#define vec_from_f16(halves) ((vec)vcvt_f32_f16(vreinterpret_f16_u16(halves)))
#define vec_to_f16(v) ((vec_halves)vreinterpret_u16_f16(vcvt_f16_f32(v)))
#define vec_zip(a, b, low, high) (*(low) = (vec)vzip1q_f32(a, b), *(high) = (vec)vzip2q_f32(a, b))

#include "backends/cpu/isa/generic.h"
