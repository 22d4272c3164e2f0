#include "cli/job.h"
#include "cli/output.h"
#include "cli/train/session.h"
#include "jedinet/training.h"

#include <inttypes.h>

static ptk_status check_request(const context *c, const train_request *asked)
{
    if (!asked->data)
        return ptk_fail(PTK_ERR_ARGUMENT, "train jedinet needs --data: toy, or a file or a folder of jets");
    PTK_TRY(take_plain_config(c, asked));
    PTK_TRY(require_fp32(c, "JEDI-net needs"));
    json_object_del(c->settings, "dtype");
    return PTK_OK;
}

static void introduce(const context *c, const ptk_jedinet_training *training)
{
    const ptk_jet_set *jets = training->splits;
    const ptk_jedinet_config *config = &training->model->config;
    tell_device(c->device);
    tell("data: %s, %" PRId64 " jets in %s, %" PRId64 " features", jets->name, jets->count, jets->split,
         jets->features);
    tell("model: JEDI-net, %s, for %" PRId64 " particles, %" PRId64 " parameters, fp32",
         config->sums_nodes ? "summed" : "flat", config->slots, ptk_parameters_size(&training->model->parameters));
    if (training->start)
        tell("starting from the weights of %s", ptk_safetensors_path(training->start));
}

ptk_status train_jedinet(context *c, const train_request *asked)
{
    const ptk_jedinet_training_request request = {
        asked->data,  asked->split,     asked->preset, c->settings, find_resumed_run(asked),
        asked->start, asked->shorthand, &c->crew};
    PTK_TRY(ptk_crew_agree(&c->crew, check_request(c, asked)));
    ptk_jedinet_training training;
    ptk_status status = ptk_jedinet_training_open(&training, &request, c->device);
    if (status == PTK_OK && is_first_rank(c))
        introduce(c, &training);
    if (status == PTK_OK)
        status = run_session(c, asked, &training.trainable, &training.recipe, training.description, "jets");
    ptk_jedinet_training_close(&training);
    return status;
}
