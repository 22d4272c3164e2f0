/* The tile on Ampere and later: two mma.m16n8k16 side by side, fed by ldmatrix. Sums and left operands have the same
 * layout, so one becomes the other within each lane. */
#pragma once

enum { PTK_TILE_DEPTH = 16, PTK_OWN_ROWS = 2, PTK_OWN_COLS = 4, PTK_ROW_PARTNERS = 1 | 2 };

typedef struct ptk_tile {
    float at[PTK_OWN_ROWS][PTK_OWN_COLS];
} ptk_tile;

/* A word from each 8 x 8 quarter. */
typedef struct ptk_left {
    uint32_t words[4];
} ptk_left, ptk_right;

PTK_FUNCTION int ptk_own_row(int r)
{
    return ptk_lane() / 4 + 8 * r;
}

PTK_FUNCTION int ptk_own_col(int c)
{
    return ptk_lane() % 4 * 2 + c % 2 + 8 * (c / 2);
}

/* Eight lanes name the lines of each quarter. This lane's starts at entry [i, k]. */
PTK_FUNCTION ptk_left load_quarters(PTK_OPERAND, int i, int k)
{
    const int line = ptk_lane() % 8;
    ptk_left operand;
    ptx_ldmatrix_x4(operand.words, across ? corner + (k + line) * stride + i : corner + (i + line) * stride + k,
                    across);
    return operand;
}

PTK_FUNCTION ptk_left ptk_load_left(PTK_OPERAND)
{
    return load_quarters(corner, stride, across, ptk_lane() & 8, ptk_lane() / 16 * 8);
}

PTK_FUNCTION ptk_right ptk_load_right(PTK_OPERAND)
{
    return load_quarters(corner, stride, across, ptk_lane() / 16 * 8, ptk_lane() & 8);
}

#define PTK_TILE_SWIZZLES

/* The operand whose entry [0, 0] is the panel's [i, k]. Both are multiples of a tile. */
PTK_FUNCTION ptk_left ptk_load_swizzled(PTK_OPERAND, int i, int k, int is_right)
{
    const int line = ptk_lane() % 8, first = ptk_lane() & 8, second = ptk_lane() / 16 * 8;
    i += is_right ? second : first;
    k += is_right ? first : second;
    ptk_left operand;
    ptx_ldmatrix_x4(operand.words,
                    corner + ((across ? k : i) + line) * stride + ptk_swizzle(line, across ? i : k, stride), across);
    return operand;
}

PTK_FUNCTION ptk_left ptk_tile_as_left(const ptk_tile *tile, int step)
{
    (void)step;
    ptk_left left;
    PTK_FOR (side, 2)
        PTK_FOR (r, PTK_OWN_ROWS)
            left.words[2 * side + r] = ptk_pack(PTK_ELEMENT_TYPE, tile->at[r][2 * side], tile->at[r][2 * side + 1]);
    return left;
}

PTK_FUNCTION void ptk_multiply(ptk_tile *tile, const ptk_left *left, const ptk_right *right)
{
    PTK_FOR (side, 2) {
        float sums[4];
        PTK_FOR (i, 4)
            sums[i] = tile->at[i / 2][2 * side + i % 2];
        ptx_mma_m16n8k16(PTK_ELEMENT_TYPE, sums, left->words, right->words + 2 * side);
        PTK_FOR (i, 4)
            tile->at[i / 2][2 * side + i % 2] = sums[i];
    }
}
