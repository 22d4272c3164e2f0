/* What the passes of attention share. A group owns some rows of one head of one segment, and each subgroup a few strips
 * of them. The segment's other side streams past in blocks, through two stages. Scores never leave the registers.
 *
 * Exponentials are powers of two. The pad key is one more row after the real keys. Dropout has kernels of its own, so
 * that it takes no registers from those without. */
#pragma once

#include "backends/simt/kernels/spans.h"
#include "backends/simt/kernels/staging.h"

enum { OWN_ROWS = PTK_ATTENTION_OWN_ROWS(PTK_ELEMENT_TYPE), BLOCK_ROWS = PTK_ATTENTION_BLOCK_ROWS(PTK_ELEMENT_TYPE) };
enum { STRIPS = OWN_ROWS / PTK_SUBGROUPS / PTK_TILE, BLOCK_TILES = BLOCK_ROWS / PTK_TILE, MAX_HEAD_TILES = 2 };

/* Two matrices with the same rows: keys and values, or queries and the output's gradient. */
typedef struct side {
    ptk_source first, second;
} side;

typedef struct head_task {
    ptk_slot slot;
    PTK_IN(uint32_t, noise_keys);
    int head, head_size;
    int pads;
    float pad_bias;    /* added to the pad key's dot product */
    float to_exponent; /* from a dot product */
    int drops;
    ptk_drop_rule dropout;
} head_task;

PTK_FUNCTION head_task find_head_task(PTK_IN(int32_t, offsets), PTK_IN(ptk_element, pad_kv),
                                      PTK_IN(int32_t, pad_counts), PTK_IN(uint32_t, noise_keys), ptk_attention_args a,
                                      int head_size, int drops)
{
    head_task task;
    task.slot = ptk_find_slot(offsets, a.rows, ptk_group() / (int)a.heads, OWN_ROWS);
    task.head = ptk_group() % (int)a.heads;
    task.head_size = head_size;
    task.pads = pad_kv ? pad_counts[task.slot.segment] : 0;
    task.pad_bias = task.pads ? ptk_log((float)task.pads) / a.scale : -PTK_INFINITY;
    task.to_exponent = a.scale * PTK_LOG2_E;
    task.drops = drops;
    task.noise_keys = noise_keys;
    task.dropout = a.dropout;
    return task;
}

PTK_FUNCTION int count_keys(head_task task)
{
    return task.slot.length + (task.pads > 0);
}

/* Keys that do not exist get no weight. */
PTK_FUNCTION float key_bias(head_task task, int key)
{
    return key < task.slot.length ? 0.0f : (key == task.slot.length ? task.pad_bias : -PTK_INFINITY);
}

/* Dropout multiplies a weight by this and by its pair's mask. It is applied to the sums, so that no weight outgrows the
 * range of fp16. */
PTK_FUNCTION float dropout_scale(head_task task)
{
    return task.drops ? task.dropout.scale : 1.0f;
}

/* A query past the segment's end has no effect, and borrows the last one's noise. */
PTK_FUNCTION float pair_mask(head_task task, int query, int key)
{
    const ptk_index row = task.slot.begin + ptk_least(query, task.slot.length - 1);
    const uint32_t noise = ptk_query_noise(task.noise_keys, row, task.head, task.dropout);
    const float mask = ptk_is_pair_kept(noise, (uint32_t)key, task.dropout) ? 1.0f : 0.0f;
    return key < task.slot.length ? mask : 1.0f / task.dropout.scale;
}

/* The place of a row's first value of this head, in a tensor with `stride` columns. */
PTK_FUNCTION ptk_index head_entry(head_task task, int row, ptk_index stride)
{
    return (ptk_index)(task.slot.begin + row) * (int)stride + task.head * task.head_size;
}

PTK_FUNCTION ptk_source head_of(PTK_IN(ptk_element, tensor), ptk_index stride, head_task task)
{
    const ptk_source source = {tensor + head_entry(task, 0, stride), 0, (int)stride, task.slot.length, task.head_size};
    return source;
}

PTK_FUNCTION side keys_and_values(PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv), head_task task,
                                  ptk_attention_args a)
{
    side keys = {head_of(kv, 2 * a.width, task), head_of(kv + a.width, 2 * a.width, task)};
    if (task.pads) {
        keys.first.extra_row = pad_kv + task.head * task.head_size;
        keys.second.extra_row = keys.first.extra_row + a.width;
    }
    return keys;
}

PTK_FUNCTION ptk_source from_row(ptk_source source, int row)
{
    source.corner += (ptk_index)row * source.stride;
    source.rows -= row;
    return source;
}

/* Shared memory holds the two stages of two panels each, and then the group's own one or two. */
PTK_FUNCTION ptk_panel panel_at_row(PTK_LOCAL void *shared, int row, int rows, int head_size)
{
    return ptk_make_panel(ptk_panel_at(ptk_make_panel(shared, rows, head_size), row, 0), rows, head_size);
}

PTK_FUNCTION ptk_panel block_panel(PTK_LOCAL void *shared, int first_row, int is_second, int head_size)
{
    const int stage = (int)((uint32_t)first_row / BLOCK_ROWS % 2);
    return panel_at_row(shared, (2 * stage + is_second) * BLOCK_ROWS, BLOCK_ROWS, head_size);
}

PTK_FUNCTION ptk_panel own_panel(PTK_LOCAL void *shared, int is_second, int head_size)
{
    return panel_at_row(shared, 4 * BLOCK_ROWS + is_second * OWN_ROWS, OWN_ROWS, head_size);
}

/* It may be read once the first block has arrived. */
PTK_FUNCTION void fetch_own(PTK_LOCAL void *shared, int is_second, ptk_source source, head_task task)
{
    ptk_flight flight;
    ptk_request(own_panel(shared, is_second, task.head_size), from_row(source, task.slot.first), &flight);
    ptk_deliver(own_panel(shared, is_second, task.head_size), &flight);
}

/* The loop over a side's `rows` is: for (first = -BLOCK_ROWS; first < rows; first += BLOCK_ROWS) { begin_block; compute
 * on it if first >= 0; end_block }. The next block is in flight between the two. */
typedef struct stream {
    side from;
    int rows, head_size;
} stream;

/* With its size a constant, a request has nothing to check. */
PTK_FUNCTION ptk_source as_whole_block(ptk_source source)
{
    source.rows = PTK_GROUP_SIZE + BLOCK_ROWS;
    source.extra_row = 0;
    return source;
}

PTK_FUNCTION void request_block(side from, PTK_LOCAL void *shared, int first, int head_size, ptk_flight flights[2])
{
    ptk_request(block_panel(shared, first, 0, head_size), from.first, &flights[0]);
    ptk_request(block_panel(shared, first, 1, head_size), from.second, &flights[1]);
}

PTK_FUNCTION void begin_block(stream s, PTK_LOCAL void *shared, int first, ptk_flight flights[2])
{
    const int next = first + BLOCK_ROWS;
    if (first >= 0) {
        ptk_copies_commit();
        ptk_copies_wait(0);
        ptk_barrier();
    }
    const side rest = {from_row(s.from.first, next), from_row(s.from.second, next)};
    if (rest.first.rows >= BLOCK_ROWS) {
        const side whole = {as_whole_block(rest.first), as_whole_block(rest.second)};
        request_block(whole, shared, next, s.head_size, flights);
    } else if (next < s.rows) {
        request_block(rest, shared, next, s.head_size, flights);
    }
}

PTK_FUNCTION void end_block(stream s, PTK_LOCAL void *shared, int first, const ptk_flight flights[2])
{
    const int next = first + BLOCK_ROWS;
    if (next < s.rows)
        PTK_FOR (is_second, 2)
            ptk_deliver(block_panel(shared, next, is_second, s.head_size), &flights[is_second]);
}

/* Where a strip of this subgroup starts among the group's rows. */
PTK_FUNCTION int strip_start(int strip)
{
    return (ptk_subgroup() * STRIPS + strip) * PTK_TILE;
}

#define FOR_OWN_STRIP_ROWS(strip, r) \
    PTK_FOR (strip, STRIPS)          \
        PTK_FOR (r, PTK_OWN_ROWS)

/* One of this lane's rows, within the segment. */
PTK_FUNCTION int own_row(head_task task, int strip, int r)
{
    return task.slot.first + strip_start(strip) + ptk_own_row(r);
}

/* The subgroup's own rows as left operands. Their first step stays in the registers while a block passes. */
typedef struct own_operand {
    ptk_panel panel;
    ptk_left first_step[STRIPS];
} own_operand;

PTK_FUNCTION own_operand load_own(PTK_LOCAL void *shared, int is_second, int head_size)
{
    own_operand own;
    own.panel = own_panel(shared, is_second, head_size);
    PTK_FOR (strip, STRIPS)
        own.first_step[strip] = ptk_left_of(own.panel, strip_start(strip), 0, 0);
    return own;
}

/* Adds the dot products of the subgroup's rows with the 16 rows of a block from `row` on. */
PTK_FUNCTION void add_dot_products(ptk_tile products[STRIPS], const own_operand *own, ptk_panel block, int row)
{
    PTK_FOR (step, block.cols / PTK_TILE_DEPTH) {
        const ptk_right right = ptk_right_of(block, row, step * PTK_TILE_DEPTH, 0);
        PTK_FOR (strip, STRIPS) {
            const ptk_left left = step == 0 ? own->first_step[strip]
                                            : ptk_left_of(own->panel, strip_start(strip), step * PTK_TILE_DEPTH, 0);
            ptk_multiply(&products[strip], &left, &right);
        }
    }
}

/* Those with a block's first matrix. It `biases_keys` if that holds keys, and not all of them may be real. */
PTK_FUNCTION void find_scores(ptk_tile scores[STRIPS], const own_operand *own, PTK_LOCAL void *shared, int first,
                              int row, head_task task, int biases_keys)
{
    PTK_FOR (strip, STRIPS)
        PTK_FOR_OWN (r, c)
            scores[strip].at[r][c] = biases_keys ? key_bias(task, first + row + ptk_own_col(c)) : 0.0f;
    add_dot_products(scores, own, block_panel(shared, first, 0, task.head_size), row);
}

/* A head's columns for each of the subgroup's rows. */
typedef struct head_sums {
    ptk_tile tiles[STRIPS][MAX_HEAD_TILES];
} head_sums;

PTK_FUNCTION void clear_sums(head_sums *sums)
{
    PTK_FOR (strip, STRIPS)
        PTK_FOR (t, MAX_HEAD_TILES)
            sums->tiles[strip][t] = ptk_zero_tile();
}

/* Adds those 16 rows of a block, weighted. */
PTK_FUNCTION void add_weighted_rows(head_sums *sums, const ptk_tile weights[STRIPS], ptk_panel block, int row)
{
    PTK_FOR (step, PTK_TILE / PTK_TILE_DEPTH) {
        ptk_left lefts[STRIPS];
        PTK_FOR (strip, STRIPS)
            lefts[strip] = ptk_tile_as_left(&weights[strip], step);
        PTK_FOR (t, block.cols / PTK_TILE) {
            const ptk_right right = ptk_right_of(block, t * PTK_TILE, row + step * PTK_TILE_DEPTH, 1);
            PTK_FOR (strip, STRIPS)
                ptk_multiply(&sums->tiles[strip][t], &lefts[strip], &right);
        }
    }
}

/* Writes this lane's part of one row, times `factor`, to a head that starts at `at`. */
PTK_FUNCTION void put_head_row(PTK_OUT(void, buffer), int32_t type, ptk_index at, const head_sums *sums, int strip,
                               int r, int head_size, float factor, int32_t accumulate)
{
    if (!buffer)
        return;
    PTK_FOR (t, head_size / PTK_TILE)
        PTK_FOR (p, PTK_OWN_COLS / 2) {
            const ptk_index own = at + t * PTK_TILE + ptk_own_col(2 * p);
            ptk_pair pair = {{0.0f, 0.0f}};
            if (accumulate)
                pair = ptk_load_pair(buffer, type, own);
            PTK_FOR (k, 2)
                pair.at[k] = ptk_fma(factor, sums->tiles[strip][t].at[r][2 * p + k], pair.at[k]);
            ptk_store_pair(buffer, type, own, pair);
        }
}

/* An event of 4,096 elements is 512 groups with heads of 16, which an H100 holds at once only at four to a
 * multiprocessor. */
#ifdef PTK_ASYNC_COPIES
#define ATTENTION_RESIDENTS(head_size, drops) (PTK_ELEMENT_TYPE != PTK_F32 && (head_size) == 16 && !(drops) ? 4 : 1)
#else
#define ATTENTION_RESIDENTS(head_size, drops) 1
#endif

/* Whole blocks of the lean kernels are, so that a tile's exponentials overlap the next one's products. */
PTK_FUNCTION int is_unrolled(head_task task, int first)
{
    return ATTENTION_RESIDENTS(task.head_size, task.drops) > 1 && first + BLOCK_ROWS <= task.slot.length;
}

/* X(the end of the kernel's name, head size, whether it drops) */
#define ATTENTION_VARIANTS(X) X(16, 16, 0) X(32, 32, 0) X(16_dropout, 16, 1) X(32_dropout, 32, 1)
