/* A softmax needs no exact maximum, only a reference that keeps its exponentials in range. So each query keeps the one
 * it has, and the hot loop tracks no maximum and rescales nothing. In the rare block whose weights grow too large, the
 * references are raised and the block is done again. */
#include "backends/cpu/vector/attention.h"
#include "backends/cpu/vector/kernels.h"
#include "backends/cpu/vector/slabs.h"

enum {
    KEY_BLOCK = 64, /* its weights stay in L1 */
    /* Each slab copies all keys, so slabs are only cut finer if threads would otherwise idle. That changes no bit. */
    MOST_TILES = 1024 / QUERY_TILE,
    LEAST_TILES = 128 / QUERY_TILE,
};
_Static_assert(CHUNK_KEYS % KEY_BLOCK == 0 && KEY_BLOCK % KEY_ROWS == 0, "blocks fill chunks, and tiles blocks");
#define MAX_BLOCK_WEIGHT 0x1p40f

typedef struct forward_job {
    attention_inputs in;
    void *y;
    float *log_sums;
    ptk_attention_args a;
    slabs slabs;
} forward_job;

/* The state of one tile of queries. */
typedef struct softmax {
    vec reference[QUERY_VECTORS], total[QUERY_VECTORS];
    float *queries, *sums;
    int64_t row, count;
} softmax;

static void raise_references(softmax *s, const key_chunk *chunk, int64_t first, int64_t count, int64_t head_size,
                             bool pairs)
{
    vec raised[QUERY_VECTORS];
    memcpy(raised, s->reference, sizeof raised);
    for (int64_t key = first; key < first + count; key += KEY_ROWS) {
        tile t;
        multiply_keys(&t, chunk, key, s->queries, head_size, VECTOR_HAS_PAIRS && pairs);
        FOR_TILE (r, KEY_ROWS, v, QUERY_VECTORS)
            raised[v] = vec_max(raised[v], t.sums[r][v] * chunk->to_exponent);
    }
    for (int v = 0; v < QUERY_VECTORS; v++) {
        const vec decay = vec_exp2(s->reference[v] - raised[v]);
        s->reference[v] = raised[v];
        s->total[v] *= decay;
        for (float *sum = s->sums + v * LANES; sum < s->sums + head_size * QUERY_TILE; sum += QUERY_TILE)
            vec_store(sum, vec_load(sum) * decay);
    }
}

VECTOR_INLINE bool are_in_range(const vec totals[QUERY_VECTORS])
{
    bool in_range = true;
    for (int v = 0; v < QUERY_VECTORS; v++)
        in_range &= !vec_any_less(vec_set(MAX_BLOCK_WEIGHT), totals[v]);
    return in_range;
}

/* They arrive in float32. */
static void drop_weights(float *weights, const tile_noise *noise, const key_chunk *chunk, int64_t first, int64_t count,
                         bool pairs)
{
    for (int64_t key = 0; key < count; key += KEY_ROWS) {
        float masks[KEY_ROWS * QUERY_TILE];
        make_masks(masks, noise, chunk, first + key);
        for (int r = 0; r < KEY_ROWS; r += 2) {
            for (int lane = 0; lane < QUERY_TILE; lane += LANES) {
                const float *own = weights + (key + r) * QUERY_TILE + lane, *mask = masks + r * QUERY_TILE + lane;
                store_two_weights(weights + lane, key + r, vec_load(own) * vec_load(mask),
                                  vec_load(own + QUERY_TILE) * vec_load(mask + QUERY_TILE), VECTOR_HAS_PAIRS && pairs);
            }
        }
    }
}

VECTOR_INLINE void attend_as(softmax *s, const key_chunk *chunk, float *weights, lookahead *ahead,
                             const tile_noise *noise, int64_t head_size, bool pairs)
{
    /* Each reference is then a real score, so no total is small. */
    if (chunk->first == 0)
        raise_references(s, chunk, 0, KEY_ROWS, head_size, pairs);
    for (int64_t first = 0; first < chunk->count; first += KEY_BLOCK) {
        const int64_t count = ptk_min(KEY_BLOCK, chunk->count - first);
        vec totals[QUERY_VECTORS];
        for (bool raised = false;; raised = true) {
            for (int v = 0; v < QUERY_VECTORS; v++)
                totals[v] = vec_zero();
            weigh_keys((weighing){weights, pairs && !noise, s->reference, totals}, chunk, first, count, s->queries,
                       head_size, pairs);
            if (raised || are_in_range(totals))
                break;
            raise_references(s, chunk, first, count, head_size, pairs);
        }
        for (int v = 0; v < QUERY_VECTORS; v++)
            s->total[v] += totals[v];
        if (noise)
            drop_weights(weights, noise, chunk, first, count, pairs);
        add_weighted_rows(s->sums, chunk->values, first, count, weights, ahead, head_size, pairs);
    }
}

/* Not inlined, so that the tile has all the registers. */
__attribute__((noinline)) static void attend(softmax *s, const head_task *task, const key_chunk *chunk, float *weights,
                                             lookahead *ahead)
{
    tile_noise own;
    const tile_noise *noise = gather_noise(&own, task, s->row, s->count);
    FOR_ITS_HEAD(task->a, noise, attend_as, s, chunk, weights, ahead);
}

static void start_tile(softmax *s, const head_task *task, int64_t row, int64_t end, float **scratch)
{
    const int64_t size = padded_head_size(task->a) * QUERY_TILE;
    s->row = row;
    s->count = ptk_min(QUERY_TILE, end - row);
    s->queries = take(scratch, size);
    s->sums = memset(take(scratch, size), 0, (size_t)size * sizeof(float));
    for (int v = 0; v < QUERY_VECTORS; v++) {
        s->reference[v] = vec_set(FILLER_BIAS);
        s->total[v] = vec_zero();
    }
    spread_queries(s->queries, head_rows(task, task->in->q, row, s->count), task->a);
}

static void finish_tile(const softmax *s, const head_task *task, const forward_job *job)
{
    const int64_t size = padded_head_size(task->a) * QUERY_TILE, heads = job->a.heads;
    float log_sums[QUERY_TILE];
    for (int v = 0; v < QUERY_VECTORS; v++) {
        const vec share = 1.0f / s->total[v];
        for (float *sum = s->sums + v * LANES; sum < s->sums + size; sum += QUERY_TILE)
            vec_store(sum, vec_load(sum) * share);
        vec_store(log_sums + v * LANES, vec_fma(s->reference[v], vec_set(LN_2), vec_log(s->total[v] / EXP2_GAIN)));
    }
    put_queries(head_rows(task, job->y, s->row, s->count), s->sums, s->queries, task->a, false);
    for (int64_t r = 0; r < s->count; r++)
        job->log_sums[(s->row + r) * heads + task->head] = log_sums[r];
}

/* A thread takes the heads of a slab one after the other, and so mostly writes whole cache lines. */
static void attend_slab(const void *context, int64_t number, float *scratch)
{
    const forward_job *job = context;
    const slab own = find_slab(&job->slabs, number / job->a.heads);
    if (own.rows == 0)
        return;
    const head_task task = find_head(&job->in, &job->a, own.group, number % job->a.heads, KEY_ROWS);
    const int64_t tiles = ptk_ceil_div(own.rows, QUERY_TILE);
    float *weights = take(&scratch, KEY_BLOCK * QUERY_TILE), *keys = take(&scratch, chunk_scratch(&job->a));
    softmax states[MOST_TILES];
    for (int64_t t = 0; t < tiles; t++)
        start_tile(&states[t], &task, own.begin + t * QUERY_TILE, own.begin + own.rows, &scratch);
    for (int64_t first = 0; first < task.keys; first += CHUNK_KEYS) {
        const key_chunk chunk = pack_chunk(&task, first, false, keys);
        lookahead ahead;
        look_ahead_over(&ahead, tiles * count_fetches(&task, &chunk, KEY_BLOCK));
        const head_task next = wish_for_next_chunk(&ahead, &task, &chunk);
        if (first + chunk.count == task.keys) {
            wish_for(&ahead, head_rows(&task, job->y, own.begin, own.rows));
            wish_for(&ahead, head_rows(&next, job->in.q, own.begin, own.rows));
        }
        for (int64_t t = 0; t < tiles; t++)
            attend(&states[t], &task, &chunk, weights, &ahead);
    }
    for (int64_t t = 0; t < tiles; t++)
        finish_tile(&states[t], &task, job);
}

VECTOR_KERNEL(attention_forward)
{
    forward_job job;
    PTK_BIND(job, call);
    const ptk_attention_args *a = &job.a;
    const int64_t share = ptk_live_rows(job.in.offsets, a->rows) * a->heads / (4 * call->team->threads * QUERY_TILE);
    job.slabs =
        slabs_of_segments(job.in.offsets, a->rows, QUERY_TILE * ptk_max(LEAST_TILES, ptk_min(MOST_TILES, share)));
    const int64_t scratch = (2 * MOST_TILES * padded_head_size(a) + KEY_BLOCK) * QUERY_TILE + chunk_scratch(a);
    return ptk_run_tasks(call, count_slabs(&job.slabs) * a->heads, scratch, attend_slab, &job);
}
