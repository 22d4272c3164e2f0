#include "simulate/offload/logic.h"

#include "base/memory.h"
#include "base/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A hub is SWAYED once a child has said what settles it: no to an AND, or yes to an OR. */
enum { REACHED = 1, DECIDED = 2, ACCEPTED = 4, SWAYED = 8 };

static bool is_given(const ptk_workflow *w, int v)
{
    return w->vertices[v].kind == PTK_VERTEX_OBJECT && ptk_count_neighbours(w->predecessors, v) == 0;
}

static int count_first_missing(const ptk_workflow *w, int v)
{
    int inputs = 0;
    PTK_EACH_NEIGHBOUR (input, w->predecessors, v)
        inputs += !is_given(w, *input);
    if (w->vertices[v].kind == PTK_VERTEX_ALGORITHM)
        return inputs + (w->vertices[v].demand != PTK_RUNS_ALWAYS);
    return w->needs_one_producer && inputs > 1 ? 1 : inputs;
}

ptk_status ptk_logic_start(ptk_logic *logic, const ptk_workflow *workflow, const ptk_scenario *scenario)
{
    const size_t count = (size_t)workflow->count;
    *logic = (ptk_logic){.workflow = workflow, .scenario = scenario};
    PTK_TRY(PTK_ALLOCATE(logic->first_missing, count));
    PTK_TRY(PTK_ALLOCATE(logic->starters, count));
    PTK_TRY(PTK_ALLOCATE(logic->conditions, count));
    PTK_TRY(PTK_ALLOCATE(logic->agenda, 2 * count));
    PTK_TRY(PTK_ALLOCATE(logic->ready, count));
    for (int v = 0; v < workflow->count; v++) {
        logic->first_missing[v] = count_first_missing(workflow, v);
        if (workflow->vertices[v].kind == PTK_VERTEX_ALGORITHM && logic->first_missing[v] == 0)
            logic->starters[logic->starter_count++] = v;
        if (workflow->vertices[v].demand == PTK_RUNS_FOR_CONDITIONS)
            logic->conditions[logic->condition_count++] = v;
    }
    return PTK_OK;
}

void ptk_logic_release(ptk_logic *logic)
{
    free(logic->first_missing);
    free(logic->starters);
    free(logic->conditions);
    free(logic->agenda);
    free(logic->ready);
}

static void satisfy(ptk_logic *l, ptk_event_state *e, int algorithm)
{
    if (--e->missing[algorithm] == 0)
        l->ready[l->ready_count++] = algorithm;
}

static void deliver_outputs(ptk_logic *l, ptk_event_state *e, int algorithm)
{
    const ptk_workflow *w = l->workflow;
    PTK_EACH_NEIGHBOUR (next, w->successors, algorithm) {
        if (w->vertices[*next].kind == PTK_VERTEX_ALGORITHM)
            satisfy(l, e, *next);
        else if (--e->missing[*next] == 0)
            PTK_EACH_NEIGHBOUR (reader, w->successors, *next)
                satisfy(l, e, *reader);
    }
}

static void reach(ptk_logic *l, ptk_event_state *e, int v)
{
    if (!(e->marks[v] & REACHED))
        l->agenda[l->agenda_count++] = v;
    e->marks[v] |= REACHED;
}

static void decide(ptk_logic *l, ptk_event_state *e, int v, bool accepts)
{
    e->marks[v] |= DECIDED | (accepts ? ACCEPTED : 0);
    l->agenda[l->agenda_count++] = ~v;
}

static void hear(const ptk_logic *l, ptk_event_state *e, int hub, int child)
{
    if (e->marks[child] & DECIDED && !!(e->marks[child] & ACCEPTED) == l->workflow->vertices[hub].is_or)
        e->marks[hub] |= SWAYED;
}

/* Goes past the children that have decided, and then decides or reaches the next. */
static void advance_hub(ptk_logic *l, ptk_event_state *e, int v)
{
    const ptk_workflow *w = l->workflow;
    const ptk_vertex *hub = &w->vertices[v];
    if ((e->marks[v] & (REACHED | DECIDED)) != REACHED)
        return;
    for (; e->missing[v] < ptk_count_neighbours(w->children, v); e->missing[v]++) {
        const int child = w->children.list[w->children.begin[v] + e->missing[v]];
        if (hub->short_circuits && e->marks[v] & SWAYED)
            break;
        if (!(e->marks[child] & DECIDED)) {
            reach(l, e, child);
            return;
        }
        hear(l, e, v, child);
    }
    const bool result = !!(e->marks[v] & SWAYED) == hub->is_or;
    decide(l, e, v, hub->always_passes || result != hub->inverts);
}

static void visit(ptk_logic *l, ptk_event_state *e, int v)
{
    const ptk_workflow *w = l->workflow;
    if (w->vertices[v].kind == PTK_VERTEX_HUB) {
        if (!w->vertices[v].is_sequential) {
            PTK_EACH_NEIGHBOUR (child, w->children, v) {
                reach(l, e, *child);
                hear(l, e, v, *child);
            }
        }
        advance_hub(l, e, v);
        return;
    }
    PTK_EACH_NEIGHBOUR (source, w->predecessors, v)
        if (w->vertices[*source].kind == PTK_VERTEX_OBJECT || w->vertices[*source].demand >= PTK_RUNS_ON_DEMAND)
            reach(l, e, *source);
    if (w->vertices[v].kind == PTK_VERTEX_ALGORITHM)
        satisfy(l, e, v);
}

static void tell_parents(ptk_logic *l, ptk_event_state *e, int v)
{
    PTK_EACH_NEIGHBOUR (hub, l->workflow->parents, v) {
        if (!l->workflow->vertices[*hub].is_sequential)
            hear(l, e, *hub, v);
        advance_hub(l, e, *hub);
    }
}

static void work_off_agenda(ptk_logic *l, ptk_event_state *e)
{
    while (l->agenda_count > 0) {
        const int entry = l->agenda[--l->agenda_count];
        if (entry >= 0)
            visit(l, e, entry);
        else
            tell_parents(l, e, ~entry);
    }
}

static bool has_valid_conditions(const ptk_scenario *s, int64_t event)
{
    return s->conditions_every ? event % s->conditions_every != 0 : event != 0;
}

void ptk_logic_admit(ptk_logic *logic, ptk_event_state *event)
{
    const ptk_workflow *w = logic->workflow;
    memcpy(event->missing, logic->first_missing, (size_t)w->count * sizeof *event->missing);
    memset(event->marks, 0, (size_t)w->count);
    logic->ready_count = logic->starter_count;
    memcpy(logic->ready, logic->starters, (size_t)logic->starter_count * sizeof *logic->ready);
    for (int c = 0; c < logic->condition_count && has_valid_conditions(logic->scenario, event->number); c++) {
        event->marks[logic->conditions[c]] = REACHED | DECIDED;
        deliver_outputs(logic, event, logic->conditions[c]);
    }
    if (w->has_root)
        reach(logic, event, w->root);
    work_off_agenda(logic, event);
}

/* By the seed, the event and the algorithm alone, so that no schedule changes it. */
static bool accepts(const ptk_logic *l, int64_t event, int algorithm)
{
    const double rate = l->workflow->vertices[algorithm].pass_rate;
    if (rate == 1)
        return true;
    ptk_random random = ptk_random_stream((uint64_t)l->scenario->seed, ptk_mix((uint64_t)event, (uint64_t)algorithm));
    return ptk_random_uniform(&random) < rate;
}

void ptk_logic_finish(ptk_logic *logic, ptk_event_state *event, int algorithm)
{
    logic->ready_count = 0;
    deliver_outputs(logic, event, algorithm);
    if (!logic->workflow->has_root)
        return;
    decide(logic, event, algorithm, accepts(logic, event->number, algorithm));
    work_off_agenda(logic, event);
}

static bool is_outstanding(const ptk_workflow *w, const ptk_event_state *e, int v)
{
    return w->vertices[v].kind == PTK_VERTEX_OBJECT ? e->missing[v] > 0 : !(e->marks[v] & DECIDED);
}

/* Returns `v` itself if it has none. */
static int find_outstanding_source(const ptk_workflow *w, const ptk_event_state *e, int v)
{
    PTK_EACH_NEIGHBOUR (source, w->predecessors, v)
        if (is_outstanding(w, e, *source))
            return *source;
    return v;
}

static ptk_status report_stall(const ptk_workflow *w, const ptk_event_state *e)
{
    enum { MOST_SHOWN = 4 };
    char causes[PTK_MESSAGE_SIZE / 4 * 3] = "";
    int waiting = 0, shown = 0;
    for (int v = 0; v < w->count; v++) {
        if (w->vertices[v].kind != PTK_VERTEX_ALGORITHM || (e->marks[v] & (REACHED | DECIDED)) != REACHED)
            continue;
        waiting++;
        const int input = find_outstanding_source(w, e, v);
        const bool is_object = w->vertices[input].kind == PTK_VERTEX_OBJECT;
        const int producer = is_object ? find_outstanding_source(w, e, input) : input;
        const size_t length = strlen(causes);
        if (!(e->marks[producer] & REACHED) && shown++ < MOST_SHOWN) /* the others only wait in turn */
            snprintf(causes + length, sizeof causes - length,
                     "; %s waits for %s%s%s, which control flow has not reached", w->vertices[v].name,
                     is_object ? w->vertices[input].name : "", is_object ? " from " : "", w->vertices[producer].name);
    }
    return ptk_fail(PTK_ERR_INPUT, "event %" PRId64 " has stalled with %d algorithm%s waiting%s", e->number, waiting,
                    waiting == 1 ? "" : "s", causes);
}

ptk_status ptk_logic_conclude(const ptk_logic *logic, const ptk_event_state *event, bool *is_accepted)
{
    const ptk_workflow *w = logic->workflow;
    *is_accepted = !w->has_root || event->marks[w->root] & ACCEPTED;
    return !w->has_root || event->marks[w->root] & DECIDED ? PTK_OK : report_stall(w, event);
}
