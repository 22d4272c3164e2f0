/* The tile as plain multiply-adds, for any width up to 64. It serves float32 where matrix units would round it. */
#pragma once

enum { PTK_TILE_DEPTH = 4, PTK_OWN_COLS = PTK_LANES < 4 ? PTK_TILE / PTK_LANES : 4 };
enum { LANES_IN_ROW = PTK_TILE / PTK_OWN_COLS, PTK_ROW_PARTNERS = LANES_IN_ROW - 1 };
enum { PTK_OWN_ROWS = PTK_TILE * LANES_IN_ROW / PTK_LANES };

typedef struct ptk_tile {
    float at[PTK_OWN_ROWS][PTK_OWN_COLS];
} ptk_tile;

typedef struct ptk_left {
    float at[PTK_OWN_ROWS][PTK_TILE_DEPTH];
} ptk_left;

typedef struct ptk_right {
    float at[PTK_OWN_COLS][PTK_TILE_DEPTH];
} ptk_right;

PTK_FUNCTION int ptk_own_row(int r)
{
    return ptk_lane() / LANES_IN_ROW + r * (PTK_TILE / PTK_OWN_ROWS);
}

PTK_FUNCTION int ptk_own_col(int c)
{
    return ptk_lane() % LANES_IN_ROW * PTK_OWN_COLS + c;
}

typedef struct __attribute__((aligned(PTK_QUAD * sizeof(ptk_element)), may_alias)) four_elements {
    ptk_element at[PTK_QUAD];
} four_elements;

PTK_FUNCTION ptk_quad read_four(PTK_LOCAL const ptk_element *first)
{
    const four_elements four = *(PTK_LOCAL const four_elements *)first;
    ptk_quad quad;
    PTK_FOR (k, PTK_QUAD)
        quad.at[k] = ptk_widen_element(four.at[k]);
    return quad;
}

PTK_FUNCTION ptk_left ptk_load_left(PTK_OPERAND)
{
    ptk_left left;
    PTK_FOR (r, PTK_OWN_ROWS) {
        if (across) {
            PTK_FOR (k, PTK_TILE_DEPTH)
                left.at[r][k] = ptk_widen_element(corner[k * stride + ptk_own_row(r)]);
        } else {
            const ptk_quad row = read_four(corner + ptk_own_row(r) * stride);
            PTK_FOR (k, PTK_TILE_DEPTH)
                left.at[r][k] = row.at[k];
        }
    }
    return left;
}

PTK_FUNCTION ptk_right ptk_load_right(PTK_OPERAND)
{
    ptk_right right;
    PTK_FOR (square, PTK_OWN_COLS / PTK_QUAD)
        PTK_FOR (i, PTK_QUAD) {
            const int c = square * PTK_QUAD, col = ptk_own_col(c);
            const ptk_quad line = read_four(across ? corner + i * stride + col : corner + (col + i) * stride);
            PTK_FOR (j, PTK_QUAD)
                right.at[c + (across ? j : i)][across ? i : j] = line.at[j];
        }
    return right;
}

PTK_FUNCTION ptk_left ptk_tile_as_left(const ptk_tile *tile, int step)
{
    const int first = step * PTK_TILE_DEPTH, owner = (ptk_lane() & ~PTK_ROW_PARTNERS) + first / PTK_OWN_COLS;
    ptk_left left;
    PTK_FOR (r, PTK_OWN_ROWS)
        PTK_FOR (k, PTK_TILE_DEPTH)
            left.at[r][k] = ptk_round_to(PTK_ELEMENT_TYPE, ptk_shuffle(tile->at[r][first % PTK_OWN_COLS + k], owner));
    return left;
}

PTK_FUNCTION void ptk_multiply(ptk_tile *tile, const ptk_left *left, const ptk_right *right)
{
    PTK_FOR (k, PTK_TILE_DEPTH)
        PTK_FOR_OWN (r, c)
            tile->at[r][c] = ptk_fma(left->at[r][k], right->at[c][k], tile->at[r][c]);
}
