/* Faults in messages, and in teardown. */
#include "checks/fault.h"

#include "base/clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns on the victim once no other rank needs it, and on the others at once. */
static void leave_victim_alone(ptk_comm *comm, const fault *plan)
{
    if (!plan->is_victim)
        assert_ok(ptk_send(comm, NULL, 0, PTK_BYTE, plan->victim, 1));
    for (int i = 1; plan->is_victim && i < ptk_comm_size(comm); i++)
        assert_ok(ptk_receive(comm, NULL, 0, PTK_BYTE, PTK_ANY_RANK, 1, NULL));
    shorten_timeout(comm);
}

/* The victim's one message has the wrong length, and nothing may be written past the receive. */
static void check_length(ptk_comm *comm, const fault *plan, int32_t *words)
{
    words[plan->count] = plan->is_victim ? 1 : -1;
    if (plan->is_victim) {
        /* It may hear the alarm before its send has ended. */
        const ptk_status status =
            ptk_send(comm, words, plan->count + (fault_is(plan, "long") ? 1 : -1), PTK_INT32, neighbour(comm, 1), 0);
        assert_true(status == PTK_ERR_PEER || ptk_barrier(comm) == PTK_ERR_PEER);
    } else if (neighbour(comm, -1) == plan->victim) {
        const ptk_status status = ptk_receive(comm, words, plan->count, PTK_INT32, plan->victim, 0, NULL);
        assert_fails(status, PTK_ERR_PEER, test_text("rank %d sent", plan->victim));
        assert_contains(ptk_error_message(), plan->name);
        assert_int_equal(words[plan->count], -1);
    } else {
        assert_int_equal(ptk_barrier(comm), PTK_ERR_PEER);
    }
}

/* Each rank waits for its neighbour, in a chain that ends at the victim. */
void check_message_fault(ptk_comm *comm, const char *argument)
{
    const fault plan = parse_fault(comm, argument);
    int32_t *words = calloc((size_t)plan.count + 1, sizeof *words);
    assert_non_null(words);
    assert_ok(ptk_barrier(comm));
    leave_victim_alone(comm, &plan);
    if (fault_is(&plan, "long") || fault_is(&plan, "short")) {
        check_length(comm, &plan, words);
    } else if (plan.is_victim) {
        suffer(&plan);
    } else {
        const ptk_operation_kind kind = strcmp(plan.operation, "send") == 0 ? PTK_SEND : PTK_RECEIVE;
        const ptk_operation operation = message_operation(kind, words, plan.count, neighbour(comm, -1), 0);
        const double start = ptk_seconds();
        assert_blames_victim(comm, &plan, ptk_comm_run(comm, &operation), start, plan.operation);
    }
    free(words);
}

static bool is_running(int32_t process)
{
    char line[256] = "";
    FILE *status = fopen(test_text("/proc/%d/stat", process), "r");
    if (!status)
        return false;
    const char *name_end = fgets(line, sizeof line, status) ? strrchr(line, ')') : NULL;
    fclose(status);
    return name_end && name_end[2] != 'T' && name_end[2] != 'Z';
}

/* No call fails here, so the survivors do not know of the fault when they destroy their communicator. */
void check_teardown(ptk_comm *comm, const char *argument)
{
    const fault plan = parse_fault(comm, argument);
    int32_t victim = getpid();
    void *memory = NULL;
    assert_ok(ptk_comm_allocate(comm, 1 << 20, &memory));
    assert_ok(ptk_broadcast(comm, &victim, 1, PTK_INT32, plan.victim));
    run_plain_trial(comm, PTK_ALLTOALL, plan.count, "ring");
    leave_victim_alone(comm, &plan);
    if (plan.is_victim)
        suffer(&plan);
    while (is_running(victim))
        test_sleep(0.02);
    ptk_comm_free(comm, memory);
}
