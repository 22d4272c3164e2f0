/* The two networks, on the device of PTK_TEST_DEVICE. tests/cli/mlperf_test.c has the cases of full size. */
#include "base/memory.h"
#include "mlperf/data/set.h"
#include "mlperf/data/toy.h"
#include "mlperf/models/model.h"
#include "mlperf/verify/verify.h"
#include "test_files.h"

#include <inttypes.h>
#include <partikern/device.h>
#include <string.h>

static ptk_device *device;

static void check_case(ptk_mlperf_kind kind, const char *name, int tensors)
{
    ptk_safetensors *file;
    ptk_tensor_list results = {0};
    ptk_verdict verdicts[PTK_MLPERF_VERDICTS];
    int count;
    assert_ok(ptk_safetensors_open(test_shared_path(test_text("reference/mlperf-hpc/%s.safetensors", name)), &file));
    assert_ok(ptk_mlperf_verify_compute(kind, file, device, &results));
    assert_ok(ptk_mlperf_verify_compare(kind, file, &results, verdicts, &count));
    for (const ptk_verdict *v = verdicts; v < verdicts + count; tensors -= v++->tensors)
        if (!(v->error <= v->limit))
            test_fail("%s: %s is off by %g", name, v->worst, v->error);
    assert_int_equal(tensors, 0);
    ptk_tensor_list_release(&results);
    ptk_safetensors_close(file);
}

static void the_small_cases_and_the_pieces_pass(void **state)
{
    (void)state;
    check_case(PTK_COSMOFLOW, "cosmoflow_v07_small", 32);
    check_case(PTK_COSMOFLOW, "cosmoflow_v3_small", 32);
    check_case(PTK_DEEPCAM, "deepcam_pieces", 74);
}

static double count_flops(ptk_mlperf_kind kind, const char *preset, bool is_training)
{
    ptk_mlperf_config config;
    double flops;
    assert_ok(ptk_mlperf_preset(kind, preset, &config));
    assert_ok(ptk_image_model_count_flops(&config, is_training, &flops));
    return flops;
}

static void the_operations_are_the_benchmarks(void **state)
{
    (void)state;
    assert_near(count_flops(PTK_COSMOFLOW, "cosmoflow-v0.7", false), 2 * 10204750080.0, 0);
    assert_near(count_flops(PTK_COSMOFLOW, "cosmoflow-v3", true), 2 * (3 * 34431049984.0 - 7247757312), 0);
    assert_near(count_flops(PTK_DEEPCAM, "deepcam-v3", false), 2 * 327668833280.0, 0);
}

static void deepcam_has_upstreams_tensors_in_their_order(void **state)
{
    (void)state;
    ptk_mlperf_config config;
    ptk_parameters all = {0};
    ptk_image_network network = {.config = &config, .capacity = 1};
    char *table = test_read_file(test_shared_path("reference/mlperf-hpc/deepcam_tensors.tsv"), NULL);
    int number = 0;
    assert_ok(ptk_mlperf_preset(PTK_DEEPCAM, NULL, &config));
    ptk_graph_start(&network.graph, &all, true);
    assert_ok(ptk_image_network_build(&network));
    for (const ptk_parameter *p = all.list; p < all.list + all.count; p++) {
        const char *shape = test_text("%" PRId64, p->shape.dims[0]);
        for (int d = 1; d < p->shape.rank; d++)
            shape = test_text("%sx%" PRId64, shape, p->shape.dims[d]);
        if (!p->is_state)
            assert_contains(table, test_text("\n%d\t%s\t%s\t", number++, p->name, shape));
    }
    assert_int_equal(number, 301);
    ptk_graph_release(&network.graph);
    ptk_parameters_release(&all);
    free(table);
}

static ptk_image_model *make_model(ptk_mlperf_kind kind, ptk_dtype type)
{
    ptk_mlperf_config config;
    ptk_image_model *model;
    assert_ok(ptk_mlperf_preset(kind, "tiny", &config));
    config.extents = kind == PTK_COSMOFLOW ? (ptk_integer_list){3, {4, 4, 8}} : (ptk_integer_list){2, {16, 16}};
    config.stage_channels.count = kind == PTK_COSMOFLOW ? 2 : 0;
    config.width_divisor = 32;
    config.channels = 4;
    config.dtype = (int)type;
    assert_ok(ptk_image_model_create(&config, (ptk_partition){0}, device, &model));
    assert_ok(ptk_parameters_initialise(&model->parameters, model->queue, 1));
    return model;
}

/* On the first so many toy samples. */
static double find_loss(ptk_image_model *model, int64_t samples, bool is_training)
{
    float range[2 * PTK_MOST_IMAGE_CHANNELS];
    ptk_image_set set = {&model->config, &model->partition, .count = samples, .range = range};
    ptk_image_batch batch = {0};
    ptk_loss loss;
    ptk_toy_range(&model->config, range);
    assert_ok(ptk_image_set_start(&set));
    assert_ok(ptk_image_set_load(&set, (ptk_sample[]){{0, 0}, {1, 0}, {2, 0}}, samples, &batch));
    assert_ok(ptk_image_model_submit(model, &batch, &(ptk_pass){.is_training = is_training}));
    assert_ok(ptk_image_model_collect(model, 0, &loss));
    ptk_image_batch_release(&batch);
    ptk_image_set_release(&set);
    return ptk_loss_total(&loss);
}

static void a_plan_serves_a_smaller_batch(void **state)
{
    (void)state;
    ptk_image_model *model = make_model(PTK_COSMOFLOW, PTK_F32);
    const double tight = find_loss(model, 2, true);
    assert_true(find_loss(model, 3, true) != tight);
    assert_near(find_loss(model, 2, true), tight, 0);
    ptk_image_model_destroy(model);
}

static void sixteen_bits_stay_near_float32(void **state)
{
    (void)state;
    const ptk_device_info *info = ptk_device_describe(device);
    for (int kind = 0; kind < (info->is_accelerator && !test_is_full() ? 1 : PTK_MLPERF_KINDS); kind++) {
        double losses[PTK_F16 + 1];
        for (int type = PTK_F32; type <= PTK_F16; type++) {
            if (type == PTK_BF16 && info->lacks_bf16)
                continue;
            ptk_image_model *model = make_model((ptk_mlperf_kind)kind, (ptk_dtype)type);
            losses[type] = find_loss(model, 3, true);
            assert_near(losses[type] / losses[PTK_F32], 1, type == PTK_BF16 ? 3e-2 : 5e-3);
            assert_true(type == PTK_F32 || losses[type] != losses[PTK_F32]);
            ptk_image_model_destroy(model);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_small_cases_and_the_pieces_pass),
        cmocka_unit_test(the_operations_are_the_benchmarks),
        cmocka_unit_test(deepcam_has_upstreams_tensors_in_their_order),
        cmocka_unit_test(a_plan_serves_a_smaller_batch),
        cmocka_unit_test(sixteen_bits_stay_near_float32),
    };
    const char *choice = getenv("PTK_TEST_DEVICE");
    assert_ok(ptk_device_select(choice ? choice : "cpu", &device));
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptk_device_close(device);
    return failures;
}
