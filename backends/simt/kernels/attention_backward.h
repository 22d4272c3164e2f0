/* Attention's backward pass, in two launches so that every gradient has one writer. In the first a group owns queries,
 * and in the second keys. Both compute each pair's weight again, by the same loop with the sides exchanged. */
#pragma once

#include "backends/simt/kernels/attention.h"

/* What a pair needs of its query. The first launch leaves it for the second, at first_note. */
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

/* Those of a block of queries, two to a row. They have two stages too, after the other panels. */
PTK_FUNCTION ptk_panel note_panel(PTK_LOCAL void *shared, int first, int head_size)
{
    const ptk_panel both = ptk_make_panel(own_panel(shared, 2, head_size).corner, BLOCK_ROWS, PTK_CHUNK_ELEMENTS);
    return ptk_make_panel(ptk_panel_at(both, (int)((uint32_t)first / 2 % BLOCK_ROWS), 0), BLOCK_ROWS / 2,
                          PTK_CHUNK_ELEMENTS);
}

/* `row` is even. Past the segment's end the query and its gradient are zeros, and no note makes the weight infinite.
 */
PTK_FUNCTION query_note read_note(ptk_panel notes, int row, int c)
{
    return ((PTK_LOCAL const query_note *)ptk_panel_at(notes, row / 2 + ptk_own_col(c - c % 2) / 2, 0))[c % 2];
}

/* The subgroup's rows against the 16 of a block from `row` on. A group's own keys need no bias: the pad key's is a
 * factor on its sums, and those of the absent ones are not kept. */
PTK_FUNCTION void differentiate_tile(backward_state *state, const own_operand own[2], PTK_LOCAL void *shared, int first,
                                     int row, head_task task, int owns_keys, int biases_keys)
{
    ptk_tile weights[STRIPS], gradients[STRIPS];
    PTK_FOR (strip, STRIPS)
        gradients[strip] = ptk_zero_tile();
    const ptk_panel firsts = block_panel(shared, first, 0, task.head_size);
    const ptk_panel seconds = block_panel(shared, first, 1, task.head_size);
    find_scores(weights, &own[0], shared, first, row, task, biases_keys);
    add_dot_products(gradients, &own[1], seconds, row);
    PTK_FOR (strip, STRIPS)
        PTK_FOR_OWN (r, c) {
            const query_note note =
                owns_keys ? read_note(note_panel(shared, first, task.head_size), row, c) : state->own_notes[strip][r];
            const int mine = own_row(task, strip, r), other = first + row + ptk_own_col(c);
            const float mask =
                !task.drops ? 1.0f : (owns_keys ? pair_mask(task, other, mine) : pair_mask(task, mine, other));
            const float weight = ptk_exp2(ptk_fma(weights[strip].at[r][c], task.to_exponent, note.shift));
            weights[strip].at[r][c] = weight * WEIGHT_LIFT * mask;
            gradients[strip].at[r][c] =
                weight * ptk_fma(gradients[strip].at[r][c], mask * dropout_scale(task), note.offset);
        }
    add_weighted_rows(&state->first, gradients, firsts, row);
    if (owns_keys)
        add_weighted_rows(&state->second, weights, seconds, row);
}

PTK_FUNCTION void differentiate_block(backward_state *state, PTK_LOCAL void *shared, int first, int rows,
                                      head_task task, int owns_keys)
{
    const own_operand own[2] = {load_own(shared, 0, task.head_size), load_own(shared, 1, task.head_size)};
    if (!owns_keys && is_unrolled(task, first)) { /* the keys' two sums leave no registers for it */
        PTK_FOR (tile, BLOCK_TILES)
            differentiate_tile(state, own, shared, first, tile * PTK_TILE, task, owns_keys, 0);
    } else {
        PTK_ROLLED
        for (int row = 0; row < ptk_least(BLOCK_ROWS, rows - first); row += PTK_TILE)
            differentiate_tile(state, own, shared, first, row, task, owns_keys, !owns_keys);
    }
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
        const int next = first + BLOCK_ROWS, fetches_notes = owns_keys && next < s.rows;
        ptk_flight flights[2], note_flight;
        begin_block(s, shared, first, flights);
        if (fetches_notes) {
            const ptk_source notes = {(PTK_GLOBAL const ptk_element *)(state->notes + next), 0, PTK_CHUNK_ELEMENTS,
                                      (s.rows - next + 1) / 2, PTK_CHUNK_ELEMENTS};
            ptk_request(note_panel(shared, next, task.head_size), notes, &note_flight);
        }
        if (first >= 0 && ptk_is_busy(task.slot.first + strip_start(0) < own_rows))
            differentiate_block(state, shared, first, s.rows, task, owns_keys);
        if (fetches_notes)
            ptk_deliver(note_panel(shared, next, task.head_size), &note_flight);
        end_block(s, shared, first, flights);
    }
}

/* Its offset is only this lane's share. */
PTK_FUNCTION query_note make_note(head_task task, int row, PTK_IN(void, y), PTK_IN(void, dy), PTK_IN(float, log_sums),
                                  ptk_attention_args a)
{
    query_note note = absent_query();
    if (row < task.slot.length) {
        note.shift = -PTK_LOG2_E * log_sums[(ptk_index)(task.slot.begin + row) * (int)a.heads + task.head];
        PTK_FOR (t, task.head_size / PTK_TILE)
            PTK_FOR (p, PTK_OWN_COLS / 2) {
                const ptk_index at = head_entry(task, row, a.width) + t * PTK_TILE + ptk_own_col(2 * p);
                const ptk_pair gradients = ptk_load_pair(dy, PTK_ELEMENT_TYPE, at),
                               outputs = ptk_load_pair(y, PTK_ELEMENT_TYPE, at);
                PTK_FOR (k, 2)
                    note.offset = ptk_fma(-gradients.at[k], outputs.at[k], note.offset);
            }
    }
    return note;
}

/* Notes are staged in pairs, so a segment's start at an even place and have an even number. */
PTK_FUNCTION ptk_index first_note(head_task task, ptk_attention_args a)
{
    return task.head * PTK_NOTES_OF_HEAD(a.rows) + ((task.slot.begin + task.slot.segment + 1) & ~1);
}

PTK_FUNCTION side queries_and_gradients(PTK_IN(ptk_element, q), PTK_IN(ptk_element, dy), head_task task,
                                        ptk_attention_args a)
{
    const side queries = {head_of(q, a.width, task), head_of(dy, a.width, task)};
    return queries;
}

PTK_FUNCTION void differentiate_queries(backward_state *state, PTK_LOCAL void *shared, head_task task,
                                        PTK_IN(ptk_element, q), side keys, PTK_IN(void, y), PTK_IN(float, log_sums),
                                        PTK_IN(ptk_element, dy), PTK_OUT(query_note, notes), ptk_attention_args a)
{
    FOR_OWN_STRIP_ROWS (strip, r)
        state->own_notes[strip][r] = make_note(task, own_row(task, strip, r), y, dy, log_sums, a);
    FOR_OWN_STRIP_ROWS (strip, r) {
        const int row = own_row(task, strip, r);
        state->own_notes[strip][r].offset = ptk_lanes_sum(state->own_notes[strip][r].offset, PTK_ROW_PARTNERS);
        if (row < ((task.slot.length + 1) & ~1) && ptk_own_col(0) == 0)
            notes[first_note(task, a) + row] = state->own_notes[strip][r];
    }
    differentiate(state, shared, task, queries_and_gradients(q, dy, task, a), keys, 0);
}

PTK_FUNCTION void put_queries(const backward_state *state, head_task task, PTK_OUT(void, dq), ptk_attention_args a)
{
    FOR_OWN_STRIP_ROWS (strip, r)
        if (own_row(task, strip, r) < task.slot.length)
            put_head_row(dq, PTK_ELEMENT_TYPE, head_entry(task, own_row(task, strip, r), a.width), &state->first, strip,
                         r, task.head_size, a.scale, PTK_ACCUMULATES(a, PTK_ATTENTION_Q));
}

PTK_FUNCTION void put_key_and_value(PTK_OUT(void, buffer), int32_t type, ptk_index at, const backward_state *state,
                                    int strip, int r, head_task task, ptk_attention_args a, float copies,
                                    int32_t accumulate)
{
    put_head_row(buffer, type, at, &state->first, strip, r, task.head_size, copies * a.scale, accumulate);
    put_head_row(buffer, type, at + a.width, &state->second, strip, r, task.head_size,
                 copies * dropout_scale(task) / WEIGHT_LIFT, accumulate);
}

/* `pad_parts` is [segments, 2 width]: each segment's share of the pad key's gradient. */
PTK_FUNCTION void put_keys(backward_state *state, head_task task, PTK_OUT(void, dkv), PTK_OUT(float, pad_parts),
                           ptk_attention_args a)
{
    FOR_OWN_STRIP_ROWS (strip, r) {
        const int row = own_row(task, strip, r);
        if (row == task.slot.length && !task.pads) /* no such key, and its weights may have overflowed */
            PTK_FOR (t, MAX_HEAD_TILES)
                PTK_FOR (c, PTK_OWN_COLS)
                    state->first.tiles[strip][t].at[r][c] = state->second.tiles[strip][t].at[r][c] = 0.0f;
        if (row < task.slot.length)
            put_key_and_value(dkv, PTK_ELEMENT_TYPE, head_entry(task, row, 2 * a.width), state, strip, r, task, a, 1.0f,
                              PTK_ACCUMULATES(a, PTK_ATTENTION_KV));
        else if (row == task.slot.length)
            put_key_and_value(pad_parts, PTK_F32, 2 * a.width * task.slot.segment + task.head * task.head_size, state,
                              strip, r, task, a, (float)task.pads, 0);
    }
}

/* Each finds its task again after the loop, which spares the registers that would carry it through. */
#define FIND_TASK(head_size, drops) find_head_task(offsets, pad_kv, pad_counts, noise_keys, a, head_size, drops)
#define DEFINE_ATTENTION_BACKWARD(variant, head_size, drops)                                                         \
    PTK_LEAN_KERNEL(attention_queries_##variant, ATTENTION_RESIDENTS(head_size, drops), PTK_IN(int32_t, offsets),    \
                    PTK_IN(ptk_element, q), PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv),                    \
                    PTK_IN(int32_t, pad_counts), PTK_IN(uint32_t, noise_keys), PTK_IN(void, y),                      \
                    PTK_IN(float, log_sums), PTK_IN(ptk_element, dy), PTK_OUT(void, dq), PTK_OUT(query_note, notes), \
                    ptk_attention_args a)                                                                            \
    {                                                                                                                \
        const head_task task = FIND_TASK(head_size, drops);                                                          \
        if (task.slot.first >= task.slot.length)                                                                     \
            return;                                                                                                  \
        backward_state state;                                                                                        \
        differentiate_queries(&state, shared, task, q, keys_and_values(kv, pad_kv, task, a), y, log_sums, dy, notes, \
                              a);                                                                                    \
        put_queries(&state, FIND_TASK(head_size, drops), dq, a);                                                     \
    }                                                                                                                \
    PTK_LEAN_KERNEL(attention_keys_##variant, ATTENTION_RESIDENTS(head_size, drops), PTK_IN(int32_t, offsets),       \
                    PTK_IN(ptk_element, q), PTK_IN(ptk_element, kv), PTK_IN(ptk_element, pad_kv),                    \
                    PTK_IN(int32_t, pad_counts), PTK_IN(uint32_t, noise_keys), PTK_IN(ptk_element, dy),              \
                    PTK_IN(query_note, notes), PTK_OUT(void, dkv), PTK_OUT(float, pad_parts), ptk_attention_args a)  \
    {                                                                                                                \
        const head_task task = FIND_TASK(head_size, drops);                                                          \
        if (task.slot.first >= task.slot.length + (pad_parts != 0))                                                  \
            return;                                                                                                  \
        backward_state state;                                                                                        \
        state.notes = notes + first_note(task, a);                                                                   \
        differentiate(&state, shared, task, queries_and_gradients(q, dy, task, a),                                   \
                      keys_and_values(kv, pad_kv, task, a), 1);                                                      \
        put_keys(&state, FIND_TASK(head_size, drops), dkv, pad_parts, a);                                            \
    }

ATTENTION_VARIANTS(DEFINE_ATTENTION_BACKWARD)
