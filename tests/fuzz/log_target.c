#include "mlperf/compliance.h"
#include "mlperf/score.h"
#include "targets.h"

ptk_status fuzz_log(ptk_bytes input)
{
    ptk_mllog log;
    ptk_logged_run run;
    ptk_status status = ptk_mllog_read(fuzz_as_file(input), &log);
    if (status == PTK_OK)
        status = ptk_summarise_log(&log, "log", &run);
    if (status == PTK_OK) {
        json_t *faults = ptk_list_unmet_demands(&log, run.benchmark);
        ptk_score_time(&run, 1, faults);
        ptk_score_throughput(&run, 1, faults);
        json_decref(faults);
    }
    ptk_mllog_release(&log);
    return status;
}
