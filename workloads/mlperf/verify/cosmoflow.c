/* CosmoFlow's cases: a small one with its own weights, and the real size from the generator. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "mlperf/data/sample.h"
#include "mlperf/verify/case.h"

#include <stdio.h>
#include <string.h>

static const double MOMENTUM = 0.9;

static ptk_status list_number(ptk_image_case *c, const char *name, double value)
{
    return ptk_case_list_numbers(c, name, "F32", false, &value, 1);
}

static ptk_status list_kept(ptk_image_case *c, const ptk_tensor *kept, const char *name)
{
    void *values;
    PTK_TRY(ptk_tensor_list_add(c->results, &kept->shape, &values, "%s", name));
    return ptk_plan_read(c->model->plans[true], kept, c->batch.samples, values);
}

/* The biases tell the widths. */
static void find_widths(const ptk_image_case *c, const char *kind, ptk_integer_list *widths)
{
    for (widths->count = 0; widths->count < PTK_MAX_LIST_LENGTH; widths->count++) {
        char name[PTK_NAME_SIZE];
        snprintf(name, sizeof name, "param.%s%d.bias", kind, widths->count + 1);
        const ptk_stored_tensor *bias = ptk_safetensors_find(c->reference, name);
        if (!bias)
            break;
        widths->values[widths->count] = ptk_max(1, ptk_stored_count(bias));
    }
}

static ptk_status start_small(ptk_image_case *c)
{
    const ptk_stored_tensor *counts, *targets;
    PTK_TRY(ptk_case_find(c, "input.counts", "I16", 5, &counts));
    PTK_TRY(ptk_case_find(c, "target", "F32", 2, &targets));
    const int64_t samples = counts->dims[0];
    if (ptk_stored_count(targets) != samples * PTK_COSMOLOGICAL_PARAMETERS)
        return ptk_fail(PTK_ERR_INPUT, "%s: target needs 4 values for each cube", ptk_safetensors_path(c->reference));
    memcpy(c->config.extents.values, counts->dims + 1, sizeof(int64_t[PTK_AXES]));
    c->config.channels = counts->dims[4];
    find_widths(c, "conv", &c->config.stage_channels);
    find_widths(c, "fc", &c->config.dense_sizes);
    c->config.dense_sizes.count = (int)ptk_max(0, c->config.dense_sizes.count - 1);
    PTK_TRY(ptk_case_start(c, samples, "param."));
    ptk_take_logarithms(c->batch.values, counts->data, ptk_stored_count(counts));
    memcpy(c->batch.parameters, targets->data, ptk_stored_bytes(targets));
    return PTK_OK;
}

static ptk_status take_steps(ptk_image_case *c, ptk_optimiser *optimiser, const ptk_stored_tensor *rates)
{
    ptk_image_model *model = c->model;
    const ptk_recipe recipe = {.optimizer = PTK_MOMENTUM};
    void *losses;
    PTK_TRY(ptk_optimiser_start(optimiser, &recipe, &model->parameters, model->queue));
    PTK_TRY(ptk_tensor_list_add(c->results, &(ptk_shape){PTK_F32, 1, {rates->dims[0]}}, &losses, "sgd.loss"));
    for (int64_t step = 0; step < rates->dims[0]; step++) {
        double loss;
        PTK_TRY(ptk_case_run(c, true, &loss));
        ((float *)losses)[step] = (float)loss;
        PTK_TRY(ptk_optimiser_step(optimiser, step + 1, (ptk_rate){ptk_stored_value(rates, step), MOMENTUM}));
    }
    return ptk_weights_collect(c->results, &model->parameters, model->queue, model->parameters.values, "sgd.param.");
}

static ptk_status list_activations(ptk_image_case *c)
{
    const ptk_image_network *network = &c->model->networks[true];
    for (int s = 0; s < network->stage_count; s++) {
        char name[PTK_NAME_SIZE];
        snprintf(name, sizeof name, "act.pool%d", s + 1);
        PTK_TRY(list_kept(c, network->stages[s], name));
    }
    PTK_TRY(ptk_case_read(c, c->model->plans[true], network->losses));
    double error = 0;
    for (int64_t sample = 0; sample < c->batch.samples; sample++)
        error += c->host[sample];
    PTK_TRY(list_number(c, "mse", error));
    PTK_TRY(list_number(c, "mae", ptk_image_model_judge(c->model, 0) / (double)c->batch.samples));
    return list_kept(c, network->outputs, "output");
}

ptk_status ptk_run_small_cosmoflow(ptk_image_case *c)
{
    const ptk_stored_tensor *rates;
    double loss;
    PTK_TRY(start_small(c));
    PTK_TRY(ptk_case_run(c, true, &loss));
    PTK_TRY(list_number(c, "loss", loss));
    PTK_TRY(list_activations(c));
    ptk_image_model *model = c->model;
    PTK_TRY(ptk_weights_collect(c->results, &model->parameters, model->queue, model->parameters.gradients, "grad."));
    if (!ptk_safetensors_find(c->reference, "sgd.lr"))
        return PTK_OK;
    PTK_TRY(ptk_case_find(c, "sgd.lr", "F32", 1, &rates));
    ptk_optimiser optimiser = {0};
    const ptk_status status = take_steps(c, &optimiser, rates);
    ptk_optimiser_release(&optimiser);
    return status;
}

static ptk_status generate_sample(ptk_image_batch *batch)
{
    int16_t *counts;
    PTK_TRY(PTK_ALLOCATE(counts, batch->values_each));
    for (int64_t i = 0; i < batch->values_each; i++) {
        const double u = ptk_case_uniform(PTK_INPUT_STREAM, i);
        counts[i] = (int16_t)(64 * u * u);
    }
    ptk_take_logarithms(batch->values, counts, batch->values_each);
    free(counts);
    for (int64_t i = 0; i < batch->targets_each; i++)
        batch->parameters[i] = (float)(2 * ptk_case_uniform(PTK_TARGET_STREAM, i) - 1);
    return PTK_OK;
}

/* The same results stand under both names, since the case has TensorFlow's and those of float64. */
ptk_status ptk_run_full_cosmoflow(ptk_image_case *c)
{
    double loss, output[PTK_COSMOLOGICAL_PARAMETERS];
    PTK_TRY(ptk_case_start(c, 1, NULL));
    PTK_TRY(generate_sample(&c->batch));
    PTK_TRY(ptk_case_run(c, true, &loss));
    PTK_TRY(ptk_case_read(c, c->model->plans[true], c->model->networks[true].outputs));
    for (int i = 0; i < PTK_COUNT(output); i++)
        output[i] = c->host[i];
    PTK_TRY(ptk_case_list_numbers(c, "output", "F32", true, output, PTK_COUNT(output)));
    PTK_TRY(ptk_case_list_numbers(c, "f64.output", "F64", true, output, PTK_COUNT(output)));
    PTK_TRY(list_number(c, "loss", loss));
    PTK_TRY(ptk_case_list_numbers(c, "f64.loss", "F64", false, &loss, 1));
    PTK_TRY(ptk_case_list_norms(c, "grad_norm", c->model->parameters.gradients));
    PTK_TRY(ptk_case_list_norms(c, "f64.grad_norm", c->model->parameters.gradients));
    return ptk_case_list_norms(c, "param_norm", c->model->parameters.values);
}
