/* Messages past 2 GiB. It takes up to 9 GiB of memory, and so runs only with PTK_TEST_FULL=1. */
#include "launch.h"

static void run_if_full(const carrier *way, const char *environment, const char *checks)
{
    if (!test_is_full() || PTK_TEST_IS_SANITIZED)
        skip();
    run_job(way, 2, environment, checks);
}

static void over_shared_memory(void **state)
{
    (void)state;
    run_if_full(&forked_shm, "", "huge=shared");
}

static void over_tcp(void **state)
{
    (void)state;
    run_if_full(&forked_tcp, "", "huge=tree");
}

static void over_open_mpi(void **state)
{
    (void)state;
    run_if_full(&open_mpi, "PTK_SHARED_MEMORY=no", "huge=native");
}

static void over_mpich(void **state)
{
    (void)state;
    run_if_full(&mpich, "PTK_SHARED_MEMORY=no", "huge=native");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(over_shared_memory), cmocka_unit_test(over_tcp),
                                       cmocka_unit_test(over_open_mpi), cmocka_unit_test(over_mpich)};
    pick_tests(count, arguments);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
