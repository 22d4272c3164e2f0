/* What start-up makes of the launchers' variables, on a machine whose MPI cannot be loaded. */
#include "launch_testing.h"

#include "collectives/launch/environment.h"
#include "collectives/mpi/provider.h"
#include "support/testing.h"

static ptk_status open_under(const char *variables, bool wants_mpi, ptk_launcher **out)
{
    test_set_launcher_variables(test_text("PTK_MPI_LIBRARY=libabsent.so %s", variables));
    return ptk_launcher_open(NULL, wants_mpi, 60, out);
}

static void a_lone_process_is_a_job_of_one_rank(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "",
        "SLURM_JOB_ID=7 SLURM_NTASKS=8 SLURM_PROCID=0",                    /* a batch script */
        "SLURM_NTASKS=8 SLURM_STEP_ID=4294967290 SLURM_STEPID=4294967290", /* the shell of salloc */
        "SLURM_NTASKS=8 SLURM_STEP_ID=-6",                                 /* the same, with a sign */
        "SLURM_NTASKS=8 SLURM_STEP_ID=2 SLURM_STEP_NUM_TASKS=1",           /* srun -n 1 */
        "OMPI_COMM_WORLD_SIZE=1 SLURM_NTASKS=8 SLURM_STEP_ID=0",           /* mpirun -n 1, whose daemons are a step */
        "PMI_SIZE=1",
    };
    for (int i = 0; i < PTK_COUNT(cases); i++) {
        ptk_launcher *launcher;
        assert_ok(open_under(cases[i], false, &launcher));
        assert_string_equal(launcher->name, "none");
        assert_int_equal(launcher->rank, 0);
        assert_int_equal(launcher->size, 1);
        assert_ok(test_exchange_cards(launcher, 60));
        launcher->close(launcher, false, 60);
    }
}

static void tasks_that_cannot_find_each_other_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"SLURM_STEP_ID=0 SLURM_NTASKS=4", "the 4 tasks of this job (SLURM_NTASKS)"},
        {"SLURM_STEPID=3 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=2", "the 2 tasks of this job (SLURM_STEP_NUM_TASKS)"},
        {"OMPI_COMM_WORLD_SIZE=3", "the 3 tasks of this job (OMPI_COMM_WORLD_SIZE)"},
        {"PMI_SIZE=5 PMI_CONTROL_PORT=1", "the 5 tasks of this job (PMI_SIZE)"},
        {"PALS_RANKID=0", "the tasks of this job"},
        {"PMI_PORT=none MPI_LOCALNRANKS=1 SLURM_STEP_ID=0 SLURM_NTASKS=1", "the tasks of this job"},
#ifndef PTK_HAS_PMIX
        {"PMIX_RANK=0 OMPI_COMM_WORLD_SIZE=2", "this build has no PMIx"},
#endif
    };
    for (int i = 0; i < PTK_COUNT(cases); i++) {
        ptk_launcher *launcher;
        assert_fails(open_under(cases[i][0], false, &launcher), PTK_ERR_UNSUPPORTED, cases[i][1]);
        assert_contains(ptk_error_message(), "cannot find each other. Start them with `srun --mpi=pmix`");
        assert_contains(ptk_error_message(), "libabsent.so");
        assert_null(launcher);
    }
}

static void a_broken_pmi_environment_is_refused(void **state)
{
    (void)state;
    ptk_launcher *launcher;
    assert_fails(open_under("PMI_FD=1000 PMI_RANK=0 PMI_SIZE=2", false, &launcher), PTK_ERR_UNSUPPORTED,
                 "no open socket");
    assert_fails(open_under("PMI_FD=x PMI_RANK=0 PMI_SIZE=2", false, &launcher), PTK_ERR_UNSUPPORTED, "no open socket");
    assert_fails(open_under("PMI_FD=1000 PMI_RANK=2 PMI_SIZE=2", false, &launcher), PTK_ERR_UNSUPPORTED, "PMI_RANK");
    assert_fails(open_under("PMI_FD=1000", false, &launcher), PTK_ERR_UNSUPPORTED, "PMI_RANK");
}

static void hydra_wins_over_the_srun_that_started_its_proxies(void **state)
{
    (void)state;
    test_set_launcher_variables("PMI_FD=9 PMI_SIZE=8 MPI_LOCALNRANKS=4 PMIX_RANK=1 SLURM_STEP_ID=0 SLURM_NTASKS=2");
    const ptk_environment environment = ptk_read_environment();
    assert_false(environment.has_pmix);
    assert_true(environment.has_pmi_socket);
    assert_int_equal(environment.tasks, 8);
}

static void asking_for_an_mpi_that_is_not_there_fails(void **state)
{
    (void)state;
    ptk_launcher *launcher;
    ptk_transport *transport;
    assert_fails(open_under("", true, &launcher), PTK_ERR_UNSUPPORTED, "PTK_MPI_LIBRARY: libabsent.so");
    assert_fails(open_under("PTK_MPI_LIBRARY=libm.so.6", true, &launcher), PTK_ERR_UNSUPPORTED, "no library of MPI");
    assert_fails(ptk_mpi_open_transport(0, 2, 60, &transport), PTK_ERR_UNSUPPORTED, "no launcher started them");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lone_process_is_a_job_of_one_rank),
        cmocka_unit_test(tasks_that_cannot_find_each_other_are_refused),
        cmocka_unit_test(a_broken_pmi_environment_is_refused),
        cmocka_unit_test(hydra_wins_over_the_srun_that_started_its_proxies),
        cmocka_unit_test(asking_for_an_mpi_that_is_not_there_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
