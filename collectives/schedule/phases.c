#include "collectives/schedule/phases.h"

#include "base/arithmetic.h"
#include "base/memory.h"

static int64_t cut_before(const ptk_cuts *cuts, int part)
{
    if (part >= cuts->parts)
        return cuts->whole.count;
    const int64_t granules = ptk_ceil_div(cuts->whole.count, cuts->granule);
    const int64_t before = granules / cuts->parts * part + ptk_min(part, granules % cuts->parts);
    return ptk_min(before * cuts->granule, cuts->whole.count);
}

ptk_range ptk_parts(const ptk_cuts *cuts, int first, int end)
{
    const int64_t begin = cut_before(cuts, first);
    return (ptk_range){cuts->whole.begin + begin, cut_before(cuts, end) - begin};
}

ptk_flow ptk_crew_flow(const ptk_crew *crew, int member, ptk_content content, ptk_range range)
{
    const int rank = crew->ranks ? crew->ranks[member] : (member + crew->root) % crew->size;
    return (ptk_flow){range, rank, content, content == PTK_PARTIAL && crew->is_fresh, member < crew->me};
}

void ptk_add_round(ptk_schedule *schedule, ptk_flow send, ptk_flow receive)
{
    if (schedule->status == PTK_OK)
        schedule->status = PTK_RESERVE(schedule->rounds, schedule->capacity, schedule->count + 1);
    if (schedule->status == PTK_OK)
        schedule->rounds[schedule->count++] = (ptk_round){send, receive};
}
