#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "calorimeter/hits.h"
#include "cli/bench/figures.h"
#include "cli/fitting.h"
#include "cli/job.h"
#include "cli/output.h"
#include "train/run.h"

#include <inttypes.h>
#include <string.h>

typedef struct request {
    fit_request fit;
    const char *out, *digis_out;
    int64_t events; /* 0 if not given */
    bool force;
} request;

typedef struct job {
    const ptk_calorimeter_kind *kind;
    const request *asked;
    char *out, *digis_out; /* this rank's */
    fitting work;
    ptk_hits hits;
    ptk_calorimeter_hit *values;
    int64_t digis;
    double seconds;
} job;

/* Among several, rank 3 writes hits.csv as hits.3.csv. */
static ptk_status prepare_own_file(const context *c, const request *asked, const char *path, char **out)
{
    const char *ending = strrchr(path, '.');
    PTK_TRY(c->crew.size > 1 ? ptk_format(out, "%.*s.%d%s", (int)(ending - path), path, c->crew.rank, ending)
                             : ptk_format(out, "%s", path));
    PTK_TRY(prepare_output_file(*out, asked->force, is_toy(&asked->fit) ? "" : asked->fit.data));
    return ptk_check_can_create(*out);
}

static ptk_status prepare_files(const context *c, job *j)
{
    const request *asked = j->asked;
    PTK_TRY(ptk_check_hits_path(asked->out));
    if (asked->digis_out && (!is_toy(&asked->fit) || !ptk_path_ends_with(asked->digis_out, ".safetensors")))
        return ptk_fail(PTK_ERR_ARGUMENT, "--save-digis needs --data toy, and a name that ends with .safetensors");
    PTK_TRY(prepare_own_file(c, asked, asked->out, &j->out));
    if (!asked->digis_out)
        return PTK_OK;
    const ptk_status status = prepare_own_file(c, asked, asked->digis_out, &j->digis_out);
    if (status != PTK_OK)
        return ptk_fail_within(status, "--save-digis");
    if (strcmp(basename(j->out), basename(j->digis_out)) == 0 &&
        ptk_is_same_file(ptk_folder_of(j->out).text, ptk_folder_of(j->digis_out).text))
        return ptk_fail(PTK_ERR_ARGUMENT, "--save-digis and --out are both %s", j->out);
    return PTK_OK;
}

static int64_t share_start(const context *c, int64_t events, int later_ranks)
{
    return events * (c->crew.rank + later_ranks) / c->crew.size;
}

/* Each rank has a run of the events. It makes only those of a toy, and reads all of a file. */
static ptk_status prepare(const context *c, job *j)
{
    const request *asked = j->asked;
    PTK_TRY(require_fp32(c, "the calorimeter fits need"));
    PTK_TRY(prepare_files(c, j));
    const int64_t toy_events = asked->events ? asked->events : ptk_default_toy_calorimeter.events;
    const int64_t first_toy = share_start(c, toy_events, 0);
    PTK_TRY(open_fitting(c, j->kind, &asked->fit, first_toy, share_start(c, toy_events, 1) - first_toy, &j->work));

    const ptk_digis *d = &j->work.digis;
    j->hits = (ptk_hits){d, 0, d->events, NULL, asked->fit.configuration, asked->fit.has_errors, first_toy};
    if (!is_toy(&asked->fit)) {
        if (asked->events && !d->offsets)
            return ptk_fail(PTK_ERR_ARGUMENT, "%s has no event_offsets, so --events cannot count in it",
                            asked->fit.data);
        const int64_t events = asked->events ? ptk_min(asked->events, d->events) : d->events;
        j->hits.first_event = share_start(c, events, 0);
        j->hits.events = share_start(c, events, 1) - j->hits.first_event;
        j->hits.events_before = 0;
    }
    return PTK_ALLOCATE(j->values, ptk_event_start(d, j->hits.first_event + j->hits.events) -
                                       ptk_event_start(d, j->hits.first_event));
}

static ptk_status save_digis(const job *j)
{
    const ptk_safetensors *file = j->work.file;
    json_t *metadata = json_pack("{s:s, s:s}", "data", "toy", "format_version", "1");
    const ptk_status status =
        ptk_safetensors_save(j->digis_out, ptk_safetensors_at(file, 0), ptk_safetensors_count(file), metadata);
    json_decref(metadata);
    return status;
}

static ptk_status fit_own_events(job *j)
{
    const double start = ptk_seconds();
    PTK_TRY(ptk_streams_run(&j->work.streams, j->hits.first_event, j->hits.events, j->values, &j->digis));
    j->seconds = ptk_seconds() - start;
    j->hits.values = j->values;
    PTK_TRY(ptk_save_hits(j->out, &j->hits));
    return j->digis_out ? save_digis(j) : PTK_OK;
}

static ptk_status report(const context *c, const job *j)
{
    int64_t failed = 0, first_failed = 0;
    for (int64_t digi = j->digis - 1; digi >= 0; digi--) {
        failed += j->values[digi].path == PTK_PATH_FAILED;
        first_failed = j->values[digi].path == PTK_PATH_FAILED ? digi : first_failed;
    }
    const ptk_digis *d = &j->work.digis;
    if (d->offsets)
        tell("wrote %" PRId64 " hits of %" PRId64 " %sevents to %s", j->digis, j->hits.events,
             is_toy(&j->asked->fit) ? "toy " : "", j->out);
    else
        tell("wrote %" PRId64 " hits to %s", j->digis, j->out);
    if (failed)
        tell("warning: %" PRId64 " fits overflowed or had a covariance that is not positive definite, and have the "
             "path %d. Check the conditions, as of channel %" PRId32,
             failed, PTK_PATH_FAILED, d->channels[ptk_event_start(d, j->hits.first_event) + first_failed]);
    if (!c->json)
        return PTK_OK;
    return print_result(c,
                        json_pack("{s:i, s:o, s:I, s:I, s:I, s:I, s:o}", "rank", c->crew.rank, "out",
                                  ptk_json_name(j->out), "events", (json_int_t)j->hits.events, "events_beside_on_cpu",
                                  (json_int_t)j->work.streams.groups[1].events, "digis", (json_int_t)j->digis, "failed",
                                  (json_int_t)failed, "seconds", rounded(j->seconds)));
}

/* The ranks only make sure that all can start. */
static ptk_status fit(context *c, job *j)
{
    PTK_TRY(ptk_crew_agree(&c->crew, prepare(c, j)));
    json_t *identity = describe_fit_request(j->kind, &j->asked->fit);
    ptk_json_put(&identity, "--events", json_integer(j->asked->events));
    ptk_json_put(&identity, "digis", json_integer(is_toy(&j->asked->fit) ? 0 : j->work.digis.count));
    PTK_TRY(check_same_command(c, identity, j->asked->out, j->asked->force));
    if (is_first_rank(c))
        tell_device(c->device);
    PTK_TRY(fit_own_events(j));
    return report(c, j);
}

ptk_status run_fit(context *c)
{
    static const char *const DETECTORS[] = {"ecal", "hcal", NULL};
    const char *detector = NULL;
    request asked = {.fit = default_fit_request};
    const option options[] = {
        {"DETECTOR", NULL, "ecal or hcal", true, .text = &detector, .choices = DETECTORS},
        {"--data", "D", "a safetensors file of digis and conditions, or toy", true, .text = &asked.fit.data},
        {"--out", "FILE", "the hits, as .safetensors or .csv", true, .text = &asked.out},
        {"--events", "N", "the first so many; by default all of a file, or 16 of the toy", .integer = &asked.events,
         .min = 1, .max = 1e9},
        FITTING_OPTIONS(&asked.fit),
        {"--save-digis", "FILE", "also write the toy's digis, conditions and true amplitudes",
         .text = &asked.digis_out},
        {"--force", NULL, "replace the files", .flag = &asked.force},
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "hcal --data toy --configuration cctime --out hits.csv"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(check_workload(detector, DETECTORS));
    job j = {.kind = ptk_find_calorimeter(detector), .asked = &asked};
    const ptk_status status = fit(c, &j);
    close_fitting(&j.work);
    free(j.values);
    free(j.out);
    free(j.digis_out);
    return status;
}
