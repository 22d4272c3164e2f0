#include "base/random.h"
#include "collectives/schedule/schedule.h"
#include "support/testing.h"

static void ranks_dealt_round_robin_are_grouped_and_limited(void **state)
{
    (void)state;
    const uint64_t hosts[] = {9, 4, 9, 4, 9, 4, 9};
    ptk_topology topology;
    assert_ok(ptk_topology_init(&topology, hosts, PTK_COUNT(hosts), 3));
    assert_int_equal(topology.nodes, 3);
    assert_int_equal(topology.smallest_node, 1);
    assert_memory_equal(topology.node_of, ((int[]){0, 1, 0, 1, 0, 1, 2}), 7 * sizeof(int));
    assert_memory_equal(topology.place_of, ((int[]){0, 0, 1, 1, 2, 2, 0}), 7 * sizeof(int));
    assert_memory_equal(topology.ranks, ((int[]){0, 2, 4, 1, 3, 5, 6}), 7 * sizeof(int));
    ptk_topology_release(&topology);
}

static void parts_tile_the_whole_evenly_with_the_longest_first(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(3, 0);
    for (int trial = 0; trial < 500; trial++) {
        const int64_t count = (int64_t)ptk_random_below(&random, UINT64_C(1) << ptk_random_below(&random, 48));
        const ptk_cuts cuts = {{7, count}, trial % 2 ? 1 : PTK_GRANULE, 1 + (int)ptk_random_below(&random, 50)};
        const int64_t longest = ptk_parts(&cuts, 0, 1).count;
        int64_t end = cuts.whole.begin;
        for (int part = 0; part < cuts.parts + 2; part++) {
            const ptk_range range = ptk_parts(&cuts, part, part + 1);
            assert_int_equal(range.begin, end);
            assert_in_range(range.count, part < cuts.parts ? ptk_max(0, longest - 2 * cuts.granule) : 0, longest);
            end += range.count;
        }
        assert_int_equal(end, cuts.whole.begin + count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_dealt_round_robin_are_grouped_and_limited),
        cmocka_unit_test(parts_tile_the_whole_evenly_with_the_longest_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
