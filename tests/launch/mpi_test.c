/* A program that links an MPI and starts it, as a job of one rank. The tests run in the order of MPI's life. */
#include "launch_testing.h"

#include "collectives/mpi/library.h"
#include "collectives/mpi/provider.h"
#include "support/testing.h"

#include <mpi.h>

static void the_table_says_what_the_header_does(void **state)
{
    (void)state;
    test_set_launcher_variables("");
    assert_ok(ptk_mpi_load());
#define CHECK_HANDLE(name) assert_int_equal(ptk_mpi.handles[PTK_MPI_##name], (ptk_mpi_handle)MPI_##name);
    PTK_MPI_HANDLES(CHECK_HANDLE)
#define CHECK_FUNCTION(name, ...) assert_true((void (*)(void))ptk_mpi.name == (void (*)(void))MPI_##name);
    PTK_MPI_FUNCTIONS(CHECK_FUNCTION)
    const ptk_mpi_abi *abi = ptk_mpi.abi;
    assert_int_equal(abi->any_source, MPI_ANY_SOURCE);
    assert_int_equal(abi->tag_ub, MPI_TAG_UB);
    assert_int_equal(abi->err_truncate, MPI_ERR_TRUNCATE);
    assert_int_equal(abi->thread_multiple, MPI_THREAD_MULTIPLE);
    assert_int_equal(abi->source_word * sizeof(int), offsetof(MPI_Status, MPI_SOURCE));
    assert_int_equal(PTK_MPI_UNDEFINED, MPI_UNDEFINED);
    assert_true(sizeof(ptk_mpi_status) >= sizeof(MPI_Status));
    assert_true(sizeof(ptk_mpi_handle) >= sizeof(MPI_Request));
    assert_int_equal(sizeof(MPI_Aint), sizeof(intptr_t));
    assert_int_equal(sizeof(MPI_Count), sizeof(int64_t));
    assert_in_range(MPI_MAX_LIBRARY_VERSION_STRING, 1, PTK_MPI_TEXT_SIZE);
    assert_in_range(MPI_MAX_ERROR_STRING, 1, PTK_MPI_TEXT_SIZE);
#ifdef OMPI_MAJOR_VERSION
    assert_int_equal(ptk_mpi.open_mpi_release, ptk_min(OMPI_MAJOR_VERSION, 5));
#endif
}

#ifdef OPEN_MPI
static void open_mpi_is_not_started_under_a_launcher_that_it_does_not_fit(void **state)
{
    (void)state;
    static const char *const cases[] = {"SLURM_STEP_ID=0 SLURM_NTASKS=2", "PMI_FD=9 PMI_SIZE=2 MPI_LOCALNRANKS=2"};
    for (int i = 0; i < PTK_COUNT(cases); i++) {
        ptk_launcher *launcher;
        test_set_launcher_variables(cases[i]);
        assert_fails(ptk_launcher_open(NULL, true, 60, &launcher), PTK_ERR_UNSUPPORTED, "needs its own mpirun");
        assert_int_equal(ptk_mpi_stage_now(), PTK_MPI_UNSTARTED);
    }
}
#endif

static void the_programs_mpi_is_the_launcher_and_stays_running(void **state)
{
    (void)state;
    int provided;
    ptk_launcher *launcher;
    test_set_launcher_variables("OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self "
                                "OMPI_MCA_oob_tcp_if_include=lo UCX_TLS=self FI_PROVIDER=tcp FI_TCP_IFACE=lo");
    assert_int_equal(MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided), MPI_SUCCESS);
    for (int round = 0; round < 2; round++) {
        assert_ok(ptk_launcher_open(NULL, false, 60, &launcher));
        assert_string_equal(launcher->name, "MPI");
        assert_ok(test_exchange_cards(launcher, 60));
        launcher->close(launcher, false, 60);
        assert_int_equal(ptk_mpi_stage_now(), PTK_MPI_RUNNING);
    }
}

static void a_job_that_mpi_sees_differently_is_refused(void **state)
{
    (void)state;
    ptk_launcher *launcher;
    ptk_transport *transport;
    assert_fails(ptk_mpi_open_transport(1, 2, 60, &transport), PTK_ERR_UNSUPPORTED,
                 "0 of 1, but in the job it is 1 of 2");
    test_set_launcher_variables("SLURM_STEP_ID=0 SLURM_NTASKS=2");
    assert_fails(ptk_launcher_open(NULL, false, 60, &launcher), PTK_ERR_UNSUPPORTED, "started alone");
    test_set_launcher_variables("");
}

/* The last first, so that a receive finds the message of an older one. */
static void complete(ptk_transport *transport, ptk_transfer *transfers, int count)
{
    for (int i = count - 1; i >= 0; i--)
        while (transfers[i].outcome == PTK_PENDING)
            transport->calls->test(transport, &transfers[i]);
}

static void messages_match_by_channel_and_in_order(void **state)
{
    (void)state;
    ptk_transport *transport;
    ptk_group group = {.members = (int[]){0}, .size = 1};
    assert_ok(ptk_mpi_open_transport(0, 1, 60, &transport));
    assert_ok(transport->calls->open_group(transport, NULL, &group, 60));
    char got[5][8] = {{0}};
    ptk_transfer transfers[] = {
        {.data = "first", .bytes = 6, .channel = PTK_CHANNEL_TAGGED, .is_send = true},
        {.data = "second", .bytes = 7, .channel = PTK_CHANNEL_TAGGED, .is_send = true},
        {.data = "too long", .bytes = 9, .channel = PTK_CHANNEL_TAGGED, .is_send = true},
        {.data = "hashed", .bytes = 7, .tag = UINT64_MAX, .is_send = true},
        {.data = got[0], .bytes = 8, .channel = PTK_CHANNEL_CONTROL, .peer = PTK_ANY_RANK},
        {.data = got[1], .bytes = 8, .tag = UINT64_MAX},
        {.data = got[2], .bytes = 8, .channel = PTK_CHANNEL_TAGGED, .peer = PTK_ANY_RANK},
        {.data = got[3], .bytes = 8, .channel = PTK_CHANNEL_TAGGED},
        {.data = got[4], .bytes = 2, .channel = PTK_CHANNEL_TAGGED},
    };
    for (int i = 0; i < PTK_COUNT(transfers); i++) {
        transfers[i].group = &group;
        transport->calls->start(transport, &transfers[i]);
    }
    ptk_transfer *receives = transfers + 4;
    transport->calls->test(transport, &receives[0]);
    assert_int_equal(receives[0].outcome, PTK_PENDING);
    transport->calls->cancel(transport, &receives[0]);
    complete(transport, transfers, PTK_COUNT(transfers));
    assert_int_equal(receives[0].outcome, PTK_CANCELLED);
    assert_string_equal(got[1], "hashed");
    assert_string_equal(got[2], "first");
    assert_int_equal(receives[2].bytes, 6);
    assert_int_equal(receives[2].peer, 0);
    assert_string_equal(got[3], "second");
    assert_int_equal(receives[4].outcome, PTK_TOO_LONG);
    assert_int_equal(got[4][2], 0);
    transport->calls->close_group(transport, &group, false);
    transport->calls->close(transport, false, 60);
}

static void the_offload_takes_only_what_mpi_can_do(void **state)
{
    (void)state;
    ptk_transport *transport;
    ptk_group group = {.members = (int[]){0}, .size = 1};
    assert_ok(ptk_mpi_open_transport(0, 1, 60, &transport));
    assert_ok(transport->calls->open_group(transport, NULL, &group, 60));
    const ptk_operation taken[] = {
        {.kind = PTK_ALLREDUCE, .type = PTK_FLOAT64, .count = INT32_MAX},
        {.kind = PTK_REDUCE_SCATTER, .type = PTK_INT64, .count = 1, .reduction = PTK_MAXIMUM},
        {.kind = PTK_ALLGATHER, .type = PTK_BFLOAT16, .count = 1},
        {.kind = PTK_BROADCAST, .type = PTK_BYTE, .count = 1},
    };
    const ptk_operation refused[] = {
        {.kind = PTK_ALLREDUCE, .count = (int64_t)INT32_MAX + 1},
        {.kind = PTK_ALLREDUCE, .count = 1, .on_device = true},
        {.kind = PTK_ALLREDUCE, .count = 1, .type = PTK_FLOAT16},
        {.kind = PTK_ALLREDUCE, .count = 1, .reduction = PTK_MINIMUM},
        {.kind = PTK_ALLTOALL},
    };
    for (int i = 0; i < PTK_COUNT(taken); i++)
        assert_true(group.offload->takes(group.offload, &taken[i]));
    for (int i = 0; i < PTK_COUNT(refused); i++)
        assert_false(group.offload->takes(group.offload, &refused[i]));
    transport->calls->close_group(transport, &group, false);
    transport->calls->close(transport, false, 60);
}

static void an_mpi_that_has_been_finalised_is_not_called(void **state)
{
    (void)state;
    ptk_launcher *launcher;
    ptk_transport *transport;
    ptk_group group = {.members = (int[]){0}, .size = 1};
    assert_ok(ptk_mpi_open_transport(0, 1, 60, &transport));
    assert_ok(transport->calls->open_group(transport, NULL, &group, 60));
    ptk_transfer receive = {.group = &group, .peer = PTK_ANY_RANK, .channel = PTK_CHANNEL_CONTROL};
    transport->calls->start(transport, &receive);
    assert_int_equal(MPI_Finalize(), MPI_SUCCESS);
    transport->calls->test(transport, &receive);
    assert_int_equal(receive.outcome, PTK_BROKEN);
    transport->calls->close_group(transport, &group, false);
    transport->calls->close(transport, false, 60);
    assert_fails(ptk_launcher_open(NULL, true, 60, &launcher), PTK_ERR_UNSUPPORTED, "cannot start twice");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_says_what_the_header_does),
#ifdef OPEN_MPI
        cmocka_unit_test(open_mpi_is_not_started_under_a_launcher_that_it_does_not_fit),
#endif
        cmocka_unit_test(the_programs_mpi_is_the_launcher_and_stays_running),
        cmocka_unit_test(a_job_that_mpi_sees_differently_is_refused),
        cmocka_unit_test(messages_match_by_channel_and_in_order),
        cmocka_unit_test(the_offload_takes_only_what_mpi_can_do),
        cmocka_unit_test(an_mpi_that_has_been_finalised_is_not_called),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
