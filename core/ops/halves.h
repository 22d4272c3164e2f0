/* The two 16-bit formats, held as integers. Narrowing rounds to nearest, ties to even, and NaN stays NaN. */
#pragma once

#include "ops/language.h"

typedef union ptk_float_bits {
    float value;
    uint32_t bits;
} ptk_float_bits;

PTK_FUNCTION uint32_t ptk_bits_of(float value)
{
    ptk_float_bits both;
    both.value = value;
    return both.bits;
}

PTK_FUNCTION float ptk_float_of(uint32_t bits)
{
    ptk_float_bits both;
    both.bits = bits;
    return both.value;
}

PTK_FUNCTION float ptk_from_bf16(uint16_t stored)
{
    return ptk_float_of((uint32_t)stored << 16);
}

PTK_FUNCTION uint16_t ptk_to_bf16(float value)
{
    const uint32_t bits = ptk_bits_of(value);
    if ((bits & 0x7fffffffu) > 0x7f800000u)
        return 0x7fc0;
    return (uint16_t)((bits + 0x7fffu + ((bits >> 16) & 1u)) >> 16);
}

PTK_FUNCTION float ptk_from_f16(uint16_t stored)
{
#if defined(__HIP__)
    return (float)__builtin_bit_cast(_Float16, stored);
#elif defined(__CUDACC__)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(stored));
    return value;
#else
    const uint32_t sign = (uint32_t)(stored & 0x8000u) << 16, size = stored & 0x7fffu;
    if (size < 0x400u)
        return ptk_float_of(sign | ptk_bits_of((float)size * 0x1p-24f));
    return ptk_float_of(sign | (size >= 0x7c00u ? size << 13 | 0x7f800000u : (size << 13) + (112u << 23)));
#endif
}

/* From 65,520 on, the result is infinite. */
PTK_FUNCTION uint16_t ptk_to_f16(float value)
{
#if defined(__HIP__)
    return __builtin_bit_cast(uint16_t, (_Float16)value);
#elif defined(__CUDACC__)
    uint16_t stored;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(stored) : "f"(value));
    return stored;
#else
    const uint32_t sign = ptk_bits_of(value) >> 16 & 0x8000u, size = ptk_bits_of(value) & 0x7fffffffu;
    if (size >= ptk_bits_of(65520.0f))
        return (uint16_t)(sign | (size > 0x7f800000u ? 0x7e00u : 0x7c00u));
    /* Floats next to one half are as far apart as subnormal results, so the addition rounds. */
    if (size < ptk_bits_of(0x1p-14f))
        return (uint16_t)(sign | (ptk_bits_of(ptk_float_of(size) + 0.5f) - ptk_bits_of(0.5f)));
    return (uint16_t)(sign | (size - (112u << 23) + 0xfffu + ((size >> 13) & 1u)) >> 13);
#endif
}
