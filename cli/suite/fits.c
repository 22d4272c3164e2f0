#include "cli/suite/fits.h"

#include "cli/fitting.h"
#include "cli/output.h"

#include <inttypes.h>

typedef struct fit_work {
    fitting fitting;
    int64_t events, digis;
} fit_work;

static ptk_status fit_events(void *state)
{
    fit_work *work = state;
    return ptk_streams_run(&work->fitting.streams, 0, work->events, NULL, &work->digis);
}

static ptk_status time_fit(const context *c, const ptk_calorimeter_kind *kind, const suite_size *size, fit_work *work,
                           json_t **rows)
{
    fit_request asked = default_fit_request;
    asked.channels = size->fit_channels;
    tell("%s, %" PRId64 " toy events", kind->name, work->events);
    PTK_TRY(open_fitting(c, kind, &asked, 0, ptk_default_toy_calorimeter.events, &work->fitting));
    /* Before any other stream has a queue, so that this one is sure to have run the kernel. */
    ptk_calorimeter *calorimeter = work->fitting.streams.groups[0].calorimeter;
    ptk_queue *queue = calorimeter->idle->queue;
    PTK_TRY(fit_events(work));
    json_t *row = start_row(c, "workload", json_sprintf("%s hlt", kind->name),
                            json_sprintf("%" PRId64 " x %" PRId64, work->events, calorimeter->channels));
    const ptk_status status = measure_workload(c, (timed_work){fit_events, work, queue, NULL},
                                               size->workload_seconds / 2, work->events, &row);
    ptk_json_append(rows, row);
    return status;
}

ptk_status time_fits(const context *c, const suite_size *size, json_t **rows)
{
    for (const ptk_calorimeter_kind *const *kind = (const ptk_calorimeter_kind *[]){&ptk_ecal, &ptk_hcal, NULL}; *kind;
         kind++) {
        fit_work work = {.events = size->fit_events};
        const ptk_status status = time_fit(c, *kind, size, &work, rows);
        close_fitting(&work.fitting);
        PTK_TRY(status);
    }
    return PTK_OK;
}
