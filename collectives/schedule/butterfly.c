/* Recursive doubling, and halving then doubling. Both need a power of two, so surplus members first fold onto their
 * neighbours: among the first members each odd one leaves its work to the even one before it. Those that stay have
 * corners of a hypercube. Folding onto neighbours keeps that traffic off the network's long links. */
#include "collectives/schedule/phases.h"

typedef struct cube {
    int dimensions, corners, surplus;
    int corner; /* this member's, or that of the neighbour which stands in for it */
    bool is_folded, stands_in;
} cube;

static cube find_corner(const ptk_crew *crew)
{
    const int dimensions = 31 - __builtin_clz((unsigned)crew->size), surplus = crew->size - (1 << dimensions);
    const bool is_paired = crew->me < 2 * surplus, is_odd = crew->me % 2;
    return (cube){dimensions,          1 << dimensions,     surplus, is_paired ? crew->me / 2 : crew->me - surplus,
                  is_paired && is_odd, is_paired && !is_odd};
}

static int member_at(const cube *c, int corner)
{
    return corner < c->surplus ? 2 * corner : corner + c->surplus;
}

static void fold(ptk_crew *crew, const cube *c, ptk_content content, ptk_range range)
{
    if (c->is_folded)
        ptk_crew_send(crew, crew->me - 1, content, range);
    if (c->stands_in) {
        ptk_crew_receive(crew, crew->me + 1, content, range);
        crew->is_fresh = false;
    }
}

static void unfold(ptk_crew *crew, const cube *c, ptk_range range)
{
    if (c->is_folded)
        ptk_crew_receive(crew, crew->me - 1, PTK_FINAL, range);
    if (c->stands_in)
        ptk_crew_send(crew, crew->me + 1, PTK_FINAL, range);
}

static ptk_range folded_part(const ptk_crew *crew)
{
    return ptk_parts(&crew->cuts, crew->me | 1, (crew->me | 1) + 1);
}

static void gather_folded_part(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    fold(crew, &c, PTK_FINAL, folded_part(crew));
}

static void scatter_folded_part(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    unfold(crew, &c, folded_part(crew));
}

static ptk_range reduce_whole(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    const ptk_range whole = crew->cuts.whole;
    fold(crew, &c, PTK_PARTIAL, whole);
    if (c.is_folded)
        return PTK_NO_RANGE;
    for (int bit = 1; bit < c.corners; bit *= 2) {
        ptk_crew_swap(crew, member_at(&c, c.corner ^ bit), PTK_PARTIAL, whole, whole);
        crew->is_fresh = false;
    }
    return whole;
}

static void unfold_whole(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    unfold(crew, &c, crew->cuts.whole);
}

/* The largest halves go to the nearest partner, unless the parts must end in order. */
static int bit_of_level(const ptk_crew *crew, const cube *c, int level)
{
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it knows no bound on __builtin_clz
    return crew->owns_in_order ? c->corners / 2 >> level : 1 << level;
}

static ptk_range held_after(const ptk_crew *crew, const cube *c, int corner, int levels)
{
    int first = 0, count = c->corners;
    for (int level = 0; level < levels; level++) {
        count /= 2;
        first += corner & bit_of_level(crew, c, level) ? count : 0;
    }
    if (crew->owns_in_order)
        return ptk_parts(&crew->cuts, member_at(c, first), member_at(c, first + count));
    return ptk_parts(&(ptk_cuts){crew->cuts.whole, crew->cuts.granule, c->corners}, first, first + count);
}

static ptk_range reduce_halves(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    fold(crew, &c, PTK_PARTIAL, crew->cuts.whole);
    if (c.is_folded)
        return PTK_NO_RANGE;
    for (int level = 0; level < c.dimensions; level++) {
        const int partner = c.corner ^ bit_of_level(crew, &c, level);
        ptk_crew_swap(crew, member_at(&c, partner), PTK_PARTIAL, held_after(crew, &c, partner, level + 1),
                      held_after(crew, &c, c.corner, level + 1));
        crew->is_fresh = false;
    }
    return held_after(crew, &c, c.corner, c.dimensions);
}

static void spread_halves(ptk_crew *crew)
{
    const cube c = find_corner(crew);
    for (int level = c.dimensions - 1; level >= 0 && !c.is_folded; level--) {
        const int partner = c.corner ^ bit_of_level(crew, &c, level);
        ptk_crew_swap(crew, member_at(&c, partner), PTK_FINAL, held_after(crew, &c, c.corner, level + 1),
                      held_after(crew, &c, partner, level + 1));
    }
    unfold(crew, &c, crew->cuts.whole);
}

const ptk_phases ptk_doubling_phases = {.reduce = reduce_whole, .spread = unfold_whole, .scatter = scatter_folded_part};
const ptk_phases ptk_halving_phases = {reduce_halves, spread_halves, gather_folded_part, scatter_folded_part};
