/* Element types. Kernels compute in float32 and learn each buffer's type at run time, so none exists twice. */
#pragma once

#include "ops/halves.h"

typedef enum ptk_dtype { PTK_F32, PTK_BF16, PTK_F16, PTK_I32, PTK_F64, PTK_I64 } ptk_dtype;

PTK_FUNCTION int32_t ptk_is_16_bit(int32_t type)
{
    return type == PTK_BF16 || type == PTK_F16;
}

/* These three take a 16-bit type. */
PTK_FUNCTION float ptk_widen(int32_t type, uint16_t stored)
{
    return type == PTK_BF16 ? ptk_from_bf16(stored) : ptk_from_f16(stored);
}

PTK_FUNCTION uint16_t ptk_narrow(int32_t type, float value)
{
    return type == PTK_BF16 ? ptk_to_bf16(value) : ptk_to_f16(value);
}

PTK_FUNCTION uint32_t ptk_narrow_pair(int32_t type, float low, float high)
{
    return ptk_narrow(type, low) | (uint32_t)ptk_narrow(type, high) << 16;
}

PTK_FUNCTION float ptk_round_to(int32_t type, float value)
{
    return ptk_is_16_bit(type) ? ptk_widen(type, ptk_narrow(type, value)) : value;
}

PTK_FUNCTION float ptk_load(PTK_IN(void, buffer), int32_t type, ptk_index at)
{
    if (ptk_is_16_bit(type))
        return ptk_widen(type, ((PTK_GLOBAL const uint16_t *)buffer)[at]);
    return ((PTK_GLOBAL const float *)buffer)[at];
}

PTK_FUNCTION void ptk_store(PTK_OUT(void, buffer), int32_t type, ptk_index at, float value)
{
    if (ptk_is_16_bit(type))
        ((PTK_GLOBAL uint16_t *)buffer)[at] = ptk_narrow(type, value);
    else
        ((PTK_GLOBAL float *)buffer)[at] = value;
}

/* Bit `input` of a backward kernel's `accumulate` is set when that input's gradient already holds a part. */
#define PTK_ACCUMULATES(args, input) (((args).accumulate >> (input)) & 1)

/* Writes a gradient or adds to it. Does nothing if it was left out. */
PTK_FUNCTION void ptk_put(PTK_OUT(void, buffer), int32_t type, ptk_index at, float value, int32_t accumulate)
{
    if (buffer)
        ptk_store(buffer, type, at, accumulate ? ptk_load(buffer, type, at) + value : value);
}

PTK_FUNCTION float ptk_dot(PTK_IN(void, a), int32_t a_type, ptk_index a_at, PTK_IN(void, b), int32_t b_type,
                           ptk_index b_at, ptk_index count)
{
    float sum = 0.0f;
    for (ptk_index k = 0; k < count; k++)
        sum += ptk_load(a, a_type, a_at + k) * ptk_load(b, b_type, b_at + k);
    return sum;
}
