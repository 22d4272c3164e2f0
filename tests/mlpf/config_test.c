#include "mlpf/presets.h"
#include "test_model.h"
#include "test_queue.h"

static int64_t count_parameters(ptk_queue *queue, const char *preset_name, const char *dataset)
{
    const ptk_mlpf_preset *preset;
    json_t *settings;
    ptk_mlpf_config config;
    ptk_mlpf_model *model;
    assert_ok(ptk_mlpf_find_preset(preset_name, &preset));
    assert_ok(ptk_mlpf_preset_settings(preset, &settings));
    json_object_set_new(settings, "dataset", json_string(dataset));
    assert_ok(ptk_mlpf_configure(settings, NULL, &config));
    assert_ok(ptk_mlpf_model_create(&config, ptk_queue_device(queue), &model));
    const int64_t count = ptk_parameters_size(&model->parameters);
    ptk_mlpf_model_destroy(model);
    json_decref(settings);
    return count;
}

static void presets_have_as_many_parameters_as_upstream(void **state)
{
    assert_int_equal(count_parameters(*state, "cms", "cms"), 3923489);
    assert_int_equal(count_parameters(*state, "clic", "clic"), 2719506);
    assert_int_equal(count_parameters(*state, "clic", "cld_hits"), 2718226);
    assert_int_equal(count_parameters(*state, "cms-gnn", "cms"), 1017121);
    assert_int_equal(count_parameters(*state, "clic-gnn", "clic"), 710034);
    assert_int_equal(count_parameters(*state, "cms-v3", "cms"), 4858913);
    assert_int_equal(count_parameters(*state, "clic-v3", "cld"), 3250450);
}

static ptk_status configure(const char *members, const ptk_dataset *data, ptk_mlpf_config *config)
{
    json_t *settings = test_settings(members);
    const ptk_status status = ptk_mlpf_configure(settings, data, config);
    json_decref(settings);
    return status;
}

static void a_new_model_follows_its_data(void **state)
{
    (void)state;
    ptk_mlpf_config config;
    ptk_dataset data = {.name = "sample", .detector = PTK_DETECTOR_CMS, .features = 41};
    assert_ok(configure("", &data, &config));
    assert_true(config.dataset == PTK_DETECTOR_CMS && config.input_dim == 41 && config.num_classes == 9);
    data.features = 42;
    assert_fails(ptk_mlpf_check_data(&config, &data), PTK_ERR_INPUT, "takes 41 columns, but sample has 42");
    data.detector = PTK_DETECTOR_UNKNOWN;
    assert_fails(configure("", &data, &config), PTK_ERR_INPUT, "tell its detector");
    assert_ok(configure("'dataset': 'cld'", &data, &config));
    assert_ok(ptk_mlpf_check_data(&config, &data));
}

static void a_dialect_brings_upstreams_defaults(void **state)
{
    (void)state;
    ptk_mlpf_config config;
    assert_ok(configure("'dialect': 'v2.5'", NULL, &config));
    assert_true(config.pu_outputs == 2 && config.split_backbone && !config.task_queries && !config.mask_keys);
    assert_ok(configure("'dialect': 'calib'", NULL, &config));
    assert_true(config.pu_outputs == 0 && !config.split_backbone && config.task_queries && config.mask_keys);
}

static void settings_that_contradict_are_refused(void **state)
{
    (void)state;
    ptk_mlpf_config config;
    assert_fails(configure("'embedding_dim': 20", NULL, &config), PTK_ERR_INPUT, "a multiple of num_heads (16)");
    assert_fails(configure("'elemtypes': [1, 2, 1]", NULL, &config), PTK_ERR_INPUT, "lists 1 twice");
    assert_fails(configure("'pu_outputs': 2", NULL, &config), PTK_ERR_INPUT, "head has no pile-up head");
    assert_fails(configure("'dialect': 'v2', 'conv_type': 'gnn_lsh'", NULL, &config), PTK_ERR_INPUT,
                 "lacks the graph network of the dialect v2");
    assert_fails(configure("'dialect': 'calib', 'dataset': 'cld_hits', 'input_dim': 10", NULL, &config), PTK_ERR_INPUT,
                 "from column 10");
    assert_fails(configure("'dialect': 'calib', 'regression_loss_weights': {'eta': 1}", NULL, &config), PTK_ERR_INPUT,
                 "Remove regression_loss_weights");
    assert_fails(configure("'task_loss_weights': {'min_weight': 2, 'max_weight': 1}", NULL, &config), PTK_ERR_INPUT,
                 "min_weight above");
}

static void graph_options_that_cannot_work_are_refused(void **state)
{
    (void)state;
    static const char *const REFUSALS[][2] = {
        {"'dialect': 'v3', 'num_and_hashes': 2", "the dialect v3 takes num_and_hashes"},
        {"'dialect': 'v3', 'kernel_type': 'attention'", "only at their defaults"},
        {"'dialect': 'v3.0', 'use_interbin_attention': true", "only at their defaults"},
        {"'dialect': 'v3', 'coordinate_scale': 100", "the dialect v3 takes no coordinate_scale"},
        {"'num_and_hashes': 5", "max_num_bins (200) to the power of num_and_hashes (5)"},
        {"'kernel_type': 'attention', 'distance_dim': 6", "distance_dim (6) must be a multiple of num_attention_heads"},
        {"'kernel_type': 'attention', 'embedding_dim': 6", "embedding_dim (6) must be a multiple of num_attention"},
        {"'use_interbin_attention': true, 'num_interbin_heads': 3", "a multiple of num_interbin_heads (3)"},
    };
    ptk_mlpf_config config;
    for (int r = 0; r < PTK_COUNT(REFUSALS); r++)
        assert_fails(configure(test_text("'conv_type': 'gnn_lsh', %s", REFUSALS[r][0]), NULL, &config), PTK_ERR_INPUT,
                     REFUSALS[r][1]);
    assert_ok(configure("'conv_type': 'gnn_lsh', 'num_and_hashes': 4, 'num_interbin_heads': 3", NULL, &config));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(presets_have_as_many_parameters_as_upstream),
        cmocka_unit_test(a_new_model_follows_its_data),
        cmocka_unit_test(a_dialect_brings_upstreams_defaults),
        cmocka_unit_test(settings_that_contradict_are_refused),
        cmocka_unit_test(graph_options_that_cannot_work_are_refused),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
