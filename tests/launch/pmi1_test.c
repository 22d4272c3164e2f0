/* The test is the server. Its tasks are child processes, since a process joins a launcher only once. */
#include "launch_testing.h"

#include "collectives/mpi/provider.h"
#include "support/testing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIZE = 3, MAX_KEYS = 256, LINE_SIZE = 1024 };

typedef struct scenario {
    const char *fault_at; /* the beginning of the request that the server gets wrong */
    const char *fault;    /* its answer to that: "" is silence, and NULL hangs up */
    double seconds;
    int value_limit, rounds;
    bool closes_as_failed, loads_mpi;
} scenario;

typedef struct outcome {
    ptk_status status;
    char message[PTK_MESSAGE_SIZE];
} outcome;

static struct {
    const scenario *scenario;
    outcome *outcomes;
    FILE *tasks[SIZE];
    int key_count, greetings, fences, farewells;
    char keys[MAX_KEYS][64], values[MAX_KEYS][LINE_SIZE];
} server;

static ptk_status start_up(const scenario *s)
{
    for (int round = 0; round < s->rounds; round++) {
        ptk_launcher *launcher;
        PTK_TRY(ptk_launcher_open(NULL, false, s->seconds, &launcher));
        const ptk_status status = test_exchange_cards(launcher, s->seconds);
        launcher->close(launcher, s->closes_as_failed, s->seconds);
        PTK_TRY(status);
    }
    return s->loads_mpi ? ptk_mpi_load() : PTK_OK;
}

static void start_task(int rank)
{
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    test_set_launcher_variables(test_text("PMI_FD=%d PMI_RANK=%d PMI_SIZE=%d", ends[1], rank, SIZE));
    fflush(NULL);
    if (fork() == 0) {
        close(ends[0]);
        server.outcomes[rank].status = start_up(server.scenario);
        snprintf(server.outcomes[rank].message, PTK_MESSAGE_SIZE, "%s", ptk_error_message());
        exit(0);
    }
    close(ends[1]);
    server.tasks[rank] = fdopen(ends[0], "r");
}

/* In two pieces, as a stream may deliver it. */
static void answer(FILE *task, const char *line)
{
    const size_t half = strlen(line) / 2;
    send(fileno(task), line, half, MSG_NOSIGNAL);
    send(fileno(task), line + half, strlen(line) - half, MSG_NOSIGNAL);
}

static int find_key(const char *key)
{
    int index = 0;
    while (index < server.key_count && strcmp(server.keys[index], key) != 0)
        index++;
    return index;
}

static const char *reply_to(const char *request)
{
    char key[64], value[LINE_SIZE];
    if (strcmp(request, "cmd=init pmi_version=1 pmi_subversion=1\n") == 0)
        return server.greetings++, "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0\n";
    if (strcmp(request, "cmd=get_maxes\n") == 0)
        return test_text("cmd=maxes kvsname_max=256 keylen_max=64 vallen_max=%d\n", server.scenario->value_limit);
    if (strcmp(request, "cmd=get_my_kvsname\n") == 0)
        return "cmd=my_kvsname kvsname=store\n";
    if (strcmp(request, "cmd=finalize\n") == 0)
        return server.farewells++, "cmd=finalize_ack\n";
    if (sscanf(request, "cmd=put kvsname=store key=%63s value=%1023s", key, value) == 2) {
        assert_true((int)strlen(value) < server.scenario->value_limit);
        assert_int_equal(find_key(key), server.key_count);
        assert_true(server.key_count < MAX_KEYS);
        memcpy(server.keys[server.key_count], key, sizeof key);
        memcpy(server.values[server.key_count++], value, sizeof value);
        return "cmd=put_result rc=0 msg=success\n";
    }
    if (sscanf(request, "cmd=get kvsname=store key=%63s", key) != 1 || find_key(key) == server.key_count)
        test_fail("a task asked: %s", request);
    return test_text("cmd=get_result rc=0 msg=success value=%s\n", server.values[find_key(key)]);
}

/* True once the task waits in a fence, and false once it has gone. */
static bool serve(FILE *task)
{
    const scenario *s = server.scenario;
    for (char request[LINE_SIZE]; fgets(request, sizeof request, task);) {
        if (s->fault_at && strncmp(request, s->fault_at, strlen(s->fault_at)) == 0) {
            if (!s->fault || strchr(s->fault, '\n'))
                shutdown(fileno(task), s->fault ? SHUT_RD : SHUT_RDWR); /* so that a next request meets EPIPE */
            answer(task, s->fault ? s->fault : "");
        } else if (strcmp(request, "cmd=barrier_in\n") == 0) {
            return true;
        } else {
            answer(task, reply_to(request));
        }
    }
    return false;
}

static void run_job(scenario s, ptk_status expected, const char *text)
{
    s.seconds = s.seconds > 0 ? s.seconds : 60;
    s.value_limit = s.value_limit ? s.value_limit : LINE_SIZE;
    s.rounds = s.rounds ? s.rounds : 1;
    memset(&server, 0, sizeof server);
    server.scenario = &s;
    server.outcomes = mmap(NULL, SIZE * sizeof(outcome), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    for (int rank = 0; rank < SIZE; rank++)
        start_task(rank);
    for (int waiting = SIZE; waiting == SIZE; server.fences += waiting == SIZE) {
        waiting = 0;
        for (int rank = 0; rank < SIZE; rank++)
            waiting += serve(server.tasks[rank]);
        for (int rank = 0; rank < SIZE && waiting == SIZE; rank++)
            answer(server.tasks[rank], "cmd=barrier_out\n");
    }
    for (int status; wait(&status) > 0;)
        assert_int_equal(status, 0);
    for (int rank = 0; rank < SIZE; rank++) {
        assert_contains(server.outcomes[rank].message, text);
        assert_int_equal(server.outcomes[rank].status, expected);
        fclose(server.tasks[rank]);
    }
    munmap(server.outcomes, SIZE * sizeof(outcome));
    server.scenario = NULL;
}

static void cards_cross_in_one_fence_within_the_servers_limit(void **state)
{
    (void)state;
    static const int limits[] = {16, 256, 1024, 1 << 20};
    for (int i = 0; i < PTK_COUNT(limits); i++) {
        run_job((scenario){.value_limit = limits[i]}, PTK_OK, "");
        assert_int_equal(server.fences, 1);
        assert_int_equal(server.farewells, SIZE);
    }
}

static void a_second_start_up_uses_the_same_connection(void **state)
{
    (void)state;
    run_job((scenario){.rounds = 2}, PTK_OK, "");
    assert_int_equal(server.greetings, SIZE);
    assert_int_equal(server.fences, 2);
    assert_int_equal(server.farewells, SIZE);
}

static void a_failed_job_does_not_finalise(void **state)
{
    (void)state;
    run_job((scenario){.closes_as_failed = true}, PTK_OK, "");
    assert_int_equal(server.farewells, 0);
}

static void only_hydra_lets_mpi_follow(void **state)
{
    (void)state;
    run_job((scenario){.loads_mpi = true}, PTK_ERR_UNSUPPORTED, "PTK_PROVIDER=mpi");
}

static void a_silent_server_meets_the_deadline(void **state)
{
    (void)state;
    run_job((scenario){"cmd=init", "", .seconds = 0.1}, PTK_ERR_PEER, "did not end within 0.1 s");
    run_job((scenario){"cmd=init", "cmd=response_to", .seconds = 0.1}, PTK_ERR_PEER, "PTK_TIMEOUT");
    run_job((scenario){"cmd=barrier_in", "", .seconds = 0.2}, PTK_ERR_PEER, "PTK_TIMEOUT");
    assert_int_equal(server.farewells, 0);
}

static void a_server_that_hangs_up_raises_no_signal(void **state)
{
    (void)state;
    run_job((scenario){.fault_at = "cmd=barrier_in"}, PTK_ERR_PEER, "hung up (end of file)");
    run_job((scenario){"cmd=get_my", .fault = "cmd=my_kvsname kvsname=a\n"}, PTK_ERR_PEER, "hung up (Broken pipe)");
    run_job((scenario){.fault_at = "cmd=finalize"}, PTK_OK, "");
}

static void nonsense_is_quoted(void **state)
{
    (void)state;
    const char *const cases[][3] = {
        {"cmd=init", "\x01\xff hello\n", "?? hello"},
        {"cmd=init", test_text("%03000d", 0), "000000"},
        {"cmd=init", "cmd=response_to_init rc=-1\n", "rc=-1"},
        {"cmd=get_maxes", "cmd=maxes vallen_max=0\n", "vallen_max=0"},
        {"cmd=get_my", test_text("cmd=my_kvsname kvsname=%0300d\n", 0), "kvsname=000"},
        {"cmd=put", "cmd=barrier_out\n", "barrier_out"},
        {"cmd=get ", "cmd=get_result rc=0\n", "get_result"},
        {"cmd=get ", "cmd=get_result rc=0 value=00\n", "value=00"},
        {"cmd=get ", "cmd=get_result rc=0 value=00000001zz\n", "zz"},
        {"cmd=get ", "cmd=get_result rc=0 value=ffffffff\n", "ffffffff"},
    };
    for (int i = 0; i < PTK_COUNT(cases); i++)
        run_job((scenario){.fault_at = cases[i][0], .fault = cases[i][1]}, PTK_ERR_PEER, cases[i][2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cards_cross_in_one_fence_within_the_servers_limit),
        cmocka_unit_test(a_second_start_up_uses_the_same_connection),
        cmocka_unit_test(a_failed_job_does_not_finalise),
        cmocka_unit_test(only_hydra_lets_mpi_follow),
        cmocka_unit_test(a_silent_server_meets_the_deadline),
        cmocka_unit_test(a_server_that_hangs_up_raises_no_signal),
        cmocka_unit_test(nonsense_is_quoted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
