/* Faults in collectives. The ranks repeat one operation, so it is the right one to name whenever the alarm comes. */
#include "checks/fault.h"

#include "base/clock.h"

#include <signal.h>
#include <string.h>

enum { FAULTY_ROUND = 3 };

static ptk_operation_kind kind_named(const char *name)
{
    for (int kind = PTK_BARRIER; kind <= PTK_ALLTOALL; kind++)
        if (strcmp(name, serial_kind_name((ptk_operation_kind)kind)) == 0)
            return (ptk_operation_kind)kind;
    test_fail("no collective is called %s", name);
}

/* Where it can, a mismatch keeps the number of bytes, so that the lengths of messages do not give it away. */
static void spoil(const fault *plan, trial *victims)
{
    serial_case *c = &victims->what;
    if (fault_is(plan, "count"))
        c->count++;
    else if (fault_is(plan, "type"))
        c->type = PTK_INT32;
    else if (fault_is(plan, "operation"))
        c->kind = c->kind == PTK_BROADCAST ? PTK_ALLREDUCE : PTK_BROADCAST;
    else if (fault_is(plan, "skip"))
        c->kind = PTK_BARRIER;
    else if (fault_is(plan, "reduction"))
        c->reduction = PTK_MAXIMUM;
    else if (fault_is(plan, "root"))
        c->root = 1;
    else if (fault_is(plan, "algorithm"))
        victims->algorithm = "doubling";
    else if (fault_is(plan, "compression"))
        c->compression = "bf16";
}

/* Returns the first failure, and in `start` when that call began. What succeeds before it must be right. */
static ptk_status repeat_until_failure(ptk_comm *comm, trial_arena *arena, const fault *plan, double *start)
{
    const bool comes_soon = strstr(plan->name, "_soon") != NULL;
    ptk_status status = PTK_OK;
    for (int round = 0; status == PTK_OK && (round <= FAULTY_ROUND || comes_soon); round++) {
        trial next = {.what = {.kind = kind_named(plan->operation), .count = plan->count, .seed = (uint64_t)round},
                      .in_library_memory = plan->victim % 2 ? ON_ALL_RANKS : ON_NO_RANK};
        if (round == 1)
            shorten_timeout(comm);
        if (round == FAULTY_ROUND && plan->is_victim) {
            if (fault_is(plan, "abort"))
                ptk_comm_abort(comm, "the disk is full");
            suffer(plan);
            spoil(plan, &next);
        }
        staged_trial staged;
        stage_trial(arena, &next, &staged);
        /* Only the alarm can end this in time. */
        if (fault_is(plan, "abort"))
            staged.operation.timeout = 600.0;
        *start = ptk_seconds();
        status = ptk_comm_run(arena->comm, &staged.operation);
        if (status == PTK_OK)
            verify_trial(&staged, "before the fault");
        release_trial(&staged);
        arena->used = 0;
    }
    return status;
}

static void run_fault(ptk_comm *comm, ptk_comm *group, const fault *plan)
{
    trial_arena arena = open_arena(group, 8 * (size_t)(plan->count + 1) * (size_t)ptk_comm_size(group) + 4096);
    double start = 0.0;
    const ptk_status status = repeat_until_failure(comm, &arena, plan, &start);
    const char *text = plan->is_victim ? "" : plan->operation;
    assert_blames_victim(comm, plan, status, start, fault_is(plan, "abort") ? "the disk is full" : text);
    close_arena(&arena);
}

void check_collective_fault(ptk_comm *comm, const char *argument)
{
    const fault plan = parse_fault(comm, argument);
    run_fault(comm, comm, &plan);
}

/* The group is all ranks but the first, in reverse. That rank waits for a message meanwhile, with no near deadline. */
void check_group_fault(ptk_comm *comm, const char *argument)
{
    const fault plan = parse_fault(comm, argument);
    const int rank = ptk_comm_rank(comm);
    ptk_comm *group = NULL;
    assert_ok(ptk_comm_split(comm, rank == 0 ? -1 : 0, -rank, &group));
    if (group) {
        run_fault(comm, group, &plan);
        ptk_comm_destroy(group);
        return;
    }
    int32_t word = 0;
    ptk_operation receive = message_operation(PTK_RECEIVE, &word, 1, 1, 0);
    receive.timeout = 600.0;
    shorten_timeout(comm);
    const double start = ptk_seconds();
    assert_blames_victim(comm, &plan, ptk_comm_run(comm, &receive), start, "");
}

/* The victim is late, or stopped, for long enough that the others call the roll, and well within the timeout. */
void check_slow_rank(ptk_comm *comm, const char *argument)
{
    const fault plan = parse_fault(comm, argument);
    const double delay = 2.5;
    assert_ok(ptk_barrier(comm));
    say(READY_TEXT "\n");
    if (plan.is_victim && fault_is(&plan, "paused")) {
        signal_after(SIGCONT, delay);
        raise(SIGSTOP);
    } else if (plan.is_victim) {
        test_sleep(delay);
    }
    run_plain_trial(comm, kind_named(plan.operation), plan.count, NULL);
    double roll_calls = variable_number(comm, "roll_calls");
    assert_ok(ptk_allreduce(comm, &roll_calls, &roll_calls, 1, PTK_FLOAT64, PTK_SUM));
    assert_true(roll_calls >= 1.0);
}
