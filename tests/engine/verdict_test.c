#include "collectives/watch/verdict.h"
#include "support/testing.h"

#include <string.h>

enum { RANKS = 7 };

static const char HOSTS[RANKS][4] = {"a", "a", "b", "b", "c", "c", "d"};
static ptk_answer answers[RANKS];
static const ptk_roll ROLL = {answers, HOSTS[0], sizeof HOSTS[0], RANKS, 0};
static char cause[PTK_CAUSE_SIZE];

/* A ring, in which each waits for the rank before it. */
static int all_are_present(void **state)
{
    (void)state;
    for (int rank = 0; rank < RANKS; rank++)
        answers[rank] = (ptk_answer){{.count = 10, .kind = PTK_ALLREDUCE}, 1, PTK_PRESENT, (rank + RANKS - 1) % RANKS};
    return 0;
}

static void leave(int rank, ptk_whereabouts whereabouts, int awaited)
{
    answers[rank] = (ptk_answer){.whereabouts = whereabouts, .awaited = awaited};
}

static void assert_names_only(int culprit)
{
    for (int rank = 0; rank < RANKS; rank++)
        if ((strstr(cause, test_text("rank %d", rank)) != NULL) != (rank == culprit))
            test_fail("expected rank %d alone in: %s", culprit, cause);
}

static void assert_blames(int culprit, const char *words)
{
    assert_false(ptk_find_disagreement(&ROLL, true, cause));
    ptk_find_culprits(&ROLL, 5, "", cause);
    assert_names_only(culprit);
    assert_contains(cause, words);
}

static void a_silent_rank_is_blamed_before_one_that_is_late(void **state)
{
    (void)state;
    leave(2, PTK_ABSENT, PTK_NOBODY);
    assert_blames(2, "(on b), which is alive");
    leave(4, PTK_SILENT, 0);
    assert_blames(4, "(on c), which has died");
}

static void a_rank_that_has_finished_and_left_is_not_blamed(void **state)
{
    (void)state;
    leave(2, PTK_SILENT, 0);
    leave(3, PTK_SILENT, 0);
    assert_blames(3, "perhaps having finished: 2");
}

static void the_blame_follows_a_rank_that_waits_elsewhere(void **state)
{
    (void)state;
    leave(1, PTK_ABSENT, 5);
    ptk_find_culprits(&ROLL, 5, "", cause);
    assert_contains(cause,
                    "rank 1 (on a), which waits in a different call (barrier), while rank 0 waits in its allreduce");
    leave(5, PTK_ABSENT, PTK_NOBODY);
    assert_blames(5, "is alive");
}

static void with_all_present_the_network_is_blamed(void **state)
{
    (void)state;
    assert_blames(RANKS - 1, "Check the network");
    ptk_find_culprits(&ROLL, 5, "UCX cannot send", cause);
    assert_contains(cause, "broke. UCX cannot send");
    answers[0].awaited = PTK_NOBODY;
    ptk_find_culprits(&ROLL, 5, "NCCL failed", cause);
    assert_contains(cause, "on rank 0: NCCL failed");
}

static void many_culprits_are_counted(void **state)
{
    (void)state;
    for (int rank = 1; rank < RANKS; rank++)
        leave(rank, PTK_ABSENT, PTK_NOBODY);
    ptk_find_culprits(&ROLL, 5, "", cause);
    assert_contains(cause, "rank 4 (on c) and 2 more");
}

static void the_odd_one_out_is_named_wherever_it_is(void **state)
{
    for (int odd = 0; odd < RANKS; odd++) {
        all_are_present(state);
        answers[odd].signature.type = PTK_INT64;
        assert_true(ptk_find_disagreement(&ROLL, false, cause));
        assert_names_only(odd);
        assert_contains(cause, "called allreduce of 10 int64 (sum), but 6 others called allreduce of 10 fp32 (sum)");
    }
}

static void a_disagreement_waits_until_the_majority_is_known(void **state)
{
    (void)state;
    answers[0].signature.count = 11;
    for (int rank = 2; rank < RANKS; rank++)
        leave(rank, PTK_ABSENT, PTK_NOBODY);
    assert_false(ptk_find_disagreement(&ROLL, false, cause));
    assert_true(ptk_find_disagreement(&ROLL, true, cause));
    assert_contains(cause, "rank 0 (on a)");
    assert_contains(cause, "rank 1 (on a)");
}

static void settings_are_named_when_only_they_differ(void **state)
{
    (void)state;
    answers[3].signature.algorithm = PTK_RING;
    assert_true(ptk_find_disagreement(&ROLL, false, cause));
    assert_contains(cause, "rank 3 (on b) called allreduce of 10 fp32 (sum) with algorithm=ring");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_silent_rank_is_blamed_before_one_that_is_late, all_are_present),
        cmocka_unit_test_setup(a_rank_that_has_finished_and_left_is_not_blamed, all_are_present),
        cmocka_unit_test_setup(the_blame_follows_a_rank_that_waits_elsewhere, all_are_present),
        cmocka_unit_test_setup(with_all_present_the_network_is_blamed, all_are_present),
        cmocka_unit_test_setup(many_culprits_are_counted, all_are_present),
        cmocka_unit_test_setup(the_odd_one_out_is_named_wherever_it_is, all_are_present),
        cmocka_unit_test_setup(a_disagreement_waits_until_the_majority_is_known, all_are_present),
        cmocka_unit_test_setup(settings_are_named_when_only_they_differ, all_are_present),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
