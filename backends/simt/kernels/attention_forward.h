/* Attention's forward pass. A group owns queries, and takes the softmax online, a block of keys at a time. Weights are
 * relative to the largest of some earlier block, and a block's own maxima are found only if they grow too large. */
#pragma once

#include "backends/simt/kernels/attention.h"

/* Of a lane's weights in one block. It keeps each within the range of fp16. */
#define LARGEST_TOTAL 16384.0f

typedef struct weighted_sums {
    float total[STRIPS][PTK_OWN_ROWS]; /* of this lane's weights */
    head_sums values;
} weighted_sums;

typedef struct running_softmax {
    float top[STRIPS][PTK_OWN_ROWS]; /* the exponent whose weight is 1 */
    weighted_sums sums;
} running_softmax;

PTK_FUNCTION void clear_weighted_sums(weighted_sums *sums)
{
    clear_sums(&sums->values);
    FOR_OWN_STRIP_ROWS (strip, r)
        sums->total[strip][r] = 0.0f;
}

/* Raises each top to the largest exponent of its row in the block, and shrinks what came before. */
PTK_FUNCTION void raise_tops(running_softmax *state, const own_operand *queries, PTK_LOCAL void *shared, int first,
                             head_task task)
{
    float largest[STRIPS][PTK_OWN_ROWS];
    FOR_OWN_STRIP_ROWS (strip, r)
        largest[strip][r] = -PTK_INFINITY;
    PTK_ROLLED
    for (int row = 0; row < BLOCK_ROWS; row += PTK_TILE) {
        ptk_tile scores[STRIPS];
        find_scores(scores, queries, shared, first, row, task, 1);
        FOR_OWN_STRIP_ROWS (strip, r)
            PTK_FOR (c, PTK_OWN_COLS)
                largest[strip][r] = ptk_max_float(largest[strip][r], scores[strip].at[r][c]);
    }
    FOR_OWN_STRIP_ROWS (strip, r) {
        const float top =
            ptk_max_float(state->top[strip][r], ptk_lanes_max(largest[strip][r], PTK_ROW_PARTNERS) * task.to_exponent);
        const float decay = ptk_exp2(state->top[strip][r] - top);
        state->top[strip][r] = top;
        state->sums.total[strip][r] *= decay;
        PTK_FOR (t, task.head_size / PTK_TILE)
            PTK_FOR (c, PTK_OWN_COLS)
                state->sums.values.tiles[strip][t].at[r][c] *= decay;
    }
}

PTK_FUNCTION void weigh_tile(weighted_sums *sums, const running_softmax *state, const own_operand *queries,
                             PTK_LOCAL void *shared, int first, int row, head_task task, int biases_keys)
{
    ptk_tile weights[STRIPS];
    find_scores(weights, queries, shared, first, row, task, biases_keys);
    FOR_OWN_STRIP_ROWS (strip, r)
        PTK_FOR (c, PTK_OWN_COLS) {
            const float weight = ptk_exp2(ptk_fma(weights[strip].at[r][c], task.to_exponent, -state->top[strip][r]));
            sums->total[strip][r] += weight;
            weights[strip].at[r][c] =
                task.drops ? weight * pair_mask(task, own_row(task, strip, r), first + row + ptk_own_col(c)) : weight;
        }
    add_weighted_rows(&sums->values, weights, block_panel(shared, first, 1, task.head_size), row);
}

PTK_FUNCTION int has_outgrown(const weighted_sums *block)
{
    float largest = 0.0f;
    FOR_OWN_STRIP_ROWS (strip, r)
        largest = ptk_max_float(largest, block->total[strip][r]);
    return ptk_any_lane(largest > LARGEST_TOTAL);
}

PTK_FUNCTION void attend_block(running_softmax *state, PTK_LOCAL void *shared, int first, head_task task)
{
    const own_operand queries = load_own(shared, 0, task.head_size);
    weighted_sums block;
    PTK_ROLLED
    for (int raises = ptk_is_busy(first == 0);; raises = 1) {
        if (raises)
            raise_tops(state, &queries, shared, first, task);
        clear_weighted_sums(&block);
        if (is_unrolled(task, first)) {
            PTK_ROLLED
            for (int row = 0; row < BLOCK_ROWS; row += 2 * PTK_TILE) /* more would spill */
                PTK_FOR (tile, 2)
                    weigh_tile(&block, state, &queries, shared, first, row + tile * PTK_TILE, task, 0);
        } else {
            PTK_ROLLED
            for (int row = 0; row < ptk_least(BLOCK_ROWS, count_keys(task) - first); row += PTK_TILE)
                weigh_tile(&block, state, &queries, shared, first, row, task, 1);
        }
        if (raises || !has_outgrown(&block))
            break;
    }
    FOR_OWN_STRIP_ROWS (strip, r) {
        state->sums.total[strip][r] += block.total[strip][r];
        PTK_FOR (t, task.head_size / PTK_TILE)
            PTK_FOR (c, PTK_OWN_COLS)
                state->sums.values.tiles[strip][t].at[r][c] += block.values.tiles[strip][t].at[r][c];
    }
}

PTK_FUNCTION void attend(PTK_LOCAL void *shared, head_task task, PTK_IN(ptk_element, q), side keys, PTK_OUT(void, y),
                         PTK_OUT(float, log_sums), ptk_attention_args a)
{
    running_softmax state;
    clear_weighted_sums(&state.sums);
    FOR_OWN_STRIP_ROWS (strip, r)
        state.top[strip][r] = -PTK_FLOAT_MAX;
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
    FOR_OWN_STRIP_ROWS (strip, r) {
        const int row = own_row(task, strip, r);
        const float total = ptk_lanes_sum(state.sums.total[strip][r], PTK_ROW_PARTNERS);
        if (row >= task.slot.length)
            continue;
        put_head_row(y, PTK_ELEMENT_TYPE, head_entry(task, row, a.width), &state.sums.values, strip, r, task.head_size,
                     dropout_scale(task) / total, 0);
        if (ptk_own_col(0) == 0)
            log_sums[(ptk_index)(task.slot.begin + row) * (int)a.heads + task.head] =
                ptk_fma(state.top[strip][r], PTK_LN_2, ptk_log(total));
    }
}

#define DEFINE_ATTENTION_FORWARD(variant, head_size, drops)                                                       \
    PTK_LEAN_KERNEL(attention_forward_##variant, ATTENTION_RESIDENTS(head_size, drops), PTK_IN(int32_t, offsets), \
                    PTK_IN(ptk_element, q), PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv),                 \
                    PTK_IN(int32_t, pad_counts), PTK_IN(uint32_t, noise_keys), PTK_OUT(void, y),                  \
                    PTK_OUT(float, log_sums), ptk_attention_args a)                                               \
    {                                                                                                             \
        const head_task task = find_head_task(offsets, pad_kv, pad_counts, noise_keys, a, head_size, drops);      \
        if (task.slot.first < task.slot.length)                                                                   \
            attend(shared, task, q, keys_and_values(kv, pad_kv, task, a), y, log_sums, a);                        \
    }

ATTENTION_VARIANTS(DEFINE_ATTENTION_FORWARD)
