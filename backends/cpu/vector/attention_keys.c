/* Moves one head between the tensors and the layouts of attention.h. */
#include "backends/cpu/vector/attention.h"

/* Where a key's head starts. NULL for a filler. */
VECTOR_INLINE const void *find_key(const head_task *task, int64_t key, int32_t type)
{
    const int64_t row = task->span.begin + key, col = task->head * task->a->head_size;
    if (row < task->span.end)
        return advance(task->in->kv, type, row * 2 * task->a->width + col);
    return row == task->span.end && task->pads > 0 ? advance(task->in->pad_kv, type, col) : NULL;
}

/* Some columns of two successive rows. */
VECTOR_INLINE void put_two_rows(packed_rows to, int64_t row, int64_t col, int64_t padded, vec first, vec second,
                                bool pairs)
{
    if (to.along) {
        vec_write(to.along, pairs ? PTK_BF16 : PTK_F32, row * padded + col, LANES, first);
        vec_write(to.along, pairs ? PTK_BF16 : PTK_F32, (row + 1) * padded + col, LANES, second);
    }
    if (pairs && to.down)
        vec_store(to.down + row / 2 * padded + col, vec_pair(first, second));
}

VECTOR_INLINE void copy_chunk(key_chunk chunk, head_task task, int32_t type)
{
    const int64_t head_size = task.a->head_size, padded = padded_head_size(task.a), width = task.a->width;
    for (int64_t key = 0; key < chunk.count; key += 2) {
        const void *first = find_key(&task, chunk.first + key, type);
        const void *second = find_key(&task, chunk.first + key + 1, type);
        for (int64_t c = 0; c < padded; c += LANES) {
            const int64_t in_first = first ? head_size - c : 0, in_second = second ? head_size - c : 0;
            put_two_rows(chunk.keys, key, c, padded, vec_read(first, type, c, in_first),
                         vec_read(second, type, c, in_second), uses_pairs(type));
            put_two_rows(chunk.values, key, c, padded, vec_read(first, type, width + c, in_first),
                         vec_read(second, type, width + c, in_second), uses_pairs(type));
        }
    }
}

key_chunk pack_chunk(const head_task *task, int64_t first, bool for_backward, float *scratch)
{
    const ptk_attention_args *a = task->a;
    const int64_t size = chunk_scratch(a) / 2;
    const bool pairs = uses_pairs(a->type);
    key_chunk chunk = {.keys = {scratch, scratch},
                       .values = {scratch + size, scratch + size},
                       .first = first,
                       .count = ptk_min(CHUNK_KEYS, task->keys - first),
                       .real_count = task->span.end - task->span.begin - first,
                       .pad_bias = FILLER_BIAS,
                       .to_exponent = pairs ? a->scale * LOG2_E : 1.0f};
    if (task->pads > 0)
        chunk.pad_bias = log2f((float)task->pads) / chunk.to_exponent;
    if (pairs) {
        chunk.keys.down = for_backward ? scratch + size / 2 : NULL;
        *(for_backward ? &chunk.values.down : &chunk.values.along) = NULL;
    }
    int32_t type = a->type;
    FOR_ITS_FLOAT_TYPE(type, copy_chunk(chunk, *task, type))
    return chunk;
}

head_task wish_for_next_chunk(lookahead *ahead, const head_task *task, const key_chunk *chunk)
{
    const ptk_attention_args *a = task->a;
    const bool is_last = chunk->first + chunk->count == task->keys;
    head_task next = *task;
    next.head = is_last ? (task->head + 1) % a->heads : task->head;
    const int64_t first = is_last ? 0 : chunk->first + chunk->count;
    const int64_t count = ptk_min(CHUNK_KEYS, task->span.end - task->span.begin - first);
    for (int64_t col = 0; col < 2 * a->width && count > 0; col += a->width)
        wish_for(ahead, row_major(advance(find_key(&next, first, a->type), a->type, col), a->type, count, a->head_size,
                                  2 * a->width));
    return next;
}

void spread_rows(float *across, matrix from, const ptk_attention_args *a, int32_t type)
{
    const int64_t filled = packed_depth(a->head_size, type);
    pack_panels(across, QUERY_TILE, transposed(from), type);
    memset(across + filled * QUERY_TILE, 0,
           (size_t)(packed_depth(padded_head_size(a), type) - filled) * QUERY_TILE * sizeof(float));
}

/* A scaled query would no longer be exact in bf16. */
void spread_queries(float *across, matrix from, const ptk_attention_args *a)
{
    const float to_exponent = a->scale * LOG2_E;
    spread_rows(across, from, a, operand_type(a));
    for (int64_t at = 0, end = uses_pairs(a->type) ? 0 : a->head_size * QUERY_TILE; at < end; at += LANES)
        vec_store(across + at, vec_load(across + at) * to_exponent);
}

VECTOR_INLINE void put_rows(matrix to, const float *rows, int64_t padded, bool accumulate)
{
    for (int64_t r = 0; r < to.rows; r++)
        for (int64_t c = 0; c < to.cols; c += LANES)
            vec_put((void *)to.data, to.type, r * to.row_step + c, to.cols - c, vec_load(rows + r * padded + c),
                    accumulate);
}

void put_queries(matrix to, const float *across, float *rows, const ptk_attention_args *a, bool accumulate)
{
    const int64_t padded = padded_head_size(a);
    pack_panels(rows, padded, transposed(row_major(across, PTK_F32, padded, QUERY_TILE, QUERY_TILE)), PTK_F32);
    FOR_ITS_FLOAT_TYPE(to.type, put_rows(to, rows, padded, accumulate))
}
