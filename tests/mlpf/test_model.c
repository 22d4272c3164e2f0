#include "test_model.h"

#include "backends/registry.h"
#include "base/memory.h"
#include "mlpf/training.h"
#include "test_queue.h"

#include <string.h>

#define GRAPH "'conv_type': 'gnn_lsh', 'max_num_bins': 4, 'distance_dim': 19, 'ffn_dist_hidden_dim': 21"
const char *const test_networks[TEST_NETWORKS] = {"'dialect': 'head'", "'dialect': 'v3'", GRAPH,
                                                  GRAPH ", 'dialect': 'v3'"};

json_t *test_settings(const char *members)
{
    char *text;
    assert_ok(ptk_format(&text, "{%s}", members));
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *settings = json_loads(text, 0, NULL);
    free(text);
    assert_ok(ptk_settings_check(ptk_mlpf_training_settings, settings));
    return settings;
}

/* v3 starts its graph layers from a unit normal. Each then multiplies its input and any rounding error several times.
 */
static void tame_initialisers(ptk_mlpf_model *model)
{
    for (ptk_parameter *p = model->parameters.list; p < model->parameters.list + model->parameters.count; p++)
        if (p->initialiser.kind == PTK_INIT_NORMAL)
            p->initialiser.scale = 1 / sqrt((double)model->config.embedding_dim);
}

static ptk_mlpf_model *open_model(const char *choice, const char *settings, int threads)
{
    ptk_mlpf_config config;
    json_t *object = test_settings(settings);
    assert_ok(ptk_mlpf_configure(object, NULL, &config));
    json_decref(object);

    ptk_device *device;
    ptk_mlpf_model *model;
    assert_ok(ptk_open_chosen_device(choice, threads, &device));
    assert_ok(ptk_mlpf_model_create(&config, device, &model));
    tame_initialisers(model);
    assert_ok(ptk_parameters_initialise(&model->parameters, model->queue, 0));
    model->traced = true;
    return model;
}

ptk_mlpf_model *test_model_open(const char *settings, const char *kernels, int threads)
{
    setenv("PTK_CPU_ISA", kernels ? kernels : "", 1);
    return open_model("cpu", settings, threads);
}

ptk_mlpf_model *test_model_open_on(const char *device, const char *settings)
{
    return open_model(device, settings, 1);
}

void test_model_close(ptk_mlpf_model *model)
{
    ptk_device *device = ptk_queue_device(model->queue);
    ptk_mlpf_model_destroy(model);
    ptk_device_close(device);
}

void test_add_event(ptk_mlpf_batch *batch, const ptk_mlpf_model *model, ptk_event *event, int64_t pad_multiple)
{
    ptk_mlpf_preprocess(model->config.dataset, &event->x, &event->ytarget);
    assert_ok(ptk_mlpf_batch_add(batch, &model->config, &event->x, &event->ytarget, pad_multiple));
    ptk_event_release(event);
}

ptk_mlpf_batch test_batch(const ptk_mlpf_model *model, const int *lengths, int count, int64_t pad_multiple)
{
    ptk_mlpf_batch batch = {0};
    for (int e = 0; e < count; e++) {
        ptk_event event = {0};
        assert_ok(test_draw_event(&event, lengths[e], (uint64_t)lengths[e]));
        test_add_event(&batch, model, &event, pad_multiple);
    }
    return batch;
}

static void read_outputs(const ptk_mlpf_model *model, test_results *results)
{
    const ptk_graph *graph = &model->networks[PTK_MLPF_PREDICT].graph;
    float *head;
    assert_ok(PTK_ALLOCATE(head, results->rows * TEST_OUTPUTS));
    int64_t first = 0;
    for (int t = 0; t < graph->tensor_count; t++) {
        if (strncmp(graph->tensors[t]->name, "out/", 4) != 0)
            continue;
        const int64_t cols = ptk_shape_cols(&graph->tensors[t]->shape);
        assert_ok(ptk_plan_read(model->plans[PTK_MLPF_PREDICT], graph->tensors[t], results->rows, head));
        for (int64_t row = 0; row < results->rows; row++)
            memcpy(results->outputs + row * TEST_OUTPUTS + first, head + row * cols, (size_t)cols * sizeof(float));
        first += cols;
    }
    assert_int_equal(first, TEST_OUTPUTS);
    free(head);
}

test_results test_compute(ptk_mlpf_model *model, ptk_mlpf_batch batch)
{
    test_results results = {.rows = batch.rows, .gradient_count = model->parameters.trainable_floats};
    const float *particles;
    assert_ok(PTK_ALLOCATE(results.outputs, batch.rows * TEST_OUTPUTS));
    assert_ok(ptk_mlpf_predict(model, &batch, &particles));
    read_outputs(model, &results);
    assert_ok(ptk_mlpf_evaluate(model, &batch, true, &results.loss));
    results.gradients = test_download(model->queue, model->parameters.gradients, results.gradient_count);
    ptk_mlpf_batch_release(&batch);

    assert_true(isfinite(ptk_loss_total(&results.loss)));
    assert_true(test_error(results.outputs, results.outputs, results.rows * TEST_OUTPUTS) == 0);
    assert_true(test_error(results.gradients, results.gradients, results.gradient_count) == 0);
    return results;
}

void test_results_release(test_results *results)
{
    free(results->outputs);
    free(results->gradients);
}

void assert_same_results(test_results got, const test_results *want)
{
    assert_int_equal(got.rows, want->rows);
    assert_memory_equal(got.outputs, want->outputs, (size_t)got.rows * TEST_OUTPUTS * sizeof(float));
    assert_memory_equal(&got.loss, &want->loss, sizeof got.loss);
    assert_memory_equal(got.gradients, want->gradients, (size_t)got.gradient_count * sizeof(float));
    test_results_release(&got);
}

double test_error(const float *got, const float *want, int64_t count)
{
    double largest = 0, scale = 1e-4;
    for (int64_t i = 0; i < count; i++) {
        const double difference = fabs((double)got[i] - want[i]);
        if (isnan(difference))
            return INFINITY;
        largest = fmax(largest, difference);
        scale = fmax(scale, fabsf(want[i]));
    }
    return largest / scale;
}
