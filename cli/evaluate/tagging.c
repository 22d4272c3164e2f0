/* `evaluate` for JEDI-net: from scores to the report's JSON, which docs/jedinet.md describes. */
#include "cli/tagging.h"
#include "cli/evaluate/chart.h"
#include "cli/evaluate/publish.h"
#include "cli/evaluate/report.h"
#include "cli/job.h"
#include "cli/output.h"
#include "jedinet/roc.h"

#include <string.h>

#define USUAL_LABEL "JEDI-net"

typedef struct job {
    const evaluation_request *asked;
    tagging models[MAX_SOURCES];
    ptk_jet_scores scores[MAX_SOURCES];
    json_t *results, *training, *warnings;
} job;

static json_t *describe_class(const ptk_jet_scores *scores, int number, const ptk_roc *roc)
{
    json_t *points = json_array(), *taken_for = json_array();
    int64_t counts[PTK_MOST_JET_CLASSES] = {0};
    for (const struct ptk_roc_point *p = roc->points; p < roc->points + roc->count; p++)
        ptk_json_append(&points, json_pack("[f, f]", p->efficiency, p->mistag_rate));
    for (int64_t jet = 0; jet < scores->jets; jet++)
        if (scores->labels[jet] == number)
            counts[ptk_predicted_class(scores, jet)]++;
    for (int other = 0; other < scores->classes; other++)
        ptk_json_append(&taken_for, json_integer(counts[other]));
    return json_pack("{s:s, s:I, s:o, s:o, s:o, s:o}", "name", ptk_name_jet_class(scores->classes, number).text, "jets",
                     (json_int_t)roc->signal, "auc", ptk_json_number(roc->area), "auc_error",
                     ptk_json_number(roc->area_error), "taken_for", taken_for, "roc", points);
}

static ptk_status add_result(job *j, int index)
{
    const ptk_jet_scores *scores = &j->scores[index];
    json_t *result = json_pack(
        "{s:o, s:o, s:o, s:b, s:I, s:f, s:{}, s:[]}", "label", label_source(j->asked, index, USUAL_LABEL), "source",
        ptk_json_name(path_of_source(j->asked, index)), "dataset", ptk_json_name(scores->dataset), "is_toy",
        scores->is_toy, "jets", (json_int_t)scores->jets, "accuracy", ptk_jet_accuracy(scores), "auc", "classes");
    ptk_json_append(&j->results, result);
    for (int number = 0; j->results && number < scores->classes; number++) {
        ptk_roc roc;
        const ptk_class_name name = ptk_name_jet_class(scores->classes, number);
        PTK_TRY(ptk_measure_roc(scores, number, &roc));
        if (json_array_append_new(json_object_get(result, "classes"), describe_class(scores, number, &roc)) != 0 ||
            json_object_set_new(json_object_get(result, "auc"), name.text, ptk_json_number(roc.area)) != 0)
            return ptk_fail(PTK_ERR_MEMORY, "cannot hold the report");
        if (isnan(roc.area))
            ptk_json_append(&j->warnings,
                            json_sprintf("%s has %s %s jets, so that class has no curve.", text_in(result, "source"),
                                         roc.signal ? "only" : "no", name.text));
    }
    return PTK_OK;
}

static bool have_same_jets(const ptk_jet_scores *a, const ptk_jet_scores *b)
{
    return a->jets == b->jets && memcmp(a->labels, b->labels, (size_t)a->jets * sizeof *a->labels) == 0;
}

static ptk_status write_report(const context *c, job *j)
{
    bool same_jets = true;
    for (int s = 0; s < count_sources(j->asked); s++) {
        PTK_TRY(add_result(j, s));
        same_jets &= have_same_jets(&j->scores[s], j->scores);
    }
    if (!same_jets)
        ptk_json_append(
            &j->warnings,
            json_string("These results come from different jets, so they do not compare the models alone."));
    return publish(c, j->asked->out, (report_forms){render_tagging_page, render_tagging_csv, print_tagging_summary},
                   json_pack("{s:i, s:s, s:b, s:O, s:O, s:O}", "format_version", REPORT_FORMAT_VERSION, "workload",
                             "jedinet", "same_jets", same_jets, "warnings", j->warnings, "results", j->results,
                             "training", j->training));
}

static ptk_status prepare(const context *c, job *j)
{
    const evaluation_request *asked = j->asked;
    const char *weights[MAX_SOURCES] = {0};
    for (int s = 0; s < count_sources(asked); s++) {
        if (s < asked->models.count)
            weights[s] = ptk_safetensors_path(j->models[s].weights);
        else
            PTK_TRY(ptk_jet_scores_load(path_of_source(asked, s), &j->scores[s]));
    }
    PTK_TRY(prepare_report(asked, weights, USUAL_LABEL, &j->training));
    if (!asked->work.split && j->models->jets.held_out)
        tell("warning: this takes split train. For jets that training has not seen, give --split %s",
             j->models->jets.held_out);
    if (asked->models.count > 0)
        tell_device(c->device);
    return PTK_OK;
}

static ptk_status evaluate(context *c, job *j)
{
    const evaluation_request *asked = j->asked;
    reconstruction_request work = asked->work;
    PTK_TRY(check_same_command(c, json_pack("{s:i}", "models", asked->models.count), asked->out, asked->force));
    for (int m = 0; m < asked->models.count; m++) {
        work.model = asked->models.words[m];
        PTK_TRY(open_tagging(c, &work, asked->out, asked->force, &j->models[m]));
    }
    PTK_TRY(ptk_crew_agree(&c->crew, is_first_rank(c) ? prepare(c, j) : PTK_OK));
    for (tagging *own = j->models; own < j->models + asked->models.count; own++) {
        PTK_TRY(ptk_score_jets((ptk_scoring){own->model, &own->jets, own->count, own->batch, &c->crew, NULL},
                               &j->scores[own - j->models], &(int){0}));
        ptk_jet_set_close(&own->jets);
    }
    return is_first_rank(c) ? write_report(c, j) : PTK_OK;
}

ptk_status evaluate_jets(context *c, const evaluation_request *asked)
{
    if (asked->detector != PTK_DETECTOR_UNKNOWN)
        return ptk_fail(PTK_ERR_ARGUMENT, "--detector is for MLPF alone");
    job j = {asked, .results = json_array(), .training = json_array(), .warnings = json_array()};
    const ptk_status status = evaluate(c, &j);
    for (int s = 0; s < MAX_SOURCES; s++) {
        close_tagging(&j.models[s]);
        ptk_jet_scores_release(&j.scores[s]);
    }
    json_decref(j.results);
    json_decref(j.training);
    json_decref(j.warnings);
    return status;
}
