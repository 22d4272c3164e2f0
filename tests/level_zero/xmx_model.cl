/* Intel's matrix instruction on 16 lanes, as its extension describes it. Kernels that pass on this agree with that text,
 * which does not show that they agree with the hardware. */
#include "ops/storage.h"

static float8 multiply(int type, short8 a, int8 b, float8 sums)
{
    const uint4 column = as_uint4(a);
#pragma unroll 1
    for (int step = 0; step < 16 * 4; step++) {
        const int k = step / 4, pair = step % 4;
        const uint rows = sub_group_shuffle(column[pair], (uint)k);
        const float own = ptk_widen(type, (ushort)((uint)b[k / 2] >> 16 * (k % 2)));
        sums[2 * pair] = fma(ptk_widen(type, (ushort)rows), own, sums[2 * pair]);
        sums[2 * pair + 1] = fma(ptk_widen(type, (ushort)(rows >> 16)), own, sums[2 * pair + 1]);
    }
    return sums;
}

__attribute__((overloadable)) float8 intel_sub_group_f16_f16_matrix_mad_k16(short8 a, int8 b, float8 sums)
{
    return multiply(PTK_F16, a, b, sums);
}

__attribute__((overloadable)) float8 intel_sub_group_bf16_bf16_matrix_mad_k16(short8 a, int8 b, float8 sums)
{
    return multiply(PTK_BF16, a, b, sums);
}
