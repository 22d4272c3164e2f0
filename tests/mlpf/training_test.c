/* Whole runs on toy events. */
#include "backends/cpu/backend.h"
#include "deferred_backend.h"
#include "test_model.h"
#include "test_queue.h"
#include "test_runs.h"
#include "toy_run.h"

static void a_lazy_device_trains_as_the_cpu_does(void **state)
{
    (void)state;
    for (int n = 0; n < 3 * 3; n++) {
        const char *settings = test_text(
            "%s, 'optimizer': '%s', 'dtype': '%s', 'embedding_dim': 16, 'width': 16, 'bin_size': 16, "
            "'num_steps': 6, 'batch_size': 2, 'val_freq': 3, 'nvalid': 3, 'pad_to_multiple_elements': 32",
            test_networks[n % TEST_NETWORKS], ptk_optimiser_names[n % 3], ptk_mlpf_dtype_names[(n + n / 3) % 3]);
        assert_same_run(toy_train_on(&ptk_backend_deferred, settings), toy_train_on(&ptk_backend_cpu, settings));
    }
}

#define FIFTY_STEPS "'num_steps': 50, 'batch_size': 2, 'nvalid': 16"
static const double ROUNDING_LIMIT = 0.03;

static void a_transformer_in_16_bits_follows_fp32_for_50_steps(void **state)
{
    (void)state;
    const char *fp32 = toy_train_on(&ptk_backend_cpu, FIFTY_STEPS);
    assert_true(test_logged(fp32, 50, "val_loss") < test_logged(fp32, 1, "loss") / 2);
    for (int type = PTK_BF16; type <= PTK_F16; type++) {
        const char *run =
            toy_train_on(&ptk_backend_cpu, test_text(FIFTY_STEPS ", 'dtype': '%s'", ptk_mlpf_dtype_names[type]));
        assert_true(test_logged(run, 1, "loss") != test_logged(fp32, 1, "loss"));
        assert_near(test_logged(run, 50, "loss") / test_logged(fp32, 50, "loss"), 1, ROUNDING_LIMIT);
        assert_near(test_logged(run, 50, "val_loss") / test_logged(fp32, 50, "val_loss"), 1, ROUNDING_LIMIT);
    }
}

/* Of the run's weights, on the events that it validates on. */
static double loss_in_fp32(const char *run, ptk_device *device)
{
    ptk_safetensors *weights;
    ptk_mlpf_model *model;
    ptk_dataset *data;
    assert_ok(ptk_mlpf_open_weights(run, &weights));
    assert_ok(ptk_mlpf_model_load(weights, NULL, device, &model));
    assert_ok(ptk_dataset_open("toy:clic", "test", &data));
    ptk_mlpf_batch batch = {0};
    ptk_event event = {0};
    ptk_loss loss;
    for (int e = 0; e < 16; e++)
        assert_ok(ptk_mlpf_batch_read(&batch, &model->config, data, e, true, &event));
    assert_ok(ptk_mlpf_evaluate(model, &batch, false, &loss));
    ptk_event_release(&event);
    ptk_mlpf_batch_release(&batch);
    ptk_dataset_close(data);
    ptk_mlpf_model_destroy(model);
    ptk_safetensors_close(weights);
    return ptk_loss_total(&loss);
}

/* The graph network's early training is chaotic: in fp32 alone, a change in the sixth digit of the rate moves the loss
 * of step 50 by percents. So the two precisions are compared at the same weights, not along two runs. */
static void a_graph_network_learns_in_16_bits_and_has_the_same_loss_in_fp32(void **state)
{
    for (int type = PTK_BF16; type <= PTK_F16; type++) {
        const char *run =
            toy_train_on(&ptk_backend_cpu,
                         test_text(FIFTY_STEPS ", 'dtype': '%s', 'conv_type': 'gnn_lsh'", ptk_mlpf_dtype_names[type]));
        assert_true(test_logged(run, 50, "val_loss") < 0.75 * test_logged(run, 1, "loss"));
        assert_near(test_logged(run, 50, "val_loss") / loss_in_fp32(run, ptk_queue_device(*state)), 1, ROUNDING_LIMIT);
    }
}

/* In dialect v3 the first weights are unit normals, and the second convolution's messages pass 65,504. */
static void a_graph_network_with_huge_messages_works_in_fp16(void **state)
{
    (void)state;
#define HUGE_MESSAGES "'conv_type': 'gnn_lsh', 'dialect': 'v3', 'num_steps': 1, 'batch_size': 2, 'val_freq': 0"
    const char *fp32 = toy_train_on(&ptk_backend_cpu, HUGE_MESSAGES);
    const char *fp16 = toy_train_on(&ptk_backend_cpu, HUGE_MESSAGES ", 'dtype': 'fp16'");
    assert_near(test_logged(fp16, 1, "loss") / test_logged(fp32, 1, "loss"), 1, ROUNDING_LIMIT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lazy_device_trains_as_the_cpu_does),
        cmocka_unit_test(a_transformer_in_16_bits_follows_fp32_for_50_steps),
        cmocka_unit_test(a_graph_network_learns_in_16_bits_and_has_the_same_loss_in_fp32),
        cmocka_unit_test(a_graph_network_with_huge_messages_works_in_fp16),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
