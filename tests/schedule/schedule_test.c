#include "base/memory.h"
#include "base/random.h"
#include "rehearsal.h"
#include "support/testing.h"

enum { THESIS_RANKS = 1168, GPUS_PER_NODE = 4 };

/* With a random stream, ranks lie on `nodes` nodes in any order. Without, each node has a run of equal length. */
static ptk_topology make_topology(int size, int nodes, ptk_random *random)
{
    static uint64_t keys[THESIS_RANKS];
    ptk_topology topology;
    for (int rank = 0; rank < size; rank++)
        keys[rank] = random ? ptk_random_below(random, (uint64_t)nodes) : (uint64_t)(rank * nodes / size);
    assert_ok(ptk_topology_init(&topology, keys, size, 0));
    return topology;
}

static ptk_pattern pattern_for(const ptk_topology *topology, ptk_operation_kind kind, int64_t count)
{
    return (ptk_pattern){.topology = topology, .count = count, .element_bytes = 4, .kind = kind};
}

static rehearsal rehearse_allreduce(int size, int nodes, int64_t count, ptk_algorithm algorithm)
{
    ptk_topology topology = make_topology(size, nodes, NULL);
    const ptk_pattern pattern = pattern_for(&topology, PTK_ALLREDUCE, count);
    const rehearsal outcome = rehearse(&pattern, algorithm);
    ptk_topology_release(&topology);
    return outcome;
}

static int64_t draw_count(ptk_operation_kind kind, int size, ptk_random *random)
{
    if (kind == PTK_BARRIER || kind == PTK_ALLTOALL)
        return 0;
    if (kind == PTK_REDUCE_SCATTER || kind == PTK_ALLGATHER)
        return (int64_t)ptk_random_below(random, size > 100 ? 2 : 5);
    const uint64_t limits[] = {2, 200, 100 * (uint64_t)size, size > 100 ? 70000 : 140000};
    return (int64_t)ptk_random_below(random, limits[ptk_random_below(random, PTK_COUNT(limits))]);
}

static void rehearse_everything(const ptk_topology *topology, ptk_random *random, int64_t least_count)
{
    for (ptk_operation_kind kind = PTK_BARRIER; kind <= PTK_ALLTOALL; kind++) {
        unsigned done = 0;
        for (ptk_algorithm wanted = PTK_HIERARCHY + 1; wanted-- > PTK_AUTO;) {
            ptk_pattern pattern = pattern_for(topology, kind, draw_count(kind, topology->size, random));
            pattern.count = kind == PTK_BARRIER ? 0 : ptk_max(pattern.count, least_count);
            pattern.root = (int)ptk_random_below(random, (uint64_t)topology->size);
            const ptk_algorithm algorithm = ptk_choose_algorithm(&pattern, wanted);
            if (!(done & 1u << algorithm))
                rehearse(&pattern, algorithm);
            done |= 1u << algorithm;
        }
    }
}

static void every_schedule_is_right_on_every_small_job(void **state)
{
    (void)state;
    for (int size = 1; size <= 40; size++) {
        ptk_random random = ptk_random_stream(1, (uint64_t)size);
        for (int trial = 0; trial < 3; trial++) {
            ptk_topology topology = make_topology(size, 1 + (int)ptk_random_below(&random, (uint64_t)size), &random);
            rehearse_everything(&topology, &random, 0);
            ptk_topology_release(&topology);
        }
    }
}

static void every_schedule_is_right_on_large_jobs(void **state)
{
    (void)state;
    ptk_random random = ptk_random_stream(2, 0);
    const int trials = test_is_full() ? 12 : 3;
    for (int trial = 0; trial < trials; trial++) {
        const int size =
            trial == 0 ? THESIS_RANKS : 41 + (int)ptk_random_below(&random, trial < 3 ? 300 : THESIS_RANKS - 41);
        ptk_topology topology = make_topology(size, size / GPUS_PER_NODE, trial == 0 ? NULL : &random);
        rehearse_everything(&topology, &random, 1);
        ptk_topology_release(&topology);
    }
}

static void rounds_and_bytes_are_those_of_the_textbook(void **state)
{
    (void)state;
    const int64_t part = PTK_GRANULE, count = 16 * part, seal = 1;
    const rehearsal ring = rehearse_allreduce(16, 16, count, PTK_RING);
    const rehearsal halving = rehearse_allreduce(16, 16, count, PTK_HALVING);
    const rehearsal doubling = rehearse_allreduce(16, 16, count, PTK_DOUBLING);
    assert_int_equal(ring.most_sent, 2 * 15 * part);
    assert_int_equal(ring.most_rounds, 2 * 15 + seal);
    assert_int_equal(halving.most_sent, 2 * 15 * part);
    assert_int_equal(halving.most_rounds, 2 * 4 + seal);
    assert_int_equal(doubling.most_sent, 4 * count);
    assert_int_equal(doubling.most_rounds, 4 + seal);
    assert_int_equal(rehearse_allreduce(THESIS_RANKS, THESIS_RANKS, 1, PTK_DOUBLING).most_rounds, 10 + 2 + seal);
    assert_int_equal(rehearse_allreduce(31, 31, count, PTK_PIPELINED_TREE).most_sent, 3 * count);
}

static void a_hierarchy_sends_each_value_over_the_network_as_seldom_as_can_be(void **state)
{
    (void)state;
    const int count = 1 << 16, nodes = 8;
    const rehearsal hierarchy = rehearse_allreduce(nodes * GPUS_PER_NODE, nodes, count, PTK_HIERARCHY);
    assert_int_equal(hierarchy.sent_between_nodes, 2 * (nodes - 1) * count);
}

static void only_a_ring_sums_by_position(void **state)
{
    (void)state;
    for (int size = 3; size <= 17; size++) {
        const rehearsal doubling = rehearse_allreduce(size, size, 70000, PTK_DOUBLING);
        const rehearsal halving = rehearse_allreduce(size, size, 70000, PTK_HALVING);
        const rehearsal tree = rehearse_allreduce(size, size, 70000, PTK_TREE);
        assert_false(doubling.order_depends_on_position || halving.order_depends_on_position ||
                     tree.order_depends_on_position);
        assert_false(rehearse_allreduce(size, size, 70000, PTK_PIPELINED_TREE).order_depends_on_position);
        assert_true(rehearse_allreduce(size, size, 70000, PTK_RING).order_depends_on_position);
        assert_int_equal(halving.first_order, doubling.first_order);
        assert_true(size & (size - 1) || tree.first_order == doubling.first_order);
    }
}

static ptk_algorithm chosen_for(int size, int nodes, ptk_operation_kind kind, int64_t count, ptk_algorithm wanted)
{
    ptk_topology topology = make_topology(size, nodes, NULL);
    const ptk_pattern pattern = pattern_for(&topology, kind, count);
    const ptk_algorithm chosen = ptk_choose_algorithm(&pattern, wanted);
    ptk_topology_release(&topology);
    return chosen;
}

static void the_choice_goes_by_size_and_topology(void **state)
{
    (void)state;
    assert_int_equal(chosen_for(6, 6, PTK_ALLREDUCE, 100, PTK_AUTO), PTK_DOUBLING);
    assert_int_equal(chosen_for(6, 6, PTK_ALLREDUCE, 100000, PTK_AUTO), PTK_HALVING);
    assert_int_equal(chosen_for(6, 6, PTK_ALLREDUCE, 1000000, PTK_AUTO), PTK_RING);
    assert_int_equal(chosen_for(8, 8, PTK_ALLREDUCE, 1000000, PTK_AUTO), PTK_HALVING);
    assert_int_equal(chosen_for(6, 2, PTK_ALLREDUCE, 1000000, PTK_AUTO), PTK_HIERARCHY);
    assert_int_equal(chosen_for(6, 2, PTK_ALLREDUCE, 1000000, PTK_TREE), PTK_TREE);
    assert_int_equal(chosen_for(6, 2, PTK_BROADCAST, 100, PTK_AUTO), PTK_TREE);
    assert_int_equal(chosen_for(6, 2, PTK_ALLTOALL, 0, PTK_RING), PTK_PAIRWISE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_schedule_is_right_on_every_small_job),
        cmocka_unit_test(every_schedule_is_right_on_large_jobs),
        cmocka_unit_test(rounds_and_bytes_are_those_of_the_textbook),
        cmocka_unit_test(a_hierarchy_sends_each_value_over_the_network_as_seldom_as_can_be),
        cmocka_unit_test(only_a_ring_sums_by_position),
        cmocka_unit_test(the_choice_goes_by_size_and_topology),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
