#include "simulate/offload/scheduler.h"

#include "base/arithmetic.h"
#include "simulate/offload/logic.h"
#include "simulate/offload/tasks.h"

#include <inttypes.h>
#include <math.h>

enum { MAX_STATES = 1 << 28 };
#define MAX_NANOSECONDS 4e18

typedef struct instances {
    int spare;
    ptk_tasks waiting;
} instances;

typedef struct algorithm {
    const ptk_task_cost *costs; /* for one event after the other, and then again */
    int period;
    bool is_offloaded;
    instances *limit; /* NULL for none */
} algorithm;

typedef struct slot {
    ptk_event_state event;
    int64_t admitted;
    int active; /* tasks that are ready or under way */
} slot;

typedef struct scheduler {
    const ptk_workflow *workflow;
    const ptk_scenario *scenario;
    const ptk_watcher *watcher;
    ptk_outcome *outcome;

    algorithm *algorithms; /* by vertex */
    ptk_task_cost *costs;
    instances *limits; /* by vertex, and then that of all exclusive ones */

    ptk_logic logic;
    slot *slots;
    int *free_slots, free_slot_count;
    int32_t *missing;
    uint8_t *marks;

    int64_t now, next_event, spare_threads, spare_lanes;
    ptk_tasks ready, queued, running; /* whose times are 0, when they were queued, and when they end */
} scheduler;

/* Returns the longest that it can take. */
static double price(const scheduler *s, const ptk_vertex *vertex, const algorithm *a, ptk_task_cost *costs)
{
    double longest = 0;
    for (int e = 0; e < a->period; e++) {
        const int64_t time = ptk_to_nanoseconds(vertex->event_count ? vertex->event_seconds[e] : vertex->seconds);
        costs[e] = a->is_offloaded ? ptk_offloaded_cost(s->scenario, time) : (ptk_task_cost){time, 0};
        longest = fmax(longest, (double)costs[e].host + (double)costs[e].device);
    }
    return longest;
}

static ptk_status prepare_algorithms(scheduler *s, const bool *offloaded)
{
    const ptk_workflow *w = s->workflow;
    int64_t periods = 0;
    double event_nanoseconds = 0;
    for (int v = 0; v < w->count; v++)
        periods += ptk_max(1, w->vertices[v].event_count);
    PTK_TRY(PTK_ALLOCATE(s->costs, periods));
    PTK_TRY(PTK_ALLOCATE(s->algorithms, w->count));
    PTK_TRY(PTK_ALLOCATE(s->limits, w->count + 1));
    s->limits[w->count].spare = 1;
    ptk_task_cost *costs = s->costs;
    for (int v = 0; v < w->count; v++) {
        const ptk_vertex *vertex = &w->vertices[v];
        algorithm *a = &s->algorithms[v];
        *a = (algorithm){costs, (int)ptk_max(1, vertex->event_count), offloaded && offloaded[v], NULL};
        s->limits[v].spare = vertex->instances;
        if (!s->scenario->ignores_instances && (vertex->is_exclusive || vertex->instances))
            a->limit = &s->limits[vertex->is_exclusive ? w->count : v];
        event_nanoseconds += price(s, vertex, a, costs);
        costs += a->period;
    }
    if (event_nanoseconds * (double)s->scenario->events > MAX_NANOSECONDS)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "%" PRId64 " events of up to %g s are more work than the clock can count, %g s",
                        s->scenario->events, event_nanoseconds / 1e9, MAX_NANOSECONDS / 1e9);
    return PTK_OK;
}

static ptk_status prepare_slots(scheduler *s)
{
    const int64_t count = ptk_min(s->scenario->slots, s->scenario->events), vertices = s->workflow->count;
    if (count * vertices > MAX_STATES)
        return ptk_fail(PTK_ERR_ARGUMENT, "this workflow can have at most %" PRId64 " slots", MAX_STATES / vertices);
    PTK_TRY(PTK_ALLOCATE(s->slots, count));
    PTK_TRY(PTK_ALLOCATE(s->free_slots, count));
    PTK_TRY(PTK_ALLOCATE(s->missing, count * vertices));
    PTK_TRY(PTK_ALLOCATE(s->marks, count * vertices));
    for (int n = 0; n < count; n++) {
        s->slots[n].event = (ptk_event_state){0, s->missing + n * vertices, s->marks + n * vertices};
        s->free_slots[s->free_slot_count++] = n;
    }
    return PTK_OK;
}

static ptk_status report(const scheduler *s, ptk_span_place place, int64_t event, int64_t begin, int number)
{
    return s->watcher ? s->watcher->see(s->watcher->self, &(ptk_occupation){place, event, begin, s->now, number})
                      : PTK_OK;
}

/* Queues what the logic has made ready, and frees the slot if that leaves nothing to do. */
static ptk_status take_ready(scheduler *s, int number)
{
    slot *own = &s->slots[number];
    for (int r = 0; r < s->logic.ready_count; r++)
        PTK_TRY(ptk_tasks_push(
            &s->ready,
            (ptk_task){.event = (int32_t)own->event.number, .algorithm = s->logic.ready[r], .slot = number}));
    own->active += s->logic.ready_count;
    if (own->active > 0)
        return PTK_OK;
    bool is_accepted;
    PTK_TRY(ptk_logic_conclude(&s->logic, &own->event, &is_accepted));
    s->outcome->accepted_events += is_accepted;
    s->free_slots[s->free_slot_count++] = number;
    return report(s, PTK_IN_SLOT, own->event.number, own->admitted, -1);
}

static ptk_status admit_events(scheduler *s)
{
    while (s->free_slot_count > 0 && s->next_event < s->scenario->events) {
        const int number = s->free_slots[--s->free_slot_count];
        s->slots[number].event.number = s->next_event++;
        s->slots[number].admitted = s->now;
        ptk_logic_admit(&s->logic, &s->slots[number].event);
        PTK_TRY(take_ready(s, number));
    }
    return PTK_OK;
}

static ptk_task_cost cost_of(const scheduler *s, const ptk_task *task)
{
    const algorithm *a = &s->algorithms[task->algorithm];
    return a->costs[a->period == 1 ? 0 : task->event % a->period];
}

static ptk_status start_on_lanes(scheduler *s)
{
    for (; s->spare_lanes > 0 && s->queued.count > 0; s->spare_lanes--) {
        ptk_task task = ptk_tasks_pop(&s->queued);
        task.time = s->now + cost_of(s, &task).device;
        task.is_on_device = true;
        PTK_TRY(ptk_tasks_push(&s->running, task));
    }
    return PTK_OK;
}

static ptk_status start_on_threads(scheduler *s)
{
    while (s->spare_threads > 0 && s->ready.count > 0) {
        ptk_task task = ptk_tasks_pop(&s->ready);
        instances *limit = s->algorithms[task.algorithm].limit;
        if (limit && limit->spare == 0) {
            PTK_TRY(ptk_tasks_push(&limit->waiting, task));
            continue;
        }
        if (limit)
            limit->spare--;
        s->spare_threads--;
        task.began = s->now;
        task.time = s->now + cost_of(s, &task).host;
        PTK_TRY(ptk_tasks_push(&s->running, task));
    }
    return PTK_OK;
}

static ptk_status finish(scheduler *s, const ptk_task *task)
{
    const ptk_task_cost cost = cost_of(s, task);
    ptk_usage *usage = &s->outcome->by_vertex[task->algorithm];
    *usage = (ptk_usage){usage->runs + 1, usage->host + cost.host, usage->device + cost.device};
    instances *limit = s->algorithms[task->algorithm].limit;
    if (limit)
        limit->spare++;
    if (limit && limit->waiting.count > 0)
        PTK_TRY(ptk_tasks_push(&s->ready, ptk_tasks_pop(&limit->waiting)));
    s->slots[task->slot].active--;
    ptk_logic_finish(&s->logic, &s->slots[task->slot].event, task->algorithm);
    return take_ready(s, task->slot);
}

static ptk_status retire(scheduler *s, ptk_task task)
{
    const bool is_last_phase = task.is_on_device || !s->algorithms[task.algorithm].is_offloaded;
    if (s->scenario->mode == PTK_BLOCKING_OFFLOAD ? is_last_phase : !task.is_on_device) {
        s->spare_threads++;
        PTK_TRY(report(s, PTK_ON_THREAD, task.event, task.began, task.algorithm));
    }
    if (task.is_on_device) {
        s->spare_lanes++;
        PTK_TRY(report(s, PTK_ON_LANE, task.event, s->now - cost_of(s, &task).device, task.algorithm));
    }
    return is_last_phase ? finish(s, &task) : ptk_tasks_push(&s->queued, task);
}

static ptk_status run(scheduler *s)
{
    for (;;) {
        PTK_TRY(admit_events(s));
        PTK_TRY(start_on_lanes(s));
        PTK_TRY(start_on_threads(s));
        if (s->running.count == 0)
            return PTK_OK;
        s->now = s->running.list[0].time;
        while (s->running.count > 0 && s->running.list[0].time == s->now)
            PTK_TRY(retire(s, ptk_tasks_pop(&s->running)));
    }
}

static ptk_status prepare_and_run(scheduler *s, const bool *offloaded)
{
    ptk_outcome *out = s->outcome;
    PTK_TRY(PTK_ALLOCATE(out->by_vertex, s->workflow->count));
    PTK_TRY(prepare_algorithms(s, offloaded));
    PTK_TRY(prepare_slots(s));
    PTK_TRY(ptk_logic_start(&s->logic, s->workflow, s->scenario));
    PTK_TRY(run(s));
    out->makespan = s->now;
    for (const ptk_usage *own = out->by_vertex; own < out->by_vertex + s->workflow->count; own++)
        out->total =
            (ptk_usage){out->total.runs + own->runs, out->total.host + own->host, out->total.device + own->device};
    return PTK_OK;
}

ptk_status ptk_schedule_events(const ptk_workflow *workflow, const ptk_scenario *scenario, const bool *offloaded,
                               const ptk_watcher *watcher, ptk_outcome *out)
{
    *out = (ptk_outcome){0};
    scheduler s = {workflow,
                   scenario,
                   watcher,
                   out,
                   .spare_threads = scenario->threads,
                   .spare_lanes = scenario->lanes ? scenario->lanes : INT64_MAX};
    const ptk_status status = prepare_and_run(&s, offloaded);
    for (int v = 0; s.limits && v <= workflow->count; v++)
        free(s.limits[v].waiting.list);
    ptk_logic_release(&s.logic);
    void *arrays[] = {s.algorithms, s.costs, s.limits,     s.slots,       s.free_slots,
                      s.missing,    s.marks, s.ready.list, s.queued.list, s.running.list};
    for (int a = 0; a < PTK_COUNT(arrays); a++)
        free(arrays[a]);
    return status;
}
