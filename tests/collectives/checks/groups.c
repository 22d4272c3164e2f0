/* Sub-communicators, barriers and library memory. */
#include "checks/trial.h"

#include "base/clock.h"

#include <stdlib.h>

static ptk_comm *split(ptk_comm *parent, int colour, int key)
{
    ptk_comm *group = NULL;
    assert_ok(ptk_comm_split(parent, colour, key, &group));
    return group;
}

/* The group's ranks are `first`, `first + step` ... of the whole job, `size` in all. */
static void check_members(ptk_comm *group, int own, int first, int step, int size)
{
    assert_int_equal(ptk_comm_size(group), size);
    assert_int_equal(first + step * ptk_comm_rank(group), own);
    assert_in_range(ptk_comm_local_rank(group), 0, ptk_comm_local_size(group) - 1);
    assert_in_range(ptk_comm_local_size(group), 1, size);
    int32_t *members = calloc((size_t)size, sizeof *members);
    assert_non_null(members);
    assert_ok(ptk_allgather(group, &own, members, 1, PTK_INT32));
    for (int i = 0; i < size; i++)
        assert_int_equal(members[i], first + step * i);
    free(members);
}

/* A message names its peer within the group, and does not match a receive of another communicator. */
static void check_messages_stay_within(ptk_comm *comm, ptk_comm *group)
{
    int32_t stray = -1, got = -1, own = ptk_comm_rank(group);
    ptk_request *outside = NULL, *sending = NULL;
    ptk_message from = {0};
    const ptk_operation receive = message_operation(PTK_RECEIVE, &stray, 1, PTK_ANY_RANK, 0);
    const ptk_operation send = message_operation(PTK_SEND, &own, 1, neighbour(group, 1), 0);
    assert_ok(ptk_comm_start(comm, &receive, &outside));
    assert_ok(ptk_comm_start(group, &send, &sending));
    assert_ok(ptk_receive(group, &got, 1, PTK_INT32, PTK_ANY_RANK, 0, &from));
    assert_int_equal(got, neighbour(group, -1));
    assert_int_equal(from.peer, got);
    assert_ok(ptk_request_wait(sending));
    ptk_request_destroy(sending);
    ptk_request_destroy(outside);
    assert_int_equal(stray, -1);
}

/* Neighbours start them in opposite orders, which ends only if each communicator moves by itself. */
static void check_at_once(ptk_comm *const groups[3], int own)
{
    staged_trial staged[3];
    ptk_request *requests[3];
    for (int turn = 0; turn < 3; turn++) {
        const int i = own % 2 ? turn : 2 - turn;
        trial_arena arena = open_arena(groups[i], 0);
        stage_trial(&arena, &(trial){.what = {.kind = PTK_ALLREDUCE, .count = 40000, .seed = (uint64_t)i}}, &staged[i]);
        assert_ok(ptk_comm_start(groups[i], &staged[i].operation, &requests[i]));
    }
    for (int i = 0; i < 3; i++) {
        assert_ok(ptk_request_wait(requests[i]));
        verify_trial(&staged[i], "beside other communicators");
        ptk_request_destroy(requests[i]);
        release_trial(&staged[i]);
    }
}

void check_groups(ptk_comm *comm, const char *argument)
{
    const int rank = ptk_comm_rank(comm), size = ptk_comm_size(comm);
    const int column_size = (size + 1 - rank % 2) / 2, top = rank % 2 + 2 * (column_size - 1);
    ptk_comm *row = split(comm, rank / 3, 0), *column = split(comm, rank % 2 * 1000000, -rank);
    check_members(row, rank, rank / 3 * 3, 1, (int)ptk_min(3, size - rank / 3 * 3));
    check_members(column, rank, top, -2, column_size);
    check_small(column, argument);
    check_messages_stay_within(comm, column);
    check_at_once((ptk_comm *const[]){row, comm, column}, rank);

    /* Only one column splits again, so the next communicator of all must allow for what the other has not seen. */
    ptk_comm *nested = rank % 2 ? NULL : split(column, ptk_comm_rank(column) == 0 ? -1 : 7, 0);
    assert_true((nested != NULL) == (rank % 2 == 0 && rank != top));
    ptk_comm_destroy(column);
    ptk_comm *copy = split(comm, 0, 0);
    check_members(copy, rank, 0, 1, size);
    if (nested) {
        check_members(nested, rank, top - 2, -2, column_size - 1);
        check_messages_stay_within(copy, nested);
    }
    assert_null(split(comm, -1, 0));

    /* Library memory serves any communicator of the job. */
    trial_arena arena = open_arena(comm, 1 << 20);
    arena.comm = row;
    run_trials(&arena, &(trial){{.kind = PTK_ALLREDUCE, .count = 70000}, "auto", ON_ALL_RANKS, ON_NO_RANK}, 1,
               BLOCKING);
    close_arena(&arena);
    ptk_comm_destroy(row);
    ptk_comm_destroy(nested);
    ptk_comm_destroy(copy);
    assert_ok(ptk_barrier(comm));
}

/* All ranks of a test are on one machine, and so read one clock. */
void check_barrier(ptk_comm *comm, const char *argument)
{
    (void)argument;
    static const char *const algorithms[] = {"auto", "doubling", "ring", "tree", "hierarchy", "shared", "native"};
    for (int i = 0; i < PTK_COUNT(algorithms); i++) {
        const ptk_operation barrier = {.struct_size = sizeof barrier, .kind = PTK_BARRIER, .algorithm = algorithms[i]};
        if (ptk_comm_rank(comm) == i * 5 % ptk_comm_size(comm))
            test_sleep(0.005);
        double last_entry = ptk_seconds();
        assert_ok(ptk_comm_run(comm, &barrier));
        const double left = ptk_seconds();
        assert_ok(ptk_allreduce(comm, &last_entry, &last_entry, 1, PTK_FLOAT64, PTK_MAXIMUM));
        assert_true(left >= last_entry);
    }
}

/* New memory is zeroed, and peers use it and not what was freed before at the same address. */
void check_memory(ptk_comm *comm, const char *argument)
{
    (void)argument;
    for (uint64_t round = 0; round < 3; round++) {
        trial_arena arena = open_arena(comm, 600001);
        for (size_t i = 0; i < arena.size; i += 1000)
            assert_int_equal(arena.memory[i], 0);
        const trial plan = {{.kind = PTK_ALLREDUCE, .count = 70000, .seed = round}, "auto", ON_ALL_RANKS, ON_NO_RANK};
        run_trials(&arena, &plan, 1, BLOCKING);
        close_arena(&arena);
    }
    void *kept = NULL;
    assert_ok(ptk_comm_allocate(comm, 0, &kept));
    ptk_comm_free(comm, kept);
    ptk_comm_free(comm, NULL);
    /* It goes with the last communicator. */
    assert_ok(ptk_comm_allocate(comm, 100, &kept));
}
