/* Staging on two ranks of a node, with one archive each, from a disk that is slow for one of them. */
#include "archives.h"
#include "io/tar.h"
#include "mlperf/data/staging.h"
#include "ranks/forked.h"
#include "test_files.h"

enum { RANKS = 2, SLOW_RANK = 1, MEMBERS = 30 };

typedef struct play {
    double seconds_per_read; /* of the slow rank */
    bool is_first_cut, is_first_stopped;
    ptk_status status;
    const char *message, *source;
} play;

static double seconds_per_read;
static atomic_int reads; /* which also serves as a signal that comes while it copies */

/* NOLINTBEGIN(bugprone-reserved-identifier) */
ptk_status __real_ptk_tar_read(ptk_tar *tar, void *data, size_t size);
ptk_status __wrap_ptk_tar_read(ptk_tar *tar, void *data, size_t size);

ptk_status __wrap_ptk_tar_read(ptk_tar *tar, void *data, size_t size)
{
    atomic_fetch_add(&reads, 1);
    test_sleep(seconds_per_read);
    return __real_ptk_tar_read(tar, data, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void write_archive(const char *source, int number, int members, bool is_cut)
{
    ptk_byte_buffer archive = {0};
    for (int i = 0; i < members; i++)
        test_append_member(&archive, test_text("%d-%d.tfrecord", number, i), '0', "1", 1);
    if (is_cut)
        archive.size -= 600;
    else
        test_end_archive(&archive);
    assert_ok(ptk_byte_buffer_save(&archive, test_text("%s/train/%d.tar", source, number)));
    ptk_byte_buffer_release(&archive);
}

static void be_rank(ptk_comm_options options, const void *argument)
{
    const play *p = argument;
    ptk_comm *comm;
    ptk_node_crew node;
    ptk_listing splits[2];
    ptk_staging_area area = {0};
    assert_ok(ptk_comm_create(&options, &comm));
    ptk_crew job = ptk_crew_of(comm);
    assert_ok(ptk_node_crew_form(&node, &job));
    for (int split = 0; split < 2; split++)
        assert_ok(ptk_list_split(&splits[split], p->source, split, PTK_COSMOFLOW, &job));
    seconds_per_read = job.rank == SLOW_RANK ? p->seconds_per_read : 0;
    const atomic_int *stop = p->is_first_stopped && job.rank == 0 ? &reads : NULL;
    const ptk_staging_request request = {test_text("%s/local", p->source), splits, PTK_COSMOFLOW, stop};
    const ptk_status status = ptk_stage(&area, request, &job, &node);
    if (p->status == PTK_OK) {
        assert_ok(status);
        assert_true(ptk_path_exists(test_text("%s/train/%d-%d.tfrecord", area.folder.text, SLOW_RANK, MEMBERS - 1)));
        assert_ok(ptk_barrier(comm));
    } else {
        assert_fails(status, p->status, p->message);
        assert_true(atomic_load(&reads) < MEMBERS);
    }
    ptk_clear_staging_area(&area);
    ptk_listing_release(&splits[0]);
    ptk_listing_release(&splits[1]);
    ptk_node_crew_release(&node);
    ptk_comm_destroy(comm);
}

/* Returns what is left in the staging folder. */
static int perform(play p, const char *environment)
{
    p.source = test_scratch_folder();
    assert_ok(ptk_make_folder(test_text("%s/train", p.source)));
    write_archive(p.source, 0, 2, p.is_first_cut);
    write_archive(p.source, SLOW_RANK, MEMBERS, false);
    run_forked_ranks(RANKS, environment, be_rank, &p);
    return test_count_entries(test_text("%s/local", p.source));
}

static void staging_may_outlast_the_timeout(void **state)
{
    (void)state;
    assert_int_equal(perform((play){.seconds_per_read = 0.1}, "PTK_TIMEOUT=2"), 0);
}

static void a_rank_that_is_stuck_is_named(void **state)
{
    (void)state;
    perform((play){.seconds_per_read = 4, .status = PTK_ERR_PEER, .message = "rank 1"}, "PTK_TIMEOUT=2");
}

static void one_ranks_failure_or_signal_ends_the_others_copies(void **state)
{
    (void)state;
    const play cut = {0.5, .is_first_cut = true, .status = PTK_ERR_INPUT, .message = "0.tar is damaged"};
    const play stopped = {0.5, .is_first_stopped = true, .status = PTK_ERR_SYSTEM, .message = "rank 0: stopped"};
    assert_int_equal(perform(cut, "PTK_TIMEOUT=120"), 0);
    assert_int_equal(perform(stopped, "PTK_TIMEOUT=120"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(staging_may_outlast_the_timeout),
        cmocka_unit_test(a_rank_that_is_stuck_is_named),
        cmocka_unit_test(one_ranks_failure_or_signal_ends_the_others_copies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
