/* Tagged messages. Each rank sends to the next, which on one rank is itself. */
#include "checks/checks.h"

#include <stdlib.h>

/* Eager, round the 64 KiB from which both sides copy, and several chunks. */
static const int64_t lengths[] = {0, 1, 400000, 3, 16383, 16384, 16385, 1000, 70001, 2};
enum { MESSAGE_COUNT = PTK_COUNT(lengths), LONGEST = 400000, UNWRITTEN = -7 };

static ptk_request *start_message(ptk_comm *comm, ptk_operation_kind kind, void *buffer, int64_t count, int peer,
                                  int tag)
{
    ptk_request *request = NULL;
    const ptk_operation operation = message_operation(kind, buffer, count, peer, tag);
    assert_ok(ptk_comm_start(comm, &operation, &request));
    return request;
}

static void finish(ptk_request *request)
{
    assert_ok(ptk_request_wait(request));
    ptk_request_destroy(request);
}

static int32_t word_of(int sender, int64_t position)
{
    return (int32_t)(position * 32 + sender);
}

static void check_words(const int32_t *got, int64_t count, int sender, int64_t first)
{
    for (int64_t i = 0; i < count; i++)
        if (got[i] != word_of(sender, first + i))
            test_fail("word %d of a message of %d from rank %d is wrong", (int)i, (int)count, sender);
    assert_int_equal(got[count], UNWRITTEN);
}

/* With `room`, each receive could take the longest message, and from any rank. */
static void check_order(ptk_comm *comm, int32_t *words, int32_t *inbox, bool room)
{
    ptk_request *sends[MESSAGE_COUNT];
    const int sender = neighbour(comm, -1);
    for (int i = 0; i < MESSAGE_COUNT; i++)
        sends[i] = start_message(comm, PTK_SEND, words + i, lengths[i], neighbour(comm, 1), PTK_MAX_TAG);
    for (int i = 0; i < MESSAGE_COUNT; i++) {
        ptk_message got = {-1, -1, -1};
        inbox[lengths[i]] = UNWRITTEN;
        assert_ok(ptk_receive(comm, inbox, room ? LONGEST : lengths[i], PTK_INT32, room ? PTK_ANY_RANK : sender,
                              PTK_MAX_TAG, room ? &got : NULL));
        assert_true(!room || (got.peer == sender && got.tag == PTK_MAX_TAG && got.count == lengths[i]));
        check_words(inbox, lengths[i], sender, i);
    }
    for (int i = 0; i < MESSAGE_COUNT; i++)
        finish(sends[i]);
}

/* Receives that wait beforehand are served in their order, and tags may overtake each other. */
static void check_waiting_receives(ptk_comm *comm, int32_t *words, int32_t *inbox)
{
    static const struct {
        int tag, turn;
        int64_t count;
    } messages[] = {{1, 2, 50000}, {1, 3, 5}, {2, 0, 7}, {2, 1, 60000}};
    enum { COUNT = PTK_COUNT(messages), STRIDE = LONGEST / COUNT };
    ptk_request *receives[COUNT];
    for (int64_t i = 0; i < COUNT; i++) {
        inbox[i * STRIDE + messages[i].count] = UNWRITTEN;
        receives[i] = start_message(comm, PTK_RECEIVE, inbox + i * STRIDE, messages[i].count, neighbour(comm, -1),
                                    messages[i].tag);
    }
    assert_ok(ptk_barrier(comm));
    for (int turn = 0; turn < COUNT; turn++) {
        const int i = messages[turn].turn;
        assert_ok(ptk_send(comm, words + i, messages[i].count, PTK_INT32, neighbour(comm, 1), messages[i].tag));
    }
    for (int64_t i = 0; i < COUNT; i++) {
        finish(receives[i]);
        check_words(inbox + i * STRIDE, messages[i].count, neighbour(comm, -1), i);
    }
}

static void check_any_rank(ptk_comm *comm, int32_t *words, int32_t *inbox)
{
    const int size = ptk_comm_size(comm), last = size - 1;
    ptk_request *send = start_message(comm, PTK_SEND, words, 1 + 9000 * ptk_comm_rank(comm), last, 3);
    uint64_t senders = 0;
    for (int i = 0; ptk_comm_rank(comm) == last && i < size; i++) {
        ptk_message got = {-1, -1, -1};
        assert_ok(ptk_receive(comm, inbox, LONGEST, PTK_INT32, PTK_ANY_RANK, 3, &got));
        assert_in_range(got.peer, 0, last);
        assert_int_equal(got.count, 1 + 9000 * got.peer);
        inbox[got.count] = UNWRITTEN;
        check_words(inbox, got.count, got.peer, 0);
        assert_false(senders >> got.peer & 1);
        senders |= UINT64_C(1) << got.peer;
    }
    finish(send);
}

static void check_to_oneself(ptk_comm *comm, int32_t *words, int32_t *inbox)
{
    for (int i = 0; i < 3; i++) {
        ptk_request *send = start_message(comm, PTK_SEND, words, lengths[i], ptk_comm_rank(comm), 4);
        inbox[lengths[i]] = UNWRITTEN;
        assert_ok(ptk_receive(comm, inbox, lengths[i], PTK_INT32, ptk_comm_rank(comm), 4, NULL));
        check_words(inbox, lengths[i], ptk_comm_rank(comm), 0);
        finish(send);
    }
}

/* A cancelled receive takes no later message, and a persistent pair can be started again and again. */
static void check_cancelling_and_repeating(ptk_comm *comm)
{
    int32_t untouched = UNWRITTEN, out = 0, in = 0;
    bool ended = true;
    ptk_request *cancelled = start_message(comm, PTK_RECEIVE, &untouched, 1, neighbour(comm, -1), 5);
    assert_ok(ptk_request_test(cancelled, &ended));
    assert_false(ended);
    bool was_withdrawn = false;
    assert_ok(ptk_request_cancel(cancelled, &was_withdrawn));
    assert_true(was_withdrawn);
    assert_ok(ptk_request_start(cancelled));
    ptk_request_destroy(cancelled);
    assert_ok(ptk_barrier(comm));

    ptk_request *send = NULL, *receive = NULL;
    const ptk_operation sending = message_operation(PTK_SEND, &out, 1, neighbour(comm, 1), 5);
    const ptk_operation receiving = message_operation(PTK_RECEIVE, &in, 1, neighbour(comm, -1), 5);
    assert_ok(ptk_comm_prepare(comm, &sending, &send));
    assert_ok(ptk_comm_prepare(comm, &receiving, &receive));
    for (int round = 0; round < 3; round++) {
        out = word_of(ptk_comm_rank(comm), round);
        assert_ok(ptk_request_start(receive));
        assert_ok(ptk_request_start(send));
        for (ended = false; !ended; test_sleep(1e-4))
            assert_ok(ptk_request_test(receive, &ended));
        assert_ok(ptk_request_wait(send));
        assert_int_equal(in, word_of(neighbour(comm, -1), round));
    }
    assert_ok(ptk_request_cancel(receive, &was_withdrawn));
    assert_false(was_withdrawn);
    ptk_request_destroy(send);
    ptk_request_destroy(receive);
    assert_int_equal(untouched, UNWRITTEN);
}

static void check_on_buffers(ptk_comm *comm, int32_t *words, int32_t *inbox)
{
    for (int64_t i = 0; i < LONGEST + MESSAGE_COUNT; i++)
        words[i] = word_of(ptk_comm_rank(comm), i);
    check_order(comm, words, inbox, false);
    check_order(comm, words, inbox, true);
    check_waiting_receives(comm, words, inbox);
    check_any_rank(comm, words, inbox);
    check_to_oneself(comm, words, inbox);
}

void check_messages(ptk_comm *comm, const char *argument)
{
    (void)argument;
    enum { BUFFER = LONGEST + MESSAGE_COUNT };
    int32_t *own = malloc(2 * sizeof *own * BUFFER);
    void *memory = NULL;
    assert_non_null(own);
    assert_ok(ptk_comm_allocate(comm, 2 * sizeof *own * BUFFER, &memory));
    int32_t *reachable = memory;
    check_on_buffers(comm, own, own + BUFFER);
    /* With three ranks or more, each kind of memory is sent to the other kind, and library memory to its own. */
    int32_t *mixed = ptk_comm_rank(comm) % 3 == 1 ? own : reachable;
    check_on_buffers(comm, mixed, mixed + BUFFER);
    check_cancelling_and_repeating(comm);
    ptk_comm_free(comm, memory);
    free(own);
}
