#include "mlperf/score.h"

#include <math.h>
#include <string.h>

#define MS_PER_MINUTE 60000.0

#define find_fault(faults, ...) json_array_append_new(faults, ptk_json_text(__VA_ARGS__))

static bool differ(double a, double b)
{
    return a != b && !(isnan(a) && isnan(b));
}

static void check_runs_are_alike(const ptk_logged_run *runs, int count, json_t *faults)
{
    for (const ptk_logged_run *own = runs + 1; own < runs + count; own++) {
        const char *what =
            own->benchmark != runs->benchmark            ? "benchmark"
            : strcmp(own->division, runs->division) != 0 ? "division"
            : differ(own->batch, runs->batch)            ? "global batch"
            : differ(own->nodes, runs->nodes) || differ(own->accelerators_per_node, runs->accelerators_per_node)
                ? "size of system"
                : NULL;
        if (what)
            find_fault(faults, "%s has another %s than %s", own->name, what, runs->name);
    }
}

static void check_runs_are_apart(const ptk_logged_run *runs, int count, bool needs_own_seed, json_t *faults)
{
    for (const ptk_logged_run *own = runs; own < runs + count; own++) {
        const ptk_logged_run *other = runs;
        while (other < own && !(needs_own_seed && own->seed == other->seed) &&
               !(own->start_ms == other->start_ms && own->stop_ms == other->stop_ms && own->quality == other->quality))
            other++;
        if (other < own)
            find_fault(faults, "%s %s %s", own->name,
                       needs_own_seed && own->seed == other->seed ? "has the seed of" : "is the same run as",
                       other->name);
    }
}

static double time_of(const ptk_logged_run *run)
{
    return run->has_converged ? run->stop_ms - run->start_ms : INFINITY;
}

ptk_time_to_train ptk_score_time(const ptk_logged_run *runs, int count, json_t *faults)
{
    ptk_time_to_train result = {0};
    int missed = 0;
    check_runs_are_alike(runs, count, faults);
    check_runs_are_apart(runs, count, false, faults);
    if (count != runs->benchmark->runs)
        find_fault(faults, "%s needs %d runs, and this set has %d", runs->benchmark->name, runs->benchmark->runs,
                   count);
    for (int r = 0; r < count; r++) {
        missed += !runs[r].has_converged;
        result.fastest = time_of(&runs[r]) < time_of(&runs[result.fastest]) ? r : result.fastest;
        result.slowest = time_of(&runs[r]) >= time_of(&runs[result.slowest]) ? r : result.slowest;
    }
    if (missed > 1)
        find_fault(faults, "%d runs have missed the target or have not stopped, and only one may", missed);
    if (json_array_size(faults) > 0)
        return (ptk_time_to_train){NAN, NAN, NAN, -1, -1};
    for (int r = 0; r < count; r++) {
        if (r == result.fastest || r == result.slowest)
            continue;
        result.minutes += time_of(&runs[r]) / MS_PER_MINUTE / (count - 2);
        result.staging_minutes += runs[r].staging_ms / MS_PER_MINUTE / (count - 2);
        result.epochs += (double)runs[r].epochs / (count - 2);
    }
    return result;
}

ptk_throughput ptk_score_throughput(const ptk_logged_run *runs, int count, json_t *faults)
{
    const double scale = runs->nodes * (runs->accelerators_per_node == 0 ? 1 : runs->accelerators_per_node);
    ptk_throughput result = {.scale = scale, .units = scale * count};
    double first = INFINITY, last = -INFINITY;
    check_runs_are_alike(runs, count, faults);
    check_runs_are_apart(runs, count, true, faults);
    for (const ptk_logged_run *own = runs; own < runs + count; own++) {
        result.models += own->has_converged;
        first = own->has_converged ? fmin(first, own->start_ms) : first;
        last = own->has_converged ? fmax(last, own->stop_ms) : last;
        for (const ptk_logged_run *other = runs; other < runs + count; other++)
            result.are_apart |= own->start_ms > other->stop_ms;
    }
    if (result.models < runs->benchmark->runs)
        find_fault(faults, "%s needs at least %d runs that converge, and this set has %d", runs->benchmark->name,
                   runs->benchmark->runs, result.models);
    result.minutes = json_array_size(faults) > 0 ? NAN : (last - first) / MS_PER_MINUTE;
    return result;
}
