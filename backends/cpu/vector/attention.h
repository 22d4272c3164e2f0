/* What attention's two passes share.
 *
 * Heads are narrow, 16 columns as a rule, so the lanes of a vector hold different queries. Each lane then runs a
 * softmax of its own, and nothing is ever summed across lanes. Scores are in units of ln 2, for the sake of vec_exp2.
 */
#pragma once

#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/pack.h"
#include "backends/cpu/vector/tile.h"
#include "ops/attention/kernels.h"

enum {
    KEY_ROWS = 4,
    QUERY_VECTORS = VECTOR_REGISTERS >= 32 ? 4 : 3,
    QUERY_TILE = QUERY_VECTORS * LANES,
    HEAD_STEP = 16, /* heads are padded with zeros to a multiple of this */
};

/* The buffers with which both kernels begin. */
typedef struct attention_inputs {
    const int32_t *offsets;
    const void *q, *kv, *pad_kv;
    const int32_t *pad_counts;
} attention_inputs;

/* One head of one segment, contiguous and in float32. The pad key follows the real ones, and then come fillers, whose
 * bias leaves them no weight. */
typedef struct head_keys {
    float *keys, *values; /* [count][padded head size]; the keys carry the scale */
    float *bias;
    int64_t count;
} head_keys;

static inline int64_t padded_head_size(const ptk_attention_args *a)
{
    return ptk_round_up(a->head_size, HEAD_STEP);
}

/* Room for the keys of a segment, in whole vectors and with a pad key. */
static inline int64_t key_capacity(int64_t length, int64_t multiple)
{
    return ptk_round_up(length + multiple, LANES);
}

/* Takes `count` floats from the front of the scratch. */
static inline float *take(float **scratch, int64_t count)
{
    *scratch += count;
    return *scratch - count;
}

/* Takes key_capacity * (2 padded head sizes + 1) floats, and fills the count up to a `multiple`. */
#define gather_keys VECTOR_SYMBOL(gather_keys)
head_keys gather_keys(const attention_inputs *in, const ptk_attention_args *a, int64_t segment, int64_t head,
                      int64_t multiple, float **scratch);

/* One head of up to QUERY_TILE rows of a tensor like q. */
static inline matrix head_rows(const void *tensor, const ptk_attention_args *a, int64_t row, int64_t end, int64_t head)
{
    return row_major(advance(tensor, a->type, row * a->width + head * a->head_size), a->type,
                     ptk_min(QUERY_TILE, end - row), a->head_size, a->width);
}

/* To and from the layout with queries across the lanes, [padded head size][QUERY_TILE]. `rows` is scratch of that size.
 */
#define spread_queries VECTOR_SYMBOL(spread_queries)
void spread_queries(float *across, matrix from, const ptk_attention_args *a);
#define put_queries VECTOR_SYMBOL(put_queries)
void put_queries(matrix to, const float *across, float *rows, const ptk_attention_args *a, bool accumulate);

/* The scores of KEY_ROWS keys, from `first` on. */
VECTOR_INLINE void score_tile(tile *t, const head_keys *head, int64_t first, const float *queries, int64_t head_size)
{
    FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
        t->sums[r][v] = vec_set(head->bias[first + r]);
    tile_multiply(t, KEY_ROWS, QUERY_VECTORS, (tile_left){head->keys + first * head_size, head_size, 1}, queries,
                  QUERY_TILE, head_size, false);
}

/* sums[column][query] += rows[key][column] * weights[key][query], over `count` keys. */
VECTOR_INLINE void add_weighted_rows(float *sums, const float *rows, const float *weights, int64_t count,
                                     int64_t head_size)
{
    for (int64_t column = 0; column < head_size; column += KEY_ROWS) {
        tile t;
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
            t.sums[r][v] = vec_zero();
        tile_multiply(&t, KEY_ROWS, QUERY_VECTORS, (tile_left){rows + column, 1, head_size}, weights, QUERY_TILE, count,
                      false);
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS) {
            float *own = sums + (column + r) * QUERY_TILE + v * LANES;
            vec_store(own, vec_load(own) + t.sums[r][v]);
        }
    }
}
