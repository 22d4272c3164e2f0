/* Brings operands into shared memory while the group computes on earlier ones. A thread requests a panel, commits,
 * computes, and then delivers. After a wait and a barrier, the whole group may read the panel.
 *
 * With asynchronous copies the request does the work. Without them it loads into registers, which delivery stores. */
#pragma once

#include "backends/simt/kernels/tile.h"

/* Its size is known at compile time. */
typedef struct ptk_panel {
    PTK_LOCAL ptk_element *corner;
    int rows, cols;
    int is_swizzled; /* its rows have no spare chunk, and their chunks change places instead */
} ptk_panel;

/* Past its rows and columns the panel is zero. Rows start on a chunk, and may be read to the end of one. */
typedef struct ptk_source {
    PTK_IN(ptk_element, corner);
    PTK_IN(ptk_element, extra_row); /* optional: it follows the others */
    int stride, rows, cols;
} ptk_source;

/* A thread's share of the largest panel. Clang would keep an array of whole chunks in memory. */
typedef struct ptk_flight {
    uint32_t words[PTK_LARGE_BLOCK * PTK_LEAST_DEPTH_BYTES / PTK_CHUNK_BYTES / PTK_GROUP_SIZE][PTK_CHUNK_WORDS];
} ptk_flight;

PTK_FUNCTION ptk_panel ptk_make_panel(PTK_LOCAL void *corner, int rows, int cols)
{
    const ptk_panel panel = {(PTK_LOCAL ptk_element *)corner, rows, cols, 0};
    return panel;
}

PTK_FUNCTION int ptk_panel_stride(ptk_panel panel)
{
    return panel.cols + (panel.is_swizzled ? 0 : PTK_CHUNK_ELEMENTS);
}

PTK_FUNCTION PTK_LOCAL ptk_element *ptk_panel_at(ptk_panel panel, int row, int col)
{
    return panel.corner + row * ptk_panel_stride(panel) + (panel.is_swizzled ? ptk_swizzle(row, col, panel.cols) : col);
}

/* Operand tiles whose entry [0, 0] is row i at depth k. In a panel that is `across`, the depth runs down the rows. */
PTK_FUNCTION ptk_left ptk_left_of(ptk_panel panel, int i, int k, int across)
{
#ifdef PTK_TILE_SWIZZLES
    if (panel.is_swizzled)
        return ptk_load_swizzled(panel.corner, panel.cols, across, i, k, 0);
#endif
    return ptk_load_left(across ? ptk_panel_at(panel, k, i) : ptk_panel_at(panel, i, k), ptk_panel_stride(panel),
                         across);
}

PTK_FUNCTION ptk_right ptk_right_of(ptk_panel panel, int i, int k, int across)
{
#ifdef PTK_TILE_SWIZZLES
    if (panel.is_swizzled)
        return ptk_load_swizzled(panel.corner, panel.cols, across, i, k, 1);
#endif
    return ptk_load_right(across ? ptk_panel_at(panel, k, i) : ptk_panel_at(panel, i, k), ptk_panel_stride(panel),
                          across);
}

typedef struct chunk_place {
    int row, col, exists;
} chunk_place;

PTK_FUNCTION int count_turns(ptk_panel panel)
{
    return (panel.rows * panel.cols / PTK_CHUNK_ELEMENTS + PTK_GROUP_SIZE - 1) / PTK_GROUP_SIZE;
}

/* Neighbouring threads take neighbouring chunks. All sizes are powers of two, so a place is the sum of the thread's and
 * the turn's, and the latter is a constant. */
PTK_FUNCTION chunk_place place_chunk(ptk_panel panel, int number)
{
    const uint32_t in_row = (uint32_t)panel.cols / PTK_CHUNK_ELEMENTS;
    const chunk_place place = {(int)((uint32_t)number / in_row), (int)((uint32_t)number % in_row) * PTK_CHUNK_ELEMENTS,
                               1};
    return place;
}

PTK_FUNCTION chunk_place find_chunk(ptk_panel panel, int turn)
{
    const chunk_place own = place_chunk(panel, ptk_thread()), step = place_chunk(panel, turn * PTK_GROUP_SIZE);
    const int has_whole_turns = panel.rows * panel.cols / PTK_CHUNK_ELEMENTS % PTK_GROUP_SIZE == 0;
    const chunk_place place = {own.row + step.row, own.col + step.col,
                               has_whole_turns || own.row + step.row < panel.rows};
    return place;
}

/* Unless it is `live`, zeros arrive, and `from` is not read. */
PTK_FUNCTION void request_chunk(ptk_panel panel, int turn, PTK_IN(ptk_element, from), int live, ptk_flight *flight)
{
#ifdef PTK_ASYNC_COPIES
    (void)flight;
    const chunk_place place = find_chunk(panel, turn);
    if (place.exists)
        ptk_copy_async(ptk_panel_at(panel, place.row, place.col), from, live);
#else
    (void)panel;
    PTK_FOR (w, PTK_CHUNK_WORDS)
        flight->words[turn][w] = 0;
    if (live) {
        const ptk_chunk chunk = *(PTK_GLOBAL const ptk_chunk *)from;
        PTK_FOR (w, PTK_CHUNK_WORDS)
            flight->words[turn][w] = chunk.words[w];
    }
#endif
}

PTK_FUNCTION void ptk_request(ptk_panel panel, ptk_source source, ptk_flight *flight)
{
    const chunk_place own = place_chunk(panel, ptk_thread());
    PTK_IN(ptk_element, first) = source.corner + ((ptk_index)own.row * source.stride + own.col);
    const int rows = source.rows - own.row, cols = source.cols - own.col;
    PTK_FOR (turn, count_turns(panel)) {
        const chunk_place step = place_chunk(panel, turn * PTK_GROUP_SIZE);
        const int is_extra = source.extra_row && step.row == rows;
        const int live = find_chunk(panel, turn).exists && (step.row < rows || is_extra) && step.col < cols;
        PTK_IN(ptk_element, row) = is_extra ? source.extra_row + own.col : first + (ptk_index)step.row * source.stride;
        request_chunk(panel, turn, row + step.col, live, flight);
    }
}

/* The tables of a convolution's patches, from the panel's first row and column on. A run is a chunk. */
typedef struct ptk_patches {
    PTK_IN(ptk_anchor, anchors);
    PTK_IN(ptk_reach, reaches);
} ptk_patches;

/* The source's corner is that of the images, and its stride a pixel's. */
PTK_FUNCTION void ptk_request_patches(ptk_panel panel, ptk_source source, ptk_patches patches, ptk_flight *flight)
{
    PTK_FOR (turn, count_turns(panel)) {
        const chunk_place place = find_chunk(panel, turn);
        const ptk_anchor anchor = patches.anchors[ptk_least(place.row, source.rows - 1)];
        const ptk_reach reach = patches.reaches[ptk_least(place.col, source.cols - 1) / PTK_CHUNK_ELEMENTS];
        const int live = place.exists && place.row < source.rows && place.col < source.cols && ptk_lands(anchor, reach);
        const ptk_index at = live ? ptk_landing(anchor, reach) * source.stride + reach.channel : 0;
        request_chunk(panel, turn, source.corner + at, live, flight);
    }
}

#ifdef PTK_ASYNC_COPIES
#define ptk_deliver(panel, flight) ((void)(panel), (void)(flight))
#else
#define ptk_copies_commit() ((void)0)
#define ptk_copies_wait(pending) ((void)(pending))

PTK_FUNCTION void ptk_deliver(ptk_panel panel, const ptk_flight *flight)
{
    PTK_FOR (turn, count_turns(panel)) {
        const chunk_place place = find_chunk(panel, turn);
        ptk_chunk chunk;
        PTK_FOR (w, PTK_CHUNK_WORDS)
            chunk.words[w] = flight->words[turn][w];
        if (place.exists)
            *(PTK_LOCAL ptk_chunk *)ptk_panel_at(panel, place.row, place.col) = chunk;
    }
}
#endif
