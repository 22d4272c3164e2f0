/* The phases that schedules are made of. */
#pragma once

#include "collectives/schedule/schedule.h"

/* The ranks that go through a phase together, as one of them sees it. Member i owns part i of the cuts. */
typedef struct ptk_crew {
    ptk_schedule *schedule;
    const int *ranks; /* of the members; if NULL, they count up from `root` and wrap round */
    ptk_cuts cuts;
    int me, size, root;
    bool is_fresh;      /* this member's share still lies in its input */
    bool owns_in_order; /* the parts must end with their owners, as in a reduce-scatter */
} ptk_crew;

/* Each algorithm has members that hold ranges of the vector in its middle. Four phases lead there and away. */
typedef struct ptk_phases {
    ptk_range (*reduce)(ptk_crew *crew); /* from all members' shares; gives what this one holds */
    void (*spread)(ptk_crew *crew);      /* to all members */
    void (*gather)(ptk_crew *crew);      /* from the owners; NULL if they are the holders */
    void (*scatter)(ptk_crew *crew);     /* to the owners; likewise */
} ptk_phases;

extern const ptk_phases ptk_doubling_phases, ptk_halving_phases, ptk_ring_phases, ptk_tree_phases,
    ptk_pipelined_tree_phases;

#define PTK_NO_FLOW ((ptk_flow){.content = PTK_NOTHING})
#define PTK_NO_RANGE ((ptk_range){0, 0})

/* To or from a member. */
ptk_flow ptk_crew_flow(const ptk_crew *crew, int member, ptk_content content, ptk_range range);
/* A failure stays in the schedule's status. */
void ptk_add_round(ptk_schedule *schedule, ptk_flow send, ptk_flow receive);

static inline void ptk_crew_send(ptk_crew *crew, int member, ptk_content content, ptk_range range)
{
    ptk_add_round(crew->schedule, ptk_crew_flow(crew, member, content, range), PTK_NO_FLOW);
}

static inline void ptk_crew_receive(ptk_crew *crew, int member, ptk_content content, ptk_range range)
{
    ptk_add_round(crew->schedule, PTK_NO_FLOW, ptk_crew_flow(crew, member, content, range));
}

static inline void ptk_crew_swap(ptk_crew *crew, int member, ptk_content content, ptk_range sent, ptk_range received)
{
    ptk_add_round(crew->schedule, ptk_crew_flow(crew, member, content, sent),
                  ptk_crew_flow(crew, member, content, received));
}
