#include "mlpf/model.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "mlpf/capacity.h"

/* Building a network of any size declares the weights. */
static ptk_status declare_weights(ptk_mlpf_model *model)
{
    ptk_mlpf_network network;
    const ptk_status status = ptk_mlpf_build_network(&network, &model->config, &model->parameters, PTK_MLPF_PREDICT,
                                                     (ptk_mlpf_capacity){.events = 1, .rows = 1}, false);
    ptk_graph_release(&network.graph);
    return status;
}

static ptk_status keep_if_ok(ptk_status status, ptk_mlpf_model **model)
{
    if (status != PTK_OK) {
        ptk_mlpf_model_destroy(*model);
        *model = NULL;
    }
    return status;
}

static ptk_status set_up(ptk_mlpf_model *model, ptk_device *device)
{
    model->parameters.precision = model->config.dtype;
    PTK_TRY(ptk_queue_create(device, &model->queue));
    PTK_TRY(declare_weights(model));
    return ptk_parameters_place(&model->parameters, device);
}

ptk_status ptk_mlpf_model_create(const ptk_mlpf_config *config, ptk_device *device, ptk_mlpf_model **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    (*out)->config = *config;
    return keep_if_ok(set_up(*out, device), out);
}

ptk_status ptk_mlpf_model_borrow(const ptk_mlpf_model *owner, ptk_mlpf_model **out)
{
    PTK_TRY(PTK_ALLOCATE(*out, 1));
    **out = (ptk_mlpf_model){.config = owner->config, .parameters = owner->parameters, .borrows_weights = true};
    return keep_if_ok(ptk_queue_create(ptk_queue_device(owner->queue), &(*out)->queue), out);
}

ptk_status ptk_mlpf_model_settle(ptk_mlpf_model *model)
{
    PTK_TRY(ptk_parameters_settle(&model->parameters, model->queue));
    if (!ptk_device_describe(ptk_queue_device(model->queue))->is_accelerator) {
        /* A batch without events makes the backend pack the weights, which the first borrower would otherwise do. */
        const float *particles;
        PTK_TRY(ptk_mlpf_predict(model, &(ptk_mlpf_batch){0}, &particles));
        ptk_mlpf_drop_plans(model);
    }
    return ptk_queue_sync(model->queue);
}

void ptk_mlpf_model_destroy(ptk_mlpf_model *model)
{
    if (!model)
        return;
    ptk_mlpf_drop_plans(model);
    ptk_queue_destroy(model->queue);
    if (!model->borrows_weights)
        ptk_parameters_release(&model->parameters);
    for (ptk_mlpf_results *results = model->results; results < model->results + PTK_RUNS_IN_FLIGHT; results++) {
        ptk_staging_release(&results->staging);
        for (int head = 0; head < PTK_HEAD_COUNT; head++)
            ptk_staging_release(&results->heads[head]);
    }
    free(model);
}
