/* The tile on Volta. One mma.m8n8k4 is four products of 8 x 8, each by eight lanes; here they are the tile's quarters.
 * It is the instruction that wmma compiles to, but unlike wmma it has a documented layout, so that scores can stay in
 * registers. */
#pragma once

/* What the bits of a lane's number choose. */
enum { ODD_ROWS = 1, LATER_PAIR = 2, LOWER_QUARTER = 4, RIGHT_QUARTER = 8, LATER_FOUR = 16 };
enum { PTK_TILE_DEPTH = 16, PTK_OWN_ROWS = 2, PTK_OWN_COLS = 4, PTK_ROW_PARTNERS = LATER_PAIR | RIGHT_QUARTER };

typedef struct ptk_tile {
    float at[PTK_OWN_ROWS][PTK_OWN_COLS];
} ptk_tile;

/* Two words for each of four instructions. `across` is known at compile time, and takes no register. */
typedef struct ptk_left {
    uint32_t words[8];
    int across;
} ptk_left, ptk_right;

PTK_FUNCTION int lane_has(int bit)
{
    return (ptk_lane() & bit) != 0;
}

PTK_FUNCTION int ptk_own_row(int r)
{
    return 8 * lane_has(LOWER_QUARTER) + 4 * lane_has(LATER_FOUR) + 2 * r + lane_has(ODD_ROWS);
}

PTK_FUNCTION int ptk_own_col(int c)
{
    return 8 * lane_has(RIGHT_QUARTER) + 4 * (c / 2) + 2 * lane_has(LATER_PAIR) + c % 2;
}

/* A lane takes one whole row of its four. Across, it takes all four at every fourth depth. */
PTK_FUNCTION ptk_left load_operand(PTK_OPERAND, int quarter_bit)
{
    const int first = 8 * lane_has(quarter_bit) + 4 * lane_has(LATER_FOUR), own = ptk_lane() % 4;
    ptk_left operand;
    operand.across = across;
    if (across) {
        PTK_FOR (step, 4) {
            const ptk_word_pair pair = *(const ptk_word_pair *)(corner + (4 * step + own) * stride + first);
            PTK_FOR (w, 2)
                operand.words[2 * step + w] = (uint32_t)(pair >> 32 * w);
        }
    } else {
        PTK_FOR (side, 2) {
            const ptk_chunk chunk = *(const ptk_chunk *)(corner + (first + own) * stride + 8 * side);
            PTK_FOR (w, 4)
                operand.words[4 * side + w] = chunk.words[w];
        }
    }
    return operand;
}

PTK_FUNCTION ptk_left ptk_load_left(PTK_OPERAND)
{
    return load_operand(corner, stride, across, LOWER_QUARTER);
}

PTK_FUNCTION ptk_right ptk_load_right(PTK_OPERAND)
{
    return load_operand(corner, stride, across, RIGHT_QUARTER);
}

/* A lane has a quarter of two rows and needs all of one. It trades the other row away, and then copies the rest. */
PTK_FUNCTION ptk_left ptk_tile_as_left(const ptk_tile *tile, int step)
{
    (void)step;
    const int is_later = lane_has(LATER_PAIR), is_right = lane_has(RIGHT_QUARTER);
    uint32_t quarter[4];
    PTK_FOR (four, 2) {
        const uint32_t upper = ptk_pack(PTK_ELEMENT_TYPE, tile->at[0][2 * four], tile->at[0][2 * four + 1]);
        const uint32_t lower = ptk_pack(PTK_ELEMENT_TYPE, tile->at[1][2 * four], tile->at[1][2 * four + 1]);
        const uint32_t traded = ptk_shuffle_bits(is_later ? upper : lower, ptk_lane() ^ LATER_PAIR);
        quarter[2 * four] = is_later ? traded : upper;
        quarter[2 * four + 1] = is_later ? lower : traded;
    }
    ptk_left left;
    left.across = 0;
    PTK_FOR (w, 4) {
        const uint32_t other = ptk_shuffle_bits(quarter[w], ptk_lane() ^ RIGHT_QUARTER);
        left.words[w] = is_right ? other : quarter[w];
        left.words[4 + w] = is_right ? quarter[w] : other;
    }
    return left;
}

PTK_FUNCTION void ptk_multiply(ptk_tile *tile, const ptk_left *left, const ptk_right *right)
{
    float sums[8];
    PTK_FOR_OWN (r, c)
        sums[4 * (c / 2) + 2 * r + c % 2] = tile->at[r][c];
    PTK_FOR (step, 4)
        ptx_mma_m8n8k4(sums, left->words + 2 * step, left->across, right->words + 2 * step, right->across);
    PTK_FOR_OWN (r, c)
        tile->at[r][c] = sums[4 * (c / 2) + 2 * r + c % 2];
}
