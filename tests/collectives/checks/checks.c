#include "checks/checks.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *variable_text(ptk_comm *comm, const char *name)
{
    char value[PTK_VALUE_SIZE];
    assert_ok(ptk_comm_get(comm, name, value));
    return test_text("%s", value);
}

double variable_number(ptk_comm *comm, const char *name)
{
    char *end = NULL;
    const double number = strtod(variable_text(comm, name), &end);
    assert_string_equal(end, "");
    return number;
}

int number_argument(const char *argument)
{
    char *end = NULL;
    const long number = strtol(argument, &end, 10);
    if (end == argument || *end)
        test_fail("\"%s\" is not a number", argument);
    return (int)number;
}

ptk_operation message_operation(ptk_operation_kind kind, void *buffer, int64_t count, int peer, int tag)
{
    return (ptk_operation){.struct_size = sizeof(ptk_operation),
                           .kind = kind,
                           .type = PTK_INT32,
                           .input = kind == PTK_SEND ? buffer : NULL,
                           .output = kind == PTK_RECEIVE ? buffer : NULL,
                           .count = count,
                           .peer = peer,
                           .tag = tag};
}

int neighbour(const ptk_comm *comm, int steps)
{
    return (ptk_comm_rank(comm) + ptk_comm_size(comm) + steps) % ptk_comm_size(comm);
}

static void check_size(ptk_comm *comm, const char *argument)
{
    assert_int_equal(ptk_comm_size(comm), number_argument(argument));
}

/* VARIABLE:PART */
static void check_fact(ptk_comm *comm, const char *argument)
{
    const int length = (int)strcspn(argument, ":");
    assert_int_equal(argument[length], ':');
    assert_contains(variable_text(comm, test_text("%.*s", length, argument)), argument + length + 1);
}

/* Of the next rank, which is on another node if the nodes have one rank each. */
static void check_route(ptk_comm *comm, const char *argument)
{
    char route[PTK_VALUE_SIZE];
    assert_ok(ptk_comm_describe_peer(comm, neighbour(comm, 1), route));
    assert_contains(route, argument);
    assert_ok(ptk_barrier(comm));
}

static void announce_pass(int rank)
{
    say("rank %d " PASSED_TEXT "%d\n", rank, (int)getpid());
}

/* The rank that is named, or all, exit well without destroying their communicator. */
static void check_exit(ptk_comm *comm, const char *argument)
{
    assert_ok(ptk_barrier(comm));
    assert_ok(ptk_comm_set(comm, "timeout", *argument ? "2" : "100"));
    if (*argument && number_argument(argument) != ptk_comm_rank(comm))
        return;
    announce_pass(ptk_comm_rank(comm));
    exit(0);
}

/* The first rank works on for long after all have destroyed their communicators. */
static void check_linger(ptk_comm *comm, const char *argument)
{
    (void)argument;
    const int rank = ptk_comm_rank(comm);
    assert_ok(ptk_barrier(comm));
    assert_ok(ptk_comm_set(comm, "timeout", "1"));
    ptk_comm_destroy(comm);
    announce_pass(rank);
    test_sleep(rank == 0 ? 30 : 0);
    exit(0);
}

static const struct {
    const char *name;
    rank_check *run;
} checks[] = {
    {"size", check_size},
    {"fact", check_fact},
    {"route", check_route},
    {"small", check_small},
    {"large", check_large},
    {"compressed", check_compressed},
    {"huge", check_huge},
    {"barrier", check_barrier},
    {"groups", check_groups},
    {"messages", check_messages},
    {"descriptor", check_descriptor},
    {"progress", check_progress},
    {"threads", check_threads},
    {"variables", check_variables},
    {"trace", check_trace},
    {"arguments", check_arguments},
    {"paths", check_paths},
    {"memory", check_memory},
    {"fault", check_collective_fault},
    {"group_fault", check_group_fault},
    {"message_fault", check_message_fault},
    {"exit", check_exit},
    {"linger", check_linger},
    {"teardown", check_teardown},
    {"slow_rank", check_slow_rank},
};

static void run_check(ptk_comm *comm, const char *word)
{
    const size_t length = strcspn(word, "=");
    for (int i = 0; i < PTK_COUNT(checks); i++) {
        if (strlen(checks[i].name) != length || strncmp(word, checks[i].name, length) != 0)
            continue;
        const double start = ptk_seconds();
        checks[i].run(comm, word + length + (word[length] == '='));
        if (ptk_comm_rank(comm) == 0)
            say("%s took %.2f s\n", word, ptk_seconds() - start);
        return;
    }
    test_fail("no check is called %s", word);
}

void run_checks(ptk_comm_options options, const void *words)
{
    ptk_comm *comm = NULL;
    if (ptk_comm_create(&options, &comm) != PTK_OK) {
        assert_null(comm);
        say(REFUSED_TEXT "%s\n", ptk_error_message());
        exit(1);
    }
    const int rank = ptk_comm_rank(comm);
    char *rest = (char *)test_text("%s", (const char *)words);
    for (const char *word = strsep(&rest, " "); word; word = strsep(&rest, " "))
        if (*word)
            run_check(comm, word);
    ptk_comm_destroy(comm);
    announce_pass(rank);
}
