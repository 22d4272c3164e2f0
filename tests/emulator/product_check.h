/* Checks a matrix instruction against a plain product. The models go from a lane's register to a matrix entry, by the
 * manuals' formulas. A layout here goes the other way, as their figures do. */
#pragma once

#include "test_kernels.h"

typedef struct holder {
    int lane, element;
} holder;

/* Which lane holds entry [row, col] of one of the instruction's independent products, and as which of its elements. */
typedef holder layout(int product, int row, int col);

typedef struct instruction_shape {
    int products, rows, cols, depth;
    int32_t type;
    layout *a, *b, *c;
} instruction_shape;

static struct lane_registers {
    uint32_t a[4], b[2];
    float c[8];
} registers[PTK_LANES];

/* Small whole numbers, whose products and sums are exact in every type. */
static inline float draw_entry(void)
{
    static uint32_t state = 1;
    state = state * 1664525u + 1013904223u;
    return (float)(state >> 27) - 16.0f;
}

static inline void set_element(uint32_t *words, int32_t type, int element, float value)
{
    const int shift = element % 2 * 16;
    if (type == PTK_F32)
        words[element] = ptk_bits_of(value);
    else
        words[element / 2] = (words[element / 2] & ~(0xffffu << shift)) | ptk_narrow_pair(type, value, 0.0f) << shift;
}

/* `kernel` executes the instruction once on `registers`, in its first subgroup. */
static inline void check_product(instruction_shape s, void (*kernel)(const void *), emu_instruction counted_as)
{
    enum { MOST = 16 };
    float expected[4][MOST][MOST], a[MOST][MOST], b[MOST][MOST];
    for (int p = 0; p < s.products; p++) {
        for (int k = 0; k < s.depth; k++) {
            for (int i = 0; i < s.rows; i++)
                set_element(registers[s.a(p, i, k).lane].a, s.type, s.a(p, i, k).element, a[i][k] = draw_entry());
            for (int j = 0; j < s.cols; j++)
                set_element(registers[s.b(p, k, j).lane].b, s.type, s.b(p, k, j).element, b[k][j] = draw_entry());
        }
        for (int i = 0; i < s.rows; i++)
            for (int j = 0; j < s.cols; j++) {
                expected[p][i][j] = registers[s.c(p, i, j).lane].c[s.c(p, i, j).element] = draw_entry();
                for (int k = 0; k < s.depth; k++)
                    expected[p][i][j] += a[i][k] * b[k][j];
            }
    }
    assert_int_equal(run_kernel(kernel, 1, 0).executions[counted_as], 1);
    for (int p = 0; p < s.products; p++)
        for (int i = 0; i < s.rows; i++)
            for (int j = 0; j < s.cols; j++)
                assert_near(registers[s.c(p, i, j).lane].c[s.c(p, i, j).element], expected[p][i][j], 0);
}
