#include "simulate/offload/scenario.h"

#include "base/memory.h"
#include "base/random.h"
#include "simulate/offload/names.h"

#include <inttypes.h>
#include <math.h>

const char *const ptk_offload_mode_names[] = {"none", "blocking", "async", NULL};
const ptk_scenario ptk_default_scenario = {.threads = 1, .slots = 1, .events = 1, .fraction = 1, .speedup = 1};

const char *const ptk_node_preset_names[] = {"summit", "sierra", "perlmutter", "aurora", NULL};
const ptk_node_preset ptk_node_presets[] = {{42, 6, 50e9}, {40, 4, 75e9}, {64, 4, 32e9}, {102, 6, 64e9}};

/* Shares and factors count to nine decimals, exactly. In binary, 0.29 of 100 would round down to 28. */
enum { BILLION = 1000000000 };
__extension__ typedef __int128 wide;

static wide in_billionths(double value)
{
    return llround(value * BILLION);
}

int64_t ptk_to_nanoseconds(double seconds)
{
    return (int64_t)floor(seconds * 1e9 + 0.5);
}

static int64_t time_to_move(double bytes, double rate)
{
    return rate > 0 ? ptk_to_nanoseconds(fmin(bytes / rate, 1e9)) : 0;
}

ptk_task_cost ptk_offloaded_cost(const ptk_scenario *scenario, int64_t nanoseconds)
{
    const ptk_scenario *s = scenario;
    const int64_t moved = (int64_t)(nanoseconds * in_billionths(s->fraction) / BILLION);
    const int64_t on_device = (int64_t)((wide)moved * BILLION / in_billionths(s->speedup));
    return (ptk_task_cost){nanoseconds - moved + time_to_move(s->bytes, s->conversion_rate),
                           ptk_to_nanoseconds(s->latency) + time_to_move(s->bytes, s->bandwidth) + on_device};
}

static ptk_status keep_critical(const ptk_workflow *w, const ptk_measures *measures, bool *offloaded)
{
    bool *is_critical;
    PTK_TRY(PTK_ALLOCATE(is_critical, w->count));
    for (int p = 0; p < measures->path_length; p++)
        is_critical[measures->path[p]] = true;
    for (int v = 0; v < w->count; v++)
        offloaded[v] &= is_critical[v];
    free(is_critical);
    return PTK_OK;
}

/* With one seed, a larger count keeps those of a smaller. */
static ptk_status keep_at_random(const ptk_workflow *w, const ptk_scenario *s, bool *offloaded)
{
    int64_t candidates = 0;
    for (int v = 0; v < w->count; v++)
        candidates += offloaded[v];
    if (s->random_count > candidates)
        return ptk_fail(PTK_ERR_ARGUMENT, "%" PRId64 " algorithms cannot be drawn from %" PRId64, s->random_count,
                        candidates);
    const uint64_t key = ptk_mix_text((uint64_t)s->seed, "offloaded");
    for (int v = 0, place = 0; v < w->count; v++)
        if (offloaded[v])
            offloaded[v] = ptk_permute(key, (uint64_t)candidates, (uint64_t)place++) < (uint64_t)s->random_count;
    return PTK_OK;
}

/* Conditions are no part of a usual event, so they are offloaded only by name. */
static bool is_regular(const ptk_vertex *vertex)
{
    return ptk_is_algorithm(vertex) && vertex->demand != PTK_RUNS_FOR_CONDITIONS;
}

ptk_status ptk_choose_offloaded(const ptk_workflow *workflow, const ptk_measures *measures,
                                const ptk_scenario *scenario, bool *offloaded)
{
    if (scenario->algorithms)
        PTK_TRY(ptk_mark_algorithms(workflow, scenario->algorithms, offloaded));
    wide work = 0;
    for (int v = 0; v < workflow->count; v++)
        work += is_regular(&workflow->vertices[v]) ? ptk_to_nanoseconds(workflow->vertices[v].seconds) : 0;
    for (int v = 0; v < workflow->count; v++) {
        const ptk_vertex *vertex = &workflow->vertices[v];
        const bool is_large =
            (wide)ptk_to_nanoseconds(vertex->seconds) * BILLION >= in_billionths(scenario->min_share) * work;
        offloaded[v] =
            scenario->mode != PTK_NO_OFFLOAD && is_large && (scenario->algorithms ? offloaded[v] : is_regular(vertex));
    }
    if (scenario->only_critical)
        PTK_TRY(keep_critical(workflow, measures, offloaded));
    const bool draws = scenario->mode != PTK_NO_OFFLOAD && scenario->random_count > 0;
    return draws ? keep_at_random(workflow, scenario, offloaded) : PTK_OK;
}
