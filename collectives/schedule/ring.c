/* The ring: the fewest bytes for any number of ranks, in the most rounds. */
#include "collectives/schedule/phases.h"

static int behind(const ptk_crew *crew, int places)
{
    return (crew->me + crew->size - places) % crew->size;
}

static ptk_range part_behind(const ptk_crew *crew, int places)
{
    const int owner = behind(crew, places);
    return ptk_parts(&crew->cuts, owner, owner + 1);
}

/* Sends one part to the next member, and receives the part before it. */
static void pass_on(ptk_crew *crew, ptk_content content, int places, bool has_passed_through)
{
    ptk_flow send = ptk_crew_flow(crew, (crew->me + 1) % crew->size, content, part_behind(crew, places));
    send.from_input &= !has_passed_through;
    ptk_add_round(crew->schedule, send, ptk_crew_flow(crew, behind(crew, 1), content, part_behind(crew, places + 1)));
}

/* A part starts at the member after its owner, and so ends with the owner. */
static ptk_range reduce(ptk_crew *crew)
{
    for (int places = 1; places < crew->size; places++)
        pass_on(crew, PTK_PARTIAL, places, places > 1);
    crew->is_fresh &= crew->size == 1;
    return part_behind(crew, 0);
}

static void spread(ptk_crew *crew)
{
    for (int places = 0; places < crew->size - 1; places++)
        pass_on(crew, PTK_FINAL, places, places > 0);
}

const ptk_phases ptk_ring_phases = {.reduce = reduce, .spread = spread};
