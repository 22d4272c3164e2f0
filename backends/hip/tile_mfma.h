/* The tile on AMD's matrix cores, in every type. MFMA gives a lane four rows of one column. With the operands swapped
 * it computes the transpose, so a lane has four columns of one row: the layout of a left operand. */
#pragma once

enum { PTK_TILE_DEPTH = 16, PTK_OWN_ROWS = 1, PTK_OWN_COLS = 4, PTK_ROW_PARTNERS = 16 | 32 };

typedef struct ptk_tile {
    float at[PTK_OWN_ROWS][PTK_OWN_COLS];
} ptk_tile;

/* Four elements of one row. */
typedef struct __attribute__((aligned(4 * sizeof(ptk_element)), may_alias)) ptk_left {
    uint32_t words[4 * sizeof(ptk_element) / sizeof(uint32_t)];
} ptk_left, ptk_right;

PTK_FUNCTION int ptk_own_row(int r)
{
    return ptk_lane() % 16 + r;
}

PTK_FUNCTION int ptk_own_col(int c)
{
    return ptk_lane() / 16 * 4 + c;
}

PTK_FUNCTION ptk_left ptk_load_left(PTK_OPERAND)
{
    if (!across)
        return *(const ptk_left *)(corner + ptk_own_row(0) * stride + ptk_own_col(0));
    const ptk_element *first = corner + ptk_own_col(0) * stride + ptk_own_row(0);
    ptk_left operand;
#ifdef PTK_IMAGE_fp32
    PTK_FOR (w, 4)
        operand.words[w] = ptk_bits_of(first[w * stride]);
#else
    PTK_FOR (w, 2)
        operand.words[w] = first[2 * w * stride] | (uint32_t)first[(2 * w + 1) * stride] << 16;
#endif
    return operand;
}

#define ptk_load_right ptk_load_left

PTK_FUNCTION ptk_left ptk_tile_as_left(const ptk_tile *tile, int step)
{
    (void)step;
    ptk_left left;
#ifdef PTK_IMAGE_fp32
    PTK_FOR (w, 4)
        left.words[w] = ptk_bits_of(tile->at[0][w]);
#else
    PTK_FOR (w, 2)
        left.words[w] = ptk_pack(PTK_ELEMENT_TYPE, tile->at[0][2 * w], tile->at[0][2 * w + 1]);
#endif
    return left;
}

PTK_FUNCTION void ptk_multiply(ptk_tile *tile, const ptk_left *left, const ptk_right *right)
{
#ifdef PTK_IMAGE_fp32
    /* Each instruction takes every fourth depth, which changes only the order of the sum. */
    PTK_FOR (w, 4)
        amd_mfma_16x16x4_f32(tile->at[0], ptk_float_of(right->words[w]), ptk_float_of(left->words[w]));
#else
    amd_mfma_16x16x16(PTK_ELEMENT_TYPE, tile->at[0], right->words, left->words);
#endif
}
