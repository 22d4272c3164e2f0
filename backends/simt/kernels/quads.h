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

/* A quad as it is stored. Nothing waits for its load until it is opened, so several can be in flight. */
typedef struct ptk_sealed_quad {
    ptk_quad floats;
    uint64_t halves;
} ptk_sealed_quad;

/* It is zeros unless it `exists`. */
PTK_FUNCTION ptk_sealed_quad ptk_fetch_quad(PTK_IN(void, buffer), int32_t type, ptk_index at, int width, int exists)
{
    ptk_sealed_quad sealed = {ptk_zero_quad(), 0};
    if (exists && type == PTK_F32 && width == 1)
        sealed.floats.at[0] = ((PTK_GLOBAL const float *)buffer)[at];
    else if (exists && type == PTK_F32)
        sealed.floats = *(PTK_GLOBAL const ptk_quad *)((PTK_GLOBAL const float *)buffer + at);
    else if (exists && width == 1)
        sealed.halves = ((PTK_GLOBAL const uint16_t *)buffer)[at];
    else if (exists)
        sealed.halves = *(PTK_GLOBAL const ptk_word_pair *)((PTK_GLOBAL const uint16_t *)buffer + at);
    return sealed;
}

PTK_FUNCTION ptk_quad ptk_open_quad(ptk_sealed_quad sealed, int32_t type)
{
    if (type != PTK_F32)
        PTK_FOR (k, PTK_QUAD)
            sealed.floats.at[k] = ptk_widen(type, (uint16_t)(sealed.halves >> 16 * k));
    return sealed.floats;
}

/* A buffer that was left out reads as zeros. */
PTK_FUNCTION ptk_quad ptk_load_quad(PTK_IN(void, buffer), int32_t type, ptk_index at, int width)
{
    return ptk_open_quad(ptk_fetch_quad(buffer, type, at, width, buffer != 0), type);
}

PTK_FUNCTION ptk_quad ptk_add_quads(ptk_quad a, ptk_quad b)
{
    PTK_FOR (k, PTK_QUAD)
        a.at[k] += b.at[k];
    return a;
}

PTK_FUNCTION ptk_quad ptk_multiply_quads(ptk_quad a, ptk_quad b)
{
    PTK_FOR (k, PTK_QUAD)
        a.at[k] *= b.at[k];
    return a;
}

PTK_FUNCTION void ptk_store_quad(PTK_OUT(void, buffer), int32_t type, ptk_index at, int width, ptk_quad quad)
{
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

/* As ptk_put. */
PTK_FUNCTION void ptk_put_quad(PTK_OUT(void, buffer), int32_t type, ptk_index at, int width, ptk_quad quad,
                               int32_t accumulate)
{
    if (buffer)
        ptk_store_quad(buffer, type, at, width,
                       accumulate ? ptk_add_quads(ptk_load_quad(buffer, type, at, width), quad) : quad);
}

/* Two neighbouring values. */
typedef struct __attribute__((aligned(8), may_alias)) ptk_pair {
    float at[2];
} ptk_pair;

typedef uint32_t __attribute__((may_alias)) ptk_word;

PTK_FUNCTION ptk_pair ptk_load_pair(PTK_IN(void, buffer), int32_t type, ptk_index at)
{
    if (type == PTK_F32)
        return *(PTK_GLOBAL const ptk_pair *)((PTK_GLOBAL const float *)buffer + at);
    const uint32_t word = *(PTK_GLOBAL const ptk_word *)((PTK_GLOBAL const uint16_t *)buffer + at);
    const ptk_pair pair = {{ptk_widen(type, (uint16_t)word), ptk_widen(type, (uint16_t)(word >> 16))}};
    return pair;
}

PTK_FUNCTION void ptk_store_pair(PTK_OUT(void, buffer), int32_t type, ptk_index at, ptk_pair pair)
{
    if (type == PTK_F32)
        *(PTK_GLOBAL ptk_pair *)((PTK_GLOBAL float *)buffer + at) = pair;
    else
        *(PTK_GLOBAL ptk_word *)((PTK_GLOBAL uint16_t *)buffer + at) = ptk_pack(type, pair.at[0], pair.at[1]);
}

/* Adds up the quads of the threads whose numbers are equal modulo `across`, a power of two within a subgroup. The first
 * `across` threads get the totals. `room` has `across` quads for each subgroup, and serves one call. */
PTK_FUNCTION ptk_quad ptk_group_sum(PTK_LOCAL ptk_quad *room, ptk_quad own, int across)
{
    PTK_FOR (k, PTK_QUAD)
        own.at[k] = ptk_lanes_sum(own.at[k], PTK_LANES - across);
    if (ptk_lane() < across)
        room[ptk_subgroup() * across + ptk_lane()] = own;
    ptk_barrier();
    if (ptk_thread() < across)
        PTK_FOR (other, PTK_SUBGROUPS - 1)
            own = ptk_add_quads(own, room[(other + 1) * across + ptk_thread()]);
    return own;
}

/* The group prefetches some rows of a matrix, if it is there, or at least the start of each. */
PTK_FUNCTION void ptk_prefetch_rows(PTK_IN(void, buffer), int32_t type, ptk_index first, int stride, int rows, int cols)
{
    enum { LINE_BYTES = 128, LINES_ACROSS = 4 };
    const int size = ptk_is_16_bit(type) ? 2 : 4, byte = ptk_thread() % LINES_ACROSS * LINE_BYTES;
    PTK_ROLLED
    for (int row = ptk_thread() / LINES_ACROSS; row < rows && buffer && byte < cols * size;
         row += PTK_GROUP_SIZE / LINES_ACROSS)
        ptk_prefetch((PTK_GLOBAL const char *)buffer + (first + (ptk_index)row * stride) * size + byte);
}

/* A subgroup's walk along a row. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration */
#define PTK_FOR_QUADS(col, cols, width) \
    for (int col = ptk_lane() * (width); (col) < (cols); (col) += PTK_LANES * (width))
/* NOLINTEND(bugprone-macro-parentheses) */
