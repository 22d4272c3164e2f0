/* Trees, in which member 0 holds the whole vector. The binomial tree has the fewest levels. The binary tree has the
 * fewest children, so a long vector streams through it in segments. */
#include "collectives/schedule/phases.h"

#include "base/arithmetic.h"

enum { MIN_SEGMENT = 32768, MAX_SEGMENTS = 64 };

/* A member's binomial subtree is itself and the next members, up to its lowest set bit. */
static int subtree_width(const ptk_crew *crew, int member)
{
    int width = 1;
    while (width < crew->size && !(member & width))
        width *= 2;
    return width;
}

static ptk_range range_on_edge(const ptk_crew *crew, int child, bool is_whole)
{
    return is_whole ? crew->cuts.whole : ptk_parts(&crew->cuts, child, child + subtree_width(crew, child));
}

static void climb(ptk_crew *crew, ptk_content content, bool is_whole)
{
    const int me = crew->me, width = subtree_width(crew, me);
    for (int step = 1; step < width && me + step < crew->size; step *= 2) {
        ptk_crew_receive(crew, me + step, content, range_on_edge(crew, me + step, is_whole));
        crew->is_fresh = false;
    }
    if (me > 0)
        ptk_crew_send(crew, me - width, content, range_on_edge(crew, me, is_whole));
}

static void descend(ptk_crew *crew, bool is_whole)
{
    const int me = crew->me, width = subtree_width(crew, me);
    if (me > 0)
        ptk_crew_receive(crew, me - width, PTK_FINAL, range_on_edge(crew, me, is_whole));
    for (int step = width / 2; step > 0; step /= 2)
        if (me + step < crew->size)
            ptk_crew_send(crew, me + step, PTK_FINAL, range_on_edge(crew, me + step, is_whole));
}

static ptk_range held(const ptk_crew *crew)
{
    return crew->me == 0 ? crew->cuts.whole : PTK_NO_RANGE;
}

static ptk_range reduce(ptk_crew *crew)
{
    climb(crew, PTK_PARTIAL, true);
    return held(crew);
}

static void spread(ptk_crew *crew)
{
    descend(crew, true);
}

static void gather(ptk_crew *crew)
{
    climb(crew, PTK_FINAL, false);
}

static void scatter(ptk_crew *crew)
{
    descend(crew, false);
}

static ptk_cuts cut_segments(const ptk_crew *crew)
{
    const int64_t segments = ptk_min(MAX_SEGMENTS, ptk_max(1, crew->cuts.whole.count / MIN_SEGMENT));
    return (ptk_cuts){crew->cuts.whole, crew->cuts.granule, (int)segments};
}

static int end_of_children(const ptk_crew *crew)
{
    return (int)ptk_min(2 * crew->me + 3, crew->size);
}

static ptk_range reduce_segments(ptk_crew *crew)
{
    const ptk_cuts segments = cut_segments(crew);
    const bool was_fresh = crew->is_fresh;
    for (int s = 0; s < segments.parts; s++) {
        const ptk_range segment = ptk_parts(&segments, s, s + 1);
        crew->is_fresh = was_fresh;
        for (int child = 2 * crew->me + 1; child < end_of_children(crew); child++) {
            ptk_crew_receive(crew, child, PTK_PARTIAL, segment);
            crew->is_fresh = false;
        }
        if (crew->me > 0)
            ptk_crew_send(crew, (crew->me - 1) / 2, PTK_PARTIAL, segment);
    }
    return held(crew);
}

static void spread_segments(ptk_crew *crew)
{
    const ptk_cuts segments = cut_segments(crew);
    for (int s = 0; s < segments.parts; s++) {
        const ptk_range segment = ptk_parts(&segments, s, s + 1);
        if (crew->me > 0)
            ptk_crew_receive(crew, (crew->me - 1) / 2, PTK_FINAL, segment);
        for (int child = 2 * crew->me + 1; child < end_of_children(crew); child++)
            ptk_crew_send(crew, child, PTK_FINAL, segment);
    }
}

const ptk_phases ptk_tree_phases = {reduce, spread, gather, scatter};
const ptk_phases ptk_pipelined_tree_phases = {reduce_segments, spread_segments, gather, scatter};
