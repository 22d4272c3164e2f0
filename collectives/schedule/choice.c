/* Which algorithm runs. The limits weigh rounds against bytes; they depend on nothing that differs between runs. */
#include "collectives/schedule/schedule.h"

#include "base/arithmetic.h"

const char *const ptk_algorithm_names[] = {"auto",           "doubling",  "halving", "ring",   "tree",
                                           "pipelined_tree", "hierarchy", "shared",  "native", "pairwise"};

enum {
    SHORT_BYTES = 16 << 10,      /* up to here a round costs more than the bytes that halving would save */
    RING_PART_BYTES = 256 << 10, /* from here a ring's rounds cost less than the two whole vectors of folding */
    RAIL_BYTES = 4 << 10,        /* the least that is worth another rank's trip over the network */
};

static int64_t vector_bytes(const ptk_pattern *pattern)
{
    const bool is_sharded = pattern->kind == PTK_REDUCE_SCATTER || pattern->kind == PTK_ALLGATHER;
    return pattern->count * (int64_t)pattern->element_bytes * (is_sharded ? pattern->topology->size : 1);
}

static ptk_algorithm choose_by_size(const ptk_pattern *pattern)
{
    const int size = pattern->topology->size;
    const int64_t bytes = vector_bytes(pattern);
    if (pattern->kind == PTK_BROADCAST && (bytes <= SHORT_BYTES || size <= 2))
        return PTK_TREE;
    if (bytes <= SHORT_BYTES)
        return PTK_DOUBLING;
    const bool needs_folding = size & (size - 1);
    return needs_folding && bytes / size >= RING_PART_BYTES ? PTK_RING : PTK_HALVING;
}

ptk_algorithm ptk_choose_algorithm(const ptk_pattern *pattern, ptk_algorithm wanted)
{
    const ptk_topology *topology = pattern->topology;
    if (pattern->kind == PTK_ALLTOALL)
        return PTK_PAIRWISE;
    const bool is_allreduce = pattern->kind == PTK_ALLREDUCE || pattern->kind == PTK_BARRIER;
    const bool is_forced = wanted >= PTK_DOUBLING && wanted <= PTK_PIPELINED_TREE;
    const bool has_two_levels = topology->nodes > 1 && topology->nodes < topology->size;
    if (is_allreduce && (wanted == PTK_HIERARCHY || (!is_forced && has_two_levels)))
        return PTK_HIERARCHY;
    const ptk_algorithm chosen = is_forced ? wanted : choose_by_size(pattern);
    /* With nothing to reduce, doubling is the second half of halving and doubling. */
    const bool only_moves = pattern->kind == PTK_ALLGATHER || pattern->kind == PTK_BROADCAST;
    return chosen == PTK_DOUBLING && only_moves ? PTK_HALVING : chosen;
}

ptk_cuts ptk_hierarchy_cuts(const ptk_pattern *pattern)
{
    const int64_t rails = ptk_min(pattern->topology->smallest_node, ptk_max(1, vector_bytes(pattern) / RAIL_BYTES));
    return (ptk_cuts){{0, pattern->count}, PTK_GRANULE, (int)rails};
}
