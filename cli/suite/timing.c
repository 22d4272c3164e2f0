#include "cli/suite/timing.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "cli/bench/figures.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LEAST_SAMPLES = 3, MOST_SAMPLES = 21 };

static ptk_status time_runs(timed_work work, int64_t runs, double *seconds)
{
    if (work.crew)
        PTK_TRY(ptk_barrier(work.crew->comm));
    const double start = ptk_seconds();
    for (int64_t run = 0; run < runs; run++)
        PTK_TRY(work.run(work.state));
    PTK_TRY(ptk_queue_sync(work.queue));
    *seconds = (ptk_seconds() - start) / (double)runs;
    return work.crew ? ptk_crew_reduce(work.crew, seconds, 1, PTK_MAXIMUM) : PTK_OK;
}

timing summarise_times(double *ms, int count)
{
    timing t = {.median_ms = median(ms, count), .samples = count};
    t.error_ms = error_of_median(ms, count);
    t.min_ms = ms[0];
    t.lower_ms = ms[count / 4];
    t.upper_ms = ms[count - 1 - count / 4];
    return t;
}

/* Short work runs many times in a sample, so that neither the clock nor the wait for the device counts. */
ptk_status time_work(timed_work work, double seconds, timing *out)
{
    double once, ms[MOST_SAMPLES];
    PTK_TRY(ptk_queue_sync(work.queue));
    PTK_TRY(time_runs(work, 1, &once));
    const double affordable = seconds / fmax(once, 1e-7);
    const int samples = (int)fmax(LEAST_SAMPLES, fmin(MOST_SAMPLES, affordable));
    const int64_t runs = (int64_t)fmax(1, affordable / samples);
    for (int s = 0; s < samples; s++) {
        PTK_TRY(time_runs(work, runs, &ms[s]));
        ms[s] *= 1e3;
    }
    *out = summarise_times(ms, samples);
    out->runs = 1 + samples * runs;
    return PTK_OK;
}

void put_timing(json_t **row, const timing *t)
{
    ptk_json_put(row, "median_ms", rounded(t->median_ms));
    ptk_json_put(row, "error_ms", rounded(t->error_ms));
    ptk_json_put(row, "min_ms", rounded(t->min_ms));
    ptk_json_put(row, "lower_quartile_ms", rounded(t->lower_ms));
    ptk_json_put(row, "upper_quartile_ms", rounded(t->upper_ms));
    ptk_json_put(row, "samples", json_integer(t->samples));
}

json_t *take_kernel_kinds(ptk_queue *queue)
{
    static const char *const NAMES[PTK_KERNEL_KINDS] = {[PTK_RAN_LIBRARY] = "library",
                                                        [PTK_RAN_TILE] = "tile",
                                                        [PTK_RAN_GROUP] = "group",
                                                        [PTK_RAN_VECTOR] = "vector",
                                                        [PTK_RAN_ITEM] = "item"};
    const unsigned kinds = ptk_queue_take_kinds(queue);
    char text[64] = "";
    for (int kind = 0; kind < PTK_COUNT(NAMES); kind++)
        if (kinds >> kind & 1)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s%s", *text ? "+" : "", NAMES[kind]);
    return json_string(*text ? text : "none");
}
