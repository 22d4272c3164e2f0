/* The counters show that data took the intended path, which right results alone would not. */
#include "checks/trial.h"

#include <stdlib.h>
#include <string.h>

enum { COUNT = 13 * 30720, BYTES = COUNT * 4 };

static void reset_counters(ptk_comm *comm)
{
    for (int i = 0; ptk_comm_variable(i); i++)
        if (ptk_comm_variable(i)->kind == PTK_COUNTER)
            assert_ok(ptk_comm_set(comm, ptk_comm_variable(i)->name, "0"));
}

/* Afterwards the counters hold this allreduce alone. */
static void count_allreduce(trial_arena *arena, const char *algorithm, const char *compression)
{
    const trial plan = {{.kind = PTK_ALLREDUCE, .values = SERIAL_RANDOM, .count = COUNT, .compression = compression},
                        algorithm,
                        arena->size > 0 ? ON_ALL_RANKS : ON_NO_RANK,
                        ON_ALL_RANKS};
    staged_trial staged;
    stage_trial(arena, &plan, &staged);
    reset_counters(arena->comm);
    assert_ok(ptk_comm_run(arena->comm, &staged.operation));
    verify_trial(&staged, "counted");
    release_trial(&staged);
    arena->used = 0;
}

static void assert_count(ptk_comm *comm, const char *counter, double low, double high)
{
    const double count = variable_number(comm, counter);
    if (count < low || count > high)
        test_fail("after %s, rank %d has %s = %.0f, not from %.0f to %.0f", variable_text(comm, "last_algorithm"),
                  ptk_comm_rank(comm), counter, count, low, high);
}

static void check_rendezvous(ptk_comm *comm)
{
    int32_t *words = calloc(COUNT, sizeof *words);
    assert_non_null(words);
    for (int64_t count = 100; count <= COUNT; count += COUNT - 100) {
        reset_counters(comm);
        if (ptk_comm_rank(comm) == 0)
            assert_ok(ptk_send(comm, words, count, PTK_INT32, 1, 0));
        else if (ptk_comm_rank(comm) == 1)
            assert_ok(ptk_receive(comm, words, count, PTK_INT32, 0, 0, NULL));
        double cooperative = variable_number(comm, "cooperative_messages");
        assert_ok(ptk_allreduce(comm, &cooperative, &cooperative, 1, PTK_FLOAT64, PTK_MAXIMUM));
        assert_int_equal((int)cooperative, count == COUNT);
    }
    free(words);
}

static void check_within_node(ptk_comm *comm)
{
    trial_arena library = open_arena(comm, 2 * BYTES + 4096), user = open_arena(comm, 0);
    assert_int_equal(ptk_comm_local_size(comm), ptk_comm_size(comm));
    count_allreduce(&library, "auto", NULL);
    assert_string_equal(variable_text(comm, "last_algorithm"), "shared");
    assert_count(comm, "shared_in_place", 1, 1);
    assert_count(comm, "shared_staged", 0, 0);
    assert_count(comm, "bytes_sent", 0, 0);
    count_allreduce(&user, "auto", NULL);
    assert_count(comm, "shared_in_place", 0, 0);
    assert_count(comm, "shared_staged", 1, 1);
    assert_count(comm, "bytes_sent", 0, 0);
    close_arena(&library);
}

/* A ring sends all but one of its parts twice, at `bits` a value. Headers and scales may add a twentieth. */
static void check_ring_traffic(trial_arena *arena, const char *compression, int bits)
{
    const int size = ptk_comm_size(arena->comm);
    const double bytes = 2.0 * (size - 1) / size * COUNT * bits / 8.0;
    count_allreduce(arena, "ring", compression);
    assert_count(arena->comm, "bytes_sent", bytes, 1.05 * bytes);
    assert_count(arena->comm, "bytes_received", bytes, 1.05 * bytes);
    assert_count(arena->comm, "messages_sent", 2 * (size - 1), BYTES);
}

static void check_between_nodes(ptk_comm *comm)
{
    static const char *const algorithms[] = {"doubling", "halving", "ring", "tree", "pipelined_tree"};
    trial_arena user = open_arena(comm, 0);
    for (int i = 0; i < PTK_COUNT(algorithms); i++) {
        count_allreduce(&user, algorithms[i], NULL);
        assert_string_equal(variable_text(comm, "last_algorithm"), algorithms[i]);
        assert_count(comm, "bytes_sent", BYTES, 5 * BYTES);
        assert_count(comm, "shared_staged", 0, 0);
        assert_count(comm, "native_operations", 0, 0);
    }
    check_ring_traffic(&user, NULL, 32);
    check_ring_traffic(&user, "bf16", 16);
    check_ring_traffic(&user, "fp16", 16);
    if (PTK_TEST_HAS_ZFP)
        check_ring_traffic(&user, "zfp:8", 8);

    assert_ok(ptk_comm_set(comm, "algorithm", "tree"));
    run_plain_trial(comm, PTK_ALLREDUCE, 10, NULL);
    assert_string_equal(variable_text(comm, "last_algorithm"), "tree");
    assert_ok(ptk_comm_set(comm, "algorithm", "auto"));
}

/* Each node sends at most what two ranks of a ring would, however many ranks it has. */
static void check_hierarchy(ptk_comm *comm)
{
    trial_arena user = open_arena(comm, 0);
    count_allreduce(&user, "hierarchy", NULL);
    assert_string_equal(variable_text(comm, "last_algorithm"), "hierarchy");
    assert_in_range(ptk_comm_local_size(comm), 1, ptk_comm_size(comm) - 1);
    int32_t leaders = ptk_comm_local_rank(comm) == 0;
    assert_ok(ptk_allreduce(comm, &leaders, &leaders, 1, PTK_INT32, PTK_SUM));
    assert_int_equal(leaders, (int)variable_number(comm, "nodes"));
}

static void check_native(ptk_comm *comm, const char *algorithm)
{
    trial_arena user = open_arena(comm, 0);
    count_allreduce(&user, algorithm, NULL);
    assert_string_equal(variable_text(comm, "last_algorithm"), "native");
    assert_count(comm, "native_operations", 1, 1);
    assert_count(comm, "bytes_sent", 0, 1000);
}

void check_paths(ptk_comm *comm, const char *path)
{
    if (strcmp(path, "shared") == 0)
        check_within_node(comm);
    else if (strcmp(path, "rendezvous") == 0)
        check_rendezvous(comm);
    else if (strcmp(path, "messages") == 0)
        check_between_nodes(comm);
    else if (strcmp(path, "hierarchy") == 0)
        check_hierarchy(comm);
    else if (strcmp(path, "native") == 0)
        check_native(comm, "native");
    else if (strcmp(path, "native_unasked") == 0)
        check_native(comm, "auto");
    else
        test_fail("no path is called %s", path);
}
