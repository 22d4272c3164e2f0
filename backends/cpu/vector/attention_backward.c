/* The weights are computed again from the saved logarithms, once, and serve the queries, the keys and the values.
 *
 * A segment's queries are cut into parts by its length alone. Each part sums its own gradients of the keys and values,
 * and those are added in order. A task takes all parts of a head, or if threads would then idle, one. */
#include "backends/cpu/vector/attention.h"
#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/slabs.h"

enum {
    /* For the keys' and values' gradients the lanes hold a head's columns, and queries are the depth. */
    HEAD_VECTORS = HEAD_STEP / LANES,
    KEY_MULTIPLE = VECTOR_REGISTERS >= 32 ? 16 : 12,
    GRADIENT_ROWS = KEY_MULTIPLE / HEAD_VECTORS,
    KEY_BLOCK = 48,
    BLOCK_FLOATS = KEY_BLOCK * QUERY_TILE,
    LEAST_PART_ROWS = 512,
    MOST_PARTS = 8,
};
_Static_assert(KEY_MULTIPLE % KEY_ROWS == 0 && KEY_BLOCK % KEY_MULTIPLE == 0 && CHUNK_KEYS % KEY_BLOCK == 0,
               "both tiles fill the blocks, and those the chunks");

typedef struct backward_job {
    attention_inputs in;
    const void *y;
    const float *log_sums;
    const void *dy;
    void *dq, *dkv, *dpad_kv;
    ptk_attention_args a;
    float *pad_parts; /* each segment's share of the pad key's gradient */
    /* If a task takes one part: the sums of each part, head and key. A segment's keys start at a slot of its own. */
    float *parts;
    int64_t most_parts, slots;
} backward_job;

/* One tile of queries. It lies in scratch, before the arrays that it points to. */
typedef struct query_tile {
    vec log_sums[QUERY_VECTORS], mean_gradients[QUERY_VECTORS];
    float *q_across, *dy_across, *dq_across; /* [head size][QUERY_TILE] */
    float *q_down, *dy_down;                 /* [QUERY_TILE][head size] */
    int64_t row, count;
} query_tile;

/* One block of keys against one tile, as [KEY_BLOCK][QUERY_TILE]. All are EXP2_GAIN times too large. With pairs, a word
 * of those `along` holds two queries, and one of `dscores_down` two keys. */
typedef struct pair_block {
    float *weights, *weights_along, *dscores_along, *dscores_down;
} pair_block;

/* A key's sums are the gradient of its head and then that of its value. */
static int64_t count_sums(const ptk_attention_args *a, int64_t keys)
{
    return keys * 2 * padded_head_size(a);
}

static int64_t count_part_rows(int64_t length)
{
    return ptk_round_up(ptk_max(LEAST_PART_ROWS, ptk_ceil_div(length, MOST_PARTS)), QUERY_TILE);
}

static int64_t count_parts(int64_t length)
{
    return ptk_ceil_div(length, count_part_rows(length));
}

static int64_t tile_scratch(const ptk_attention_args *a)
{
    return ptk_round_up(sizeof(query_tile) / sizeof(float), LANES) + 5 * padded_head_size(a) * QUERY_TILE;
}

/* sums[key][column] += factors[key][query] * rows[query][column], for `count` keys. */
VECTOR_INLINE void add_key_gradients(float *sums, const float *factors, const float *rows, int64_t count,
                                     int64_t queries, int64_t head_size, bool pairs)
{
    const int64_t factor_step = words_of(QUERY_TILE, pairs), sum_step = 2 * head_size;
    for (int64_t key = 0; key < count; key += GRADIENT_ROWS) {
        for (int64_t column = 0; column < head_size; column += HEAD_STEP) {
            float *own = sums + key * sum_step + column;
            tile t;
            FOR_TILE (r, GRADIENT_ROWS, v, HEAD_VECTORS)
                t.sums[r][v] = vec_load(own + r * sum_step + v * LANES);
            tile_multiply(&t, GRADIENT_ROWS, HEAD_VECTORS, (tile_left){factors + key * factor_step, factor_step, 1},
                          rows + column, head_size, words_of(queries + pairs, pairs), pairs);
            FOR_TILE (r, GRADIENT_ROWS, v, HEAD_VECTORS)
                vec_store(own + r * sum_step + v * LANES, t.sums[r][v]);
        }
    }
}

/* From the weights of KEY_ROWS keys. With `masks`, it leaves them as the values saw them. */
VECTOR_INLINE void differentiate_scores(const query_tile *q, pair_block block, packed_rows values, int64_t first,
                                        int64_t key, const float *masks, int64_t head_size, bool pairs)
{
    tile t;
    FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
        t.sums[r][v] = masks ? vec_zero() : -q->mean_gradients[v];
    add_dot_products(&t, values, first + key, q->dy_across, head_size, pairs);
    PTK_UNROLL
    for (int v = 0; v < QUERY_VECTORS; v++) {
        vec dscores[KEY_ROWS];
        PTK_UNROLL
        for (int r = 0; r < KEY_ROWS; r++) {
            const int64_t at = (key + r) * QUERY_TILE + v * LANES;
            const vec weight = vec_load(block.weights + at);
            const vec mask = masks ? vec_load(masks + r * QUERY_TILE + v * LANES) : vec_zero();
            dscores[r] = weight * (masks ? vec_fma(t.sums[r][v], mask, -q->mean_gradients[v]) : t.sums[r][v]);
            if (pairs || masks)
                vec_write(block.weights_along, pairs ? PTK_BF16 : PTK_F32, at, LANES, masks ? weight * mask : weight);
            if (pairs)
                vec_write(block.dscores_along, PTK_BF16, at, LANES, dscores[r]);
        }
        PTK_UNROLL
        for (int r = 0; r < KEY_ROWS; r += 2)
            store_two_weights(block.dscores_down + v * LANES, key + r, dscores[r], dscores[r + 1], pairs);
    }
}

static void differentiate_dropped_scores(const query_tile *q, pair_block block, const key_chunk *chunk, int64_t first,
                                         int64_t count, const tile_noise *noise, int64_t head_size, bool pairs)
{
    for (int64_t key = 0; key < count; key += KEY_ROWS) {
        float masks[KEY_ROWS * QUERY_TILE];
        make_masks(masks, noise, chunk, first + key);
        differentiate_scores(q, block, chunk->values, first, key, masks, head_size, VECTOR_HAS_PAIRS && pairs);
    }
}

VECTOR_INLINE void differentiate_as(const query_tile *q, const key_chunk *chunk, float *sums, float *scratch,
                                    lookahead *ahead, const tile_noise *noise, int64_t head_size, bool pairs)
{
    float *second = scratch + BLOCK_FLOATS;
    const pair_block block = {scratch, pairs ? second + BLOCK_FLOATS : scratch,
                              pairs ? second + BLOCK_FLOATS / 2 : second, second};
    const packed_rows values = chunk->values;
    for (int64_t first = 0; first < chunk->count; first += KEY_BLOCK) {
        const int64_t count = ptk_min(KEY_BLOCK, chunk->count - first);
        float *own = sums + first * 2 * head_size;
        weigh_keys((weighing){block.weights, false, q->log_sums, NULL}, chunk, first, count, q->q_across, head_size,
                   pairs);
        if (noise)
            differentiate_dropped_scores(q, block, chunk, first, count, noise, head_size, pairs);
        else
            for (int64_t key = 0; key < count; key += KEY_ROWS)
                differentiate_scores(q, block, values, first, key, NULL, head_size, pairs);
        add_weighted_rows(q->dq_across, chunk->keys, first, count, block.dscores_down, ahead, head_size, pairs);
        add_key_gradients(own, block.dscores_along, q->q_down, count, q->count, head_size, pairs);
        add_key_gradients(own + head_size, block.weights_along, q->dy_down, count, q->count, head_size, pairs);
    }
}

/* Not inlined, so that the tiles have all the registers. */
__attribute__((noinline)) static void differentiate(const query_tile *q, const head_task *task, const key_chunk *chunk,
                                                    float *sums, float *scratch, lookahead *ahead)
{
    tile_noise own;
    const tile_noise *noise = gather_noise(&own, task, q->row, q->count);
    FOR_ITS_HEAD(task->a, noise, differentiate_as, q, chunk, sums, scratch, ahead);
}

/* The weighted mean of the weights' gradients is dy . y. The places of q and dq are free to hold those until then. */
static void find_mean_gradients(query_tile *q, matrix y, matrix dy, const ptk_attention_args *a)
{
    const float *wide_dy = uses_pairs(a->type) ? q->q_across : q->dy_across;
    spread_rows(q->dq_across, y, a, PTK_F32);
    if (uses_pairs(a->type))
        spread_rows(q->q_across, dy, a, PTK_F32);
    for (int64_t lane = 0, end = padded_head_size(a) * QUERY_TILE; lane < QUERY_TILE; lane += LANES) {
        vec mean = vec_zero();
        for (int64_t at = lane; at < end; at += QUERY_TILE) {
            mean = vec_fma(vec_load(wide_dy + at), vec_load(q->dq_across + at), mean);
            vec_store(q->dq_across + at, vec_zero());
        }
        q->mean_gradients[lane / LANES] = mean;
    }
}

static void start_tile(float *scratch, const backward_job *job, const head_task *task, int64_t row, int64_t end)
{
    const ptk_attention_args *a = &job->a;
    const int64_t head_size = padded_head_size(a);
    query_tile *q = (query_tile *)take(&scratch, tile_scratch(a) - 5 * head_size * QUERY_TILE);
    float **const arrays[] = {&q->q_across, &q->dy_across, &q->dq_across, &q->q_down, &q->dy_down};
    for (int i = 0; i < PTK_COUNT(arrays); i++)
        *arrays[i] = take(&scratch, head_size * QUERY_TILE);
    q->row = row;
    q->count = ptk_min(QUERY_TILE, end - row);
    const matrix queries = head_rows(task, job->in.q, row, q->count), dy = head_rows(task, job->dy, row, q->count);
    pack_panels(q->q_down, head_size, queries, operand_type(a));
    pack_panels(q->dy_down, head_size, dy, operand_type(a));
    spread_rows(q->dy_across, dy, a, operand_type(a));
    find_mean_gradients(q, head_rows(task, job->y, row, q->count), dy, a);
    spread_queries(q->q_across, queries, a);
    /* A query that does not exist gives no key any weight. */
    float log_sums[QUERY_TILE];
    for (int64_t r = 0; r < QUERY_TILE; r++)
        log_sums[r] = r < q->count ? LOG2_E * job->log_sums[(row + r) * a->heads + task->head] : -FILLER_BIAS;
    memcpy(q->log_sums, log_sums, sizeof log_sums);
}

static void finish_tile(const query_tile *q, const backward_job *job, const head_task *task)
{
    const ptk_attention_args *a = &job->a;
    const float factor = a->scale / EXP2_GAIN;
    for (int64_t at = 0, end = padded_head_size(a) * QUERY_TILE; at < end; at += LANES)
        vec_store(q->dq_across + at, vec_load(q->dq_across + at) * factor);
    put_queries(head_rows(task, job->dq, q->row, q->count), q->dq_across, q->q_down, a,
                PTK_ACCUMULATES(*a, PTK_ATTENTION_Q));
}

static void add_sums(float *totals, const float *sums, int64_t count)
{
    for (int64_t at = 0; at < count; at += LANES)
        vec_store(totals + at, vec_load(totals + at) + vec_load(sums + at));
}

/* Where this part's results go, and what the next head reads. */
static void wish_for_queries(lookahead *ahead, const backward_job *job, const head_task *task, const head_task *next,
                             ptk_span rows)
{
    const void *const inputs[] = {job->in.q, job->y, job->dy};
    wish_for(ahead, head_rows(task, job->dq, rows.begin, rows.end - rows.begin));
    for (int i = 0; i < PTK_COUNT(inputs); i++)
        wish_for(ahead, head_rows(next, inputs[i], rows.begin, rows.end - rows.begin));
}

/* Finishes the part's queries. Its sums go to `totals`, or with `adds` are added to them. */
static void differentiate_part(const backward_job *job, const head_task *task, int64_t part, float *totals, bool adds,
                               float *scratch)
{
    const ptk_attention_args *a = &job->a;
    const int64_t part_rows = count_part_rows(task->span.end - task->span.begin);
    const int64_t begin = task->span.begin + part * part_rows, end = ptk_min(task->span.end, begin + part_rows);
    const int64_t tiles = ptk_ceil_div(end - begin, QUERY_TILE), step = tile_scratch(a);
    float *blocks = take(&scratch, 3 * BLOCK_FLOATS), *keys = take(&scratch, chunk_scratch(a));
    float *own_sums = take(&scratch, count_sums(a, CHUNK_KEYS));
    for (int64_t t = 0; t < tiles; t++)
        start_tile(scratch + t * step, job, task, begin + t * QUERY_TILE, end);
    for (int64_t first = 0; first < task->keys; first += CHUNK_KEYS) {
        const key_chunk chunk = pack_chunk(task, first, true, keys);
        float *sums = adds ? own_sums : totals + count_sums(a, first);
        memset(sums, 0, (size_t)count_sums(a, chunk.count) * sizeof(float));
        lookahead ahead;
        look_ahead_over(&ahead, tiles * count_fetches(task, &chunk, KEY_BLOCK));
        const head_task next = wish_for_next_chunk(&ahead, task, &chunk);
        if (first + chunk.count == task->keys)
            wish_for_queries(&ahead, job, task, &next, (ptk_span){begin, end});
        for (int64_t t = 0; t < tiles; t++)
            differentiate((const query_tile *)(scratch + t * step), task, &chunk, sums, blocks, &ahead);
        if (adds)
            add_sums(totals + count_sums(a, first), sums, count_sums(a, chunk.count));
    }
    for (int64_t t = 0; t < tiles; t++)
        finish_tile((const query_tile *)(scratch + t * step), job, task);
}

VECTOR_INLINE void put_keys(void *to, const float *sums, int64_t count, ptk_attention_args a, bool accumulate,
                            int32_t type)
{
    const int64_t padded = padded_head_size(&a);
    for (int64_t key = 0; key < count; key++, sums += 2 * padded) {
        for (int64_t c = 0; c < a.head_size; c += LANES) {
            const int64_t at = key * 2 * a.width + c, left = a.head_size - c;
            vec_put(to, type, at, left, vec_load(sums + c) * (a.scale / EXP2_GAIN), accumulate);
            vec_put(to, type, at + a.width, left, vec_load(sums + padded + c) * (1 / EXP2_GAIN), accumulate);
        }
    }
}

static void put_totals(const backward_job *job, const head_task *task, int64_t segment, const float *totals)
{
    const ptk_attention_args *a = &job->a;
    const int64_t length = task->span.end - task->span.begin, col = task->head * a->head_size;
    void *dkv = (void *)advance(job->dkv, a->type, task->span.begin * 2 * a->width + col);
    int32_t type = a->type;
    FOR_ITS_FLOAT_TYPE(type, put_keys(dkv, totals, length, *a, PTK_ACCUMULATES(*a, PTK_ATTENTION_KV), type))
    if (job->dpad_kv && task->pads > 0)
        put_keys(job->pad_parts + segment * 2 * a->width + col, totals + count_sums(a, length), 1, *a, false, PTK_F32);
}

static head_task find_numbered_head(const backward_job *job, int64_t number)
{
    return find_head(&job->in, &job->a, number / job->a.heads, number % job->a.heads, KEY_MULTIPLE);
}

static void differentiate_head(const void *context, int64_t number, float *scratch)
{
    const backward_job *job = context;
    const head_task task = find_numbered_head(job, number);
    const int64_t parts = count_parts(task.span.end - task.span.begin);
    float *totals = take(&scratch, count_sums(&job->a, task.keys));
    for (int64_t part = 0; part < parts; part++)
        differentiate_part(job, &task, part, totals, part > 0, scratch);
    if (parts > 0)
        put_totals(job, &task, number / job->a.heads, totals);
}

static float *find_part(const backward_job *job, const head_task *task, int64_t segment, int64_t part)
{
    const int64_t slot = task->span.begin + segment * KEY_MULTIPLE;
    return job->parts + count_sums(&job->a, (part * job->a.heads + task->head) * job->slots + slot);
}

static void differentiate_one_part(const void *context, int64_t number, float *scratch)
{
    const backward_job *job = context;
    const int64_t part = number % job->most_parts, head = number / job->most_parts;
    const head_task task = find_numbered_head(job, head);
    if (part < count_parts(task.span.end - task.span.begin))
        differentiate_part(job, &task, part, find_part(job, &task, head / job->a.heads, part), false, scratch);
}

static void add_parts(const void *context, int64_t number, float *scratch)
{
    (void)scratch;
    const backward_job *job = context;
    const head_task task = find_numbered_head(job, number);
    const int64_t segment = number / job->a.heads, parts = count_parts(task.span.end - task.span.begin);
    float *totals = find_part(job, &task, segment, 0);
    for (int64_t part = 1; part < parts; part++)
        add_sums(totals, find_part(job, &task, segment, part), count_sums(&job->a, task.keys));
    if (parts > 0)
        put_totals(job, &task, segment, totals);
}

static void add_pad_parts(const void *context, int64_t begin, int64_t end)
{
    const backward_job *job = context;
    const ptk_attention_args *a = &job->a;
    for (int64_t c = begin; c < end; c += LANES) {
        vec sum = vec_zero();
        for (int64_t segment = 0; segment < a->rows.segments; segment++) {
            const ptk_span span = ptk_segment_span(job->in.offsets, a->rows, segment);
            if (span.end > span.begin && job->in.pad_counts[segment] > 0)
                sum += vec_read(job->pad_parts, PTK_F32, segment * 2 * a->width + c, end - c);
        }
        vec_put(job->dpad_kv, a->type, c, end - c, sum, PTK_ACCUMULATES(*a, PTK_ATTENTION_PAD_KV));
    }
}

VECTOR_KERNEL(attention_backward)
{
    backward_job job;
    PTK_BIND(job, call);
    const ptk_attention_args *a = &job.a;
    const int64_t longest = longest_segment(job.in.offsets, a->rows), heads = a->rows.segments * a->heads;
    const int64_t pad_size = job.dpad_kv ? 2 * a->width : 0, pads = ptk_round_up(a->rows.segments * pad_size, LANES);
    const int64_t scratch = 3 * BLOCK_FLOATS + chunk_scratch(a) + count_sums(a, CHUNK_KEYS) +
                            count_part_rows(longest) / QUERY_TILE * tile_scratch(a);
    const bool is_split = heads < 2 * call->team->threads - 1 && longest > LEAST_PART_ROWS;
    job.most_parts = is_split ? ptk_min(MOST_PARTS, ptk_ceil_div(longest, LEAST_PART_ROWS)) : 0;
    job.slots = ptk_live_rows(job.in.offsets, a->rows) + a->rows.segments * KEY_MULTIPLE;
    PTK_TRY(ptk_shared_scratch(call, pads + count_sums(a, job.most_parts * a->heads * job.slots), &job.pad_parts));
    job.parts = job.pad_parts + pads;
    if (is_split) {
        PTK_TRY(ptk_run_tasks(call, heads * job.most_parts, scratch, differentiate_one_part, &job));
        PTK_TRY(ptk_run_tasks(call, heads, 0, add_parts, &job));
    } else {
        PTK_TRY(ptk_run_tasks(call, heads, scratch + count_sums(a, longest + KEY_MULTIPLE), differentiate_head, &job));
    }
    return ptk_run_ranges(call, pad_size, PTK_STREAM_GRAIN, add_pad_parts, &job);
}
