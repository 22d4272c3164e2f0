/* AMD's matrix instructions, from chapter 7 of the CDNA 2 and CDNA 3 ISA guides, "Matrix Arithmetic Instructions", as
 * AMD's Matrix Instruction Calculator spells it out under "Register to matrix element mapping with no modifiers". With
 * n elements of an operand in each lane:
 *
 *   A       i = lane % 16                        k = n floor(lane / 16) + element
 *   B       k = n floor(lane / 16) + element     j = lane % 16
 *   C, D    i = 4 floor(lane / 16) + register    j = lane % 16 */
#include "emulator/executor/hip_instructions.h"

static inline void accumulate(void *const operands[PTK_LANES], int depth, const float *a, const float *b)
{
    float c[16][16];
    for (int lane = 0; lane < PTK_LANES; lane++)
        for (int r = 0; r < 4; r++)
            c[4 * (lane / 16) + r][lane % 16] = ((const emu_fragments *)operands[lane])->c[r];
    emu_multiply(16, 16, depth, a, b, (float *)c);
    for (int lane = 0; lane < PTK_LANES; lane++)
        for (int r = 0; r < 4; r++)
            ((emu_fragments *)operands[lane])->c[r] = c[4 * (lane / 16) + r][lane % 16];
}

/* CDNA 2 does this to the 16-bit operands of matrix instructions, whatever the mode register says. */
static inline void flush_subnormals(int32_t type, int count, uint16_t *elements)
{
    const uint16_t exponent = type == PTK_BF16 ? 0x7f80 : 0x7c00, sign = 0x8000;
    for (int i = 0; i < count; i++)
        elements[i] = elements[i] & exponent ? elements[i] : elements[i] & sign;
}

static inline emu_instruction mfma_16x16x16(void *const operands[PTK_LANES], int32_t type)
{
    uint16_t stored_a[16][16], stored_b[16][16];
    float a[16 * 16], b[16 * 16];
    for (int lane = 0; lane < PTK_LANES; lane++) {
        const emu_fragments *own = operands[lane];
        for (int element = 0; element < 4; element++) {
            stored_a[lane % 16][4 * (lane / 16) + element] = emu_element(own->a, element);
            stored_b[4 * (lane / 16) + element][lane % 16] = emu_element(own->b, element);
        }
    }
    if (emu_running_grid()->flushes_subnormals) {
        flush_subnormals(type, 16 * 16, (uint16_t *)stored_a);
        flush_subnormals(type, 16 * 16, (uint16_t *)stored_b);
    }
    emu_widen(type, 16 * 16, (const uint16_t *)stored_a, a);
    emu_widen(type, 16 * 16, (const uint16_t *)stored_b, b);
    accumulate(operands, 16, a, b);
    return type == PTK_BF16 ? EMU_MFMA_16X16X16_BF16 : EMU_MFMA_16X16X16_F16;
}

EMU_DEFINE_MODEL(16x16x16_f16, mfma_16x16x16, PTK_F16)
EMU_DEFINE_MODEL(16x16x16_bf16, mfma_16x16x16, PTK_BF16)

__attribute__((flatten)) emu_instruction emu_model_16x16x4_f32(void *const operands[PTK_LANES])
{
    float a[16][4], b[4][16];
    for (int lane = 0; lane < PTK_LANES; lane++) {
        const emu_fragments *own = operands[lane];
        a[lane % 16][lane / 16] = ptk_float_of(own->a[0]);
        b[lane / 16][lane % 16] = ptk_float_of(own->b[0]);
    }
    accumulate(operands, 4, (const float *)a, (const float *)b);
    return EMU_MFMA_16X16X4_F32;
}
