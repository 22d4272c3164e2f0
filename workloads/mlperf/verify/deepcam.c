/* The whole of DeepCAM on two small fields, with everything from the generator. */
#include "base/arithmetic.h"
#include "mlperf/verify/case.h"

enum { SAMPLES = 2, HEIGHT = 64, WIDTH = 96 };

static ptk_status generate_samples(ptk_image_case *c)
{
    ptk_image_batch *batch = &c->batch;
    PTK_TRY(ptk_case_reserve(c, SAMPLES * batch->values_each));
    for (int64_t i = 0; i < SAMPLES * batch->values_each; i++)
        c->host[i] = (float)(ptk_case_uniform(PTK_INPUT_STREAM, i) * (i < batch->values_each ? 1 : 0.5));
    ptk_transpose_each(batch->values, c->host, SAMPLES, c->config.channels, batch->targets_each);
    for (int64_t i = 0; i < SAMPLES * batch->targets_each; i++) {
        const double u = ptk_case_uniform(PTK_TARGET_STREAM, i);
        batch->labels[i] = (u >= 0.8) + (u >= 0.9);
    }
    return PTK_OK;
}

static ptk_status list_logits(ptk_image_case *c, bool is_training, const char *name)
{
    const ptk_tensor *logits = c->model->networks[is_training].outputs;
    PTK_TRY(ptk_case_read(c, c->model->plans[is_training], logits));
    return ptk_case_list_fields(c, name, &logits->shape, c->host);
}

static ptk_status list_block_norms(ptk_image_case *c)
{
    static const int BLOCKS[] = {1, 2, 3, 11, 19, 20};
    double norms[PTK_COUNT(BLOCKS)];
    for (int b = 0; b < PTK_COUNT(BLOCKS); b++) {
        const ptk_tensor *own = c->model->networks[true].stages[BLOCKS[b] - 1];
        PTK_TRY(ptk_case_read(c, c->model->plans[true], own));
        norms[b] = ptk_norm_of(c->host, ptk_shape_count(&own->shape));
    }
    return ptk_case_list_numbers(c, "act_norm", "F64", false, norms, PTK_COUNT(norms));
}

static ptk_status list_state(ptk_image_case *c, const char *name)
{
    const ptk_parameters *all = &c->model->parameters;
    const ptk_parameter *p = &all->list[ptk_parameters_find(all, name)];
    void *values;
    PTK_TRY(ptk_tensor_list_add(c->results, &p->shape, &values, "%s", name));
    return ptk_download(c->model->queue, values, (ptk_view){all->values, (size_t)p->offset * sizeof(float)},
                        ptk_shape_bytes(&p->shape));
}

ptk_status ptk_run_full_deepcam(ptk_image_case *c)
{
    double loss;
    c->config.extents = (ptk_integer_list){2, {HEIGHT, WIDTH}};
    PTK_TRY(ptk_case_start(c, SAMPLES, NULL));
    PTK_TRY(generate_samples(c));
    PTK_TRY(ptk_case_run(c, true, &loss));
    PTK_TRY(ptk_case_list_numbers(c, "loss", "F64", false, &loss, 1));
    PTK_TRY(ptk_case_list_numbers(c, "iou", "F64", false, &(double){ptk_image_model_judge(c->model, 0) / SAMPLES}, 1));
    PTK_TRY(list_logits(c, true, "logits"));
    PTK_TRY(list_block_norms(c));
    PTK_TRY(ptk_case_list_norms(c, "grad_norm", c->model->parameters.gradients));
    PTK_TRY(ptk_case_list_norms(c, "param_norm", c->model->parameters.values));
    PTK_TRY(list_state(c, "stem1.bn.running_mean"));
    PTK_TRY(list_state(c, "stem1.bn.running_var"));
    c->batch.samples = 1;
    PTK_TRY(ptk_case_run(c, false, &loss));
    return list_logits(c, false, "eval.logits");
}
