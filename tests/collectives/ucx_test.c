/* Right results over UCX and the node's shared memory. */
#include "suites.h"

static void over_shared_memory(void **state)
{
    (void)state;
    for (int i = 0; i < PTK_COUNT(sizes); i++)
        run_job(&forked_shm, sizes[i], "",
                test_text("fact=nodes:1 %s %s %s", sweeps(sizes[i], sizes[i] <= 5 ? 1260 : 315), behaviour(sizes[i]),
                          sizes[i] > 1 ? "paths=shared paths=rendezvous" : ""));
}

static void over_tcp(void **state)
{
    (void)state;
    for (int i = 1; i < PTK_COUNT(sizes); i++)
        run_job(&forked_tcp, sizes[i], "",
                test_text("route=tcp %s %s", sweeps(sizes[i], 315),
                          sizes[i] <= 5 ? test_text("%s paths=messages", behaviour(sizes[i])) : ""));
}

static void on_nodes_of_uneven_size(void **state)
{
    (void)state;
    static const struct {
        int size, node_size;
    } layouts[] = {{3, 2}, {5, 3}, {8, 4}, {13, 4}};
    for (int i = 0; i < PTK_COUNT(layouts); i++) {
        const int size = layouts[i].size, nodes = (int)ptk_ceil_div(size, layouts[i].node_size);
        run_job(&forked_shm, size, test_text("PTK_PROVIDER=ucx PTK_NODE_SIZE=%d", layouts[i].node_size),
                test_text("fact=nodes:%d paths=hierarchy %s %s", nodes, sweeps(size, 315),
                          size == 5 ? behaviour(size) : "groups=12"));
    }
}

static void without_our_shared_memory(void **state)
{
    (void)state;
    run_job(&forked_shm, 3, "PTK_SHARED_MEMORY=no", test_text("paths=messages small=%s memory messages", cases(100)));
}

static void under_mpirun(void **state)
{
    (void)state;
    run_job(&mpirun_shm, 1, "", "small=10");
    run_job(&mpirun_shm, 5, "", "small=40 messages groups=12 paths=shared");
    run_job(&mpirun_tcp, 3, "", "small=40 messages groups=12");
}

static void under_hydra(void **state)
{
    (void)state;
    run_job(&hydra_shm, 5, "", "small=40 messages groups=12 paths=shared");
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(over_shared_memory),
        cmocka_unit_test(over_tcp),
        cmocka_unit_test(on_nodes_of_uneven_size),
        cmocka_unit_test(without_our_shared_memory),
        cmocka_unit_test(under_mpirun),
        cmocka_unit_test(under_hydra),
    };
    pick_tests(count, arguments);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
