/* Each operation, from the phases of any algorithm. */
#include "collectives/schedule/phases.h"

#include "base/arithmetic.h"
#include "base/memory.h"

static const ptk_phases *const PHASES[] = {
    [PTK_DOUBLING] = &ptk_doubling_phases,
    [PTK_HALVING] = &ptk_halving_phases,
    [PTK_RING] = &ptk_ring_phases,
    [PTK_TREE] = &ptk_tree_phases,
    [PTK_PIPELINED_TREE] = &ptk_pipelined_tree_phases,
};

static void seal(ptk_crew *crew, ptk_range from, ptk_range to)
{
    if (to.count > 0)
        ptk_crew_swap(crew, crew->me, PTK_PARTIAL, from, to);
}

static void reduce_and_seal(ptk_crew *crew, const ptk_phases *phases)
{
    const ptk_range held = phases->reduce(crew);
    seal(crew, held, held);
}

static void allreduce(ptk_crew *crew, const ptk_phases *phases)
{
    reduce_and_seal(crew, phases);
    phases->spread(crew);
}

static void reduce_scatter(ptk_crew *crew, const ptk_phases *phases)
{
    reduce_and_seal(crew, phases);
    if (phases->scatter)
        phases->scatter(crew);
}

static void spread_parts(ptk_crew *crew, const ptk_phases *phases)
{
    if (phases->gather)
        phases->gather(crew);
    phases->spread(crew);
}

static void allgather(ptk_crew *crew, const ptk_phases *phases)
{
    const ptk_range own = ptk_parts(&crew->cuts, crew->me, crew->me + 1);
    seal(crew, (ptk_range){0, own.count}, own);
    spread_parts(crew, phases);
}

static void broadcast(ptk_crew *crew, ptk_algorithm algorithm)
{
    if (crew->me == 0)
        seal(crew, crew->cuts.whole, crew->cuts.whole);
    if (algorithm == PTK_TREE || algorithm == PTK_PIPELINED_TREE) {
        /* Empty messages climb first, or the root would not learn that a rank is missing or disagrees. */
        ptk_crew roll = *crew;
        roll.cuts.whole = PTK_NO_RANGE;
        ptk_tree_phases.gather(&roll);
        PHASES[algorithm]->spread(crew);
    } else {
        ptk_tree_phases.scatter(crew);
        spread_parts(crew, PHASES[algorithm]);
    }
}

static int64_t sum_before(const int64_t *counts, int rank)
{
    int64_t sum = 0;
    for (int r = 0; r < rank; r++)
        sum += counts[r];
    return sum;
}

/* In round k a rank sends k places up and receives from k places down. */
static void alltoall(ptk_crew *crew, const ptk_pattern *pattern)
{
    const int64_t *sent = pattern->input_counts, *received = pattern->output_counts;
    int to = crew->me, from = crew->me;
    ptk_range out = {sum_before(sent, to), sent[to]}, in = {sum_before(received, from), received[from]};
    seal(crew, out, in);
    for (int k = 1; k < crew->size; k++) {
        to = (to + 1) % crew->size;
        out = (ptk_range){to == 0 ? 0 : out.begin + out.count, sent[to]};
        const int64_t end = from == 0 ? sum_before(received, crew->size) : in.begin;
        from = (from + crew->size - 1) % crew->size;
        in = (ptk_range){end - received[from], received[from]};
        ptk_add_round(crew->schedule, (ptk_flow){out, to, PTK_FINAL, .from_input = true},
                      (ptk_flow){in, from, PTK_FINAL, .from_input = false});
    }
}

/* The ranks at one place of every node form a rail, which reduces that place's part over the network. */
static void cross_nodes(const ptk_crew *node, const ptk_pattern *pattern, int own_node)
{
    const ptk_topology *topology = pattern->topology;
    int *ranks;
    if (PTK_ALLOCATE(ranks, topology->nodes) != PTK_OK) {
        node->schedule->status = PTK_ERR_MEMORY;
        return;
    }
    for (int n = 0; n < topology->nodes; n++)
        ranks[n] = ptk_node_ranks(topology, n)[node->me];
    const ptk_range part = ptk_parts(&node->cuts, node->me, node->me + 1);
    ptk_crew rail = {.schedule = node->schedule,
                     .ranks = ranks,
                     .cuts = {part, PTK_GRANULE, topology->nodes},
                     .me = own_node,
                     .size = topology->nodes,
                     .is_fresh = node->size == 1};
    const ptk_pattern along_rail = {.topology = &(ptk_topology){.size = topology->nodes, .nodes = topology->nodes},
                                    .count = part.count,
                                    .element_bytes = pattern->element_bytes,
                                    .kind = PTK_ALLREDUCE};
    allreduce(&rail, PHASES[ptk_choose_algorithm(&along_rail, PTK_AUTO)]);
    free(ranks);
}

static void hierarchy(ptk_schedule *schedule, const ptk_pattern *pattern, int rank)
{
    const ptk_topology *topology = pattern->topology;
    const int own_node = topology->node_of[rank];
    ptk_crew node = {.schedule = schedule,
                     .ranks = ptk_node_ranks(topology, own_node),
                     .cuts = ptk_hierarchy_cuts(pattern),
                     .me = topology->place_of[rank],
                     .size = ptk_node_size(topology, own_node),
                     .is_fresh = true};
    if (!pattern->omits_nodes)
        ptk_ring_phases.reduce(&node);
    if (node.me < node.cuts.parts)
        cross_nodes(&node, pattern, own_node);
    if (!pattern->omits_nodes)
        ptk_ring_phases.spread(&node);
}

static ptk_crew whole_crew(ptk_schedule *schedule, const ptk_pattern *pattern, int rank)
{
    const int size = pattern->topology->size, root = pattern->kind == PTK_BROADCAST ? pattern->root : 0;
    const bool is_sharded = pattern->kind == PTK_REDUCE_SCATTER || pattern->kind == PTK_ALLGATHER;
    return (ptk_crew){.schedule = schedule,
                      .cuts = {{0, pattern->count * (is_sharded ? size : 1)}, is_sharded ? 1 : PTK_GRANULE, size},
                      .me = (rank + size - root) % size,
                      .size = size,
                      .root = root,
                      .is_fresh = true,
                      .owns_in_order = is_sharded || pattern->kind == PTK_BROADCAST};
}

ptk_status ptk_schedule_build(const ptk_pattern *pattern, ptk_algorithm algorithm, int rank, ptk_schedule *schedule)
{
    ptk_crew crew = whole_crew(schedule, pattern, rank);
    schedule->count = 0;
    schedule->status = PTK_OK;
    if (algorithm == PTK_PAIRWISE)
        alltoall(&crew, pattern);
    else if (algorithm == PTK_HIERARCHY)
        hierarchy(schedule, pattern, rank);
    else if (pattern->kind == PTK_BROADCAST)
        broadcast(&crew, algorithm);
    else if (pattern->kind == PTK_ALLGATHER)
        allgather(&crew, PHASES[algorithm]);
    else if (pattern->kind == PTK_REDUCE_SCATTER)
        reduce_scatter(&crew, PHASES[algorithm]);
    else
        allreduce(&crew, PHASES[algorithm]);
    return schedule->status;
}
