/* What a deadline must not take for a fault, and blame that has to travel. */
#include "base/clock.h"
#include "ranks/forked.h"

#include <partikern/tools.h>

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Start-up may take long on a loaded machine, so the short timeout comes after it. */
static ptk_comm *join(ptk_comm_options options, const char *timeout)
{
    ptk_comm *comm;
    options.settings = "provider=ucx,timeout=100";
    assert_ok(ptk_comm_create(&options, &comm));
    assert_ok(ptk_barrier(comm));
    assert_ok(ptk_comm_set(comm, "timeout", timeout));
    return comm;
}

static long counter(ptk_comm *comm, const char *name)
{
    char value[PTK_VALUE_SIZE];
    assert_ok(ptk_comm_get(comm, name, value));
    return strtol(value, NULL, 10);
}

/* A child wakes the process again. */
static void stand_still(double seconds)
{
    const pid_t self = getpid(), waker = fork();
    if (waker == 0) {
        test_sleep(seconds);
        kill(self, SIGCONT);
        _exit(0);
    }
    raise(SIGSTOP);
    waitpid(waker, NULL, 0);
}

/* In pairs, 0 waits for 1, which receives from 2, which waits for 3, which makes no call. */
static void wait_across_siblings(ptk_comm_options options, const void *unused)
{
    (void)unused;
    ptk_comm *comm = join(options, "100"), *pair;
    float values[20] = {0};
    assert_ok(ptk_comm_split(comm, options.rank / 2, 0, &pair));
    assert_ok(ptk_barrier(comm));
    assert_ok(ptk_comm_set(comm, "timeout", options.rank == 0 ? "3" : "100"));
    ptk_status status;
    if (options.rank == 1) {
        status = ptk_receive(comm, values, 1, PTK_FLOAT32, 2, 0, NULL);
    } else if (options.rank == 3) {
        char route[PTK_VALUE_SIZE];
        while ((status = ptk_comm_describe_peer(comm, 0, route)) == PTK_OK)
            test_sleep(0.05);
    } else {
        status = ptk_allreduce(pair, values, values, options.rank == 0 ? 10 : 20, PTK_FLOAT32, PTK_SUM);
    }
    assert_fails(status, PTK_ERR_PEER, "no matching call within 3 s from rank 3");
    ptk_comm_destroy(pair);
    ptk_comm_destroy(comm);
}

static void blame_follows_waits_into_a_sibling_communicator(void **state)
{
    (void)state;
    run_forked_ranks(4, "", wait_across_siblings, NULL);
}

/* The root adds its children in turn. The first only crawls, so the second has nothing to do past its deadline. */
static void idle_in_a_long_tree(ptk_comm_options options, const void *unused)
{
    (void)unused;
    enum { COUNT = 1 << 22 };
    ptk_comm *comm = join(options, "100");
    float *values = calloc(COUNT, sizeof *values);
    assert_non_null(values);
    ptk_operation sum = {sizeof sum, PTK_ALLREDUCE, PTK_FLOAT32, values, values, COUNT, .algorithm = "tree"};
    assert_ok(ptk_comm_set(comm, "chunk_bytes", "1024"));
    assert_ok(ptk_barrier(comm));
    ptk_request *request;
    sum.timeout = options.rank == 2 ? 2.5 : 100;
    assert_ok(ptk_comm_start(comm, &sum, &request));
    for (int pause = 0; options.rank == 1 && pause < 22; pause++) {
        stand_still(0.15);
        test_sleep(0.0005);
    }
    assert_ok(ptk_request_wait(request));
    ptk_request_destroy(request);
    free(values);
    ptk_comm_destroy(comm);
}

static void a_rank_may_idle_while_the_others_work(void **state)
{
    (void)state;
    run_forked_ranks(3, "", idle_in_a_long_tree, NULL);
}

static void suspend_all(ptk_comm_options options, const void *unused)
{
    (void)unused;
    ptk_comm *comm = join(options, "3");
    ptk_request *request = NULL;
    const ptk_operation barrier = {sizeof barrier, .kind = PTK_BARRIER};
    if (options.rank == 0)
        assert_ok(ptk_comm_start(comm, &barrier, &request));
    test_sleep(0.1);
    stand_still(3.5);
    test_sleep(options.rank == 0 ? 0 : 1);
    assert_ok(request ? ptk_request_wait(request) : ptk_barrier(comm));
    ptk_request_destroy(request);
    ptk_comm_destroy(comm);
}

static void a_suspended_job_goes_on(void **state)
{
    (void)state;
    run_forked_ranks(2, "", suspend_all, NULL);
}

/* Rank 0 has never talked to rank 3, which is stopped for as long as rank 0 tries. */
static void miss_the_alarm(ptk_comm_options options, const void *unused)
{
    (void)unused;
    ptk_comm *comm = join(options, "100");
    if (options.rank == 0) {
        test_sleep(0.5);
        ptk_comm_abort(comm, "out of tea");
    }
    if (options.rank == 3)
        stand_still(2.5);
    assert_ok(ptk_comm_set(comm, "timeout", "10"));
    assert_fails(ptk_barrier(comm), PTK_ERR_PEER, "rank 0 gave up: out of tea");
    ptk_comm_destroy(comm);
}

static void an_alarm_reaches_a_rank_that_was_stopped(void **state)
{
    (void)state;
    run_forked_ranks(4, "UCX_TLS=tcp", miss_the_alarm, NULL);
}

static void *receive_nothing(void *comm)
{
    assert_ok(ptk_receive(comm, NULL, 0, PTK_BYTE, 1, 0, NULL));
    return NULL;
}

/* One sleeper wakes a hundred times a second. Two that woke each other would do so thousands of times. */
static void wait_in_two_threads(ptk_comm_options options, const void *unused)
{
    (void)unused;
    ptk_comm *comm = join(options, "100");
    if (options.rank == 0) {
        pthread_t other;
        const double start = ptk_seconds();
        assert_int_equal(pthread_create(&other, NULL, receive_nothing, comm), 0);
        assert_ok(ptk_barrier(comm));
        pthread_join(other, NULL);
        assert_in_range(counter(comm, "sleeps"), 1, 200 + 300 * (ptk_seconds() - start));
    } else {
        test_sleep(0.5);
        assert_ok(ptk_send(comm, NULL, 0, PTK_BYTE, 0, 0));
        assert_ok(ptk_barrier(comm));
    }
    ptk_comm_destroy(comm);
}

static void two_waiting_threads_let_each_other_sleep(void **state)
{
    (void)state;
    run_forked_ranks(2, "", wait_in_two_threads, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blame_follows_waits_into_a_sibling_communicator),
        cmocka_unit_test(a_rank_may_idle_while_the_others_work),
        cmocka_unit_test(a_suspended_job_goes_on),
        cmocka_unit_test(an_alarm_reaches_a_rank_that_was_stopped),
        cmocka_unit_test(two_waiting_threads_let_each_other_sleep),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
