/* NVIDIA's matrix instructions, from the PTX ISA, release 9. The formulas and their names are the manual's. */
#include "emulator/executor/cuda_instructions.h"

typedef struct place {
    int row, col;
} place;

/* 9.7.14.5.1, "Matrix Fragments for mma.m8n8k4 with .f16 floating point type". Computation n belongs to lanes 4 n to
 * 4 n + 3, its low group, and to the high group 16 lanes on. */
static inline int computation_of(int lane)
{
    return lane % 16 / 4;
}

static inline int high_group_shift(int lane)
{
    return lane < 16 ? 0 : 4;
}

static inline place m8n8k4_a(int lane, int i, bool is_row_major)
{
    return is_row_major ? (place){lane % 4 + high_group_shift(lane), i} : (place){i + high_group_shift(lane), lane % 4};
}

static inline place m8n8k4_b(int lane, int i, bool is_row_major)
{
    return is_row_major ? (place){lane % 4, i + high_group_shift(lane)} : (place){i, lane % 4 + high_group_shift(lane)};
}

static inline place m8n8k4_c(int lane, int i)
{
    return (place){(lane & 1) + (i & 2) + high_group_shift(lane), (i & 4) + (lane & 2) + (i & 1)};
}

#define AT(matrix, where) (matrix)[(where).row][(where).col]

static inline emu_instruction m8n8k4(void *const operands[PTK_LANES], bool a_is_row_major, bool b_is_row_major)
{
    uint16_t stored_a[4][8][4], stored_b[4][4][8];
    float a[4][8][4], b[4][4][8], c[4][8][8];
    for (int lane = 0; lane < PTK_LANES; lane++) {
        const emu_fragments *own = operands[lane];
        const int n = computation_of(lane);
        for (int i = 0; i < 4; i++) {
            AT(stored_a[n], m8n8k4_a(lane, i, a_is_row_major)) = emu_element(own->a, i);
            AT(stored_b[n], m8n8k4_b(lane, i, b_is_row_major)) = emu_element(own->b, i);
        }
        for (int i = 0; i < 8; i++)
            AT(c[n], m8n8k4_c(lane, i)) = own->c[i];
    }
    emu_widen(PTK_F16, 4 * 8 * 4, (const uint16_t *)stored_a, (float *)a);
    emu_widen(PTK_F16, 4 * 4 * 8, (const uint16_t *)stored_b, (float *)b);
    for (int n = 0; n < 4; n++)
        emu_multiply(8, 8, 4, (const float *)a[n], (const float *)b[n], (float *)c[n]);
    for (int lane = 0; lane < PTK_LANES; lane++)
        for (int i = 0; i < 8; i++)
            ((emu_fragments *)operands[lane])->c[i] = AT(c[computation_of(lane)], m8n8k4_c(lane, i));
    return EMU_MMA_M8N8K4;
}

EMU_DEFINE_MODEL(m8n8k4_row_col, m8n8k4, true, false)
EMU_DEFINE_MODEL(m8n8k4_row_row, m8n8k4, true, true)
EMU_DEFINE_MODEL(m8n8k4_col_col, m8n8k4, false, false)
EMU_DEFINE_MODEL(m8n8k4_col_row, m8n8k4, false, true)

#ifdef PTK_ASYNC_COPIES
/* 9.7.14.5.8, "Matrix Fragments for mma.m16n8k16 with floating point type". */
static inline int group_id(int lane)
{
    return lane >> 2;
}

static inline int thread_in_group(int lane)
{
    return lane % 4;
}

static inline place m16n8k16_a(int lane, int i)
{
    const bool is_upper = i < 2 || (4 <= i && i < 6);
    return (place){group_id(lane) + (is_upper ? 0 : 8), thread_in_group(lane) * 2 + (i & 1) + (i < 4 ? 0 : 8)};
}

static inline place m16n8k16_b(int lane, int i)
{
    return (place){thread_in_group(lane) * 2 + (i & 1) + (i < 2 ? 0 : 8), group_id(lane)};
}

static inline place m16n8k16_c(int lane, int i)
{
    return (place){group_id(lane) + (i < 2 ? 0 : 8), thread_in_group(lane) * 2 + (i & 1)};
}

static inline emu_instruction m16n8k16(void *const operands[PTK_LANES], int32_t type)
{
    uint16_t stored_a[16][16], stored_b[16][8];
    float a[16][16], b[16][8], c[16][8];
    for (int lane = 0; lane < PTK_LANES; lane++) {
        const emu_fragments *own = operands[lane];
        for (int i = 0; i < 8; i++)
            AT(stored_a, m16n8k16_a(lane, i)) = emu_element(own->a, i);
        for (int i = 0; i < 4; i++) {
            AT(stored_b, m16n8k16_b(lane, i)) = emu_element(own->b, i);
            AT(c, m16n8k16_c(lane, i)) = own->c[i];
        }
    }
    emu_widen(type, 16 * 16, (const uint16_t *)stored_a, (float *)a);
    emu_widen(type, 16 * 8, (const uint16_t *)stored_b, (float *)b);
    emu_multiply(16, 8, 16, (const float *)a, (const float *)b, (float *)c);
    for (int lane = 0; lane < PTK_LANES; lane++)
        for (int i = 0; i < 4; i++)
            ((emu_fragments *)operands[lane])->c[i] = AT(c, m16n8k16_c(lane, i));
    return type == PTK_BF16 ? EMU_MMA_M16N8K16_BF16 : EMU_MMA_M16N8K16_F16;
}

EMU_DEFINE_MODEL(m16n8k16_f16, m16n8k16, PTK_F16)
EMU_DEFINE_MODEL(m16n8k16_bf16, m16n8k16, PTK_BF16)

/* 9.7.14.5.15, "Warp-level matrix load instruction: ldmatrix". Lanes 8 m to 8 m + 7 name the rows of matrix m. Four
 * consecutive lanes receive a row of it in their register m, or with .trans a column. */
static inline emu_instruction ldmatrix(void *const operands[PTK_LANES], bool is_transposed)
{
    uint16_t matrices[4][8][8];
    for (int lane = 0; lane < PTK_LANES; lane++)
        memcpy(matrices[lane / 8][lane % 8], operands[lane], sizeof matrices[0][0]);
    for (int lane = 0; lane < PTK_LANES; lane++) {
        const int line = lane / 4, first = lane % 4 * 2;
        uint32_t *registers = operands[lane];
        for (int m = 0; m < 4; m++)
            registers[m] = is_transposed ? matrices[m][first][line] | (uint32_t)matrices[m][first + 1][line] << 16
                                         : matrices[m][line][first] | (uint32_t)matrices[m][line][first + 1] << 16;
    }
    return is_transposed ? EMU_LDMATRIX_TRANSPOSED : EMU_LDMATRIX;
}

EMU_DEFINE_MODEL(ldmatrix, ldmatrix, false)
EMU_DEFINE_MODEL(ldmatrix_transposed, ldmatrix, true)
#endif
