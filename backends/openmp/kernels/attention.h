/* Attention. An item keeps one head of a few rows in registers, a row in each lane, and streams the segment's other
 * side past them. Neighbouring items read the same stream. `columns` is a constant, and at least the head's size. */
#pragma once

#include "backends/cpu/vector/functions.h"
#include "backends/openmp/arguments.h"

enum { MAX_COLUMNS = 32 };
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define FOR_COLUMNS(c, columns) _Pragma("clang loop unroll(full)") for (int c = 0; c < (columns); c++)

/* Some rows of one segment. */
typedef struct own_rows {
    int64_t head, first, count, segment;
    ptk_span span; /* of the segment */
} own_rows;

/* The item's rows from `first` on, up to the end of a segment. None are left if the count is 0. */
VECTOR_INLINE own_rows find_rows(const int32_t *offsets, ptk_attention_args a, int64_t item, int64_t first)
{
    const int64_t tiles = ptk_ceil_div(a.rows.capacity, LANES), start = item % tiles * LANES;
    own_rows own = {.head = item / tiles, .first = ptk_max(first, start)};
    if (own.first < ptk_min(start + LANES, ptk_live_rows(offsets, a.rows))) {
        own.segment = ptk_segment_of(offsets, a.rows, own.first);
        own.span = ptk_segment_span(offsets, a.rows, own.segment);
        own.count = ptk_min(start + LANES, own.span.end) - own.first;
    }
    return own;
}

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define FOR_OWN_ROWS(own, offsets, a, item)                          \
    for (own_rows own = find_rows(offsets, a, item, 0); (own).count; \
         (own) = find_rows(offsets, a, item, (own).first + (own).count))

typedef struct head_lanes {
    vec at[MAX_COLUMNS];
} head_lanes;

typedef struct head_row {
    float at[MAX_COLUMNS];
} head_row;

/* Where the rows' head lies in a tensor with `stride` columns, whose heads start at column `skip`. */
typedef struct head_place {
    int64_t at, stride, count;
} head_place;

VECTOR_INLINE head_place place_of(own_rows own, ptk_attention_args a, int64_t stride, int64_t skip)
{
    return (head_place){own.first * stride + skip + own.head * a.head_size, stride, own.count};
}

/* Both pass through an array, so that only plain moves are unrolled. */
VECTOR_INLINE void read_lanes(head_lanes *to, int columns, const void *buffer, head_place from, ptk_attention_args a)
{
    float staged[MAX_COLUMNS][LANES] = {0};
    for (int lane = 0; lane < from.count; lane++)
        for (int c = 0; c < a.head_size; c++)
            staged[c][lane] = ptk_load(buffer, a.type, from.at + lane * from.stride + c);
    FOR_COLUMNS (c, columns)
        to->at[c] = vec_load(staged[c]);
}

VECTOR_INLINE void put_lanes(void *buffer, head_place to, const head_lanes *from, int columns, ptk_attention_args a,
                             int32_t accumulate)
{
    float staged[MAX_COLUMNS][LANES];
    FOR_COLUMNS (c, columns)
        vec_store(staged[c], from->at[c]);
    for (int lane = 0; lane < to.count; lane++)
        for (int c = 0; c < a.head_size; c++)
            ptk_put(buffer, a.type, to.at + lane * to.stride + c, staged[c][lane], accumulate);
}

VECTOR_INLINE void read_row(head_row *to, int columns, const void *buffer, int64_t at, ptk_attention_args a)
{
    if (a.type == PTK_F32 && a.head_size == columns) {
        FOR_COLUMNS (c, columns)
            to->at[c] = ((const float *)buffer)[at + c];
        return;
    }
    float staged[MAX_COLUMNS];
#pragma clang loop unroll(disable)
    for (int c = 0; c < columns; c += LANES)
        vec_store(staged + c, vec_read(buffer, a.type, at + c, a.head_size - c));
    FOR_COLUMNS (c, columns)
        to->at[c] = staged[c];
}

/* In two chains, so that a processor can overlap them. */
VECTOR_INLINE vec dot(const head_lanes *own, const head_row *other, int columns)
{
    vec sums[2] = {vec_zero(), vec_zero()};
    FOR_COLUMNS (c, columns)
        sums[c % 2] = vec_fma(own->at[c], vec_set(other->at[c]), sums[c % 2]);
    return sums[0] + sums[1];
}

VECTOR_INLINE void add_weighted(head_lanes *sums, vec weights, const head_row *row, int columns)
{
    FOR_COLUMNS (c, columns)
        sums->at[c] = vec_fma(weights, vec_set(row->at[c]), sums->at[c]);
}

VECTOR_INLINE void scale_lanes(head_lanes *sums, vec factors, int columns)
{
    FOR_COLUMNS (c, columns)
        sums->at[c] *= factors;
}

/* The buffers with which the kernels over queries begin. */
typedef struct attention_inputs {
    const int32_t *offsets;
    const void *q, *kv, *pad_kv;
    const int32_t *pad_counts;
    const uint32_t *noise_keys;
} attention_inputs;

/* The pad key follows the segment's last row. */
VECTOR_INLINE int64_t end_of_keys(attention_inputs in, own_rows own)
{
    return own.span.end + (in.pad_kv && in.pad_counts[own.segment] > 0);
}

VECTOR_INLINE ptk_attention_key find_key(attention_inputs in, own_rows own, int64_t row, ptk_attention_args a)
{
    return row < own.span.end ? ptk_real_key(in.kv, a, own.span, row, own.head)
                              : ptk_pad_key(in.pad_kv, a, in.pad_counts[own.segment], own.head);
}

/* Dropout's factors for one key and each of the own queries. */
VECTOR_INLINE vec mask_queries(attention_inputs in, own_rows own, ptk_attention_key key, ptk_attention_args a)
{
    vec masks = vec_set(1.0f);
    for (int lane = 0; in.noise_keys && lane < own.count; lane++)
        masks[lane] = ptk_attention_mask(in.noise_keys, (own.first + lane) * a.heads + own.head, key, a);
    return masks;
}

VECTOR_INLINE void attend_forward(attention_inputs in, own_rows own, void *y, float *log_sums, ptk_attention_args a,
                                  int columns)
{
    const head_place place = place_of(own, a, a.width, 0);
    head_lanes q, sums = {0};
    read_lanes(&q, columns, in.q, place, a);
    vec top = vec_set(-0.5f * PTK_FLOAT_MAX), total = vec_zero();
    for (int64_t row = own.span.begin, end = end_of_keys(in, own); row < end; row++) {
        const ptk_attention_key key = find_key(in, own, row, a);
        head_row other;
        read_row(&other, columns, key.buffer, key.at, a);
        const vec score = dot(&q, &other, columns) * a.scale + key.bias;
        if (vec_any_less(top, score)) {
            const vec risen = vec_max(score, top), decay = vec_exp(top - risen);
            scale_lanes(&sums, decay, columns);
            total *= decay;
            top = risen;
        }
        const vec weight = vec_exp(score - top);
        total += weight;
        read_row(&other, columns, key.buffer, key.at + a.width, a);
        add_weighted(&sums, weight * mask_queries(in, own, key, a), &other, columns);
    }
    scale_lanes(&sums, 1.0f / total, columns);
    put_lanes(y, place, &sums, columns, a, false);
    for (int lane = 0; lane < own.count; lane++)
        log_sums[(own.first + lane) * a.heads + own.head] = top[lane] + ptk_log(total[lane]);
}

/* What backward knows of the queries. The pass over the queries leaves the `means`, of their weights' gradients. */
typedef struct attention_results {
    const float *log_sums;
    const void *dy;
    float *means;
} attention_results;

VECTOR_INLINE void attend_queries(attention_inputs in, own_rows own, const void *y, attention_results known, void *dq,
                                  ptk_attention_args a, int columns)
{
    const head_place place = place_of(own, a, a.width, 0);
    vec log_sum = vec_zero(), mean = vec_zero();
    for (int lane = 0; lane < own.count; lane++) {
        const int64_t query = (own.first + lane) * a.heads + own.head, at = query * a.head_size;
        log_sum[lane] = known.log_sums[query];
        mean[lane] = known.means[query] = ptk_dot(known.dy, a.type, at, y, a.type, at, a.head_size);
    }
    if (!dq)
        return;
    head_lanes q, dy, sums = {0};
    read_lanes(&q, columns, in.q, place, a);
    read_lanes(&dy, columns, known.dy, place, a);
    for (int64_t row = own.span.begin, end = end_of_keys(in, own); row < end; row++) {
        const ptk_attention_key key = find_key(in, own, row, a);
        head_row other;
        read_row(&other, columns, key.buffer, key.at + a.width, a);
        const vec excess = mask_queries(in, own, key, a) * dot(&dy, &other, columns) - mean;
        read_row(&other, columns, key.buffer, key.at, a);
        const vec weight = vec_exp(dot(&q, &other, columns) * a.scale + key.bias - log_sum);
        add_weighted(&sums, a.scale * weight * excess, &other, columns);
    }
    put_lanes(dq, place, &sums, columns, a, PTK_ACCUMULATES(a, PTK_ATTENTION_Q));
}

VECTOR_INLINE void attend_keys(attention_inputs in, own_rows own, attention_results known, void *dkv,
                               ptk_attention_args a, int columns)
{
    const head_place of_keys = place_of(own, a, 2 * a.width, 0), of_values = place_of(own, a, 2 * a.width, a.width);
    head_lanes keys, values, dkeys = {0}, dvalues = {0};
    read_lanes(&keys, columns, in.kv, of_keys, a);
    read_lanes(&values, columns, in.kv, of_values, a);
    for (int64_t row = own.span.begin; row < own.span.end; row++) {
        const int64_t query = row * a.heads + own.head;
        vec masks = vec_set(1.0f);
        for (int lane = 0; in.noise_keys && lane < own.count; lane++)
            masks[lane] = ptk_attention_mask(in.noise_keys, query,
                                             ptk_real_key(in.kv, a, own.span, own.first + lane, own.head), a);
        head_row q, dy;
        read_row(&q, columns, in.q, query * a.head_size, a);
        read_row(&dy, columns, known.dy, query * a.head_size, a);
        const vec weight = vec_exp(dot(&keys, &q, columns) * a.scale - known.log_sums[query]);
        const vec excess = masks * dot(&values, &dy, columns) - known.means[query];
        add_weighted(&dkeys, a.scale * weight * excess, &q, columns);
        add_weighted(&dvalues, weight * masks, &dy, columns);
    }
    put_lanes(dkv, of_keys, &dkeys, columns, a, PTK_ACCUMULATES(a, PTK_ATTENTION_KV));
    put_lanes(dkv, of_values, &dvalues, columns, a, PTK_ACCUMULATES(a, PTK_ATTENTION_KV));
}

#define INPUT_PARAMETERS                                                                                            \
    PTK_IN(int32_t, offsets), PTK_IN(void, q), PTK_IN(void, kv), PTK_IN(void, pad_kv), PTK_IN(int32_t, pad_counts), \
        PTK_IN(uint32_t, noise_keys)
#define INPUTS ((attention_inputs){offsets, q, kv, pad_kv, pad_counts, noise_keys})

#define DEFINE_ATTENTION(columns)                                                                              \
    PTK_KERNEL(attend_forward_##columns, item, INPUT_PARAMETERS, PTK_OUT(void, y), PTK_OUT(float, log_sums),   \
               ptk_attention_args a)                                                                           \
    {                                                                                                          \
        FOR_OWN_ROWS (own, offsets, a, item)                                                                   \
            attend_forward(INPUTS, own, y, log_sums, a, columns);                                              \
    }                                                                                                          \
    PTK_KERNEL(attend_queries_##columns, item, INPUT_PARAMETERS, PTK_IN(void, y), PTK_IN(float, log_sums),     \
               PTK_IN(void, dy), PTK_OUT(float, means), PTK_OUT(void, dq), ptk_attention_args a)               \
    {                                                                                                          \
        FOR_OWN_ROWS (own, offsets, a, item)                                                                   \
            attend_queries(INPUTS, own, y, (attention_results){log_sums, dy, means}, dq, a, columns);          \
    }                                                                                                          \
    PTK_KERNEL(attend_keys_##columns, item, PTK_IN(int32_t, offsets), PTK_IN(void, q), PTK_IN(void, kv),       \
               PTK_IN(uint32_t, noise_keys), PTK_IN(float, log_sums), PTK_IN(void, dy), PTK_OUT(float, means), \
               PTK_OUT(void, dkv), ptk_attention_args a)                                                       \
    {                                                                                                          \
        const attention_inputs in = {offsets, q, kv, .noise_keys = noise_keys};                                \
        FOR_OWN_ROWS (own, offsets, a, item)                                                                   \
            attend_keys(in, own, (attention_results){log_sums, dy, means}, dkv, a, columns);                   \
    }

DEFINE_ATTENTION(16)
DEFINE_ATTENTION(32)
