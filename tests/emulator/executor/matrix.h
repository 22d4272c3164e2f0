/* What the models of matrix instructions share. Each gathers whole matrices from the lanes' registers, multiplies them
 * here, and deals out the result. Sums are float32, in order of depth; hardware does not say in which order it adds. */
#pragma once

#include "emulator/executor/thread.h"

#include <string.h>

/* A lane's registers, of which an instruction uses the first few. */
typedef struct emu_fragments {
    float c[8];
    uint32_t a[4], b[2];
} emu_fragments;

static inline void emu_execute_product(const char *site, emu_model *model, float *c, size_t c_count, const void *a,
                                       size_t a_words, const void *b, size_t b_words)
{
    emu_fragments own;
    memcpy(own.c, c, c_count * sizeof *c);
    memcpy(own.a, a, a_words * sizeof *own.a);
    memcpy(own.b, b, b_words * sizeof *own.b);
    emu_execute(site, model, &own);
    memcpy(c, own.c, c_count * sizeof *c);
}

/* Registers hold 16-bit elements from low to high. */
static inline uint16_t emu_element(const uint32_t *words, int i)
{
    return (uint16_t)(words[i / 2] >> i % 2 * 16);
}

static inline void emu_widen(int32_t type, int count, const uint16_t *restrict from, float *restrict to)
{
    for (int i = 0; i < count; i++)
        to[i] = type == PTK_BF16 ? ptk_from_bf16(from[i]) : ptk_from_f16(from[i]);
}

/* c[rows, cols] += a[rows, depth] b[depth, cols] */
static inline void emu_multiply(int rows, int cols, int depth, const float *restrict a, const float *restrict b,
                                float *restrict c)
{
    for (int k = 0; k < depth; k++)
        for (int i = 0; i < rows; i++)
#pragma GCC unroll 1 /* so that this is the loop that becomes vectors */
            for (int j = 0; j < cols; j++)
                c[i * cols + j] = fmaf(a[i * depth + k], b[k * cols + j], c[i * cols + j]);
}

/* A variant of an instruction, with its choices folded in. */
#define EMU_DEFINE_MODEL(variant, instruction, ...)                                               \
    __attribute__((flatten)) emu_instruction emu_model_##variant(void *const operands[PTK_LANES]) \
    {                                                                                             \
        return instruction(operands, __VA_ARGS__);                                                \
    }
