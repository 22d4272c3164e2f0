/* Attention's forward pass. A group owns queries, and takes the softmax online, a block of keys at a time. */
#pragma once

#include "backends/simt/kernels/attention.h"

typedef struct running_softmax {
    float top[STRIPS][PTK_OWN_ROWS];   /* the largest exponent so far */
    float total[STRIPS][PTK_OWN_ROWS]; /* of this lane's weights, relative to it */
    head_sums values;
} running_softmax;

/* Turns one row of the block's dot products into weights, and shrinks what came before if the top has risen. */
PTK_FUNCTION void weigh_row(running_softmax *state, ptk_tile scores[BLOCK_TILES][STRIPS], int strip, int r,
                            head_task task)
{
    float largest = scores[0][strip].at[r][0];
    PTK_FOR (tile, BLOCK_TILES)
        PTK_FOR (c, PTK_OWN_COLS)
            largest = ptk_max_float(largest, scores[tile][strip].at[r][c]);
    const float top = ptk_max_float(state->top[strip][r], ptk_lanes_max(largest, PTK_ROW_PARTNERS) * task.to_exponent);
    const float decay = ptk_exp2(state->top[strip][r] - top);
    float total = state->total[strip][r] * decay;
    PTK_FOR (tile, BLOCK_TILES)
        PTK_FOR (c, PTK_OWN_COLS) {
            scores[tile][strip].at[r][c] = ptk_exp2(ptk_fma(scores[tile][strip].at[r][c], task.to_exponent, -top));
            total += scores[tile][strip].at[r][c];
        }
    PTK_FOR (t, task.head_size / PTK_TILE)
        PTK_FOR (c, PTK_OWN_COLS)
            state->values.tiles[strip][t].at[r][c] *= decay;
    state->top[strip][r] = top;
    state->total[strip][r] = total;
}

PTK_FUNCTION void attend_block(running_softmax *state, PTK_LOCAL void *shared, int first, head_task task)
{
    ptk_tile scores[BLOCK_TILES][STRIPS];
    PTK_FOR (tile, BLOCK_TILES) {
        PTK_FOR (strip, STRIPS)
            scores[tile][strip] = ptk_zero_tile();
        add_dot_products(scores[tile], own_panel(shared, 0, task.head_size),
                         block_panel(shared, first, 0, task.head_size), tile * PTK_TILE);
    }
    if (first + BLOCK_ROWS > task.slot.length)
        PTK_FOR (tile, BLOCK_TILES)
            PTK_FOR (strip, STRIPS)
                PTK_FOR_OWN (r, c)
                    scores[tile][strip].at[r][c] += key_bias(task, first + tile * PTK_TILE + ptk_own_col(c));
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS)
            weigh_row(state, scores, strip, r, task);
    if (task.drops)
        PTK_FOR (tile, BLOCK_TILES)
            PTK_FOR (strip, STRIPS)
                PTK_FOR_OWN (r, c)
                    scores[tile][strip].at[r][c] *=
                        pair_mask(task, own_row(task, strip, r), first + tile * PTK_TILE + ptk_own_col(c));
    PTK_FOR (tile, BLOCK_TILES)
        add_weighted_rows(&state->values, scores[tile], block_panel(shared, first, 1, task.head_size), tile * PTK_TILE);
}

PTK_FUNCTION void attend(PTK_LOCAL void *shared, head_task task, PTK_IN(ptk_element, q), side keys, PTK_OUT(void, y),
                         PTK_OUT(float, log_sums), ptk_attention_args a)
{
    running_softmax state;
    clear_sums(&state.values);
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS) {
            state.top[strip][r] = -PTK_FLOAT_MAX;
            state.total[strip][r] = 0.0f;
        }
    fetch_own(shared, 0, head_of(q, a.width, task), task);
    const stream s = {keys, count_keys(task), task.head_size};
    PTK_ROLLED
    for (int first = -BLOCK_ROWS; first < s.rows; first += BLOCK_ROWS) {
        ptk_flight flights[2];
        begin_block(s, shared, first, flights);
        if (first >= 0 && ptk_is_busy(task.slot.first + strip_start(0) < task.slot.length))
            attend_block(&state, shared, first, task);
        end_block(s, shared, first, flights);
    }
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS) {
            const int row = own_row(task, strip, r);
            const float total = ptk_lanes_sum(state.total[strip][r], PTK_ROW_PARTNERS);
            if (row >= task.slot.length)
                continue;
            put_head_row(y, PTK_ELEMENT_TYPE, head_entry(task, row, a.width), &state.values, strip, r, task.head_size,
                         dropout_scale(task) / total, 0);
            if (ptk_own_col(0) == 0)
                log_sums[(task.slot.span.begin + row) * a.heads + task.head] =
                    ptk_fma(state.top[strip][r], PTK_LN_2, ptk_log(total));
        }
}

#define DEFINE_ATTENTION_FORWARD(variant, head_size, drops)                                                          \
    PTK_GROUP_KERNEL(attention_forward_##variant, PTK_IN(int32_t, offsets), PTK_IN(ptk_element, q),                  \
                     PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv), PTK_IN(int32_t, pad_counts),              \
                     PTK_IN(uint32_t, noise_keys), PTK_OUT(void, y), PTK_OUT(float, log_sums), ptk_attention_args a) \
    {                                                                                                                \
        const head_task task = find_head_task(offsets, pad_kv, pad_counts, noise_keys, a, head_size, drops);         \
        if (task.slot.first < task.slot.length)                                                                      \
            attend(shared, task, q, keys_and_values(kv, pad_kv, task, a), y, log_sums, a);                           \
    }

ATTENTION_VARIANTS(DEFINE_ATTENTION_FORWARD)
