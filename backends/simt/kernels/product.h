/* The matrix product behind linear layers, pooling, the bins' messages and convolutions. See ptk_product_args.
 *
 * A group computes one square block, and each subgroup a quarter of it. The depth passes through a ring of stages in
 * shared memory. The order of each sum does not depend on the block's size or on the number of stages. */
#pragma once

#include "backends/simt/kernels/product_epilogue.h"
#include "backends/simt/kernels/product_row_sums.h"
#include "backends/simt/kernels/spans.h"

enum { MAX_TILES = PTK_LARGE_BLOCK / 2 / PTK_TILE };

/* Known at compile time. */
typedef struct product_kind {
    int block, left_across, right_across, has_patches;
} product_kind;

#ifdef PTK_ASYNC_COPIES
enum { HAS_ASYNC_COPIES = 1 };
#else
enum { HAS_ASYNC_COPIES = 0 };
#endif

PTK_FUNCTION int has_deep_stages(product_kind kind)
{
    return HAS_ASYNC_COPIES && !kind.has_patches;
}

PTK_FUNCTION int stage_depth(product_kind kind)
{
    return PTK_DEPTH_BYTES(kind.block, has_deep_stages(kind)) / (int)sizeof(ptk_element);
}

/* What one group computes. */
typedef struct product_task {
    ptk_span span;
    int block, part;
    int row, col; /* of its corner */
    int height, depth;
} product_task;

/* A height of 0 means that the group is spare. */
PTK_FUNCTION product_task find_task(PTK_IN(int32_t, offsets), ptk_product_args a, product_kind kind)
{
    const uint32_t size = (uint32_t)kind.block;
    uint32_t number = (uint32_t)ptk_group();
    product_task task;
    task.col = ptk_take_digit(&number, ((uint32_t)a.cols + size - 1) / size) * kind.block;
    task.part = 0;
    task.height = a.height;
    if (kind.left_across && a.height != PTK_RAGGED) {
        task.row = ptk_take_digit(&number, ((uint32_t)a.height + size - 1) / size) * kind.block;
        task.part = ptk_take_digit(&number, (uint32_t)a.split.parts);
        task.block = (int)number;
        const ptk_span whole = ptk_group_span(offsets, a.rows, a.by_segment, task.block);
        task.span = ptk_part_of(whole, a.split, task.part);
        task.height = ptk_is_part(task.span, task.part) ? a.height : 0;
    } else if (a.by_segment) {
        const ptk_slot slot = ptk_find_slot(offsets, a.rows, (int)number, kind.block);
        task.row = slot.first;
        task.block = slot.segment;
        task.span.begin = slot.begin;
        task.span.end = slot.begin + slot.length;
    } else {
        task.span = ptk_group_span(offsets, a.rows, 0, 0);
        task.block = ptk_take_digit(&number, (uint32_t)a.blocks);
        task.row = (int)number * kind.block;
    }
    const int length = (int)(task.span.end - task.span.begin);
    task.height = task.height == PTK_RAGGED ? length : task.height;
    task.depth = task.block >= a.live_blocks ? 0 : (a.depth == PTK_RAGGED ? length : a.depth);
    return task;
}

PTK_FUNCTION ptk_index find_corner(ptk_matrix_place place, product_task task)
{
    return task.block * place.block_step + (place.by_row ? task.span.begin * place.stride : 0);
}

/* The part of an operand from row `first` on, at all depths. */
PTK_FUNCTION ptk_source find_operand(PTK_IN(ptk_element, buffer), ptk_matrix_place place, product_task task, int first,
                                     int rows, int across)
{
    const ptk_source source = {buffer + find_corner(place, task) + (ptk_index)first * (across ? 1 : place.stride), 0,
                               place.stride, across ? task.depth : rows - first, across ? rows - first : task.depth};
    return source;
}

PTK_FUNCTION ptk_source from_depth(ptk_source source, int depth, int across)
{
    source.corner += (ptk_index)depth * (across ? source.stride : 1);
    source.rows -= across ? depth : 0;
    source.cols -= across ? 0 : depth;
    return source;
}

typedef struct left_source {
    ptk_source source;
    ptk_patches patches;
} left_source;

/* Patches stay where they are, and their tables move. */
PTK_FUNCTION ptk_patches move_patches(ptk_patches patches, ptk_index rows, int cols)
{
    patches.anchors += rows;
    patches.reaches += cols / PTK_CHUNK_ELEMENTS;
    return patches;
}

PTK_FUNCTION left_source find_left(PTK_IN(ptk_element, buffer), ptk_patches patches, product_kind kind,
                                   product_task task, ptk_product_args a)
{
    left_source left = {find_operand(buffer, a.left, task, task.row, task.height, kind.left_across), patches};
    if (kind.has_patches) {
        left.source.corner = buffer;
        left.patches = kind.left_across ? move_patches(patches, task.span.begin, task.row)
                                        : move_patches(patches, task.span.begin + task.row, 0);
    }
    return left;
}

PTK_FUNCTION void request_left(ptk_panel panel, left_source left, int depth, product_kind kind, ptk_flight *flight)
{
    ptk_source rest = from_depth(left.source, depth, kind.left_across);
    if (!kind.has_patches) {
        ptk_request(panel, rest, flight);
        return;
    }
    rest.corner = left.source.corner;
    ptk_request_patches(panel, rest,
                        kind.left_across ? move_patches(left.patches, depth, 0) : move_patches(left.patches, 0, depth),
                        flight);
}

/* A stage holds the left panel and then the right one. */
PTK_FUNCTION ptk_panel stage_panel(PTK_LOCAL void *shared, product_kind kind, int stage, int is_right)
{
    const int across = is_right ? kind.right_across : kind.left_across;
    ptk_panel panel = ptk_make_panel((PTK_LOCAL char *)shared +
                                         (2 * stage + is_right) * PTK_PANEL_BYTES(kind.block, has_deep_stages(kind)),
                                     across ? stage_depth(kind) : kind.block, across ? kind.block : stage_depth(kind));
#ifdef PTK_TILE_SWIZZLES
    panel.is_swizzled = 1;
#endif
    return panel;
}

/* The subgroup's quarter of the block, whose corner is at [row, col]. */
typedef struct quarter {
    ptk_tile sums[MAX_TILES][MAX_TILES];
    int row, col;
    row_sums left_sums;
} quarter;

/* Along each side of a quarter. */
PTK_FUNCTION int count_tiles(product_kind kind)
{
    return kind.block / 2 / PTK_TILE;
}

PTK_FUNCTION void multiply_depth(quarter *own, PTK_LOCAL void *shared, product_kind kind, int stage, int k)
{
    ptk_left lefts[MAX_TILES];
    PTK_FOR (i, count_tiles(kind))
        lefts[i] = ptk_left_of(stage_panel(shared, kind, stage, 0), own->row + i * PTK_TILE, k, kind.left_across);
    PTK_FOR (j, count_tiles(kind)) {
        const ptk_right right =
            ptk_right_of(stage_panel(shared, kind, stage, 1), own->col + j * PTK_TILE, k, kind.right_across);
        PTK_FOR (i, count_tiles(kind))
            ptk_multiply(&own->sums[i][j], &lefts[i], &right);
    }
}

/* Past `depth` the stage holds zeros. */
PTK_FUNCTION void multiply_stage(quarter *own, PTK_LOCAL void *shared, product_kind kind, int stage, int depth)
{
    /* Unrolled steps load ahead, for which large operands of a large block leave no registers. */
    const int operand_bytes = count_tiles(kind) * (int)(sizeof(ptk_left) + sizeof(ptk_right));
    const int steps = operand_bytes > 192 ? 1 : ptk_least(4, stage_depth(kind) / PTK_TILE_DEPTH);
    const int end = steps * PTK_TILE_DEPTH < stage_depth(kind) ? ptk_least(depth, stage_depth(kind)) : 1;
    PTK_ROLLED
    for (int k = 0; k < end; k += steps * PTK_TILE_DEPTH)
        PTK_FOR (step, steps)
            multiply_depth(own, shared, kind, stage, k + step * PTK_TILE_DEPTH);
}

/* What the loop over the depth has to do. */
typedef struct pipeline {
    left_source left;
    ptk_source right;
    int depth, stages, is_busy, sums_rows;
} pipeline;

PTK_FUNCTION void run_pipeline(quarter *own, PTK_LOCAL void *shared, product_kind kind, pipeline p)
{
    int filling = 0;
    PTK_ROLLED
    for (int now = (1 - p.stages) * stage_depth(kind); now < p.depth; now += stage_depth(kind)) {
        const int ahead = now + (p.stages - 1) * stage_depth(kind), oldest = filling + 1 < p.stages ? filling + 1 : 0;
        ptk_flight left_flight, right_flight;
        if (now >= 0) {
            /* The oldest stage has arrived, and nobody still reads the one that is filled next. */
            ptk_copies_wait(p.stages - 2);
            ptk_barrier();
        }
        if (ahead < p.depth) {
            request_left(stage_panel(shared, kind, filling, 0), p.left, ahead, kind, &left_flight);
            ptk_request(stage_panel(shared, kind, filling, 1), from_depth(p.right, ahead, kind.right_across),
                        &right_flight);
        }
        ptk_copies_commit();
        if (now >= 0 && ptk_is_busy(p.is_busy))
            multiply_stage(own, shared, kind, oldest, p.depth - now);
        if (now >= 0 && p.sums_rows)
            add_to_row_sums(&own->left_sums, stage_panel(shared, kind, oldest, 0));
        if (ahead < p.depth) {
            ptk_deliver(stage_panel(shared, kind, filling, 0), &left_flight);
            ptk_deliver(stage_panel(shared, kind, filling, 1), &right_flight);
        }
        filling = oldest;
    }
}

/* Sums leave through shared memory, a strip of tiles at a time. Whole rows then go out together, and the epilogue's
 * code exists once and not for each register. */
PTK_FUNCTION void finish_quarter(const quarter *own, PTK_LOCAL void *shared, product_kind kind, product_output output,
                                 ptk_product_args a)
{
    const int tiles = count_tiles(kind), tiles_down = PTK_STRIP_ROWS(kind.block, HAS_ASYNC_COPIES) / PTK_TILE;
    const int rows = tiles_down * PTK_TILE, cols = tiles * PTK_TILE, stride = PTK_STRIP_STRIDE(kind.block);
    strip leaving = {
        (PTK_LOCAL float *)shared + ptk_subgroup() * rows * stride, own->row, own->col, rows, cols, stride};
    PTK_ROLLED
    for (int turn = 0; turn < tiles / tiles_down; turn++) {
        ptk_barrier();
        PTK_FOR (i, tiles)
            if (i / tiles_down == turn)
                PTK_FOR (j, tiles)
                    PTK_FOR_OWN (r, c)
                        leaving.sums[(i % tiles_down * PTK_TILE + ptk_own_row(r)) * stride + j * PTK_TILE +
                                     ptk_own_col(c)] = own->sums[i][j].at[r][c];
        ptk_barrier();
        if (!kind.has_patches && !kind.left_across)
            finish_strip(leaving, output, a);
        else if (!kind.left_across && a.pools)
            pool_strip(leaving, output, a.to.type);
        else /* NOLINTNEXTLINE(bugprone-branch-clone): only in float32 */
            finish_plain_strip(leaving, output, kind.left_across ? PTK_F32 : PTK_ELEMENT_TYPE, a);
        leaving.row += rows;
    }
}

PTK_FUNCTION void multiply_block(product_kind kind, PTK_LOCAL void *shared, PTK_IN(int32_t, offsets),
                                 PTK_IN(ptk_element, left), ptk_patches patches, PTK_IN(ptk_element, right),
                                 product_output output, ptk_product_args a)
{
    const product_task task = find_task(offsets, a, kind);
    if (task.row >= task.height)
        return;
    quarter own;
    own.row = ptk_subgroup() / 2 * (kind.block / 2);
    own.col = ptk_subgroup() % 2 * (kind.block / 2);
    PTK_FOR (i, count_tiles(kind))
        PTK_FOR (j, count_tiles(kind))
            own.sums[i][j] = ptk_zero_tile();
    clear_row_sums(&own.left_sums);

    const int right_rows = a.right_is_ragged ? (int)(task.span.end - task.span.begin) : a.cols;
    output.rows = task.height - task.row;
    output.cols = a.cols - task.col;
    const pipeline p = {find_left(left, patches, kind, task, a),
                        find_operand(right, a.right, task, task.col, right_rows, kind.right_across),
                        task.depth,
                        a.stages,
                        own.row < output.rows && own.col < output.cols,
                        kind.left_across && !kind.has_patches && output.slope && task.col == 0};
    const ptk_index row = kind.has_patches && a.pools ? task.row / PTK_POOL_CORNERS : task.row;
    output.corner = find_corner(a.out, task) + task.part * a.to.part_step + row * a.out.stride + task.col;
    output.bias =
        output.bias && task.block < a.live_blocks ? output.bias + (ptk_index)task.block * a.cols + task.col : 0;
    if (HAS_ASYNC_COPIES && !kind.left_across && !kind.has_patches) { /* Volta has no registers for it */
        const int cols = ptk_least(kind.block, output.cols);
        ptk_prefetch_rows(output.bias, PTK_F32, 0, 0, 1, cols);
        ptk_prefetch_rows(output.residual, a.to.type, output.corner, output.stride, ptk_least(kind.block, output.rows),
                          cols);
    }
    if (task.depth > 0)
        run_pipeline(&own, shared, kind, p);
    if (p.sums_rows)
        put_row_sums(&own.left_sums, shared, kind.block, output.rows,
                     (PTK_GLOBAL float *)output.slope + ((ptk_index)task.part * a.blocks + task.block) * a.height +
                         task.row,
                     a.accumulates_row_sums);
    finish_quarter(&own, shared, kind, output, a);
}

#define PRODUCT_BUFFERS                                                                                   \
    PTK_IN(int32_t, offsets), PTK_IN(ptk_element, left), PTK_IN(ptk_element, right), PTK_IN(float, bias), \
        PTK_IN(void, residual), PTK_OUT(void, out), PTK_OUT(void, slope)
#define PRODUCT_OUTPUT                                                            \
    {                                                                             \
        bias, a.to.accumulate ? out : residual, out, slope, 0, a.out.stride, 0, 0 \
    }

#define DEFINE_PRODUCT(name, block, left_across, right_across)               \
    PTK_GROUP_KERNEL(name, PRODUCT_BUFFERS, ptk_product_args a)              \
    {                                                                        \
        const product_kind kind = {block, left_across, right_across, 0};     \
        const product_output output = PRODUCT_OUTPUT;                        \
        const ptk_patches none = {0, 0};                                     \
        multiply_block(kind, shared, offsets, left, none, right, output, a); \
    }

#define DEFINE_PATCHES(name, block, across)                                                          \
    PTK_GROUP_KERNEL(name, PRODUCT_BUFFERS, PTK_IN(ptk_anchor, anchors), PTK_IN(ptk_reach, reaches), \
                     ptk_product_args a)                                                             \
    {                                                                                                \
        const product_kind kind = {block, across, across, 1};                                        \
        const product_output output = PRODUCT_OUTPUT;                                                \
        const ptk_patches patches = {anchors, reaches};                                              \
        multiply_block(kind, shared, offsets, left, patches, right, output, a);                      \
    }

DEFINE_PRODUCT(product_tiny_dd, PTK_TINY_BLOCK, 0, 0)
DEFINE_PRODUCT(product_tiny_dx, PTK_TINY_BLOCK, 0, 1)
DEFINE_PRODUCT(product_tiny_xx, PTK_TINY_BLOCK, 1, 1)
DEFINE_PRODUCT(product_small_dd, PTK_SMALL_BLOCK, 0, 0)
DEFINE_PRODUCT(product_small_dx, PTK_SMALL_BLOCK, 0, 1)
DEFINE_PRODUCT(product_small_xx, PTK_SMALL_BLOCK, 1, 1)
DEFINE_PRODUCT(product_large_dd, PTK_LARGE_BLOCK, 0, 0)
DEFINE_PRODUCT(product_large_dx, PTK_LARGE_BLOCK, 0, 1)
DEFINE_PRODUCT(product_large_xx, PTK_LARGE_BLOCK, 1, 1)
DEFINE_PATCHES(patches_small_dd, PTK_SMALL_BLOCK, 0)
DEFINE_PATCHES(patches_small_xx, PTK_SMALL_BLOCK, 1)
DEFINE_PATCHES(patches_large_dd, PTK_LARGE_BLOCK, 0)
DEFINE_PATCHES(patches_large_xx, PTK_LARGE_BLOCK, 1)
