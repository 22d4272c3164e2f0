#include "rehearsal.h"

#include "base/memory.h"
#include "base/random.h"
#include "support/testing.h"

#include <string.h>

/* Stands for a granule of values, or for one. Zero is unwritten. */
typedef struct symbol {
    uint64_t terms; /* the sum of a random number for each value that went in */
    uint64_t order; /* a hash of the tree of additions */
} symbol;

typedef struct actor {
    ptk_schedule schedule;
    symbol *partial, *final, *outgoing;
    uint64_t *heard, *heard_when_sending; /* a bit for each rank */
    int64_t sent;
    int round;
    bool is_sending, is_receiving;
} actor;

typedef struct play {
    const ptk_pattern *pattern;
    actor *actors;
    int64_t grain, symbols;
    size_t set_bytes;
    int size;
    rehearsal outcome;
} play;

int64_t alltoall_count(int from, int to)
{
    return (int64_t)(ptk_mix((uint64_t)from, (uint64_t)to) % 4);
}

static void *zeros(int64_t count, size_t size)
{
    void *memory = ptk_allocate((size_t)count, size);
    if (!memory)
        test_fail("%s", ptk_error_message());
    return memory;
}

static symbol input_of(int rank, int64_t index)
{
    return (symbol){ptk_mix((uint64_t)rank + 1, (uint64_t)index) | 1, (uint64_t)rank + 1};
}

static ptk_range in_symbols(const play *p, ptk_range range)
{
    const int64_t end = range.begin + range.count;
    assert_true(range.begin >= 0 && range.count >= 0);
    if (range.count == 0)
        return range;
    assert_true(range.begin % p->grain == 0 && (end % p->grain == 0 || end == p->pattern->count));
    assert_true(ptk_ceil_div(end, p->grain) <= p->symbols);
    return (ptk_range){range.begin / p->grain, ptk_ceil_div(range.count, p->grain)};
}

static symbol read_own(const play *p, int rank, const ptk_flow *flow, int64_t index)
{
    const actor *a = &p->actors[rank];
    const symbol own =
        flow->from_input ? input_of(rank, index) : (flow->content == PTK_FINAL ? a->final : a->partial)[index];
    if (!own.order)
        test_fail("rank %d reads what nothing has written, in round %d", rank, a->round);
    return own;
}

static void check_ranges_apart(const ptk_round *round)
{
    const ptk_range out = round->send.range, in = round->receive.range;
    const bool is_mutual = round->send.content == PTK_PARTIAL && round->receive.content == PTK_PARTIAL &&
                           out.begin == in.begin && out.count == in.count;
    const bool is_another_buffer = round->send.content == PTK_FINAL && round->send.from_input;
    assert_true(is_mutual || is_another_buffer || !out.count || !in.count || out.begin + out.count <= in.begin ||
                in.begin + in.count <= out.begin);
}

/* Does the seals, and stops at the first round with a message. */
static void enter_round(play *p, int rank)
{
    actor *a = &p->actors[rank];
    for (; a->round < a->schedule.count; a->round++) {
        const ptk_round *round = &a->schedule.rounds[a->round];
        const ptk_range out = in_symbols(p, round->send.range);
        a->is_sending = round->send.content != PTK_NOTHING;
        a->is_receiving = round->receive.content != PTK_NOTHING;
        assert_true(a->is_sending || a->is_receiving);
        for (int64_t i = 0; i < out.count; i++)
            a->outgoing[i] = read_own(p, rank, &round->send, out.begin + i);
        if (!a->is_sending || round->send.peer != rank) {
            check_ranges_apart(round);
            memcpy(a->heard_when_sending, a->heard, p->set_bytes);
            return;
        }
        const ptk_range in = in_symbols(p, round->receive.range);
        assert_int_equal(in.count, out.count);
        memcpy(a->final + in.begin, a->outgoing, (size_t)in.count * sizeof(symbol));
    }
    a->is_sending = a->is_receiving = false;
}

static void deliver(play *p, int from, int to)
{
    actor *sender = &p->actors[from], *receiver = &p->actors[to];
    const ptk_flow *out = &sender->schedule.rounds[sender->round].send;
    const ptk_flow *in = &receiver->schedule.rounds[receiver->round].receive;
    assert_int_equal(out->content, in->content);
    assert_int_equal(out->range.count, in->range.count);
    const ptk_range range = in_symbols(p, in->range);
    for (int64_t i = 0; i < range.count; i++) {
        const symbol theirs = sender->outgoing[i];
        if (in->content == PTK_FINAL) {
            receiver->final[range.begin + i] = theirs;
            continue;
        }
        const symbol own = read_own(p, to, in, range.begin + i), first = in->peer_is_first ? theirs : own;
        const symbol second = in->peer_is_first ? own : theirs;
        receiver->partial[range.begin + i] =
            (symbol){own.terms + theirs.terms, ptk_mix(ptk_mix(1, first.order), second.order)};
    }
    for (size_t word = 0; word < p->set_bytes / sizeof(uint64_t); word++)
        receiver->heard[word] |= sender->heard_when_sending[word];
    sender->sent += out->range.count;
    if (p->pattern->topology->node_of[from] != p->pattern->topology->node_of[to])
        p->outcome.sent_between_nodes += out->range.count;
    sender->is_sending = receiver->is_receiving = false;
}

static bool try_to_move(play *p, int rank)
{
    actor *a = &p->actors[rank];
    if (a->round == a->schedule.count)
        return false;
    const int to = a->schedule.rounds[a->round].send.peer;
    assert_in_range(to, 0, p->size - 1);
    const actor *b = &p->actors[to];
    const bool can_deliver = a->is_sending && b->is_receiving && b->schedule.rounds[b->round].receive.peer == rank;
    if (can_deliver)
        deliver(p, rank, to);
    if (a->is_sending || a->is_receiving)
        return can_deliver;
    a->round++;
    enter_round(p, rank);
    return true;
}

static void cast(play *p, int rank, ptk_algorithm algorithm)
{
    actor *a = &p->actors[rank];
    ptk_pattern own = *p->pattern;
    int64_t *counts = zeros(2 * p->size, sizeof *counts);
    for (int other = 0; own.kind == PTK_ALLTOALL && other < p->size; other++) {
        counts[other] = alltoall_count(rank, other);
        counts[p->size + other] = alltoall_count(other, rank);
    }
    own.input_counts = counts;
    own.output_counts = counts + p->size;
    assert_ok(ptk_schedule_build(&own, algorithm, rank, &a->schedule));
    free(counts);
    a->partial = zeros(3 * p->symbols, sizeof(symbol));
    a->final = a->partial + p->symbols;
    a->outgoing = a->final + p->symbols;
    a->heard = zeros(2, p->set_bytes);
    a->heard_when_sending = a->heard + p->set_bytes / sizeof(uint64_t);
    a->heard[rank / 64] = UINT64_C(1) << rank % 64;
    enter_round(p, rank);
}

static void check_sums(play *p)
{
    const bool scatters = p->pattern->kind == PTK_REDUCE_SCATTER;
    for (int64_t index = 0; index < p->symbols; index++) {
        const int owner = scatters ? (int)(index / p->pattern->count) : 0;
        const symbol result = p->actors[owner].final[index];
        uint64_t terms = 0;
        for (int rank = 0; rank < p->size; rank++) {
            terms += input_of(rank, index).terms;
            assert_true(scatters || memcmp(&p->actors[rank].final[index], &result, sizeof result) == 0);
        }
        assert_int_equal(result.terms, terms);
        p->outcome.first_order = index == 0 ? result.order : p->outcome.first_order;
        p->outcome.order_depends_on_position |= result.order != p->outcome.first_order;
    }
}

static void check_copies(const play *p)
{
    const ptk_pattern *pattern = p->pattern;
    for (int rank = 0; rank < p->size; rank++) {
        for (int64_t index = 0; index < p->symbols; index++) {
            const symbol want = pattern->kind == PTK_BROADCAST
                                    ? input_of(pattern->root, index)
                                    : input_of((int)(index / pattern->count), index % pattern->count);
            assert_true(p->actors[rank].final[index].terms == want.terms);
        }
    }
}

static void check_alltoall(const play *p)
{
    int64_t *taken = zeros(p->size, sizeof *taken);
    for (int to = 0; to < p->size; to++) {
        const symbol *got = p->actors[to].final;
        for (int from = 0; from < p->size; from++)
            for (int64_t left = alltoall_count(from, to); left > 0; left--)
                assert_true(got++->terms == input_of(from, taken[from]++).terms);
    }
    free(taken);
}

static void dismiss(play *p, int rank)
{
    actor *a = &p->actors[rank];
    int heard = 0;
    for (size_t word = 0; word < p->set_bytes / sizeof(uint64_t); word++)
        heard += __builtin_popcountll(a->heard[word]);
    assert_int_equal(heard, p->size);
    p->outcome.most_rounds = ptk_max(p->outcome.most_rounds, a->schedule.count);
    p->outcome.most_sent = ptk_max(p->outcome.most_sent, a->sent);
    free(a->schedule.rounds);
    free(a->partial);
    free(a->heard);
}

rehearsal rehearse(const ptk_pattern *pattern, ptk_algorithm algorithm)
{
    const ptk_operation_kind kind = pattern->kind;
    const int size = pattern->topology->size;
    const bool is_sharded = kind == PTK_REDUCE_SCATTER || kind == PTK_ALLGATHER;
    play p = {.pattern = pattern, .actors = zeros(size, sizeof(actor)), .size = size};
    p.grain = is_sharded || kind == PTK_ALLTOALL ? 1 : PTK_GRANULE;
    p.symbols = kind == PTK_ALLTOALL ? 3 * size
                : is_sharded         ? pattern->count * size
                                     : ptk_ceil_div(pattern->count, p.grain);
    p.set_bytes = (size_t)ptk_ceil_div(size, 64) * sizeof(uint64_t);
    for (int rank = 0; rank < size; rank++)
        cast(&p, rank, algorithm);
    for (bool has_moved = true; has_moved;) {
        has_moved = false;
        for (int rank = 0; rank < size; rank++)
            has_moved |= try_to_move(&p, rank);
    }
    for (int rank = 0; rank < size; rank++)
        if (p.actors[rank].round < p.actors[rank].schedule.count)
            test_fail("%s on %d ranks: rank %d is stuck", ptk_algorithm_names[algorithm], size, rank);
    if (kind == PTK_ALLTOALL)
        check_alltoall(&p);
    else if (kind == PTK_BROADCAST || kind == PTK_ALLGATHER)
        check_copies(&p);
    else
        check_sums(&p);
    for (int rank = 0; rank < size; rank++)
        dismiss(&p, rank);
    free(p.actors);
    return p.outcome;
}
