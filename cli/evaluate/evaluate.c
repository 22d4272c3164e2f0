#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/data_options.h"
#include "cli/evaluate/report.h"
#include "cli/evaluate/source.h"
#include "cli/job.h"
#include "cli/output.h"
#include "io/file.h"
#include "train/history.h"

#include <stdio.h>
#include <string.h>

enum { FORMAT_VERSION = 1, MAX_SOURCES = MAX_WORDS, MAX_LABEL_BYTES = 255 };
enum { HTML, JSON, CSV, OUTPUTS };
static const char *const OUTPUT_NAMES[OUTPUTS] = {"report.html", "report.json", "report.csv"};

typedef struct request {
    word_list models, predictions, labels, runs;
    reconstruction_request work;
    int detector;
    const char *out;
    bool force;
} request;

typedef struct job {
    const request *asked;
    int count;
    source sources[MAX_SOURCES];
    json_t *results, *training; /* the first rank's */
} job;

static ptk_status check_request(const request *asked)
{
    const int sources = asked->models.count + asked->predictions.count;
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

static const char *last_name_of(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (at[0] == '/' && at[1] && at[1] != '/')
            name = at + 1;
    return name;
}

static json_t *label_source(const job *j, int index)
{
    if (j->asked->labels.count > 0)
        return ptk_json_name(j->asked->labels.words[index]);
    if (j->count == 1)
        return json_string("MLPF");
    const char *path = j->sources[index].path;
    for (int other = 0; other < j->count; other++)
        if (other != index && strcmp(last_name_of(path), last_name_of(j->sources[other].path)) == 0)
            return ptk_json_name(path + ptk_max(0, (int64_t)strlen(path) - MAX_LABEL_BYTES));
    return ptk_json_name(last_name_of(path));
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
    const request *asked = j->asked;
    reconstruction_request work = asked->work;
    for (int m = 0; m < asked->models.count; m++) {
        work.model = asked->models.words[m];
        PTK_TRY(open_model_source(c, &work, &j->sources[j->count++]));
    }
    for (int p = 0; p < asked->predictions.count; p++)
        PTK_TRY(open_stored_source(asked->predictions.words[p], asked->detector, &j->sources[j->count++]));
    return check_detectors(j);
}

static bool is_toy_run(const json_t *description)
{
    const char *dataset = json_string_value(json_object_get(json_object_get(description, "data"), "name"));
    return dataset && ptk_is_toy_name(dataset);
}

/* Takes over `label`. */
static ptk_status add_history(job *j, const char *folder, json_t *label, bool is_required)
{
    json_t *curves, *description = NULL;
    ptk_status status = ptk_read_history(folder, &curves);
    if (status == PTK_OK && curves)
        status = ptk_run_read_description(folder, &description);
    if (status == PTK_OK && curves)
        ptk_json_append(&j->training, json_pack("{s:O, s:b, s:O}", "label", label, "is_toy", is_toy_run(description),
                                                "curves", curves));
    else if (status == PTK_OK && is_required)
        status = ptk_fail(PTK_ERR_INPUT, "%s has no " PTK_RUN_METRICS ". Name a folder that `train` wrote", folder);
    json_decref(description);
    json_decref(curves);
    json_decref(label);
    return status;
}

static ptk_path run_of(const job *j, int model)
{
    return ptk_run_folder_of(j->sources[model].work.weights.text);
}

static bool is_first_of_its_run(const job *j, int model)
{
    for (int other = 0; other < model; other++)
        if (ptk_is_same_file(run_of(j, other).text, run_of(j, model).text))
            return false;
    return true;
}

/* What can fail on the first rank alone, before the long work. */
static ptk_status prepare_report(const context *c, job *j)
{
    const request *asked = j->asked;
    for (int m = 0; m < asked->models.count; m++)
        if (is_first_of_its_run(j, m))
            PTK_TRY(add_history(j, run_of(j, m).text, label_source(j, m), false));
    for (int r = 0; r < asked->runs.count; r++)
        PTK_TRY(add_history(j, asked->runs.words[r], ptk_json_name(asked->runs.words[r]), true));
    for (int o = 0; o < OUTPUTS; o++) {
        const ptk_path path = ptk_run_path(asked->out, OUTPUT_NAMES[o]);
        PTK_TRY(prepare_output_file(path.text, asked->force, ""));
        PTK_TRY(ptk_check_can_create(path.text));
    }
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

static ptk_status save_rendered(const job *j, int output, void (*render)(ptk_byte_buffer *, const json_t *),
                                const json_t *report)
{
    ptk_byte_buffer text = {0};
    render(&text, report);
    const ptk_status status = ptk_byte_buffer_save(&text, ptk_run_path(j->asked->out, OUTPUT_NAMES[output]).text);
    ptk_byte_buffer_release(&text);
    return status;
}

static ptk_status publish(const context *c, const job *j, const json_t *report)
{
    PTK_TRY(ptk_json_save(ptk_run_path(j->asked->out, OUTPUT_NAMES[JSON]).text, report));
    PTK_TRY(save_rendered(j, CSV, render_csv, report));
    PTK_TRY(save_rendered(j, HTML, render_page, report));
    PTK_TRY(print_summary(report, c->json));
    const json_t *warnings = json_object_get(report, "warnings");
    for (size_t w = 0; w < json_array_size(warnings); w++)
        tell("warning: %s", json_string_value(json_array_get(warnings, w)));
    tell("wrote %s", ptk_run_path(j->asked->out, OUTPUT_NAMES[HTML]).text);
    return PTK_OK;
}

static ptk_status write_report(const context *c, const job *j)
{
    const bool same_events = have_same_events(j->results);
    json_t *report =
        json_pack("{s:i, s:O*, s:b, s:o, s:O, s:O}", "format_version", FORMAT_VERSION, "jet_pt_response",
                  json_object_get(json_array_get(j->results, 0), "jet_pt_response"), "same_events", same_events,
                  "warnings", list_warnings(j->results, same_events), "results", j->results, "training", j->training);
    const ptk_status status = report ? publish(c, j, report) : ptk_fail(PTK_ERR_MEMORY, "cannot hold the report");
    json_decref(report);
    return status;
}

static ptk_status evaluate(context *c, job *j)
{
    PTK_TRY(ptk_crew_agree(&c->crew, open_sources(c, j)));
    PTK_TRY(check_ranks_alike(c, j));
    PTK_TRY(ptk_crew_agree(&c->crew, is_first_rank(c) ? prepare_report(c, j) : PTK_OK));
    for (int s = 0; s < j->count; s++) {
        json_t *result;
        PTK_TRY(judge_source(c, &j->sources[s], &result));
        close_source(&j->sources[s]);
        if (!result)
            continue;
        ptk_json_put(&result, "label", label_source(j, s));
        ptk_json_append(&j->results, result);
    }
    return is_first_rank(c) ? write_report(c, j) : PTK_OK;
}

ptk_status run_evaluate(context *c)
{
    request asked = {.work.events = INT64_MAX, .detector = PTK_DETECTOR_UNKNOWN};
    const option options[] = {
        {"--predictions", "FILE...", "Parquet files of predictions, ours or upstream's; a folder of them counts as one",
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
