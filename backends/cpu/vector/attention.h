/* What attention's two passes share.
 *
 * Heads are narrow, 16 columns as a rule, so the lanes of a vector hold different queries. Each lane then runs a
 * softmax of its own, and nothing is ever summed across lanes. Scores are in units of ln 2.
 *
 * A task keeps one head of a slab of queries. It copies the keys and values a chunk at a time, since in the tensor a
 * head's rows lie far apart and fall into a few cache sets. With `pairs` the products take bf16, two depths to a word.
 */
#pragma once

#include "backends/cpu/team.h"
#include "backends/cpu/vector/functions.h"
#include "backends/cpu/vector/lookahead.h"
#include "backends/cpu/vector/tile.h"
#include "ops/attention/kernels.h"

enum {
    KEY_ROWS = 4,
    QUERY_VECTORS = VECTOR_REGISTERS >= 32 ? 4 : 3,
    QUERY_TILE = QUERY_VECTORS * LANES,
    HEAD_STEP = 16, /* heads are padded with zeros to a multiple of this */
    CHUNK_KEYS = 384,
};

#define FILLER_BIAS (-1e30f)

/* Calls function(arguments..., noise, head size, pairs), with constants in the usual cases. */
#define FOR_ITS_HEAD(a, noise, function, ...)                         \
    if ((noise) || (a)->head_size > HEAD_STEP) {                      \
        if (uses_pairs((a)->type))                                    \
            function(__VA_ARGS__, noise, padded_head_size(a), true);  \
        else                                                          \
            function(__VA_ARGS__, noise, padded_head_size(a), false); \
    } else if (uses_pairs((a)->type))                                 \
        function(__VA_ARGS__, NULL, HEAD_STEP, true);                 \
    else                                                              \
        function(__VA_ARGS__, NULL, HEAD_STEP, false)

/* The buffers with which both kernels begin. */
typedef struct attention_inputs {
    const int32_t *offsets;
    const void *q, *kv, *pad_kv;
    const int32_t *pad_counts;
    const uint32_t *noise_keys;
} attention_inputs;

/* One head of one segment. The pad key follows the real ones, and then come fillers, which get no weight. */
typedef struct head_task {
    const attention_inputs *in;
    const ptk_attention_args *a;
    int64_t head;
    ptk_span span;
    int64_t pads, keys; /* with the pad key and the fillers */
} head_task;

static inline head_task find_head(const attention_inputs *in, const ptk_attention_args *a, int64_t segment,
                                  int64_t head, int64_t key_multiple)
{
    const ptk_span span = ptk_segment_span(in->offsets, a->rows, segment);
    const int64_t pads = in->pad_kv ? in->pad_counts[segment] : 0;
    return (head_task){in, a, head, span, pads, ptk_round_up(span.end - span.begin + (pads > 0), key_multiple)};
}

static inline int64_t padded_head_size(const ptk_attention_args *a)
{
    return ptk_round_up(a->head_size, HEAD_STEP);
}

static inline int32_t operand_type(const ptk_attention_args *a)
{
    return uses_pairs(a->type) ? PTK_BF16 : PTK_F32;
}

/* How many words so many values take. */
VECTOR_INLINE int64_t words_of(int64_t count, bool pairs)
{
    return pairs ? count / 2 : count;
}

/* Takes `count` floats from the front of the scratch. */
static inline float *take(float **scratch, int64_t count)
{
    *scratch += count;
    return *scratch - count;
}

/* The task's head of some rows, in a tensor like q. */
static inline matrix head_rows(const head_task *task, const void *tensor, int64_t row, int64_t count)
{
    const ptk_attention_args *a = task->a;
    return row_major(advance(tensor, a->type, row * a->width + task->head * a->head_size), a->type, count, a->head_size,
                     a->width);
}

/* Rows of a head, as [row][column]. With pairs, a word of `along` holds two columns and one of `down` two rows, and a
 * NULL one is left out. Without, both are the same. */
typedef struct packed_rows {
    float *along, *down;
} packed_rows;

typedef struct key_chunk {
    packed_rows keys, values;
    int64_t first, count;
    int64_t real_count; /* from `first` to the segment's end */
    float pad_bias, to_exponent;
} key_chunk;

/* Floats of scratch for one. */
static inline int64_t chunk_scratch(const ptk_attention_args *a)
{
    return 2 * CHUNK_KEYS * padded_head_size(a);
}

#define pack_chunk VECTOR_SYMBOL(pack_chunk)
key_chunk pack_chunk(const head_task *task, int64_t first, bool for_backward, float *scratch);
/* Wishes for the keys and values of the chunk after this one, or of the next head's first. Returns the task of those.
 */
#define wish_for_next_chunk VECTOR_SYMBOL(wish_for_next_chunk)
head_task wish_for_next_chunk(lookahead *ahead, const head_task *task, const key_chunk *chunk);

/* To and from the layout with queries across the lanes, [padded head size][QUERY_TILE]. `rows` is scratch of that size.
 * Without pairs, spread_queries also turns dot products into exponents. */
#define spread_rows VECTOR_SYMBOL(spread_rows)
void spread_rows(float *across, matrix from, const ptk_attention_args *a, int32_t type);
#define spread_queries VECTOR_SYMBOL(spread_queries)
void spread_queries(float *across, matrix from, const ptk_attention_args *a);
#define put_queries VECTOR_SYMBOL(put_queries)
void put_queries(matrix to, const float *across, float *rows, const ptk_attention_args *a, bool accumulate);

/* Dropout for one tile of queries. */
typedef struct tile_noise {
    uint32_t of_queries[QUERY_TILE];
    ptk_drop_rule rule;
} tile_noise;

/* Returns `noise`, or NULL without dropout. */
#define gather_noise VECTOR_SYMBOL(gather_noise)
const tile_noise *gather_noise(tile_noise *noise, const head_task *task, int64_t row, int64_t count);
/* masks[key][query] is what dropout multiplies a weight by, for KEY_ROWS of the chunk's keys from `first` on. */
#define make_masks VECTOR_SYMBOL(make_masks)
void make_masks(float *restrict masks, const tile_noise *noise, const key_chunk *chunk, int64_t first);

/* t += the dot products of KEY_ROWS rows, from `first` on, with a tile of queries. */
VECTOR_INLINE void add_dot_products(tile *t, packed_rows rows, int64_t first, const float *across, int64_t head_size,
                                    bool pairs)
{
    const int64_t depth = words_of(head_size, pairs);
    tile_multiply(t, KEY_ROWS, QUERY_VECTORS, (tile_left){rows.along + first * depth, depth, 1}, across, QUERY_TILE,
                  depth, pairs);
}

/* Times to_exponent, they are the scores. */
VECTOR_INLINE void multiply_keys(tile *t, const key_chunk *chunk, int64_t first, const float *queries,
                                 int64_t head_size, bool pairs)
{
    FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
        t->sums[r][v] = vec_zero();
    add_dot_products(t, chunk->keys, first, queries, head_size, pairs);
    if (__builtin_expect(first + KEY_ROWS > chunk->real_count, 0)) {
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
            if (first + r >= chunk->real_count)
                t->sums[r][v] += first + r == chunk->real_count ? chunk->pad_bias : FILLER_BIAS;
    }
}

/* Writes two rows of one vector of queries, as the right operand of add_weighted_rows. */
VECTOR_INLINE void store_two_weights(float *weights, int64_t key, vec first, vec second, bool pairs)
{
    if (pairs) {
        vec_store(weights + key / 2 * QUERY_TILE, vec_pair(first, second));
    } else {
        vec_store(weights + key * QUERY_TILE, first);
        vec_store(weights + (key + 1) * QUERY_TILE, second);
    }
}

typedef struct weighing {
    float *weights; /* [key][query] */
    bool are_pairs;
    const vec *references;
    vec *totals; /* optional */
} weighing;

/* Gives `count` keys from `first` on the weights EXP2_GAIN 2^(score - reference). */
VECTOR_INLINE void weigh_keys(weighing to, const key_chunk *of_chunk, int64_t first, int64_t count,
                              const float *queries, int64_t head_size, bool pairs)
{
    const key_chunk chunk = *of_chunk; /* which no store can change */
    for (int64_t key = 0; key < count; key += KEY_ROWS) {
        tile t;
        multiply_keys(&t, &chunk, first + key, queries, head_size, pairs);
        PTK_UNROLL
        for (int v = 0; v < QUERY_VECTORS; v++) {
            vec x[KEY_ROWS];
            PTK_UNROLL
            for (int r = 0; r < KEY_ROWS; r++)
                x[r] = pairs ? vec_fma(t.sums[r][v], vec_set(chunk.to_exponent), -to.references[v])
                             : t.sums[r][v] - to.references[v];
            vec_raised_exp2_each(x, KEY_ROWS);
            PTK_UNROLL
            for (int r = 0; r < KEY_ROWS; r += 2) {
                store_two_weights(to.weights + v * LANES, key + r, x[r], x[r + 1], to.are_pairs);
                if (to.totals)
                    to.totals[v] += x[r] + x[r + 1];
            }
        }
    }
}

/* How often add_weighted_rows fetches, for one tile of queries and a chunk in blocks of that many keys. */
static inline int64_t count_fetches(const head_task *task, const key_chunk *chunk, int64_t block)
{
    return ptk_ceil_div(chunk->count, block) * padded_head_size(task->a) / KEY_ROWS;
}

/* sums[column][query] += rows[key][column] * weights[key][query], over `count` keys from `first` on. */
VECTOR_INLINE void add_weighted_rows(float *sums, packed_rows rows, int64_t first, int64_t count, const float *weights,
                                     lookahead *ahead, int64_t head_size, bool pairs)
{
    const float *block = rows.down + words_of(first, pairs) * head_size;
    for (int64_t column = 0; column < head_size; column += KEY_ROWS) {
        fetch_share(ahead);
        tile t;
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
            t.sums[r][v] = vec_zero();
        tile_multiply(&t, KEY_ROWS, QUERY_VECTORS, (tile_left){block + column, 1, head_size}, weights, QUERY_TILE,
                      words_of(count, pairs), pairs);
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS) {
            float *own = sums + (column + r) * QUERY_TILE + v * LANES;
            vec_store(own, vec_load(own) + t.sums[r][v]);
        }
    }
}
