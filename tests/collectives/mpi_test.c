/* Right results over the MPI provider. Without our shared memory, all data goes through MPI. */
#include "suites.h"

static void run_all_sizes(const carrier *way)
{
    for (int i = 0; i < PTK_COUNT(sizes); i++) {
        const int size = sizes[i];
        const char *checks = test_text("%s %s", sweeps(size, size <= 5 ? 315 : 80), size <= 5 ? behaviour(size) : "");
        if (size == 1)
            run_job(way, size, "", "small=60 messages");
        if (size > 1 && (size != 2 || test_is_full()))
            run_job(way, size, size == 3 ? "PTK_SHARED_MEMORY=no" : "PTK_NODE_SIZE=3",
                    test_text("paths=native %s %s",
                              size == 3  ? "paths=messages"
                              : size > 3 ? "paths=native_unasked"
                                         : "",
                              checks));
        if (size == 2 || (size > 1 && test_is_full()))
            run_job(way, size, "", test_text("paths=shared %s", checks));
    }
}

static void over_open_mpi(void **state)
{
    (void)state;
    run_all_sizes(&open_mpi);
}

static void over_mpich(void **state)
{
    (void)state;
    run_all_sizes(&mpich);
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(over_open_mpi), cmocka_unit_test(over_mpich)};
    pick_tests(count, arguments);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
