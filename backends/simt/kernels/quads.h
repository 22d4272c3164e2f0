/* Four neighbouring values of any type in one access. With a width of 1 only the first exists, and the rest read 0. */
#pragma once

#include "backends/simt/language.h"

typedef struct __attribute__((aligned(16), may_alias)) ptk_quad {
    float at[PTK_QUAD];
} ptk_quad;

/* Four 16-bit values. As a struct of two words, nvcc would store it in two halves. */
typedef uint64_t __attribute__((may_alias)) ptk_word_pair;

enum { PTK_CHUNK_WORDS = PTK_CHUNK_BYTES / sizeof(uint32_t) };

typedef struct __attribute__((aligned(PTK_CHUNK_BYTES), may_alias)) ptk_chunk {
    uint32_t words[PTK_CHUNK_WORDS];
} ptk_chunk;

PTK_FUNCTION ptk_quad ptk_zero_quad(void)
{
    const ptk_quad zeros = {{0.0f, 0.0f, 0.0f, 0.0f}};
    return zeros;
}

/* A buffer that was left out reads as zeros. */
PTK_FUNCTION ptk_quad ptk_load_quad(PTK_IN(void, buffer), int32_t type, ptk_index at, int width)
{
    ptk_quad quad = ptk_zero_quad();
    if (!buffer)
        return quad;
    if (width == 1) {
        quad.at[0] = ptk_load(buffer, type, at);
    } else if (type == PTK_F32) {
        quad = *(PTK_GLOBAL const ptk_quad *)((PTK_GLOBAL const float *)buffer + at);
    } else {
        const ptk_word_pair pair = *(PTK_GLOBAL const ptk_word_pair *)((PTK_GLOBAL const uint16_t *)buffer + at);
        PTK_FOR (k, PTK_QUAD)
            quad.at[k] = ptk_widen(type, (uint16_t)(pair >> 16 * k));
    }
    return quad;
}

PTK_FUNCTION ptk_quad ptk_add_quads(ptk_quad a, ptk_quad b)
{
    PTK_FOR (k, PTK_QUAD)
        a.at[k] += b.at[k];
    return a;
}

/* As ptk_put. */
PTK_FUNCTION void ptk_put_quad(PTK_OUT(void, buffer), int32_t type, ptk_index at, int width, ptk_quad quad,
                               int32_t accumulate)
{
    if (!buffer)
        return;
    if (accumulate)
        quad = ptk_add_quads(ptk_load_quad(buffer, type, at, width), quad);
    if (width == 1) {
        ptk_store(buffer, type, at, quad.at[0]);
    } else if (type == PTK_F32) {
        *(PTK_GLOBAL ptk_quad *)((PTK_GLOBAL float *)buffer + at) = quad;
    } else {
        const ptk_word_pair pair =
            ptk_pack(type, quad.at[0], quad.at[1]) | (uint64_t)ptk_pack(type, quad.at[2], quad.at[3]) << 32;
        *(PTK_GLOBAL ptk_word_pair *)((PTK_GLOBAL uint16_t *)buffer + at) = pair;
    }
}

/* A subgroup's walk along a row. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define PTK_FOR_QUADS(col, cols, width) \
    for (int col = ptk_lane() * (width); (col) < (cols); (col) += PTK_LANES * (width))
/* NOLINTEND(bugprone-macro-parentheses) */
