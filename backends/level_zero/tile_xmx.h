/* The tile on the matrix engines of Ponte Vecchio, for the 16-bit types. Their instruction gives a lane eight rows of
 * one column. With the operands swapped it computes the transpose, so a lane has a whole row: the layout of a left
 * operand, and a softmax needs no shuffle. */
#pragma once

#if PTK_LANES != 16
#error "The instruction has this form only on 16 lanes"
#endif

enum { PTK_TILE_DEPTH = 16, PTK_OWN_ROWS = 1, PTK_OWN_COLS = 16, PTK_ROW_PARTNERS = 0, XMX_ROWS = 8 };

/* From cl_intel_subgroup_matrix_multiply_accumulate. Lane k has column k of `a`, and lane n has column n of `b`, in
 * pairs, and of the sums. */
#ifdef PTK_IMAGE_bf16
#define xmx_multiply intel_sub_group_bf16_bf16_matrix_mad_k16
#else
#define xmx_multiply intel_sub_group_f16_f16_matrix_mad_k16
#endif
__attribute__((overloadable, convergent)) float8 xmx_multiply(short8 a, int8 b, float8 sums);

typedef struct ptk_tile {
    float at[PTK_OWN_ROWS][PTK_OWN_COLS];
} ptk_tile;

/* The lane's row. */
typedef struct ptk_left {
    int words[PTK_TILE_DEPTH / 2];
} ptk_left;

/* The lane's depth of every row. */
typedef struct ptk_right {
    short at[PTK_TILE];
} ptk_right;

PTK_FUNCTION int ptk_own_row(int r)
{
    return ptk_lane() + r;
}

PTK_FUNCTION int ptk_own_col(int c)
{
    return c;
}

PTK_FUNCTION ptk_left ptk_load_left(PTK_OPERAND)
{
    ptk_left left;
    PTK_LOCAL const ptk_element *first = corner + ptk_lane() * (across ? 1 : stride);
    PTK_FOR (w, PTK_TILE_DEPTH / 2)
        left.words[w] = across ? (int)(first[2 * w * stride] | (uint32_t)first[(2 * w + 1) * stride] << 16)
                               : ((PTK_LOCAL const int *)first)[w];
    return left;
}

PTK_FUNCTION ptk_right ptk_load_right(PTK_OPERAND)
{
    ptk_right right;
    PTK_FOR (i, PTK_TILE)
        right.at[i] = (short)corner[across ? ptk_lane() * stride + i : i * stride + ptk_lane()];
    return right;
}

PTK_FUNCTION ptk_left ptk_tile_as_left(const ptk_tile *tile, int step)
{
    (void)step;
    ptk_left left;
    PTK_FOR (w, PTK_TILE_DEPTH / 2)
        left.words[w] = (int)ptk_pack(PTK_ELEMENT_TYPE, tile->at[0][2 * w], tile->at[0][2 * w + 1]);
    return left;
}

/* Not vload8 and vstore8, whose pointers would keep the arrays out of registers. */
#define EIGHT(type, from) (type)((from)[0], (from)[1], (from)[2], (from)[3], (from)[4], (from)[5], (from)[6], (from)[7])

PTK_FUNCTION void ptk_multiply(ptk_tile *tile, const ptk_left *left, const ptk_right *right)
{
    PTK_FOR (part, PTK_TILE / XMX_ROWS) {
        const float8 sums = xmx_multiply(EIGHT(short8, right->at + part * XMX_ROWS), EIGHT(int8, left->words),
                                         EIGHT(float8, tile->at[0] + part * XMX_ROWS));
        PTK_FOR (c, XMX_ROWS)
            tile->at[0][part * XMX_ROWS + c] = sums[c];
    }
}
