/* The instructions that backends/cuda/dialect.h wraps, on their models. */
#pragma once

#include "emulator/executor/matrix.h"

emu_model emu_model_m8n8k4_row_col, emu_model_m8n8k4_row_row, emu_model_m8n8k4_col_col, emu_model_m8n8k4_col_row;

PTK_FUNCTION void ptx_mma_m8n8k4(float c[8], const uint32_t a[2], int a_across, const uint32_t b[2], int b_across)
{
    static const struct {
        const char *site;
        emu_model *model;
    } LAYOUTS[2][2] = {
        {{"mma.m8n8k4.row.col", emu_model_m8n8k4_row_col}, {"mma.m8n8k4.row.row", emu_model_m8n8k4_row_row}},
        {{"mma.m8n8k4.col.col", emu_model_m8n8k4_col_col}, {"mma.m8n8k4.col.row", emu_model_m8n8k4_col_row}},
    };
    emu_execute_product(LAYOUTS[!!a_across][!!b_across].site, LAYOUTS[!!a_across][!!b_across].model, c, 8, a, 2, b, 2);
}

#ifdef PTK_ASYNC_COPIES /* Ampere and later */
#include "emulator/executor/copies.h"

#define ptk_copy_async emu_copy_async
#define ptk_copies_commit emu_copies_commit
#define ptk_copies_wait emu_copies_wait

emu_model emu_model_m16n8k16_f16, emu_model_m16n8k16_bf16, emu_model_ldmatrix, emu_model_ldmatrix_transposed;

PTK_FUNCTION void ptx_mma_m16n8k16(int32_t type, float c[4], const uint32_t a[4], const uint32_t b[2])
{
    emu_execute_product("mma.m16n8k16", type == PTK_BF16 ? emu_model_m16n8k16_bf16 : emu_model_m16n8k16_f16, c, 4, a, 4,
                        b, 2);
}

/* Each lane reads the row that it names, so that sanitizers see the access as that lane's. */
PTK_FUNCTION void ptx_ldmatrix_x4(uint32_t words[4], const void *row, int transposed)
{
    uint32_t own[4];
    emu_check_shared("ldmatrix", row, sizeof own);
    memcpy(own, row, sizeof own);
    emu_execute(transposed ? "ldmatrix.trans" : "ldmatrix",
                transposed ? emu_model_ldmatrix_transposed : emu_model_ldmatrix, own);
    memcpy(words, own, sizeof own);
}
#endif
