/* The distances within bins, and their gradient. They come from differences, so they cannot use the matrix tile.
 * A group computes one square of the result, from pairs of squares in shared memory. */
#pragma once

#include "backends/simt/kernels/spans.h"

enum { SQUARE = PTK_BIN_SQUARE, OWN_ENTRIES = SQUARE * SQUARE / PTK_GROUP_SIZE };

typedef struct square_pair {
    float first[SQUARE][PTK_BIN_SQUARE_STRIDE], second[SQUARE][PTK_BIN_SQUARE_STRIDE];
} square_pair;

/* The row and the column of this thread's entry `own` of a square. */
PTK_FUNCTION int entry_row(int own)
{
    return (int)((uint32_t)(own * PTK_GROUP_SIZE + ptk_thread()) / SQUARE);
}

PTK_FUNCTION int entry_col(int own)
{
    return (int)((uint32_t)(own * PTK_GROUP_SIZE + ptk_thread()) % SQUARE);
}

/* An entry of x, by its row within the bin. Outside, it is 0. */
PTK_FUNCTION float read_place(PTK_IN(float, x), ptk_slot bin, int row, int col, ptk_bin_args a)
{
    return row < bin.length && col < a.cols ? x[((ptk_index)bin.begin + row) * a.cols + col] : 0.0f;
}

PTK_GROUP_KERNEL(adjacency_forward, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_OUT(float, adjacency),
                 PTK_OUT(float, slopes), ptk_bin_args a)
{
    PTK_LOCAL square_pair *squares = (PTK_LOCAL square_pair *)shared;
    const int across = ((int)a.bin_size + SQUARE - 1) / SQUARE, first_other = ptk_group() % across * SQUARE;
    const ptk_slot bin = ptk_find_slot(offsets, a.rows, ptk_group() / across, SQUARE);
    if (bin.first >= bin.length)
        return;
    float sums[OWN_ENTRIES] = {0.0f};
    for (int first_col = 0; first_col < a.cols; first_col += SQUARE) {
        ptk_barrier();
        PTK_FOR (own, OWN_ENTRIES) {
            const int row = entry_row(own), col = entry_col(own);
            squares->first[row][col] = read_place(x, bin, bin.first + row, first_col + col, a);
            squares->second[row][col] = read_place(x, bin, first_other + row, first_col + col, a);
        }
        ptk_barrier();
        for (int c = 0; c < ptk_least(SQUARE, (int)a.cols - first_col); c++)
            PTK_FOR (own, OWN_ENTRIES) {
                const float difference = squares->first[entry_row(own)][c] - squares->second[entry_col(own)][c];
                sums[own] = ptk_fma(difference, difference, sums[own]);
            }
    }
    PTK_FOR (own, OWN_ENTRIES) {
        const int row = bin.first + entry_row(own), other = first_other + entry_col(own);
        if (row < bin.length && other < a.bin_size)
            ptk_put_link(adjacency, slopes, ((ptk_index)bin.begin + row) * a.bin_size + other, other < bin.length,
                         sums[own]);
    }
}

PTK_GROUP_KERNEL(adjacency_backward, PTK_IN(int32_t, offsets), PTK_IN(float, x), PTK_IN(float, slopes),
                 PTK_IN(float, dadjacency), PTK_OUT(float, dx), ptk_bin_args a)
{
    PTK_LOCAL square_pair *squares = (PTK_LOCAL square_pair *)shared;
    const int across = ((int)a.cols + SQUARE - 1) / SQUARE, first_col = ptk_group() % across * SQUARE;
    const ptk_slot bin = ptk_find_slot(offsets, a.rows, ptk_group() / across, SQUARE);
    if (bin.first >= bin.length)
        return;
    float places[OWN_ENTRIES], sums[OWN_ENTRIES] = {0.0f};
    PTK_FOR (own, OWN_ENTRIES)
        places[own] = read_place(x, bin, bin.first + entry_row(own), first_col + entry_col(own), a);
    for (int first_other = 0; first_other < bin.length; first_other += SQUARE) {
        ptk_barrier();
        PTK_FOR (own, OWN_ENTRIES) {
            const int row = entry_row(own), col = entry_col(own);
            const int is_pair = bin.first + row < bin.length && first_other + col < bin.length;
            squares->first[row][col] =
                is_pair ? ptk_link_pull(slopes, dadjacency, a, bin.begin, bin.first + row, first_other + col) : 0.0f;
            squares->second[row][col] = read_place(x, bin, first_other + row, first_col + col, a);
        }
        ptk_barrier();
        for (int other = 0; other < ptk_least(SQUARE, bin.length - first_other); other++)
            PTK_FOR (own, OWN_ENTRIES)
                sums[own] = ptk_fma(squares->first[entry_row(own)][other],
                                    places[own] - squares->second[other][entry_col(own)], sums[own]);
    }
    PTK_FOR (own, OWN_ENTRIES) {
        const int row = bin.first + entry_row(own), col = first_col + entry_col(own);
        if (row < bin.length && col < a.cols)
            ptk_put(dx, PTK_F32, ((ptk_index)bin.begin + row) * a.cols + col, sums[own], PTK_ACCUMULATES(a, PTK_BIN_X));
    }
}
