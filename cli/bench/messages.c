/* Messages between the first rank and one other. The rest wait. */
#include "base/arithmetic.h"
#include "cli/bench/bench.h"
#include "cli/bench/elements.h"
#include "cli/bench/sweep.h"

#include <inttypes.h>

enum { DATA_TAG = 1, RECEIPT_TAG = 2, WINDOW_BYTES = 64 << 20 };

typedef struct pair {
    int64_t peer; /* 0 stands for the last rank, until the job is known */
    int64_t window;
} pair;

/* The other of the two, or -1 for a rank that has no part. */
static int find_partner(const sweep *s)
{
    const pair *own = s->details;
    return s->session.rank == 0 ? (int)own->peer : s->session.rank == own->peer ? 0 : -1;
}

/* `start` counts elements into the regions. */
static void add_message(sweep *s, bool is_sent, int tag, int64_t start, int64_t count)
{
    ptk_operation message = sweep_operation(s, is_sent ? PTK_SEND : PTK_RECEIVE, count);
    message.input = (const char *)message.input + start * type_size(s->type);
    message.output = (char *)message.output + start * type_size(s->type);
    message.peer = find_partner(s);
    message.tag = tag;
    s->call.operations[s->call.count++] = message;
}

static void plan_pingpong(sweep *s, trial *t)
{
    const bool is_first = s->session.rank == 0;
    t->transfers = 2;
    if (find_partner(s) < 0)
        return;
    t->inputs = t->results = t->count;
    add_message(s, is_first, DATA_TAG, 0, t->count);
    add_message(s, !is_first, DATA_TAG, 0, t->count);
}

/* Each message of a window has memory of its own, and an empty one comes back when all have arrived. */
static void plan_stream(sweep *s, trial *t)
{
    const pair *own = s->details;
    const bool is_first = s->session.rank == 0;
    if (t->count == 0 || find_partner(s) < 0)
        return;
    t->transfers = (int)ptk_max(1, ptk_min(own->window, WINDOW_BYTES / (t->count * type_size(s->type))));
    *(is_first ? &t->inputs : &t->results) = t->transfers * t->count;
    for (int m = 0; m < t->transfers; m++)
        add_message(s, is_first, DATA_TAG, m * t->count, t->count);
    s->call.overlapped = t->transfers;
    add_message(s, !is_first, RECEIPT_TAG, 0, 0);
}

static double expect(const sweep *s, const trial *t, int64_t index)
{
    (void)t;
    return input_value(find_partner(s), index);
}

static ptk_status run_pair(sweep *s, pair *own)
{
    if (own->window > 0 && s->mode == BLOCKING)
        return ptk_fail(PTK_ERR_ARGUMENT, "blocking messages cannot be under way together. Choose another --mode");
    PTK_TRY(open_session(&s->session));
    const int ranks = s->session.ranks;
    if (ranks < 2)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s needs two ranks, as in `mpirun -n 2 partikern %s`", s->session.c->name,
                        s->session.c->name);
    if (own->peer >= ranks)
        return ptk_fail(PTK_ERR_ARGUMENT, "--peer is %" PRId64 ", expected 1 to %d", own->peer, ranks - 1);
    own->peer = own->peer ? own->peer : ranks - 1;
    s->capacity = ptk_max(s->max_bytes, ptk_min(own->window * s->max_bytes, WINDOW_BYTES));
    return run_sweep(s);
}

static ptk_status bench_pair(context *c, const subject *timed, int64_t window)
{
    pair own = {.window = window};
    sweep s = {.session.c = c, .subject = timed, .details = &own, .mode = window ? NONBLOCKING : BLOCKING};
    const option options[] = {
        {"--window", "N", "messages under way at once, within 64M in all; 64 by default", .integer = &own.window,
         .min = 1, .max = MAX_WINDOW},
        {"--peer", "R", "the partner of the first rank; the last by default", .integer = &own.peer, .min = 1,
         .max = INT32_MAX},
        {0},
    };
    bool helped;
    PTK_TRY(parse_sweep(&s, window ? options : options + 1, "--max-bytes 4M", &helped));
    const ptk_status status = helped ? PTK_OK : run_pair(&s, &own);
    close_session(&s.session);
    return status;
}

ptk_status bench_pingpong(context *c)
{
    return bench_pair(c, &(subject){"pingpong", .has_sizes = true, .plan = plan_pingpong, .expect = expect}, 0);
}

ptk_status bench_stream(context *c)
{
    return bench_pair(c, &(subject){"stream", .has_sizes = true, .plan = plan_stream, .expect = expect}, 64);
}
