#include "mlperf/run.h"

#include <math.h>
#include <stdio.h>

static double first_value(const ptk_mllog *log, const char *key)
{
    return ptk_event_number(ptk_mllog_first(log, key), "value");
}

/* Some count from 0 and some from 1. */
static int count_epochs(const ptk_mllog *log)
{
    const json_t *epochs = ptk_mllog_events(log, "epoch_start"), *blocks = ptk_mllog_events(log, "block_start");
    const json_t *events = epochs ? epochs : blocks;
    double first = NAN, last = NAN;
    for (size_t e = 0; e < json_array_size(events); e++) {
        const json_t *metadata = json_object_get(json_array_get(events, e), "metadata");
        const double number = ptk_event_number(metadata, epochs ? "epoch_num" : "first_epoch_num");
        first = fmin(first, number);
        last = fmax(last, epochs ? number : number + ptk_event_number(metadata, "epoch_count") - 1);
    }
    return last - first >= 0 && last - first < 1e9 ? (int)(last - first) + 1 : (int)json_array_size(events);
}

ptk_status ptk_summarise_log(const ptk_mllog *log, const char *name, ptk_logged_run *out)
{
    const char *benchmark = json_string_value(ptk_mllog_value(log, "submission_benchmark"));
    const char *division = json_string_value(ptk_mllog_value(log, "submission_division"));
    *out = (ptk_logged_run){
        .name = name,
        .benchmark = ptk_find_benchmark(benchmark),
        .batch = first_value(log, "global_batch_size"),
        .seed = first_value(log, "seed"),
        .nodes = first_value(log, "number_of_nodes"),
        .accelerators_per_node = first_value(log, "accelerators_per_node"),
        .start_ms = ptk_first_time(log, "run_start"),
        .stop_ms = ptk_last_time(log, "run_stop"),
        .staging_ms = ptk_last_time(log, "staging_stop") - ptk_first_time(log, "staging_start"),
        .epochs = count_epochs(log),
    };
    if (!out->benchmark)
        return ptk_fail(PTK_ERR_INPUT, "%s: its submission_benchmark is %s, expected cosmoflow or deepcam", name,
                        benchmark ? benchmark : "missing");
    if (out->stop_ms < out->start_ms)
        return ptk_fail(PTK_ERR_INPUT, "%s, line %.0f: run_stop is earlier than run_start", name,
                        ptk_event_number(ptk_mllog_last(log, "run_stop"), "line"));
    if (ptk_event_number(ptk_mllog_last(log, "run_start"), "line") >
        ptk_event_number(ptk_mllog_first(log, "run_stop"), "line"))
        return ptk_fail(PTK_ERR_INPUT, "%s, line %.0f: a second run starts. Give each its own file", name,
                        ptk_event_number(ptk_mllog_last(log, "run_start"), "line"));
    snprintf(out->division, sizeof out->division, "%s", division ? division : "");
    out->quality = ptk_event_number(ptk_mllog_last(log, out->benchmark->quality_key), "value");
    out->has_converged = !isnan(out->stop_ms - out->start_ms) && ptk_has_met_target(log, out->benchmark);
    return PTK_OK;
}
