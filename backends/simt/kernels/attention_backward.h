/* Attention's backward pass, in two launches so that every gradient has one writer. In the first a group owns queries,
 * and in the second keys. Both compute each pair's weight again, by the same loop with the sides exchanged. */
#pragma once

#include "backends/simt/kernels/attention.h"

/* What a pair needs of its query. The first launch leaves it for the second, as [heads, capacity]. */
typedef struct __attribute__((aligned(8))) query_note {
    float shift;  /* minus the base-2 logarithm of its softmax's denominator */
    float offset; /* minus dy . y */
} query_note;

/* In a long event all weights are below fp16's normal range, so they are raised for their product with dy. */
#define WEIGHT_LIFT (PTK_ELEMENT_TYPE == PTK_F16 ? 16384.0f : 1.0f)

typedef struct backward_state {
    query_note own_notes[STRIPS][PTK_OWN_ROWS]; /* if it owns queries */
    PTK_IN(query_note, notes);                  /* if it owns keys: those of the segment's queries */
    head_sums first, second;                    /* the gradients of its queries, or of its keys and values */
} backward_state;

PTK_FUNCTION query_note absent_query(void)
{
    const query_note note = {-PTK_INFINITY, 0.0f};
    return note;
}

/* The subgroup's rows against the 16 of a block from `row` on. */
PTK_FUNCTION void differentiate_tile(backward_state *state, PTK_LOCAL void *shared, int first, int row, head_task task,
                                     int owns_keys)
{
    ptk_tile weights[STRIPS], gradients[STRIPS], shifts[STRIPS], offsets[STRIPS];
    PTK_FOR (c, PTK_OWN_COLS) {
        const int other = first + row + ptk_own_col(c);
        query_note note = absent_query();
        if (owns_keys && other < task.slot.length)
            note = state->notes[other];
        PTK_FOR (strip, STRIPS)
            PTK_FOR (r, PTK_OWN_ROWS) {
                if (!owns_keys)
                    note = state->own_notes[strip][r];
                weights[strip].at[r][c] = key_bias(task, owns_keys ? own_row(task, strip, r) : other);
                gradients[strip].at[r][c] = task.drops ? 0.0f : note.offset;
                offsets[strip].at[r][c] = note.offset;
                shifts[strip].at[r][c] = note.shift;
            }
    }
    const ptk_panel firsts = block_panel(shared, first, 0, task.head_size);
    const ptk_panel seconds = block_panel(shared, first, 1, task.head_size);
    add_dot_products(weights, own_panel(shared, 0, task.head_size), firsts, row);
    add_dot_products(gradients, own_panel(shared, 1, task.head_size), seconds, row);
    PTK_FOR (strip, STRIPS)
        PTK_FOR_OWN (r, c) {
            const float weight = ptk_exp2(ptk_fma(weights[strip].at[r][c], task.to_exponent, shifts[strip].at[r][c]));
            weights[strip].at[r][c] = weight * WEIGHT_LIFT;
            if (task.drops) {
                const int own = own_row(task, strip, r), other = first + row + ptk_own_col(c);
                const float mask = owns_keys ? pair_mask(task, other, own) : pair_mask(task, own, other);
                gradients[strip].at[r][c] =
                    ptk_fma(gradients[strip].at[r][c], mask * task.dropout.scale, offsets[strip].at[r][c]);
                weights[strip].at[r][c] *= mask;
            }
            gradients[strip].at[r][c] *= weight;
        }
    add_weighted_rows(&state->first, gradients, firsts, row);
    if (owns_keys)
        add_weighted_rows(&state->second, weights, seconds, row);
}

PTK_FUNCTION void differentiate(backward_state *state, PTK_LOCAL void *shared, head_task task, side queries, side keys,
                                int owns_keys)
{
    const int own_rows = owns_keys ? count_keys(task) : task.slot.length;
    clear_sums(&state->first);
    clear_sums(&state->second);
    if (task.slot.length == 0)
        return;
    fetch_own(shared, 0, owns_keys ? keys.first : queries.first, task);
    fetch_own(shared, 1, owns_keys ? keys.second : queries.second, task);
    const stream s = {owns_keys ? queries : keys, owns_keys ? task.slot.length : count_keys(task), task.head_size};
    PTK_ROLLED
    for (int first = -BLOCK_ROWS; first < s.rows; first += BLOCK_ROWS) {
        ptk_flight flights[2];
        begin_block(s, shared, first, flights);
        if (first >= 0 && ptk_is_busy(task.slot.first + strip_start(0) < own_rows)) {
            PTK_ROLLED
            for (int row = 0; row < ptk_least(BLOCK_ROWS, s.rows - first); row += PTK_TILE)
                differentiate_tile(state, shared, first, row, task, owns_keys);
        }
        end_block(s, shared, first, flights);
    }
}

PTK_FUNCTION query_note make_note(head_task task, int row, PTK_IN(void, y), PTK_IN(void, dy), PTK_IN(float, log_sums),
                                  ptk_attention_args a)
{
    query_note note = absent_query();
    if (row < task.slot.length) {
        note.shift = -PTK_LOG2_E * log_sums[(task.slot.span.begin + row) * a.heads + task.head];
        PTK_FOR (t, task.head_size / PTK_TILE)
            PTK_FOR (c, PTK_OWN_COLS) {
                const ptk_index at = head_entry(task, row, a.width) + t * PTK_TILE + ptk_own_col(c);
                note.offset =
                    ptk_fma(-ptk_load(dy, PTK_ELEMENT_TYPE, at), ptk_load(y, PTK_ELEMENT_TYPE, at), note.offset);
            }
    }
    note.offset = ptk_lanes_sum(note.offset, PTK_ROW_PARTNERS);
    return note;
}

PTK_FUNCTION ptk_index first_note(head_task task, ptk_attention_args a)
{
    return task.head * a.rows.capacity + task.slot.span.begin;
}

PTK_FUNCTION side queries_and_gradients(PTK_IN(ptk_element, q), PTK_IN(ptk_element, dy), head_task task,
                                        ptk_attention_args a)
{
    const side queries = {head_of(q, a.width, task), head_of(dy, a.width, task)};
    return queries;
}

PTK_FUNCTION void differentiate_queries(PTK_LOCAL void *shared, head_task task, PTK_IN(ptk_element, q), side keys,
                                        PTK_IN(void, y), PTK_IN(float, log_sums), PTK_IN(ptk_element, dy),
                                        PTK_OUT(void, dq), PTK_OUT(query_note, notes), ptk_attention_args a)
{
    backward_state state;
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS) {
            const int row = own_row(task, strip, r);
            state.own_notes[strip][r] = make_note(task, row, y, dy, log_sums, a);
            if (row < task.slot.length && ptk_own_col(0) == 0)
                notes[first_note(task, a) + row] = state.own_notes[strip][r];
        }
    differentiate(&state, shared, task, queries_and_gradients(q, dy, task, a), keys, 0);
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS)
            if (own_row(task, strip, r) < task.slot.length)
                put_head_row(dq, PTK_ELEMENT_TYPE, head_entry(task, own_row(task, strip, r), a.width), &state.first,
                             strip, r, task.head_size, a.scale, PTK_ACCUMULATES(a, PTK_ATTENTION_Q));
}

PTK_FUNCTION void put_key_and_value(PTK_OUT(void, buffer), int32_t type, ptk_index at, const backward_state *state,
                                    int strip, int r, head_task task, ptk_attention_args a, int32_t accumulate)
{
    put_head_row(buffer, type, at, &state->first, strip, r, task.head_size, a.scale, accumulate);
    put_head_row(buffer, type, at + a.width, &state->second, strip, r, task.head_size,
                 dropout_scale(task) / WEIGHT_LIFT, accumulate);
}

/* `pad_parts` is [segments, 2 width]: each segment's share of the pad key's gradient. */
PTK_FUNCTION void differentiate_keys(PTK_LOCAL void *shared, head_task task, side queries, side keys,
                                     PTK_IN(query_note, notes), PTK_OUT(void, dkv), PTK_OUT(float, pad_parts),
                                     ptk_attention_args a)
{
    backward_state state;
    state.notes = notes + first_note(task, a);
    differentiate(&state, shared, task, queries, keys, 1);
    PTK_FOR (strip, STRIPS)
        PTK_FOR (r, PTK_OWN_ROWS) {
            const int row = own_row(task, strip, r);
            if (row < task.slot.length)
                put_key_and_value(dkv, PTK_ELEMENT_TYPE, head_entry(task, row, 2 * a.width), &state, strip, r, task, a,
                                  PTK_ACCUMULATES(a, PTK_ATTENTION_KV));
            else if (row == task.slot.length)
                put_key_and_value(pad_parts, PTK_F32, 2 * a.width * task.slot.segment + task.head * task.head_size,
                                  &state, strip, r, task, a, 0);
        }
}

#define DEFINE_ATTENTION_BACKWARD(variant, head_size, drops)                                                          \
    PTK_GROUP_KERNEL(attention_queries_##variant, PTK_IN(int32_t, offsets), PTK_IN(ptk_element, q),                   \
                     PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv), PTK_IN(int32_t, pad_counts),               \
                     PTK_IN(uint32_t, noise_keys), PTK_IN(void, y), PTK_IN(float, log_sums), PTK_IN(ptk_element, dy), \
                     PTK_OUT(void, dq), PTK_OUT(query_note, notes), ptk_attention_args a)                             \
    {                                                                                                                 \
        const head_task task = find_head_task(offsets, pad_kv, pad_counts, noise_keys, a, head_size, drops);          \
        if (task.slot.first < task.slot.length)                                                                       \
            differentiate_queries(shared, task, q, keys_and_values(kv, pad_kv, task, a), y, log_sums, dy, dq, notes,  \
                                  a);                                                                                 \
    }                                                                                                                 \
    PTK_GROUP_KERNEL(attention_keys_##variant, PTK_IN(int32_t, offsets), PTK_IN(ptk_element, q),                      \
                     PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv), PTK_IN(int32_t, pad_counts),               \
                     PTK_IN(uint32_t, noise_keys), PTK_IN(ptk_element, dy), PTK_IN(query_note, notes),                \
                     PTK_OUT(void, dkv), PTK_OUT(float, pad_parts), ptk_attention_args a)                             \
    {                                                                                                                 \
        const head_task task = find_head_task(offsets, pad_kv, pad_counts, noise_keys, a, head_size, drops);          \
        if (task.slot.first < task.slot.length + (pad_parts != 0))                                                    \
            differentiate_keys(shared, task, queries_and_gradients(q, dy, task, a),                                   \
                               keys_and_values(kv, pad_kv, task, a), notes, dkv, pad_parts, a);                       \
    }

ATTENTION_VARIANTS(DEFINE_ATTENTION_BACKWARD)
