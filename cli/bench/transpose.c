/* y = x + transpose(x), for a square array of doubles whose chunks are dealt to the ranks in turn.
 *
 * It works as a task runtime would. A chunk and its mirror image make a task, for which their owners swap them in
 * tagged messages. Each rank keeps a few tasks under way, and sleeps on the communicator's descriptor. */
#include "base/arithmetic.h"
#include "base/random.h"
#include "cli/bench/bench.h"
#include "cli/bench/pattern.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { WINDOW = 8 };

/* Counted in chunks. */
typedef struct place {
    int64_t row, column;
} place;

/* It is free when both requests are NULL. */
typedef struct task {
    place chunk;
    double *mirror;
    ptk_request *send, *receive;
} task;

typedef struct transposition {
    session session;
    pattern pattern;
    int64_t size, chunk; /* in elements, along a side */
    int64_t side;        /* in chunks */
    region x, y, inbox;
    place next; /* on or above the diagonal */
    task tasks[WINDOW];
    int descriptor;
} transposition;

static place mirror_of(place p)
{
    return (place){p.column, p.row};
}

static int64_t number_of(const transposition *t, place p)
{
    return p.row * t->side + p.column;
}

static int owner_of(const transposition *t, place p)
{
    return (int)(number_of(t, p) % t->session.ranks);
}

/* The last chunk of a side may be short. */
static int64_t extent(const transposition *t, int64_t index)
{
    return ptk_min(t->chunk, t->size - index * t->chunk);
}

/* Of a chunk that this rank owns. Its rows are packed. */
static double *chunk_in(const transposition *t, const region *array, place p)
{
    return (double *)array->host + number_of(t, p) / t->session.ranks * t->chunk * t->chunk;
}

static double element(const transposition *t, int64_t row, int64_t column)
{
    return 0x1p-53 * (double)(ptk_mix((uint64_t)t->pattern.seed, (uint64_t)(row * t->size + column)) >> 11);
}

/* In tiles, so that the lines of the mirror image stay in the cache. */
static void add_mirror(const transposition *t, place p, const double *mirror)
{
    enum { TILE = 8 };
    const int64_t rows = extent(t, p.row), columns = extent(t, p.column);
    const double *x = chunk_in(t, &t->x, p);
    double *y = chunk_in(t, &t->y, p);
    for (int64_t top = 0; top < rows; top += TILE)
        for (int64_t left = 0; left < columns; left += TILE)
            for (int64_t r = top; r < ptk_min(top + TILE, rows); r++)
                for (int64_t c = left; c < ptk_min(left + TILE, columns); c++)
                    y[r * columns + c] = x[r * columns + c] + mirror[c * rows + r];
}

/* Tags repeat in a large array. Both owners take their tasks in one order, so the right messages still meet. */
static ptk_status start_swap(const transposition *t, task *own, place chunk, int tag)
{
    ptk_operation message = {.struct_size = sizeof message,
                             .kind = PTK_RECEIVE,
                             .type = PTK_FLOAT64,
                             .input = chunk_in(t, &t->x, chunk),
                             .output = own->mirror,
                             .count = extent(t, chunk.row) * extent(t, chunk.column),
                             .peer = owner_of(t, mirror_of(chunk)),
                             .tag = tag};
    own->chunk = chunk;
    PTK_TRY(ptk_comm_start(t->session.comm, &message, &own->receive));
    message.kind = PTK_SEND;
    return ptk_comm_start(t->session.comm, &message, &own->send);
}

/* Goes on to the next task that needs another rank, and does those that need none on the way. */
static ptk_status start_next(transposition *t, task *own)
{
    while (t->next.row < t->side) {
        const place upper = t->next, lower = mirror_of(upper);
        t->next =
            upper.column + 1 < t->side ? (place){upper.row, upper.column + 1} : (place){upper.row + 1, upper.row + 1};
        const bool has_upper = owner_of(t, upper) == t->session.rank, has_lower = owner_of(t, lower) == t->session.rank;
        if (has_upper != has_lower)
            return start_swap(t, own, has_upper ? upper : lower, (int)(number_of(t, upper) % (PTK_MAX_TAG + 1)));
        if (has_upper)
            add_mirror(t, upper, chunk_in(t, &t->x, lower));
        if (has_upper && upper.row != upper.column)
            add_mirror(t, lower, chunk_in(t, &t->x, upper));
    }
    return PTK_OK;
}

/* Destroys the request, if there is one and it has ended. */
static ptk_status reap(ptk_request **request, bool *ended)
{
    *ended = false;
    if (*request)
        PTK_TRY(ptk_request_test(*request, ended));
    if (*ended) {
        ptk_request_destroy(*request);
        *request = NULL;
    }
    return PTK_OK;
}

static ptk_status advance(transposition *t, task *own)
{
    bool ended;
    PTK_TRY(reap(&own->receive, &ended));
    if (ended)
        add_mirror(t, own->chunk, own->mirror);
    PTK_TRY(reap(&own->send, &ended));
    return own->send || own->receive ? PTK_OK : start_next(t, own);
}

/* It needs no deadline, since a request that passes its own has ended too. */
static ptk_status await_any_request(const transposition *t)
{
    uint64_t ended;
    struct pollfd watched = {.fd = t->descriptor, .events = POLLIN};
    if ((poll(&watched, 1, -1) < 0 || read(t->descriptor, &ended, sizeof ended) < 0) && errno != EINTR)
        return ptk_fail(PTK_ERR_SYSTEM, "cannot wait on the communicator's descriptor: %s", strerror(errno));
    return PTK_OK;
}

static ptk_status run_tasks(transposition *t)
{
    for (t->next = (place){0, 0};;) {
        bool is_busy = false;
        for (task *own = t->tasks; own < t->tasks + WINDOW; own++) {
            PTK_TRY(advance(t, own));
            is_busy |= own->send || own->receive;
        }
        if (!is_busy)
            return PTK_OK;
        PTK_TRY(await_any_request(t));
    }
}

static ptk_status run(void *state)
{
    transposition *t = state;
    const ptk_status status = run_tasks(t);
    for (task *own = t->tasks; own < t->tasks + WINDOW && status != PTK_OK; own++) {
        ptk_request_destroy(own->receive);
        ptk_request_destroy(own->send);
    }
    return status;
}

/* Calls `visit` for each element that this rank has of `array`, until one fails. */
static ptk_status visit_elements(const transposition *t, const region *array,
                                 ptk_status (*visit)(const transposition *t, int64_t row, int64_t column,
                                                     double *value))
{
    for (int64_t number = t->session.rank; number < t->side * t->side; number += t->session.ranks) {
        const place p = {number / t->side, number % t->side};
        double *value = chunk_in(t, array, p);
        for (int64_t r = 0; r < extent(t, p.row); r++)
            for (int64_t c = 0; c < extent(t, p.column); c++)
                PTK_TRY(visit(t, p.row * t->chunk + r, p.column * t->chunk + c, value++));
    }
    return PTK_OK;
}

static ptk_status generate(const transposition *t, int64_t row, int64_t column, double *value)
{
    *value = element(t, row, column);
    return PTK_OK;
}

static ptk_status compare_and_spoil(const transposition *t, int64_t row, int64_t column, double *value)
{
    const double got = *value, expected = element(t, row, column) + element(t, column, row);
    *value = NAN;
    if (got == expected)
        return PTK_OK;
    return ptk_fail(PTK_ERR_NUMERIC,
                    "transpose gave a wrong result: element (%" PRId64 ", %" PRId64 ") is %.17g, expected %.17g", row,
                    column, got, expected);
}

static ptk_status check(void *state)
{
    const transposition *t = state;
    return visit_elements(t, &t->y, compare_and_spoil);
}

static ptk_status prepare(void *state)
{
    transposition *t = state;
    t->chunk = ptk_min(t->chunk, t->size);
    t->side = ptk_ceil_div(t->size, t->chunk);
    const int64_t chunk_bytes = t->chunk * t->chunk * (int64_t)sizeof(double);
    const int64_t owned = ptk_ceil_div(t->side * t->side, t->session.ranks);
    PTK_TRY(allocate_region(&t->session, owned * chunk_bytes, &t->x));
    PTK_TRY(allocate_region(&t->session, owned * chunk_bytes, &t->y));
    PTK_TRY(allocate_region(&t->session, WINDOW * chunk_bytes, &t->inbox));
    for (int w = 0; w < WINDOW; w++)
        t->tasks[w].mirror = (double *)t->inbox.host + w * t->chunk * t->chunk;
    PTK_TRY(ptk_comm_descriptor(t->session.comm, &t->descriptor));
    return visit_elements(t, &t->x, generate);
}

static json_t *describe(const void *state)
{
    const transposition *t = state;
    return json_pack("{s:I, s:I, s:I}", "size", (json_int_t)t->size, "chunk", (json_int_t)t->chunk, "bytes",
                     (json_int_t)t->size * t->size * (json_int_t)sizeof(double));
}

ptk_status bench_transpose(context *c)
{
    transposition t = {.session.c = c, .size = 4000, .chunk = 500};
    t.pattern = (pattern){"transpose", &t, prepare, run, check, .describe = describe};
    const option options[] = {
        {"--size", "N", "the array has N x N doubles; 4000 by default", .integer = &t.size, .min = 1, .max = 1 << 24},
        {"--chunk", "N", "and a chunk N x N; 500 by default", .integer = &t.chunk, .min = 1, .max = 1 << 24},
        {0},
    };
    return bench_pattern(&t.session, &t.pattern, options, "--size 10000 --chunk 1000");
}
