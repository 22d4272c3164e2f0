#include "checks/fault.h"

#include "base/clock.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

fault parse_fault(ptk_comm *comm, const char *argument)
{
    char *rest = (char *)test_text("%s", argument);
    fault plan = {.name = strsep(&rest, ":")};
    assert_non_null(rest);
    plan.victim = number_argument(strsep(&rest, ":"));
    plan.is_victim = plan.victim == ptk_comm_rank(comm);
    plan.operation = rest ? strsep(&rest, ":") : "allreduce";
    plan.count = rest ? number_argument(rest) : 1000;
    return plan;
}

bool fault_is(const fault *plan, const char *name)
{
    return strcmp(plan->name, name) == 0;
}

void shorten_timeout(ptk_comm *comm)
{
    assert_ok(ptk_comm_set(comm, "timeout", test_text("%g", FAULT_TIMEOUT)));
    say(READY_TEXT "\n");
}

void signal_after(int number, double seconds)
{
    timer_t timer;
    assert_int_equal(
        timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer),
        0);
    assert_int_equal(timer_settime(timer, 0, &(struct itimerspec){.it_value = ptk_timespec(seconds)}, NULL), 0);
}

void suffer(const fault *plan)
{
    const double soon = 0.03;
    if (fault_is(plan, "stop") || fault_is(plan, "stop_soon") || fault_is(plan, "idle")) {
        signal_after(SIGKILL, 300.0); /* in case the test itself is ended first */
        say(VICTIM_TEXT "%d\n", (int)getpid());
    }
    if (fault_is(plan, "kill"))
        raise(SIGKILL);
    if (fault_is(plan, "stop"))
        raise(SIGSTOP);
    if (fault_is(plan, "kill_soon"))
        signal_after(SIGKILL, soon);
    if (fault_is(plan, "stop_soon"))
        signal_after(SIGSTOP, soon);
    while (fault_is(plan, "stop") || fault_is(plan, "idle"))
        pause();
}

static bool names_only(const char *message, int victim)
{
    int mentions = 0;
    for (const char *at = strstr(message, "rank"); at; at = strstr(at + 1, "rank")) {
        const char *number = at + strlen("rank") + (at[strlen("rank")] == 's');
        if (number[0] != ' ' || !isdigit((unsigned char)number[1]))
            continue;
        if (number != at + strlen("rank") || strtol(number, NULL, 10) != victim)
            return false;
        mentions++;
    }
    return mentions > 0;
}

void assert_blames_victim(ptk_comm *comm, const fault *plan, ptk_status status, double start, const char *text)
{
    const double seconds = ptk_seconds() - start;
    const char *message = test_text("%s", status == PTK_OK ? "no error" : ptk_error_message());
    say("rank %d after %.2f s: %s\n", ptk_comm_rank(comm), seconds, message);
    assert_int_equal(status, PTK_ERR_PEER);
    assert_contains(message, text);
    assert_true(names_only(message, plan->victim));
    assert_true(seconds < FAULT_TIMEOUT + FAULT_SLACK);
    assert_int_equal(ptk_barrier(comm), PTK_ERR_PEER);
    assert_true(names_only(ptk_error_message(), plan->victim));
}
