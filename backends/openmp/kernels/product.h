/* Matrix products, on the register tile of the CPU's kernels. */
#pragma once

#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/tile.h"
#include "backends/openmp/arguments.h"

/* The item is a tile's width of one row. */
PTK_KERNEL(widen, item, PTK_IN(int32_t, offsets), PTK_IN(void, from), PTK_OUT(float, to), ptk_widen_args a)
{
    const int64_t panels = ptk_ceil_div(a.cols, PTK_TILE_COLS), row = item / panels;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const int64_t start = row / a.height * a.block_step + row % a.height * a.row_step;
    for (int v = 0; v < PTK_TILE_VECTORS; v++) {
        const int64_t col = item % panels * PTK_TILE_COLS + v * LANES;
        vec values = vec_zero();
        if (a.col_step == 1)
            values = vec_read(from, a.type, start + col, a.cols - col);
        else
            for (int lane = 0; lane < LANES && col + lane < a.cols; lane++)
                values[lane] = ptk_load(from, a.type, start + (col + lane) * a.col_step);
        vec_store(to + row * a.stride + col, a.type == a.precision ? values : vec_round_to(a.precision, values));
    }
}

/* Out of the registers, so that what follows need not be unrolled. */
typedef struct tile_sums {
    vec at[PTK_TILE_ROWS][PTK_TILE_VECTORS];
} tile_sums;

VECTOR_INLINE void multiply_tile(tile_sums *sums, tile_left left, const float *right, int64_t right_stride,
                                 int64_t depth)
{
    tile t;
    FOR_TILE (r, PTK_TILE_ROWS, v, PTK_TILE_VECTORS)
        t.sums[r][v] = vec_zero();
    tile_multiply(&t, PTK_TILE_ROWS, PTK_TILE_VECTORS, left, right, right_stride, depth, false);
    FOR_TILE (r, PTK_TILE_ROWS, v, PTK_TILE_VECTORS)
        sums->at[r][v] = t.sums[r][v];
}

/* The item is a tile. One that lies across segments takes each in turn. */
PTK_KERNEL(row_product, item, PTK_IN(int32_t, offsets), PTK_IN(float, left), PTK_IN(float, right), PTK_IN(float, bias),
           PTK_IN(void, addend), PTK_OUT(void, out), PTK_OUT(void, slope), ptk_row_product_args a)
{
    const int64_t panels = ptk_ceil_div(a.cols, PTK_TILE_COLS), first_col = item % panels * PTK_TILE_COLS;
    const int64_t block = item / panels % a.blocks, first_row = item / panels / a.blocks * PTK_TILE_ROWS;
    const int64_t last = ptk_min(first_row + PTK_TILE_ROWS, ptk_live_rows(offsets, a.rows));
    for (int64_t begin = first_row, end; begin < last; begin = end) {
        const int64_t group = a.by_segment ? ptk_segment_of(offsets, a.rows, begin) : block;
        end = ptk_min(last, ptk_group_span(offsets, a.rows, a.by_segment, group).end);
        const bool has_weights = group < a.groups;
        tile_sums sums;
        multiply_tile(&sums, (tile_left){left + begin * a.left_stride + block * a.depth, a.left_stride, 1},
                      right + (has_weights ? group : 0) * a.depth * a.right_stride + first_col, a.right_stride,
                      has_weights ? a.depth : 0);
        for (int64_t row = begin; row < end; row++) {
            for (int64_t v = 0, col = first_col; v < PTK_TILE_VECTORS && col < a.cols; v++, col += LANES) {
                const int64_t at = (row * a.blocks + block) * a.cols + col, rest = a.cols - col;
                vec z = sums.at[row - begin][v];
                if (bias && has_weights)
                    z += vec_read(bias, PTK_F32, group * a.cols + col, rest);
                const vec y = vec_activate(a.activation, z);
                if (slope)
                    vec_write(slope, a.type, at, rest, vec_slope(a.activation, z, y));
                vec_write(out, a.type, at, rest, addend ? y + vec_read(addend, a.type, at, rest) : y);
            }
        }
    }
}

/* `number` counts the groups of each part in turn. A part that is not needed is empty. */
VECTOR_INLINE ptk_span find_part(const int32_t *offsets, ptk_parts_args a, int64_t number)
{
    const ptk_span whole = ptk_group_span(offsets, a.rows, a.by_segment, number % a.groups);
    const int64_t length = ptk_max(PTK_LEAST_PART_ROWS, ptk_ceil_div(whole.end - whole.begin, PTK_MOST_PARTS));
    const int64_t begin = ptk_min(whole.end, whole.begin + number / a.groups * length);
    return (ptk_span){begin, ptk_min(whole.end, begin + length)};
}

/* left^T right over a part's rows. The item is a tile. */
PTK_KERNEL(product_parts, item, PTK_IN(int32_t, offsets), PTK_IN(float, left), PTK_IN(float, right),
           PTK_OUT(float, parts), ptk_parts_args a)
{
    const int64_t panels = ptk_ceil_div(a.cols, PTK_TILE_COLS), strips = ptk_ceil_div(a.height, PTK_TILE_ROWS);
    const int64_t first_col = item % panels * PTK_TILE_COLS, first_row = item / panels % strips * PTK_TILE_ROWS;
    const int64_t number = item / panels / strips, block = a.by_segment ? 0 : number % a.groups;
    const ptk_span part = find_part(offsets, a, number);
    tile_sums sums;
    multiply_tile(
        &sums, (tile_left){left + part.begin * a.left_stride + block * a.height + first_row, 1, a.left_stride},
        right + part.begin * a.right_stride + block * a.cols + first_col, a.right_stride, part.end - part.begin);
    for (int64_t r = 0; r < PTK_TILE_ROWS && first_row + r < a.height; r++)
        for (int64_t v = 0, col = first_col; v < PTK_TILE_VECTORS && col < a.cols; v++, col += LANES)
            vec_write(parts, PTK_F32, (number * a.height + first_row + r) * a.cols + col, a.cols - col, sums.at[r][v]);
}

/* The same with a left operand of ones. The item is a vector of columns. */
PTK_KERNEL(column_parts, item, PTK_IN(int32_t, offsets), PTK_IN(void, right), PTK_OUT(float, parts), ptk_parts_args a)
{
    const int64_t vectors = ptk_ceil_div(a.cols, LANES), col = item % vectors * LANES, number = item / vectors;
    const int64_t block = a.by_segment ? 0 : number % a.groups;
    const ptk_span part = find_part(offsets, a, number);
    vec sum = vec_zero();
    for (int64_t row = part.begin; row < part.end; row++)
        sum += vec_read(right, a.type, row * a.right_stride + block * a.cols + col, a.cols - col);
    vec_write(parts, PTK_F32, number * a.cols + col, a.cols - col, sum);
}

/* The item is a vector of the result. */
PTK_KERNEL(add_up_parts, item, PTK_IN(float, parts), PTK_OUT(float, total), ptk_add_up_args a)
{
    const int64_t at = item * LANES;
    vec sum = vec_zero();
    for (int64_t part = 0; part < a.parts; part++)
        sum += vec_read(parts, PTK_F32, part * a.size + at, a.size - at);
    vec_put(total, PTK_F32, at, a.size - at, sum, a.accumulate);
}
