/* What moves without the caller, and with several callers. */
#include "checks/trial.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREAD_COUNT = 3, PATIENCE_MILLISECONDS = 120000 };

static bool is_readable(int descriptor, int milliseconds)
{
    return poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, milliseconds) == 1;
}

/* Makes no call into the library. */
static void await_endings(int descriptor, uint64_t count)
{
    uint64_t total = 0;
    while (total < count) {
        uint64_t endings = 0;
        assert_true(is_readable(descriptor, PATIENCE_MILLISECONDS));
        assert_int_equal(read(descriptor, &endings, sizeof endings), sizeof endings);
        total += endings;
    }
    assert_int_equal(total, count);
}

static void destroy_ended(ptk_request *request)
{
    bool ended = false;
    assert_ok(ptk_request_test(request, &ended));
    assert_true(ended);
    ptk_request_destroy(request);
}

/* A communicator of its own, so that the descriptor counts nothing else. */
static ptk_comm *open_polled(ptk_comm *parent, int *descriptor)
{
    ptk_comm *comm = NULL;
    int again = -1;
    assert_ok(ptk_comm_split(parent, 0, 0, &comm));
    assert_ok(ptk_comm_descriptor(comm, descriptor));
    assert_ok(ptk_comm_descriptor(comm, &again));
    assert_int_equal(again, *descriptor);
    return comm;
}

void check_descriptor(ptk_comm *parent, const char *argument)
{
    (void)argument;
    int descriptor = -1;
    ptk_comm *comm = open_polled(parent, &descriptor);
    int32_t in = -1, out = ptk_comm_rank(comm);
    ptk_request *receive = NULL, *send = NULL;
    const ptk_operation receiving = message_operation(PTK_RECEIVE, &in, 1, neighbour(comm, -1), 0);
    const ptk_operation sending = message_operation(PTK_SEND, &out, 1, neighbour(comm, 1), 0);
    assert_ok(ptk_comm_start(comm, &receiving, &receive));
    assert_ok(ptk_barrier(parent));
    /* Long enough for the library's thread to fall asleep. */
    assert_false(is_readable(descriptor, 20));
    assert_ok(ptk_barrier(parent));
    assert_ok(ptk_comm_start(comm, &sending, &send));
    await_endings(descriptor, 2);
    assert_int_equal(in, neighbour(comm, -1));
    destroy_ended(receive);
    destroy_ended(send);
    assert_false(is_readable(descriptor, 0));
    ptk_comm_destroy(comm);
}

void check_progress(ptk_comm *parent, const char *argument)
{
    (void)argument;
    static const char *const algorithms[] = {"auto", "ring"};
    enum { COUNT = 300000, TRIALS = PTK_COUNT(algorithms) };
    int descriptor = -1;
    ptk_comm *comm = open_polled(parent, &descriptor);
    trial_arena arena = open_arena(comm, 0);
    staged_trial staged[TRIALS];
    ptk_request *requests[TRIALS + 2];
    int32_t *words = calloc(2 * COUNT, sizeof *words);
    assert_non_null(words);
    words[COUNT - 1] = ptk_comm_rank(comm) + 1;
    const ptk_operation send = message_operation(PTK_SEND, words, COUNT, neighbour(comm, 1), 0);
    const ptk_operation receive = message_operation(PTK_RECEIVE, words + COUNT, COUNT, neighbour(comm, -1), 0);
    for (int i = 0; i < TRIALS; i++) {
        stage_trial(&arena, &(trial){.what = {.kind = PTK_ALLREDUCE, .count = COUNT}, .algorithm = algorithms[i]},
                    &staged[i]);
        assert_ok(ptk_comm_start(comm, &staged[i].operation, &requests[i]));
    }
    assert_ok(ptk_comm_start(comm, &send, &requests[TRIALS]));
    assert_ok(ptk_comm_start(comm, &receive, &requests[TRIALS + 1]));
    await_endings(descriptor, PTK_COUNT(requests));
    assert_int_equal(words[2 * COUNT - 1], neighbour(comm, -1) + 1);
    for (int i = 0; i < TRIALS; i++)
        verify_trial(&staged[i], "while the caller slept");
    for (int i = 0; i < PTK_COUNT(requests); i++)
        destroy_ended(requests[i]);
    for (int i = 0; i < TRIALS; i++)
        release_trial(&staged[i]);
    free(words);
    ptk_comm_destroy(comm);
}

typedef struct caller {
    pthread_t thread;
    ptk_comm *common;
    trial_arena own;
    int number, rounds;
} caller;

/* Collectives go on the thread's own communicator, and messages on the common one under the thread's tag. */
static void *call_in_turns(void *argument)
{
    static const char *const algorithms[] = {"auto", "ring", "tree"};
    caller *self = argument;
    for (int round = 0; round < self->rounds; round++) {
        const trial plan = {{.kind = (ptk_operation_kind)(PTK_ALLREDUCE + (round + self->number) % PTK_ALLTOALL),
                             .count = round % 4 == 3 ? 9000 : 100,
                             .seed = (uint64_t)(round * THREAD_COUNT + self->number)},
                            algorithms[round / 2 % PTK_COUNT(algorithms)],
                            ON_SOME_RANKS,
                            ON_NO_RANK};
        int32_t out = round * THREAD_COUNT + self->number, in = -1;
        char operations[PTK_VALUE_SIZE];
        ptk_request *send = NULL;
        const ptk_operation sending = message_operation(PTK_SEND, &out, 1, neighbour(self->common, 1), self->number);
        assert_ok(ptk_comm_start(self->common, &sending, &send));
        run_trials(&self->own, &plan, 1, (trial_mode)(round % TRIAL_MODE_COUNT));
        assert_ok(ptk_receive(self->common, &in, 1, PTK_INT32, neighbour(self->common, -1), self->number, NULL));
        assert_int_equal(in, out);
        assert_ok(ptk_request_wait(send));
        ptk_request_destroy(send);
        assert_ok(ptk_comm_get(self->common, "operations", operations));
    }
    return NULL;
}

void check_threads(ptk_comm *comm, const char *rounds)
{
    caller callers[THREAD_COUNT];
    for (int i = 0; i < THREAD_COUNT; i++) {
        ptk_comm *own = NULL;
        assert_ok(ptk_comm_split(comm, 0, i % 2 ? -ptk_comm_rank(comm) : 0, &own));
        callers[i] =
            (caller){.common = comm, .own = open_arena(own, 1 << 20), .number = i, .rounds = number_argument(rounds)};
    }
    for (int i = 0; i < THREAD_COUNT; i++)
        assert_int_equal(pthread_create(&callers[i].thread, NULL, call_in_turns, &callers[i]), 0);
    for (int i = 0; i < THREAD_COUNT; i++) {
        assert_int_equal(pthread_join(callers[i].thread, NULL), 0);
        close_arena(&callers[i].own);
        ptk_comm_destroy(callers[i].own.comm);
    }
}
