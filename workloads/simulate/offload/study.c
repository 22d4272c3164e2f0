#include "simulate/offload/study.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <math.h>

const char *const ptk_bound_names[PTK_BOUNDS] = {"threads", "lanes", "slots", "instances"};

/* Seconds of the mean event. */
typedef struct load {
    double host, device, latency;
} load;

static double per_event(const ptk_study *s, int64_t nanoseconds)
{
    return 1e-9 * (double)nanoseconds / (double)s->scenario.events;
}

static double rate_of(double servers, double seconds)
{
    return servers > 0 && seconds > 0 ? servers / seconds : INFINITY;
}

static void bound_by_load(const ptk_scenario *s, load each, double *bounds)
{
    bounds[PTK_BOUND_THREADS] =
        rate_of((double)s->threads, each.host + (s->mode == PTK_BLOCKING_OFFLOAD ? each.device : 0));
    bounds[PTK_BOUND_LANES] = rate_of((double)s->lanes, each.device);
    bounds[PTK_BOUND_SLOTS] = rate_of((double)ptk_min(s->slots, s->events), each.latency);
}

static double busy_seconds(const ptk_study *s, int v)
{
    return per_event(s, s->outcome.by_vertex[v].host + s->outcome.by_vertex[v].device);
}

/* `seconds` has each vertex's time in the mean event. */
static double bound_by_instances(const ptk_workflow *w, const double *seconds, int *scarce)
{
    double bound = INFINITY, exclusive = 0;
    int longest_exclusive = -1;
    *scarce = -1;
    for (int v = 0; v < w->count; v++) {
        const double own = rate_of(w->vertices[v].instances, seconds[v]);
        *scarce = own < bound ? v : *scarce;
        bound = fmin(bound, own);
        if (!w->vertices[v].is_exclusive)
            continue;
        exclusive += seconds[v];
        longest_exclusive = longest_exclusive < 0 || seconds[v] > seconds[longest_exclusive] ? v : longest_exclusive;
    }
    *scarce = rate_of(1, exclusive) < bound ? longest_exclusive : *scarce;
    return fmin(bound, rate_of(1, exclusive));
}

/* With room for as many again. */
static ptk_status list_busy_seconds(const ptk_study *s, double **seconds)
{
    PTK_TRY(PTK_ALLOCATE(*seconds, 2 * s->workflow->count));
    for (int v = 0; v < s->workflow->count; v++)
        (*seconds)[v] = busy_seconds(s, v);
    return PTK_OK;
}

static ptk_status find_makespan(const ptk_workflow *w, const ptk_scenario *s, const bool *offloaded, int64_t *makespan)
{
    ptk_outcome outcome;
    const ptk_status status = ptk_schedule_events(w, s, offloaded, NULL, &outcome);
    *makespan = outcome.makespan;
    free(outcome.by_vertex);
    return status;
}

static bool do_only_conditions_differ(const ptk_workflow *w)
{
    for (const ptk_vertex *v = w->vertices; v < w->vertices + w->count; v++)
        if (v->event_count > 1 || (v->pass_rate > 0 && v->pass_rate < 1))
            return false;
    return true;
}

/* Where it can, from two events alone: the first runs the conditions, and the second stands for those that do not. */
static ptk_status find_latency(ptk_study *s)
{
    const int64_t events = s->scenario.events, every = s->scenario.conditions_every;
    const int64_t like_first = every ? ptk_ceil_div(events, every) : 1;
    ptk_scenario unlimited = s->scenario;
    unlimited.threads = INT64_MAX;
    unlimited.slots = 1;
    unlimited.lanes = 0;
    unlimited.ignores_instances = true;
    unlimited.events = do_only_conditions_differ(s->workflow) ? 1 : events;
    int64_t total, both;
    PTK_TRY(find_makespan(s->workflow, &unlimited, s->offloaded, &total));
    if (unlimited.events < events) {
        unlimited.events = 2;
        PTK_TRY(find_makespan(s->workflow, &unlimited, s->offloaded, &both));
        total = like_first * total + (events - like_first) * (both - total);
    }
    s->latency = per_event(s, total);
    return PTK_OK;
}

static load load_of(const ptk_study *s)
{
    return (load){per_event(s, s->outcome.total.host), per_event(s, s->outcome.total.device), s->latency};
}

static int find_binding(const double *bounds)
{
    int binding = 0;
    for (int b = 1; b < PTK_BOUNDS; b++) /* rounding must not decide a tie */
        binding = bounds[b] < bounds[binding] * (1 - 1e-12) ? b : binding;
    return binding;
}

static void count_offloaded(ptk_study *s)
{
    double all = 0, offloaded = 0;
    for (int v = 0; v < s->workflow->count; v++) {
        const double seconds = (double)s->outcome.by_vertex[v].runs * s->workflow->vertices[v].seconds;
        all += seconds;
        offloaded += s->offloaded[v] ? seconds : 0;
        s->offloaded_count += s->offloaded[v];
    }
    s->offloaded_share = all > 0 ? offloaded / all : 0;
}

ptk_status ptk_study_run(ptk_study *study, const ptk_workflow *workflow, const ptk_measures *measures,
                         const ptk_scenario *scenario, const ptk_watcher *watcher)
{
    *study = (ptk_study){.workflow = workflow, .scenario = *scenario};
    PTK_TRY(PTK_ALLOCATE(study->offloaded, workflow->count));
    PTK_TRY(ptk_choose_offloaded(workflow, measures, scenario, study->offloaded));
    PTK_TRY(ptk_schedule_events(workflow, scenario, study->offloaded, watcher, &study->outcome));
    count_offloaded(study);
    study->makespan_on_host = study->outcome.makespan;
    if (study->offloaded_count > 0)
        PTK_TRY(find_makespan(workflow, scenario, NULL, &study->makespan_on_host));
    PTK_TRY(find_latency(study));
    double *seconds;
    PTK_TRY(list_busy_seconds(study, &seconds));
    bound_by_load(scenario, load_of(study), study->bounds);
    study->bounds[PTK_BOUND_INSTANCES] = bound_by_instances(workflow, seconds, &study->scarce_algorithm);
    study->binding = find_binding(study->bounds);
    free(seconds);
    return PTK_OK;
}

void ptk_study_release(ptk_study *study)
{
    free(study->offloaded);
    free(study->outcome.by_vertex);
    *study = (ptk_study){0};
}

/* The latency falls by as much as the data flow's longest path does. */
static double find_gain(const ptk_study *s, double *seconds, int v, double host, double device)
{
    const ptk_workflow *w = s->workflow;
    const double before = seconds[v], path = ptk_longest_path(w, seconds, seconds + w->count);
    double bounds[PTK_BOUNDS];
    load each = load_of(s);
    seconds[v] = host + device;
    each.host += host - before;
    each.device += device;
    each.latency += ptk_longest_path(w, seconds, seconds + w->count) - path;
    bound_by_load(&s->scenario, each, bounds);
    bounds[PTK_BOUND_INSTANCES] = bound_by_instances(w, seconds, &(int){0});
    seconds[v] = before;
    return bounds[find_binding(bounds)] / s->bounds[s->binding];
}

static void weigh(const ptk_study *s, double *seconds, ptk_candidate *own)
{
    const ptk_usage *usage = &s->outcome.by_vertex[own->algorithm];
    const ptk_task_cost cost = ptk_offloaded_cost(&s->scenario, usage->host / usage->runs);
    const double runs = (double)usage->runs;
    own->gain_if_free = find_gain(s, seconds, own->algorithm, 0, 0);
    own->gain =
        s->scenario.mode == PTK_NO_OFFLOAD
            ? NAN
            : find_gain(s, seconds, own->algorithm, runs * per_event(s, cost.host), runs * per_event(s, cost.device));
}

/* Among those that gain nothing on this device, the longest would on a better one. */
static int best_first(const void *left, const void *right)
{
    const ptk_candidate *a = left, *b = right;
    const double keys[][2] = {
        {fmax(1, a->gain), fmax(1, b->gain)}, {a->gain_if_free, b->gain_if_free}, {a->seconds, b->seconds}};
    for (int k = 0; k < PTK_COUNT(keys); k++) {
        const double first = round(keys[k][0] * 1e9), second = round(keys[k][1] * 1e9);
        if (first < second || first > second)
            return first > second ? -1 : 1;
    }
    return a->algorithm - b->algorithm;
}

ptk_status ptk_study_rank(const ptk_study *study, ptk_candidate candidates[PTK_MAX_CANDIDATES], int *count)
{
    const ptk_workflow *w = study->workflow;
    double *seconds;
    PTK_TRY(list_busy_seconds(study, &seconds));
    *count = 0;
    for (int v = 0; v < w->count; v++) {
        const bool is_full = *count == PTK_MAX_CANDIDATES;
        if (!ptk_is_algorithm(&w->vertices[v]) || study->offloaded[v] ||
            seconds[v] <= (is_full ? candidates[*count - 1].seconds : 0))
            continue;
        int place = is_full ? *count - 1 : (*count)++;
        for (; place > 0 && candidates[place - 1].seconds < seconds[v]; place--)
            candidates[place] = candidates[place - 1];
        candidates[place] = (ptk_candidate){.algorithm = v, .seconds = seconds[v]};
    }
    for (int c = 0; c < *count; c++)
        weigh(study, seconds, &candidates[c]);
    qsort(candidates, (size_t)*count, sizeof *candidates, best_first);
    free(seconds);
    return PTK_OK;
}
