/* Moves one head between the tensors and the layouts of attention.h. */
#include "backends/cpu/vector/attention.h"

#define FILLER_BIAS (-1e30f)

static void copy_key(const head_keys *to, int64_t key, const void *from, int64_t columns, const ptk_attention_args *a)
{
    const int64_t padded = padded_head_size(a);
    for (int64_t c = 0; c < padded; c += LANES) {
        vec_store(to->keys + key * padded + c, vec_read(from, a->type, c, columns - c) * (a->scale * LOG2_E));
        vec_store(to->values + key * padded + c, vec_read(from, a->type, a->width + c, columns - c));
    }
}

head_keys gather_keys(const attention_inputs *in, const ptk_attention_args *a, int64_t segment, int64_t head,
                      int64_t multiple, float **scratch)
{
    const ptk_span span = ptk_segment_span(in->offsets, a->rows, segment);
    const int64_t length = span.end - span.begin, capacity = key_capacity(length, multiple);
    const int32_t pads = in->pad_kv ? in->pad_counts[segment] : 0;
    head_keys own = {.count = ptk_round_up(length + (pads > 0), multiple)};
    own.keys = take(scratch, capacity * padded_head_size(a));
    own.values = take(scratch, capacity * padded_head_size(a));
    own.bias = take(scratch, capacity);

    for (int64_t key = 0; key < length; key++) {
        copy_key(&own, key, advance(in->kv, a->type, (span.begin + key) * 2 * a->width + head * a->head_size),
                 a->head_size, a);
        own.bias[key] = 0.0f;
    }
    for (int64_t key = length; key < own.count; key++) {
        const bool is_pad = key == length && pads > 0;
        copy_key(&own, key, advance(in->pad_kv, a->type, head * a->head_size), is_pad ? a->head_size : 0, a);
        own.bias[key] = is_pad ? log2f((float)pads) : FILLER_BIAS;
    }
    return own;
}

void spread_queries(float *across, matrix from, const ptk_attention_args *a)
{
    pack_panels(across, QUERY_TILE, transposed(from), PTK_F32);
    memset(across + a->head_size * QUERY_TILE, 0,
           (size_t)(padded_head_size(a) - a->head_size) * QUERY_TILE * sizeof(float));
}

void put_queries(matrix to, const float *across, float *rows, const ptk_attention_args *a, bool accumulate)
{
    const int64_t padded = padded_head_size(a);
    pack_panels(rows, padded, transposed(row_major(across, PTK_F32, padded, QUERY_TILE, QUERY_TILE)), PTK_F32);
    for (int64_t r = 0; r < to.rows; r++)
        for (int64_t c = 0; c < to.cols; c += LANES)
            vec_put((void *)to.data, to.type, r * to.row_step + c, to.cols - c, vec_load(rows + r * padded + c),
                    accumulate);
}
