/* Whole networks on the GPU, against the same weights and events on the CPU in float32. */
#include "gpu.h"
#include "hal/backend.h"
#include "test_model.h"

#include <stdlib.h>
#include <string.h>

/* Wide and long enough for several tiles of every product, and for several groups of attention. */
#define SIZES "'embedding_dim': 64, 'width': 72, 'num_convs': 2"
#define GRAPH "'conv_type': 'gnn_lsh', 'distance_dim': 32, 'ffn_dist_hidden_dim': 32, 'bin_size': 40, " SIZES
/* With the default number of bins this dialect's hash is constant, so no rounding can move an element to another. */
#define FIXED_BINS GRAPH ", 'dialect': 'head'"
static const int LENGTHS[] = {139, 1, 42};

static const char *const TYPE_NAMES[] = {[PTK_F32] = "fp32", [PTK_BF16] = "bf16", [PTK_F16] = "fp16"};

static ptk_mlpf_model *open_on(const char *device, const char *settings, ptk_dtype type)
{
    return test_model_open_on(device, test_text("%s, 'dtype': '%s'", settings, TYPE_NAMES[type]));
}

/* So that its own queue counts every kernel. */
static ptk_mlpf_model *open_on_one_stream(const char *settings, ptk_dtype type)
{
    setenv("PTK_GPU_STREAMS", "1", true);
    ptk_mlpf_model *model = open_on("gpu", settings, type);
    unsetenv("PTK_GPU_STREAMS");
    return model;
}

static test_results compute(ptk_mlpf_model *model, int64_t pad_multiple)
{
    test_results results = test_compute(model, test_batch(model, LENGTHS, PTK_COUNT(LENGTHS), pad_multiple));
    float scale = 1;
    if (model->parameters.scaler)
        assert_ok(ptk_download(model->queue, &scale, (ptk_view){model->parameters.scaler, 0}, sizeof scale));
    for (int64_t i = 0; i < results.gradient_count; i++)
        results.gradients[i] /= scale;
    return results;
}

/* `kernel` is one that the network must have run on the tiles of each type. */
static void assert_agrees_with_cpu(const char *settings, int64_t pad_multiple, ptk_dtype last_type, const char *kernel)
{
    require_gpu();
    ptk_mlpf_model *model = open_on("cpu", settings, PTK_F32);
    test_results want = compute(model, pad_multiple);
    test_model_close(model);
    for (ptk_dtype type = PTK_F32; type <= last_type; type++) {
        if (!gpu_has_type(type))
            continue;
        model = open_on_one_stream(settings, type);
        test_results got = compute(model, pad_multiple);
        const double limit = type == PTK_F32 ? 2e-5 : 3e-2;
        const double outputs = test_error(got.outputs, want.outputs, want.rows * TEST_OUTPUTS);
        const double gradients = test_error(got.gradients, want.gradients, want.gradient_count);
        print_message("%s: outputs %.1e, gradients %.1e\n", TYPE_NAMES[type], outputs, gradients);
        assert_true(outputs <= limit && gradients <= limit);
        assert_near(ptk_loss_total(&got.loss) / ptk_loss_total(&want.loss), 1, limit);
        assert_true(!has_group_kernels() || count_starts(model->queue, PTK_IMAGE_OF_fp32 + type, kernel) > 0);
        test_results_release(&got);
        test_model_close(model);
    }
    test_results_release(&want);
}

static void a_transformer_with_heads_of_16_and_pad_keys_agrees(void **state)
{
    (void)state;
    assert_agrees_with_cpu(SIZES ", 'num_heads': 4", 64, PTK_F16, "attention_keys_16");
}

static void a_transformer_with_heads_of_32_agrees(void **state)
{
    (void)state;
    assert_agrees_with_cpu(SIZES ", 'num_heads': 2, 'dialect': 'v3'", 0, PTK_F16, "attention_keys_32");
}

static void a_graph_network_with_fixed_bins_agrees(void **state)
{
    (void)state;
    assert_agrees_with_cpu(FIXED_BINS, 0, PTK_F16, "product");
}

static void a_graph_network_with_a_live_hash_agrees_in_fp32(void **state)
{
    (void)state;
    assert_agrees_with_cpu(GRAPH ", 'dialect': 'v3'", 0, PTK_F32, "product");
}

static void dropout_has_the_same_masks(void **state)
{
    (void)state;
    assert_agrees_with_cpu(GRAPH ", 'dialect': 'v3', 'num_convs': 1, 'dropout_ff': 0.25", 0, PTK_F32, "product");
    assert_agrees_with_cpu(SIZES ", 'num_heads': 4, 'num_convs': 1, 'dropout_conv_id_mha': 0.25", 64, PTK_F32,
                           "attention_keys_16_dropout");
}

/* The first run of a plan launches, the second records and the third replays. */
static void a_replayed_step_has_the_same_bits(void **state)
{
    (void)state;
    require_gpu();
    ptk_mlpf_model *model = open_on("gpu", "'embedding_dim': 32, 'width': 32, 'num_convs': 1, 'num_heads': 2", PTK_F16);
    test_results first = compute(model, 0);
    assert_same_results(compute(model, 0), &first);
    const int64_t recorded = count_starts(model->queue, PTK_IMAGE_OF_fp16, "");
    assert_same_results(compute(model, 0), &first);
    if (ptk_backend_gpu.recording_begin) {
        assert_true(recorded > 0);
        assert_int_equal(count_starts(model->queue, PTK_IMAGE_OF_fp16, ""), recorded);
    }
    test_results_release(&first);
    test_model_close(model);
}

#ifdef PTK_HAS_TRACKS
static void assert_streams_change_no_bit(const char *settings)
{
    ptk_mlpf_model *model = open_on_one_stream(settings, PTK_F32);
    test_results alone = compute(model, 64);
    test_model_close(model);
    model = open_on("gpu", settings, PTK_F32);
    for (int run = 0; run < 2; run++) /* launched, and then recorded */
        assert_same_results(compute(model, 64), &alone);
    test_results_release(&alone);
    test_model_close(model);
}

static void several_streams_give_the_bits_of_one(void **state)
{
    (void)state;
    require_gpu();
    assert_streams_change_no_bit(
        "'embedding_dim': 32, 'width': 32, 'num_convs': 2, 'num_heads': 2, 'dropout_ff': 0.25");
    assert_streams_change_no_bit(
        "'embedding_dim': 32, 'width': 32, 'num_convs': 1, 'conv_type': 'gnn_lsh', 'bin_size': 40, "
        "'distance_dim': 16, 'ffn_dist_hidden_dim': 16, 'dialect': 'v3'");
}
#endif

static void an_events_outputs_do_not_depend_on_its_batch(void **state)
{
    (void)state;
    require_gpu();
    ptk_mlpf_model *model = open_on("gpu", "'embedding_dim': 32, 'width': 32, 'num_convs': 1, 'num_heads': 2", PTK_F16);
    test_results alone = test_compute(model, test_batch(model, LENGTHS + 2, 1, 0)), together = compute(model, 0);
    assert_memory_equal(together.outputs + (together.rows - alone.rows) * TEST_OUTPUTS, alone.outputs,
                        (size_t)alone.rows * TEST_OUTPUTS * sizeof(float));
    test_results_release(&alone);
    test_results_release(&together);
    test_model_close(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transformer_with_heads_of_16_and_pad_keys_agrees),
        cmocka_unit_test(a_transformer_with_heads_of_32_agrees),
        cmocka_unit_test(a_graph_network_with_fixed_bins_agrees),
        cmocka_unit_test(a_graph_network_with_a_live_hash_agrees_in_fp32),
        cmocka_unit_test(dropout_has_the_same_masks),
        cmocka_unit_test(a_replayed_step_has_the_same_bits),
#ifdef PTK_HAS_TRACKS
        cmocka_unit_test(several_streams_give_the_bits_of_one),
#endif
        cmocka_unit_test(an_events_outputs_do_not_depend_on_its_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
