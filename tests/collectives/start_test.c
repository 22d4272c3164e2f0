/* Settings at start-up, and jobs that must not start. */
#include "launch.h"

static const carrier alone = {"", "", FORKED, false};

static void run_without_launcher(ptk_comm_options options, const void *checks)
{
    run_checks((ptk_comm_options){.struct_size = options.struct_size}, checks);
}

static void with_no_launcher_there_is_one_rank(void **state)
{
    (void)state;
    run_forked_ranks(1, "", run_without_launcher, "size=1 fact=launcher:none fact=transport:none small=20");
}

static void tasks_that_cannot_find_each_other_fail(void **state)
{
    (void)state;
    test_job job;
    start_forked_ranks(&job, 1, "SLURM_NTASKS=4 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=1 SLURM_STEP_ID=0",
                       run_without_launcher, "");
    assert_int_equal(job_wait(&job), 1);
    assert_contains(job.output, REFUSED_TEXT);
    assert_contains(job.output, "--mpi=");
    job_release(&job);
}

static void a_fall_back_to_tcp_is_reported_or_forbidden(void **state)
{
    (void)state;
    run_job(&forked_tcp, 2, "", "fact=warning:TCP");
    run_job(&forked_shm, 2, "PTK_ALLOW_TCP=no", "small=10");
    assert_refuses_to_start(&forked_tcp, 2, "PTK_ALLOW_TCP=no", "TCP");
}

static void bad_settings_are_named(void **state)
{
    (void)state;
    assert_refuses_to_start(&alone, 1, "PTK_TIMEOUT=soon", "PTK_TIMEOUT");
    assert_refuses_to_start(&alone, 1, "PTK_PROVIDER=gloo", "ucx");
    assert_refuses_to_start(&alone, 1, "PTK_ALGORITHM=rign", "ring");
}

static void create_with_settings(ptk_comm_options options, const void *argument)
{
    (void)argument;
    ptk_comm *comm = NULL;
    options.settings = "timeout=31,colour=blue";
    assert_fails(ptk_comm_create(&options, &comm), PTK_ERR_ARGUMENT, "colour");
    options.settings = "timeout=31,algorithm=tree";
    assert_ok(ptk_comm_create(&options, &comm));
    assert_true(variable_number(comm, "timeout") == 31.0);
    assert_true(variable_number(comm, "chunk_bytes") == 4096.0);
    assert_string_equal(variable_text(comm, "algorithm"), "tree");
    ptk_comm_destroy(comm);
}

static void options_override_the_environment(void **state)
{
    (void)state;
    run_forked_ranks(1, "PTK_TIMEOUT=7 PTK_CHUNK_BYTES=4096", create_with_settings, NULL);
}

/* Also shows that the first communicator need not go last, and that a program may join again. */
static void connect_lazily(ptk_comm_options options, const void *argument)
{
    (void)argument;
    for (int round = 0; round < 2; round++) {
        ptk_comm *comm = NULL, *pair = NULL;
        assert_ok(ptk_comm_create(&options, &comm));
        assert_ok(ptk_barrier(comm));
        assert_in_range((int)variable_number(comm, "endpoints"), 1, options.size - 2);
        assert_ok(ptk_comm_split(comm, options.rank / 2, 0, &pair));
        ptk_comm_destroy(comm);
        assert_ok(ptk_barrier(pair));
        ptk_comm_destroy(pair);
    }
}

static void endpoints_are_made_on_first_use(void **state)
{
    (void)state;
    require_carrier(&forked_tcp);
    run_forked_ranks(8, forked_tcp.environment, connect_lazily, NULL);
}

static void a_program_need_not_destroy_its_communicator(void **state)
{
    (void)state;
    run_job(&mpirun_shm, 2, "", "exit");
    run_job(&open_mpi, 2, "", "exit");
}

static void assert_job_fails(const carrier *way, const char *checks, const char *text)
{
    test_job job;
    start_checks(&job, way, 2, "", checks);
    job_await_text(&job, text, 1);
    assert_int_not_equal(job_wait(&job), 0);
    job_release(&job);
}

/* Left to itself, Hydra would kill the others and give status 0. */
static void a_job_that_ends_unevenly_says_so(void **state)
{
    (void)state;
    assert_job_fails(&hydra_shm, "exit=1 barrier", "no answer from rank 1");
    assert_job_fails(&mpich, "linger", "other ranks have not ended within 1 s");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(with_no_launcher_there_is_one_rank),
        cmocka_unit_test(tasks_that_cannot_find_each_other_fail),
        cmocka_unit_test(a_fall_back_to_tcp_is_reported_or_forbidden),
        cmocka_unit_test(bad_settings_are_named),
        cmocka_unit_test(options_override_the_environment),
        cmocka_unit_test(endpoints_are_made_on_first_use),
        cmocka_unit_test(a_program_need_not_destroy_its_communicator),
        cmocka_unit_test(a_job_that_ends_unevenly_says_so),
    };
    pick_tests(count, arguments);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
