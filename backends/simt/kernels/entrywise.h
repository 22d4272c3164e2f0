/* Kernels that only pass over memory. They differ from the item kernels by moving several values at once. */
#pragma once

#include "backends/simt/kernels/quads.h"

PTK_GROUP_KERNEL(activation_backward, PTK_IN(int32_t, offsets), PTK_IN(void, saved), PTK_IN(void, dy),
                 PTK_OUT(void, dz), ptk_slope_args args)
{
    (void)shared;
    const ptk_activation_args a = args.activation;
    const ptk_index at = ptk_global_thread() * args.width;
    if (at >= ptk_live_rows(offsets, a.rows) * a.cols)
        return;
    const ptk_quad values = ptk_load_quad(saved, a.type, at, args.width);
    ptk_quad gradients = ptk_load_quad(dy, a.type, at, args.width);
    PTK_FOR (k, PTK_QUAD)
        gradients.at[k] *=
            a.activation == PTK_IDENTITY ? values.at[k] : ptk_slope_from_output(a.activation, values.at[k]);
    ptk_put_quad(dz, a.type, at, args.width, gradients, 0);
}

/* copy_rows and segment_broadcast in one. A subgroup takes a piece of a row, which can be a whole image. */
PTK_GROUP_KERNEL(move_rows, PTK_IN(int32_t, offsets), PTK_IN(int32_t, order), PTK_IN(void, from),
                 PTK_IN(float, segment_rows), PTK_OUT(void, to), ptk_move_args args)
{
    (void)shared;
    const ptk_copy_args a = args.copy;
    const ptk_index number = ptk_global_subgroup(), row = args.pieces > 1 ? number / args.pieces : number;
    if (row >= ptk_live_rows(offsets, a.rows))
        return;
    const ptk_index moved = order ? order[row] : row, segment = segment_rows ? ptk_segment_of(offsets, a.rows, row) : 0;
    const ptk_index first = (number - row * args.pieces) * PTK_PIECE_COLS;
    const ptk_index source = (a.scatter ? row : moved) * a.cols + first,
                    target = (a.scatter ? moved : row) * a.cols + first;
    PTK_FOR_QUADS (col, a.cols - first < PTK_PIECE_COLS ? a.cols - first : PTK_PIECE_COLS, args.width) {
        ptk_quad values = ptk_load_quad(from, a.from_type, source + col, args.width);
        if (segment_rows)
            values =
                ptk_add_quads(values, ptk_load_quad(segment_rows, PTK_F32, segment * a.cols + first + col, args.width));
        ptk_put_quad(to, a.to_type, target + col, args.width, values, a.add);
    }
}

/* Gives an operand of a product the type and the alignment that staging needs. A thread writes one quad. */
PTK_GROUP_KERNEL(repack, PTK_IN(int32_t, offsets), PTK_IN(void, from), PTK_OUT(void, to), ptk_repack_args a)
{
    (void)shared;
    const ptk_index at = ptk_global_thread() * PTK_QUAD, run = at / a.padded_cols, col = at - run * a.padded_cols;
    if (run >= ptk_live_rows(offsets, a.rows) * a.blocks)
        return;
    ptk_quad values;
    PTK_FOR (k, PTK_QUAD)
        values.at[k] = col + k < a.cols ? ptk_load(from, a.from_type, run * a.cols + col + k) : 0.0f;
    ptk_put_quad(to, a.to_type, at, PTK_QUAD, values, 0);
}

/* The offsets of some of the rows, as one segment. */
PTK_GROUP_KERNEL(take_rows, PTK_IN(int32_t, offsets), PTK_OUT(int32_t, taken), ptk_take_args a)
{
    (void)shared;
    const ptk_index own = ptk_global_thread(), rest = ptk_live_rows(offsets, a.rows) - a.first;
    if (own < 2)
        taken[own] = own == 0 || rest < 0 ? 0 : ptk_least((int)rest, (int)a.count);
}
