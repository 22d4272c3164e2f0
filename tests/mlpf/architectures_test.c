/* Models unlike any reference case. Vector kernels must agree with item kernels within the strictest case's limits. */
#include "backends/cpu/isa.h"
#include "test_model.h"

static const int LENGTHS[] = {37, 1, 18};

static void assert_within(double error, double limit, const char *what, const char *settings)
{
    if (!(error <= limit))
        test_fail("%s is off by %g, more than %g, with %s", what, error, limit, settings);
}

static void assert_close(const ptk_mlpf_model *model, const test_results *got, const test_results *want,
                         const char *settings)
{
    assert_within(test_error(got->outputs, want->outputs, want->rows * TEST_OUTPUTS), 2e-5, "the output", settings);
    assert_within(fabs(ptk_loss_total(&got->loss) / ptk_loss_total(&want->loss) - 1), 2e-5, "the loss", settings);
    for (const ptk_parameter *p = model->parameters.list; p < model->parameters.list + model->parameters.count; p++) {
        if (p->frozen)
            continue;
        const int64_t count = ptk_shape_count(&p->shape);
        assert_within(test_error(got->gradients + p->offset, want->gradients + p->offset, count), 5e-4, p->name,
                      settings);
    }
}

static void assert_kernels_agree(const char *variation)
{
    for (int n = 0; n < TEST_NETWORKS; n++) {
        const char *settings = test_text("%s, 'bin_size': 7, %s", test_networks[n], variation);
        ptk_mlpf_model *item = test_model_open(settings, "item", 1);
        test_results want = test_compute(item, test_batch(item, LENGTHS, PTK_COUNT(LENGTHS), 8));
        for (const ptk_cpu_isa *isa = ptk_cpu_isas + 1; isa->name; isa++) {
            if (!isa->runs_here())
                continue;
            ptk_mlpf_model *model = test_model_open(settings, isa->name, 1);
            test_results got = test_compute(model, test_batch(model, LENGTHS, PTK_COUNT(LENGTHS), 8));
            assert_close(model, &got, &want, settings);
            test_results_release(&got);
            test_model_close(model);
        }
        test_results_release(&want);
        test_model_close(item);
    }
}

#define SIZES(dim, heads, width, depth) \
    "'embedding_dim': " #dim ", 'num_heads': " #heads ", 'width': " #width ", 'num_convs': " #depth

static void at_any_width_and_depth(void **state)
{
    (void)state;
    assert_kernels_agree(SIZES(7, 7, 9, 1));
    assert_kernels_agree(SIZES(15, 3, 33, 0));
    assert_kernels_agree(SIZES(18, 2, 11, 4));
    assert_kernels_agree(SIZES(67, 1, 17, 1));
}

static void with_each_activation(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"elu", "relu", "relu6", "leakyrelu", "gelu"};
    for (int a = 0; a < PTK_COUNT(NAMES); a++)
        assert_kernels_agree(test_text(SIZES(12, 2, 20, 2) ", 'activation': '%s'", NAMES[a]));
}

static void with_each_option(void **state)
{
    (void)state;
    static const char *const OPTIONS[] = {
        "'split_backbone': true, 'final_norm': true",
        "'task_queries': false, 'final_norm': false",
        "'mask_keys': true, 'layernorm': false",
        "'num_node_messages': 1, 'ffn_dist_num_layers': 0, 'max_num_bins': 2, 'bin_size': 1",
        "'num_node_messages': 3, 'max_num_bins': 5, 'bin_size': 200",
        "'elemtypes': [2], 'input_dim': 20",
    };
    for (int o = 0; o < PTK_COUNT(OPTIONS); o++)
        assert_kernels_agree(test_text(SIZES(12, 2, 20, 1) ", %s", OPTIONS[o]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_any_width_and_depth),
        cmocka_unit_test(with_each_activation),
        cmocka_unit_test(with_each_option),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
