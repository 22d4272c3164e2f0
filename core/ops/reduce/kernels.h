/* What collectives do to the data that they move: reductions, casts, and fp16 with a scale for each block.
 *
 * Unlike operators' kernels they keep subnormal numbers, and on a CPU they run on the calling thread alone. */
#pragma once

#include "ops/storage.h"

#define PTK_REDUCE_KERNELS(X)            \
    X(combine, 3, ptk_combine_args)      \
    X(scaled_encode, 2, ptk_scaled_args) \
    X(scaled_decode, 2, ptk_scaled_args)

enum { PTK_COMBINE_ADD, PTK_COMBINE_MINIMUM, PTK_COMBINE_MAXIMUM };

/* The three types are the same, or each is float32 or of 16 bits. */
typedef struct ptk_combine_args {
    int32_t first_type, second_type, out_type;
    int32_t rule;
    int64_t divisor; /* 1 to 2^24 */
} ptk_combine_args;

/* A NaN wins, and of two equal values the first. */
#define PTK_PICK(rule, first, second)                                                                             \
    ((second) != (second) || ((rule) == PTK_COMBINE_MINIMUM ? (second) < (first) : (second) > (first)) ? (second) \
                                                                                                       : (first))

PTK_FUNCTION int64_t ptk_load_integer(PTK_IN(void, buffer), int32_t type, ptk_index at)
{
    return type == PTK_I32 ? ((PTK_GLOBAL const int32_t *)buffer)[at] : ((PTK_GLOBAL const int64_t *)buffer)[at];
}

PTK_FUNCTION void ptk_combine_integers(ptk_index i, PTK_IN(void, first), PTK_IN(void, second), PTK_OUT(void, out),
                                       ptk_combine_args a)
{
    int64_t value = ptk_load_integer(first, a.out_type, i);
    if (second) {
        const int64_t other = ptk_load_integer(second, a.out_type, i);
        if (a.rule == PTK_COMBINE_ADD)
            value = (int64_t)((uint64_t)value + (uint64_t)other);
        else if ((other < value) == (a.rule == PTK_COMBINE_MINIMUM))
            value = other;
    }
    if (a.out_type == PTK_I32)
        ((PTK_GLOBAL int32_t *)out)[i] = a.divisor > 1 ? (int32_t)value / (int32_t)a.divisor : (int32_t)value;
    else
        ((PTK_GLOBAL int64_t *)out)[i] = a.divisor > 1 ? value / a.divisor : value;
}

/* out = (first rule second) / divisor. Without `second` it divides and casts. `out` may be an operand of its type. */
PTK_KERNEL(combine, i, PTK_IN(void, first), PTK_IN(void, second), PTK_OUT(void, out), ptk_combine_args a)
{
    if (a.out_type == PTK_I32 || a.out_type == PTK_I64) {
        ptk_combine_integers(i, first, second, out, a);
    } else if (a.out_type == PTK_F64) {
#if !defined(__OPENCL_C_VERSION__) || defined(cl_khr_fp64) /* else the host refuses the launch */
        double value = ((PTK_GLOBAL const double *)first)[i];
        if (second) {
            const double other = ((PTK_GLOBAL const double *)second)[i];
            value = a.rule == PTK_COMBINE_ADD ? value + other : PTK_PICK(a.rule, value, other);
        }
        ((PTK_GLOBAL double *)out)[i] = a.divisor > 1 ? value / (double)a.divisor : value;
#endif
    } else {
        float value = ptk_load(first, a.first_type, i);
        if (second) {
            const float other = ptk_load(second, a.second_type, i);
            value = a.rule == PTK_COMBINE_ADD ? value + other : PTK_PICK(a.rule, value, other);
        }
        ptk_store(out, a.out_type, i, a.divisor > 1 ? value / (float)a.divisor : value);
    }
}

/* A block is stored as PTK_SCALED_BLOCK values in fp16, and then its scale, a power of two, in bf16. The scale puts the
 * largest finite value just under fp16's limit. The last block is filled with zeros. */
enum { PTK_SCALED_BLOCK = 64, PTK_SCALED_STRIDE = PTK_SCALED_BLOCK + 1 };

typedef struct ptk_scaled_args {
    int64_t count;
    int32_t type; /* of the plain values: float32 or of 16 bits */
    int32_t unused;
} ptk_scaled_args;

/* The power of two that takes `largest` into [2^14, 2^15), as far as it and its inverse are normal numbers. */
PTK_FUNCTION float ptk_block_scale(float largest)
{
    const int32_t exponent = (int32_t)(ptk_bits_of(largest) >> 23) - 14;
    return ptk_float_of((uint32_t)(exponent < 1 ? 1 : exponent) << 23);
}

/* Item i is a block. */
PTK_KERNEL(scaled_encode, i, PTK_IN(void, plain), PTK_OUT(uint16_t, coded), ptk_scaled_args a)
{
    const ptk_index first = i * PTK_SCALED_BLOCK;
    float largest = 0.0f;
    for (ptk_index k = 0; k < PTK_SCALED_BLOCK && first + k < a.count; k++) {
        const float size = ptk_abs(ptk_load(plain, a.type, first + k));
        largest = size > largest && size <= PTK_FLOAT_MAX ? size : largest;
    }
    const float scale = ptk_block_scale(largest), inverse = 1.0f / scale;
    for (ptk_index k = 0; k < PTK_SCALED_BLOCK; k++)
        coded[i * PTK_SCALED_STRIDE + k] =
            first + k < a.count ? ptk_to_f16(ptk_load(plain, a.type, first + k) * inverse) : 0;
    coded[i * PTK_SCALED_STRIDE + PTK_SCALED_BLOCK] = ptk_to_bf16(scale);
}

/* Item i is a value. */
PTK_KERNEL(scaled_decode, i, PTK_IN(uint16_t, coded), PTK_OUT(void, plain), ptk_scaled_args a)
{
    const ptk_index block = i / PTK_SCALED_BLOCK * PTK_SCALED_STRIDE;
    ptk_store(plain, a.type, i,
              ptk_from_f16(coded[block + i % PTK_SCALED_BLOCK]) * ptk_from_bf16(coded[block + PTK_SCALED_BLOCK]));
}
