#include "base/memory.h"
#include "cli/data_options.h"
#include "cli/evaluate/publish.h"
#include "cli/evaluate/report.h"
#include "cli/evaluate/source.h"
#include "cli/job.h"
#include "cli/output.h"
#include "jedinet/scores.h"
#include "mlperf/models/config.h"
#include "train/run.h"

#include <stdio.h>
#include <string.h>

typedef struct job {
    const evaluation_request *asked;
    int count;
    source sources[MAX_SOURCES];
    json_t *results, *training; /* the first rank's */
} job;

static ptk_status check_request(const evaluation_request *asked)
{
    const int sources = count_sources(asked);
    const reconstruction_request *work = &asked->work;
    if (sources + asked->runs.count == 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "evaluate needs --predictions, --model with --data, or --run");
    if (asked->models.count > 0 && !work->data)
        return ptk_fail(PTK_ERR_ARGUMENT, "--model needs --data. For a run's training curves alone, give --run");
    if (asked->models.count == 0 && (work->data || work->split || work->events != INT64_MAX))
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--data, --split and --events choose events for a --model, and none is given");
    if (asked->models.count == 0 && work->int8)
        return ptk_fail(PTK_ERR_ARGUMENT, "--int8 is for a --model, and none is given");
    if (sources > MAX_SOURCES)
        return ptk_fail(PTK_ERR_ARGUMENT, "a report overlays at most %d models and predictions, not %d", MAX_SOURCES,
                        sources);
    for (int l = 0; l < asked->labels.count; l++)
        if (strlen(asked->labels.words[l]) > MAX_LABEL_BYTES)
            return ptk_fail(PTK_ERR_ARGUMENT, "--labels: name %d is longer than %d bytes", l + 1, MAX_LABEL_BYTES);
    if (asked->labels.count > 0 && asked->labels.count != sources)
        return ptk_fail(PTK_ERR_ARGUMENT, "--labels has %d names for %d models and predictions", asked->labels.count,
                        sources);
    return PTK_OK;
}

/* Classes and bins differ only between CMS and the others. */
static ptk_status check_detectors(const job *j)
{
    const source *first = j->sources;
    const ptk_detector wanted = j->asked->detector >= 0 ? j->asked->detector : first->provenance.detector;
    for (const source *own = first; own < first + j->count; own++)
        if ((own->provenance.detector == PTK_DETECTOR_CMS) != (wanted == PTK_DETECTOR_CMS))
            return ptk_fail(PTK_ERR_ARGUMENT, "%s is for %s, but %s is %s%s", own->path,
                            ptk_detector_names[own->provenance.detector],
                            j->asked->detector >= 0 ? "--detector" : first->path, j->asked->detector >= 0 ? "" : "for ",
                            ptk_detector_names[wanted]);
    return PTK_OK;
}

static ptk_status open_sources(const context *c, job *j)
{
    const evaluation_request *asked = j->asked;
    reconstruction_request work = asked->work;
    for (int m = 0; m < asked->models.count; m++) {
        work.model = asked->models.words[m];
        PTK_TRY(open_model_source(c, &work, &j->sources[j->count++]));
    }
    for (int p = 0; p < asked->predictions.count; p++)
        PTK_TRY(open_stored_source(asked->predictions.words[p], asked->detector, &j->sources[j->count++]));
    return check_detectors(j);
}

static ptk_status prepare(const context *c, job *j)
{
    const evaluation_request *asked = j->asked;
    const char *weights[MAX_SOURCES] = {0};
    for (int m = 0; m < asked->models.count; m++)
        weights[m] = j->sources[m].work.weights.text;
    PTK_TRY(prepare_report(asked, weights, "MLPF", &j->training));
    if (asked->models.count == 0)
        return PTK_OK;
    if (!asked->work.split && ptk_dataset_has_split(j->sources->work.data, "train") &&
        ptk_dataset_has_split(j->sources->work.data, "test"))
        tell("warning: this takes split train. For events that training has not seen, give --split test");
    tell_device(c->device);
    return PTK_OK;
}

static ptk_status check_ranks_alike(context *c, const job *j)
{
    json_t *identity = json_pack("{s:i}", "models and predictions", j->count);
    for (int s = 0; s < j->count; s++) {
        char name[32];
        snprintf(name, sizeof name, "source %d", s + 1);
        ptk_json_put(&identity, name, json_incref(j->sources[s].identity));
    }
    return check_same_command(c, identity, j->asked->out, j->asked->force);
}

static bool have_same_events(const json_t *results)
{
    for (size_t r = 1; r < json_array_size(results); r++)
        if (!json_equal(json_object_get(json_array_get(results, r), "fingerprint"),
                        json_object_get(json_array_get(results, 0), "fingerprint")))
            return false;
    return true;
}

static ptk_status write_report(const context *c, const job *j)
{
    const bool same_events = have_same_events(j->results);
    json_t *report =
        json_pack("{s:i, s:O*, s:b, s:o, s:O, s:O}", "format_version", REPORT_FORMAT_VERSION, "jet_pt_response",
                  json_object_get(json_array_get(j->results, 0), "jet_pt_response"), "same_events", same_events,
                  "warnings", list_warnings(j->results, same_events), "results", j->results, "training", j->training);
    return publish(c, j->asked->out, (report_forms){render_page, render_csv, print_summary}, report);
}

static ptk_status evaluate(context *c, job *j)
{
    PTK_TRY(ptk_crew_agree(&c->crew, open_sources(c, j)));
    PTK_TRY(check_ranks_alike(c, j));
    PTK_TRY(ptk_crew_agree(&c->crew, is_first_rank(c) ? prepare(c, j) : PTK_OK));
    for (int s = 0; s < j->count; s++) {
        json_t *result;
        PTK_TRY(judge_source(c, &j->sources[s], &result));
        close_source(&j->sources[s]);
        if (!result)
            continue;
        ptk_json_put(&result, "label", label_source(j->asked, s, "MLPF"));
        ptk_json_append(&j->results, result);
    }
    return is_first_rank(c) ? write_report(c, j) : PTK_OK;
}

static ptk_status refuse_other_runs(const word_list *runs)
{
    for (int r = 0; r < runs->count; r++) {
        json_t *description = NULL;
        (void)ptk_run_read_description(runs->words[r], &description);
        const int kind = ptk_find_mlperf_kind(json_string_value(json_object_get(description, "workload")));
        json_decref(description);
        if (kind >= 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "%s is a run of %s, which has no report. TensorBoard opens its curves",
                            runs->words[r], ptk_mlperf_titles[kind]);
    }
    return PTK_OK;
}

static bool is_about_jets(const evaluation_request *asked)
{
    if (asked->models.count == 0 && asked->predictions.count > 0)
        return ptk_is_jet_scores_path(asked->predictions.words[0]);
    return ptk_is_jedinet_path(asked->models.count > 0 ? asked->models.words[0] : asked->runs.words[0]);
}

ptk_status run_evaluate(context *c)
{
    evaluation_request asked = {.work.events = INT64_MAX, .detector = PTK_DETECTOR_UNKNOWN};
    const option options[] = {
        {"--predictions", "FILE...",
         "Parquet files, ours or upstream's, of which a folder counts as one; or scores of jets",
         .words = &asked.predictions},
        {"--detector", "NAME", "cms, clic or cld, for predictions that do not name theirs", .choice = &asked.detector,
         .choices = ptk_detector_names},
        {"--model", "RUN...", "runs' folders or files of weights, ours or upstream's", .words = &asked.models},
        {"--data", "D", DATA_HELP, .text = &asked.work.data},
        DATA_OPTIONS(&asked.work.data_options),
        RECONSTRUCTION_OPTIONS(&asked.work),
        {"--labels", "NAME...", "for the legends: first the models', then the predictions'", .words = &asked.labels},
        {"--run", "RUN...", "further runs, for their training curves alone", .words = &asked.runs},
        {"--out", "DIR", "the folder for report.html, report.json and report.csv", true, .text = &asked.out},
        {"--force", NULL, "replace those files", .flag = &asked.force},
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--model runs/toy --data toy:clic --split test --out report"));
    if (!c->device)
        return PTK_OK;
    PTK_TRY(check_request(&asked));
    PTK_TRY(refuse_other_runs(&asked.runs));
    if (is_about_jets(&asked))
        return evaluate_jets(c, &asked);
    job *j;
    PTK_TRY(PTK_ALLOCATE(j, 1));
    *j = (job){.asked = &asked, .results = json_array(), .training = json_array()};
    const ptk_status status = evaluate(c, j);
    for (int s = 0; s < j->count; s++)
        close_source(&j->sources[s]);
    json_decref(j->results);
    json_decref(j->training);
    free(j);
    return status;
}
