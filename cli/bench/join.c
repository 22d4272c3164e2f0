/* The inner join of two tables whose rows are spread over the ranks.
 *
 * Both are shuffled by the hash of their keys. Each rank then builds a hash table of its part of the left one, and
 * probes it with its part of the right. The generator knows which rows belong together, and so checks the result. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "cli/bench/bench.h"
#include "cli/bench/pattern.h"

#include <inttypes.h>
#include <string.h>

enum { LEFT, RIGHT, TABLES };
enum { ROW_WORDS = 2, NO_ROW = -1 };

/* The payload is the row's number in the whole table. */
typedef struct row {
    uint64_t key;
    int64_t payload;
} row;

typedef struct match {
    uint64_t key;
    int64_t left, right;
} match;

/* Of a set of matches, in any order. */
typedef struct digest {
    uint64_t count, checksum;
} digest;

typedef struct table {
    row *rows;       /* this rank's, before the shuffle */
    region shuffled; /* and after it */
    int64_t shuffled_count;
} table;

typedef struct join {
    session session;
    pattern pattern;
    int64_t rows, own_rows; /* of each table */
    double fraction;
    table tables[TABLES];
    region outbox;
    int64_t *ones, *sent, *received, *cursors; /* for each rank; counts are in words */
    int64_t *heads, *links;                    /* the chains of the hash table */
    int bucket_bits;
    match *matches;
    size_t match_count, match_capacity;
    digest expected;
} join;

static uint64_t hash(uint64_t key)
{
    return key * 0x9e3779b97f4a7c15;
}

/* The low half picks the rank, and the high bits the bucket. */
static int destination(const join *j, uint64_t key)
{
    return (int)((hash(key) & UINT32_MAX) * (uint64_t)j->session.ranks >> 32);
}

static int64_t *bucket(const join *j, uint64_t key)
{
    return &j->heads[hash(key) >> (64 - j->bucket_bits)];
}

static void add_to_digest(digest *d, match m)
{
    d->count++;
    d->checksum += ptk_mix(ptk_mix(m.key, (uint64_t)m.left), (uint64_t)m.right);
}

static ptk_status sum_over_ranks(const join *j, digest *d)
{
    return ptk_allreduce(j->session.comm, d, d, sizeof *d / sizeof(int64_t), PTK_INT64, PTK_SUM);
}

/* Mixing is one to one, so no two numbers have one key. A right row takes the key of a left row that is drawn at
 * random, or else one from beyond the left table. */
static void generate(join *j, int64_t first)
{
    const uint64_t seed = (uint64_t)j->pattern.seed, rows = (uint64_t)j->rows;
    for (int64_t r = 0; r < j->own_rows; r++) {
        const int64_t number = first + r;
        ptk_random random = ptk_random_stream(seed + 1, (uint64_t)number);
        const bool has_match = ptk_random_uniform(&random) < j->fraction;
        const uint64_t partner = ptk_random_below(&random, rows) + (has_match ? 0 : rows), key = ptk_mix(seed, partner);
        j->tables[LEFT].rows[r] = (row){ptk_mix(seed, (uint64_t)number), number};
        j->tables[RIGHT].rows[r] = (row){key, number};
        if (has_match)
            add_to_digest(&j->expected, (match){key, (int64_t)partner, number});
    }
}

static ptk_status exchange_counts(join *j, table *t)
{
    memset(j->sent, 0, (size_t)j->session.ranks * sizeof *j->sent);
    for (const row *r = t->rows; r < t->rows + j->own_rows; r++)
        j->sent[destination(j, r->key)] += ROW_WORDS;
    PTK_TRY(ptk_alltoall(j->session.comm, j->sent, j->ones, j->received, j->ones, PTK_INT64));
    t->shuffled_count = 0;
    for (int rank = 0; rank < j->session.ranks; rank++)
        t->shuffled_count += j->received[rank] / ROW_WORDS;
    return PTK_OK;
}

static ptk_status shuffle(join *j, table *t)
{
    PTK_TRY(exchange_counts(j, t));
    for (int rank = 0; rank < j->session.ranks; rank++)
        j->cursors[rank] = rank ? j->cursors[rank - 1] + j->sent[rank - 1] / ROW_WORDS : 0;
    row *outbox = j->outbox.host;
    for (const row *r = t->rows; r < t->rows + j->own_rows; r++)
        outbox[j->cursors[destination(j, r->key)]++] = *r;
    return ptk_alltoall(j->session.comm, outbox, j->sent, t->shuffled.host, j->received, PTK_INT64);
}

static ptk_status join_locally(join *j)
{
    const row *left = j->tables[LEFT].shuffled.host, *right = j->tables[RIGHT].shuffled.host;
    for (int64_t b = 0; b < (int64_t)1 << j->bucket_bits; b++)
        j->heads[b] = NO_ROW;
    for (int64_t l = 0; l < j->tables[LEFT].shuffled_count; l++) {
        int64_t *head = bucket(j, left[l].key);
        j->links[l] = *head;
        *head = l;
    }
    for (const row *r = right; r < right + j->tables[RIGHT].shuffled_count; r++) {
        for (int64_t l = *bucket(j, r->key); l != NO_ROW; l = j->links[l]) {
            if (left[l].key != r->key)
                continue;
            PTK_TRY(PTK_RESERVE(j->matches, j->match_capacity, j->match_count + 1));
            j->matches[j->match_count++] = (match){r->key, left[l].payload, r->payload};
        }
    }
    return PTK_OK;
}

static ptk_status run(void *state)
{
    join *j = state;
    PTK_TRY(shuffle(j, &j->tables[LEFT]));
    PTK_TRY(shuffle(j, &j->tables[RIGHT]));
    return join_locally(j);
}

static ptk_status check(void *state)
{
    join *j = state;
    digest got = {0};
    for (size_t m = 0; m < j->match_count; m++)
        add_to_digest(&got, j->matches[m]);
    j->match_count = 0;
    for (const table *t = j->tables; t < j->tables + TABLES; t++)
        memset(t->shuffled.host, 0, (size_t)t->shuffled_count * sizeof(row));
    PTK_TRY(sum_over_ranks(j, &got));
    if (got.count == j->expected.count && got.checksum == j->expected.checksum)
        return PTK_OK;
    return ptk_fail(PTK_ERR_NUMERIC,
                    "join gave a wrong result: %" PRIu64 " rows with checksum %016" PRIx64 ", expected %" PRIu64
                    " with %016" PRIx64,
                    got.count, got.checksum, j->expected.count, j->expected.checksum);
}

/* Every rank reserves what the fullest will get, so that a run allocates no more than its result. */
static ptk_status reserve_shuffled(join *j, table *t)
{
    int64_t most;
    PTK_TRY(exchange_counts(j, t));
    PTK_TRY(ptk_allreduce(j->session.comm, &t->shuffled_count, &most, 1, PTK_INT64, PTK_MAXIMUM));
    return allocate_region(&j->session, most * (int64_t)sizeof(row), &t->shuffled);
}

static ptk_status prepare(void *state)
{
    join *j = state;
    const int64_t ranks = j->session.ranks, first = j->rows * j->session.rank / ranks;
    j->own_rows = j->rows * (j->session.rank + 1) / ranks - first;
    PTK_TRY(PTK_ALLOCATE(j->tables[LEFT].rows, j->own_rows));
    PTK_TRY(PTK_ALLOCATE(j->tables[RIGHT].rows, j->own_rows));
    generate(j, first);
    PTK_TRY(sum_over_ranks(j, &j->expected));

    PTK_TRY(PTK_ALLOCATE(j->ones, 4 * ranks));
    j->sent = j->ones + ranks;
    j->received = j->sent + ranks;
    j->cursors = j->received + ranks;
    for (int rank = 0; rank < ranks; rank++)
        j->ones[rank] = 1;
    PTK_TRY(allocate_region(&j->session, ptk_ceil_div(j->rows, ranks) * (int64_t)sizeof(row), &j->outbox));
    PTK_TRY(reserve_shuffled(j, &j->tables[LEFT]));
    PTK_TRY(reserve_shuffled(j, &j->tables[RIGHT]));

    for (j->bucket_bits = 1; (int64_t)1 << j->bucket_bits < j->tables[LEFT].shuffled_count;)
        j->bucket_bits++;
    PTK_TRY(PTK_ALLOCATE(j->heads, (int64_t)1 << j->bucket_bits));
    return PTK_ALLOCATE(j->links, j->tables[LEFT].shuffled_count);
}

static json_t *describe(const void *state)
{
    const join *j = state;
    return json_pack("{s:I, s:f, s:I, s:I}", "rows", (json_int_t)j->rows, "fraction", j->fraction, "matches",
                     (json_int_t)j->expected.count, "bytes", (json_int_t)j->rows * TABLES * (json_int_t)sizeof(row));
}

ptk_status bench_join(context *c)
{
    join j = {.session.c = c, .rows = 2000000, .fraction = 0.3};
    j.pattern = (pattern){"join", &j, prepare, run, check, .describe = describe};
    const option options[] = {
        {"--rows", "N", "of each table, on all ranks together; 2000000 by default", .integer = &j.rows, .min = 1,
         .max = 1e12},
        {"--fraction", "F", "the chance that a row of the right table has a match; 0.3 by default", .real = &j.fraction,
         .max = 1},
        {0},
    };
    const ptk_status status = bench_pattern(&j.session, &j.pattern, options, "--rows 10000000 --fraction 0.5");
    free(j.tables[LEFT].rows);
    free(j.tables[RIGHT].rows);
    free(j.ones);
    free(j.heads);
    free(j.links);
    free(j.matches);
    return status;
}
