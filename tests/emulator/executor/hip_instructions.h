/* The instructions that backends/hip/dialect.h wraps, on their models. */
#pragma once

#include "emulator/executor/matrix.h"

emu_model emu_model_16x16x16_f16, emu_model_16x16x16_bf16, emu_model_16x16x4_f32;

PTK_FUNCTION void amd_mfma_16x16x16(int32_t type, float c[4], const uint32_t a[2], const uint32_t b[2])
{
    emu_execute_product("v_mfma_f32_16x16x16", type == PTK_BF16 ? emu_model_16x16x16_bf16 : emu_model_16x16x16_f16, c,
                        4, a, 2, b, 2);
}

PTK_FUNCTION void amd_mfma_16x16x4_f32(float c[4], float a, float b)
{
    emu_execute_product("v_mfma_f32_16x16x4", emu_model_16x16x4_f32, c, 4, &a, 1, &b, 1);
}
