#include "cli/tagging.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "cli/job.h"
#include "cli/output.h"

#include <inttypes.h>

enum { CPU_BATCH = 100, ACCELERATOR_BATCH = 1000 };

static ptk_status open_alone(const context *c, const reconstruction_request *asked, tagging *own)
{
    PTK_TRY(require_fp32(c, "JEDI-net needs"));
    if (asked->int8 || asked->data_options.data_dir || asked->data_options.partial ||
        json_object_size(c->settings) > (json_object_get(c->settings, "dtype") != NULL))
        return ptk_fail(PTK_ERR_ARGUMENT, "--int8, --data-dir, --partial, --pad-multiple and --set are for MLPF alone");
    PTK_TRY(ptk_run_open_weights(asked->model, &own->weights));
    PTK_TRY(ptk_jedinet_load(own->weights, "", c->device, &own->model));
    PTK_TRY(ptk_jet_set_open(&own->jets, asked->data, asked->split));
    own->count = ptk_min(asked->events, own->jets.count);
    own->batch = asked->batch                                     ? asked->batch
                 : ptk_device_describe(c->device)->is_accelerator ? ACCELERATOR_BATCH
                                                                  : CPU_BATCH;
    return ptk_jet_set_check_model(&own->jets, &own->model->config);
}

ptk_status open_tagging(context *c, const reconstruction_request *asked, const char *out, bool force, tagging *own)
{
    const ptk_status opened = open_alone(c, asked, own);
    if (opened != PTK_OK)
        return ptk_crew_agree(&c->crew, opened);
    PTK_TRY(ptk_crew_agree(&c->crew, PTK_OK));
    json_t *identity =
        json_pack("{s:s, s:o, s:I, s:I}", "model's checksum", ptk_safetensors_checksum(own->weights).text,
                  "data's fingerprint", json_sprintf("%016" PRIx64, own->jets.fingerprint), "--events",
                  (json_int_t)own->count, "--batch", (json_int_t)own->batch);
    return check_same_command(c, identity, out, force);
}

void close_tagging(tagging *own)
{
    ptk_jet_set_close(&own->jets);
    ptk_jedinet_destroy(own->model);
    ptk_safetensors_close(own->weights);
}

static ptk_status prepare_scores_file(const context *c, const reconstruction_request *asked, const tagging *own,
                                      const char *out, bool force)
{
    PTK_TRY(ptk_check_scores_name(out));
    PTK_TRY(prepare_results_file(out, force, ptk_safetensors_path(own->weights)));
    PTK_TRY(prepare_output_file(out, force, asked->data));
    tell_device(c->device);
    return ptk_check_can_create(out);
}

static ptk_status write_scores(context *c, tagging *own, const char *out, ptk_jet_scores *scores)
{
    const double start = ptk_seconds();
    int signal = 0;
    PTK_TRY(
        ptk_score_jets((ptk_scoring){own->model, &own->jets, own->count, own->batch, &c->crew, catch_stop_signals()},
                       scores, &signal));
    c->exit_status = signal ? EXIT_SIGNAL_BASE + signal : 0;
    if (signal && is_first_rank(c))
        tell("interrupted, so %s was not written", out);
    if (signal || !is_first_rank(c))
        return PTK_OK;
    PTK_TRY(ptk_jet_scores_save(scores, out));
    tell("wrote the scores of %" PRId64 " jets (split %s) to %s; %.1f%% have the right class on top", scores->jets,
         own->jets.split, out, 100 * ptk_jet_accuracy(scores));
    if (!c->json)
        return PTK_OK;
    return print_result(c, json_pack("{s:I, s:f, s:f}", "jets", (json_int_t)scores->jets, "accuracy",
                                     ptk_jet_accuracy(scores), "seconds", ptk_seconds() - start));
}

ptk_status infer_jets(context *c, const reconstruction_request *asked, const char *out, bool force)
{
    tagging own = {0};
    ptk_jet_scores scores = {0};
    ptk_status status = open_tagging(c, asked, out, force, &own);
    if (status == PTK_OK)
        status = ptk_crew_agree(&c->crew, is_first_rank(c) ? prepare_scores_file(c, asked, &own, out, force) : PTK_OK);
    if (status == PTK_OK)
        status = write_scores(c, &own, out, &scores);
    ptk_jet_scores_release(&scores);
    close_tagging(&own);
    return status;
}
