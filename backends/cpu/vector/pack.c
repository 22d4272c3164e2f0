#include "backends/cpu/vector/pack.h"

/* `second` is the next row, or NULL. */
VECTOR_INLINE vec read_word(matrix m, const void *first, const void *second, int64_t col, int64_t left,
                            int32_t precision)
{
    const vec value = vec_read(first, m.type, col, left);
    if (uses_pairs(precision))
        return vec_pair(value, second ? vec_read(second, m.type, col, left) : vec_zero());
    return m.type == precision ? value : vec_round_to(precision, value);
}

/* Row by row, so that the source is read in order. */
VECTOR_INLINE void pack_rows(float *panels, int64_t width, matrix m, int32_t precision)
{
    const int64_t depth = packed_depth(m.rows, precision), step = uses_pairs(precision) ? 2 : 1;
    for (int64_t row = 0; row < m.rows; row += step, panels += width) {
        const void *own = advance(m.data, m.type, row * m.row_step);
        const void *next = row + 1 < m.rows ? advance(own, m.type, m.row_step) : NULL;
        int64_t first = 0;
        for (; first + width <= m.cols; first += width)
#pragma GCC unroll 4
            for (int64_t c = 0; c < width; c += LANES)
                vec_store(panels + first * depth + c, read_word(m, own, next, first + c, LANES, precision));
        for (int64_t c = 0; first < m.cols && c < width; c += LANES)
            vec_store(panels + first * depth + c, read_word(m, own, next, first + c, m.cols - first - c, precision));
    }
}

/* One vector's columns of a panel, from a source whose columns are contiguous. */
VECTOR_INLINE void pack_columns(float *to, int64_t width, matrix m, int64_t first, int32_t precision)
{
    for (int64_t row = 0; row < m.rows; row += LANES) {
        vec square[LANES];
        PTK_UNROLL
        for (int c = 0; c < LANES; c++)
            square[c] = vec_read(m.data, m.type, (first + c) * m.col_step + row, first + c < m.cols ? m.rows - row : 0);
        vec_transpose(square);
        const int64_t count = ptk_min(LANES, m.rows - row);
        if (uses_pairs(precision)) {
            for (int64_t r = 0; r < count; r += 2)
                vec_store(to + (row + r) / 2 * width, vec_pair(square[r], square[r + 1]));
        } else {
            for (int64_t r = 0; r < count; r++)
                vec_store(to + (row + r) * width, vec_round_to(precision, square[r]));
        }
    }
}

VECTOR_INLINE void pack_as(float *panels, int64_t width, matrix m, int32_t precision)
{
    if (m.col_step == 1) {
        pack_rows(panels, width, m, precision);
        return;
    }
    const int64_t depth = packed_depth(m.rows, precision);
    for (int64_t first = 0; first < m.cols; first += width)
        for (int64_t c = 0; c < width; c += LANES)
            pack_columns(panels + first * depth + c, width, m, first + c, precision);
}

VECTOR_INLINE matrix of_type(matrix m, int32_t type)
{
    m.type = type;
    return m;
}

/* The usual types are constants. */
void pack_panels(float *panels, int64_t width, matrix m, int32_t precision)
{
    if (is_float32(m, precision))
        pack_as(panels, width, of_type(m, PTK_F32), PTK_F32);
    else if (m.type == PTK_BF16 && precision == PTK_BF16)
        pack_as(panels, width, of_type(m, PTK_BF16), PTK_BF16);
    else
        pack_as(panels, width, m, precision);
}
