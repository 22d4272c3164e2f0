#include "mlperf/benchmark.h"

#include <float.h>
#include <string.h>

const ptk_benchmark ptk_cosmoflow_benchmark = {"cosmoflow", "eval_error", DBL_MIN, 0.124, 10};
const ptk_benchmark ptk_deepcam_benchmark = {"deepcam", "eval_accuracy", 0.82, 1, 5};

const ptk_benchmark *ptk_find_benchmark(const char *name)
{
    if (name && strcmp(name, ptk_cosmoflow_benchmark.name) == 0)
        return &ptk_cosmoflow_benchmark;
    return name && strcmp(name, ptk_deepcam_benchmark.name) == 0 ? &ptk_deepcam_benchmark : NULL;
}

bool ptk_has_met_target(const ptk_mllog *log, const ptk_benchmark *benchmark)
{
    const json_t *events = ptk_mllog_events(log, benchmark->quality_key);
    for (size_t e = 0; e < json_array_size(events); e++) {
        const double quality = ptk_event_number(json_array_get(events, e), "value");
        if (quality >= benchmark->least_quality && quality <= benchmark->most_quality)
            return true;
    }
    return false;
}
