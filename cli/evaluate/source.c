#include "cli/evaluate/source.h"

#include "cli/job.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "mlpf/evaluation/results.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct judge {
    const source *source;
    ptk_tally *tally;
    ptk_prediction event;
    progress *bar; /* the first rank's */
} judge;

ptk_status open_stored_source(const char *path, ptk_detector detector, source *out)
{
    out->path = path;
    PTK_TRY(ptk_prediction_files_open(path, detector, &out->files));
    out->provenance = out->files.provenance;
    out->identity = json_pack("{s:I, s:o, s:s}", "files", (json_int_t)out->files.list.count, "first file",
                              json_sprintf("%016" PRIx64, out->files.checksum), "detector",
                              ptk_detector_names[out->provenance.detector]);
    return PTK_OK;
}

ptk_status open_model_source(const context *c, const reconstruction_request *asked, source *out)
{
    out->path = asked->model;
    PTK_TRY(open_reconstruction(c, asked, &out->work));
    const ptk_mlpf_config *config = &out->work.model->config;
    if (config->num_classes > ptk_detector_layout(config->dataset)->class_count)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has %" PRId64 " classes of particles, more than %s has names for",
                        asked->model, config->num_classes, ptk_detector_names[config->dataset]);
    out->work.model->fetches_heads = true;
    out->provenance = out->work.provenance;
    out->identity = describe_reconstruction(&out->work, asked);
    return PTK_OK;
}

void close_source(source *own)
{
    ptk_prediction_files_release(&own->files);
    close_reconstruction(&own->work);
    json_decref(own->identity);
    own->identity = NULL;
}

static ptk_status add_reconstruction(void *self, const ptk_reconstruction *result)
{
    judge *j = self;
    PTK_TRY(ptk_prediction_fill(&j->event, &j->source->work.model->config, result));
    if (j->bar)
        update_progress(j->bar, result->event + 1, NAN);
    return ptk_tally_add(j->tally, &j->event);
}

static ptk_status add_events(context *c, judge *j, ptk_funnel *funnel)
{
    const reconstruction *work = &j->source->work;
    if (!work->model)
        return ptk_tally_files(j->tally, &j->source->files, funnel);
    progress bar = start_progress("event", work->events, 1);
    j->bar = is_first_rank(c) ? &bar : NULL;
    const ptk_status status =
        ptk_mlpf_reconstruct(work->model, work->data, work->events, work->batch, funnel, add_reconstruction, j);
    clear_progress(&bar);
    j->bar = NULL;
    return status;
}

static json_t *describe_known(const char *name)
{
    return *name ? ptk_json_name(name) : json_null();
}

static ptk_status describe(const judge *j, json_t **result)
{
    const ptk_provenance *provenance = &j->source->provenance;
    const bool is_pooled = j->tally->counts.foreign_groups > 0;
    *result = json_pack("{s:n, s:o, s:o, s:o, s:o, s:b, s:o, s:b}", "label", "source", ptk_json_name(j->source->path),
                        "weights", describe_known(provenance->weights), "step",
                        *provenance->step ? json_integer(strtoll(provenance->step, NULL, 10)) : json_null(), "dataset",
                        describe_known(provenance->dataset), "has_other_datasets", is_pooled, "split",
                        describe_known(provenance->split), "is_toy", ptk_is_toy_name(provenance->dataset));
    if (*provenance->int8)
        ptk_json_put(result, "int8", ptk_json_name(provenance->int8));
    if (json_object_update_new(*result, ptk_describe_tally(j->tally)) == 0)
        return PTK_OK;
    json_decref(*result);
    *result = NULL;
    return ptk_fail(PTK_ERR_MEMORY, "cannot put the results for %s into JSON", j->source->path);
}

static ptk_status tally_source(context *c, judge *j)
{
    PTK_TRY(ptk_crew_agree(&c->crew, ptk_tally_create(j->source->provenance.detector, &j->tally)));
    ptk_funnel *funnel; /* without records, so without an outlet */
    PTK_TRY(ptk_funnel_open(&c->crew, NULL, NULL, &funnel));
    PTK_TRY(ptk_funnel_close(funnel, add_events(c, j, funnel)));
    return ptk_tally_merge(j->tally, &c->crew);
}

ptk_status judge_source(context *c, source *own, json_t **result)
{
    judge j = {.source = own};
    *result = NULL;
    ptk_status status = tally_source(c, &j);
    if (status == PTK_OK && is_first_rank(c))
        status = describe(&j, result);
    ptk_prediction_release(&j.event);
    ptk_tally_destroy(j.tally);
    return status;
}
