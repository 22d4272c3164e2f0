/* Run directories, as our own reader of upstream's models sees them. ci/peer/check_export.py gives them to PyTorch. */
#include "io/torch/reader.h"
#include "mlpf/export/export.h"
#include "mlpf/upstream/layout.h"
#include "workspace.h"

#include <stdlib.h>
#include <string.h>

#define GRAPH "'conv_type': 'gnn_lsh', 'bin_size': 8, 'distance_dim': 4, 'ffn_dist_hidden_dim': 4"
#define PADDED "'pad_to_multiple_elements': 16"

/* Adds settings to the small model's, with ' in the place of ". */
static void train_with(const char *members, const char *options)
{
    char *text = strdup(test_text("{%s}", members));
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *settings, *more = json_loads(text, 0, NULL);
    assert_ok(ptk_json_load("small.json", &settings));
    assert_int_equal(json_object_update(settings, more), 0);
    assert_ok(ptk_json_save("own.json", settings));
    assert_succeeds("train mlpf --data events --config own.json --threads 1 --out run --force %s", options);
    json_decref(settings);
    json_decref(more);
    free(text);
}

static void assert_configuration_has(const char *text)
{
    char *yaml = test_read_file("out/" PTK_UPSTREAM_YAML, NULL);
    assert_contains(yaml, text);
    free(yaml);
}

static void each_model_goes_out_in_the_dialect_that_pads_like_it(void **state)
{
    (void)state;
    static const struct {
        const char *settings, *told, *configured;
        bool is_exact;
    } CASES[] = {
        {"", "dialect calib", "use_jagged_attention: true", true},
        {"'mask_keys': true, " PADDED, "dialect calib", "use_jagged_attention: true", true},
        {"'dialect': 'v3'", "dialect calib", "mode: split", true},
        {"'dialect': 'v2', 'pu_outputs': 1", "v2.3.0", "attention_type: math", true},
        {"'dialect': 'v2', " PADDED, "v2.2.0", "attention_type: flash", false},
        {"'dialect': 'v3.0'", "v3.0 cannot exclude", "attention_type: flash", false},
        {"'dialect': 'v2.5', 'pu_outputs': 2", "v2.5 cannot exclude", "attention_type: flash", false},
        {PADDED, "dialect head", "pad_to_multiple_elements: 16", false},
        {"'dialect': 'calib', 'mask_keys': false, " PADDED, "later ones always", "use_jagged_attention: false", false},
        {GRAPH, "dialect head", "pad_to_multiple_elements: 8", false},
        {GRAPH ", 'pad_to_multiple_elements': 12", "needs whole bins", "pad_to_multiple_elements: 16", false},
        {GRAPH ", 'dialect': 'v3'", "stable_sort", "type: gnn_lsh", false},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        train_with(CASES[c].settings, "");
        const outcome got = RUN("export --model run --out out --force --json");
        assert_outcome(got, 0, CASES[c].told);
        assert_configuration_has(CASES[c].configured);
        json_t *result = only_json_line(got);
        assert_int_equal(json_is_true(json_object_get(result, "padding_as_trained")), CASES[c].is_exact);
        json_decref(result);
    }
}

static void calib_gets_no_derived_features_for_hits(void **state)
{
    (void)state;
    link_here(test_source_path("cases/mlpf_calib.safetensors"), "case");
    assert_outcome(RUN("export --model case --out out"), 0, "how the model was trained is not known");
    assert_configuration_has("enabled: false");
}

static void hits_do_not_become_calib(void **state)
{
    (void)state;
    ptk_mlpf_model model = {.config = {.dialect = PTK_DIALECT_HEAD, .dataset = PTK_DETECTOR_CLD_HITS}};
    const ptk_mlpf_source source = {.model = &model, .was_trained_here = true, .pad_keys = PTK_PAD_KEYS_NONE};
    ptk_mlpf_handover handover;
    assert_ok(ptk_mlpf_plan_handover(&source, &handover));
    assert_true(handover.config.dialect == PTK_DIALECT_HEAD && !handover.is_exact);
    assert_contains(json_string_value(json_array_get(handover.warnings, 0)), "types of its hits");
    json_decref(handover.warnings);
}

static void what_upstream_cannot_build_is_refused_by_name(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {{"'width': 6", "width"},
                                           {"'dialect': 'v2.5', 'pu_outputs': 0", "pu_outputs"},
                                           {GRAPH ", 'final_norm': true", "final_norm"},
                                           {GRAPH ", 'coordinate_scale': 100", "coordinate_scale"}};
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        train_with(CASES[c][0], "--stop-at 0");
        assert_refused(CASES[c][1], "export --model run --out out");
        assert_false(ptk_path_exists("out"));
    }
}

/* The footer names the weights by their checksum, which an export in another dialect does not share. */
static void keep_parquet_pages(const char *path)
{
    enum { LENGTH_AND_MAGIC = 8 };
    size_t size;
    char *content = test_read_file(path, &size);
    uint32_t footer;
    memcpy(&footer, content + size - LENGTH_AND_MAGIC, sizeof footer);
    assert_in_range(footer, 1, size - 1000);
    test_write_file(path, content, size - LENGTH_AND_MAGIC - footer);
    free(content);
}

static void importing_an_export_gives_the_same_predictions_and_the_same_export(void **state)
{
    (void)state;
    static const char *const MODELS[] = {
        "'task_queries': true, 'activation': 'gelu', 'num_heads': 2, 'dropout_ff': 0.1, 'lr_schedule': 'onecycle'",
        "'input_encoding': 'joint', 'representation': 'concat', 'num_convs': 2, 'optimizer': 'lamb', " PADDED,
        "'dialect': 'v3', 'sort_data': true, 'optimizer': 'sgd', 'lr_schedule': 'constant'",
        "'dialect': 'calib', 'task_loss_weights': {'calibration_steps': 2}",
        "'dialect': 'calib', 'optimizer': 'lamb'",
        "'dialect': 'v3.0', " PADDED,
        "'dialect': 'v2.5', 'pu_outputs': 2, " PADDED,
        "'dialect': 'v2', 'pu_outputs': 1",
        GRAPH ", 'max_num_bins': 2",
        GRAPH ", 'dialect': 'v3', 'dropout_ff': 0.1",
    };
    static const char *const FILES[] = {"checkpoints/checkpoint-03.pth", PTK_UPSTREAM_HYPERPARAMETERS};
    for (int m = 0; m < PTK_COUNT(MODELS); m++) {
        train_with(MODELS[m], "--stop-at 3");
        assert_succeeds("export --model run --out out --force");
        assert_succeeds("infer --model run --data events --events 4 --out ours.parquet --force");
        assert_succeeds("infer --model out --data events --events 4 --out theirs.parquet --force");
        keep_parquet_pages("ours.parquet");
        keep_parquet_pages("theirs.parquet");
        assert_same_file("ours.parquet", "theirs.parquet");
        assert_succeeds("export --model out --out again --force");
        for (int f = 0; f < PTK_COUNT(FILES); f++)
            assert_same_file(test_text("out/%s", FILES[f]), test_text("again/%s", FILES[f]));
    }
}

static const ptk_pickled *optimiser_states(const ptk_torch_file *file)
{
    return ptk_pickled_get(ptk_pickled_get(ptk_torch_root(file), PTK_UPSTREAM_OPTIMISER_STATE), "state");
}

static void assert_tensor_is(ptk_torch_file *file, const ptk_pickled *value, const ptk_stored_tensor *wanted)
{
    ptk_stored_tensor tensor;
    assert_ok(ptk_torch_read_tensor(file, value, wanted->name, &tensor));
    assert_int_equal(ptk_stored_bytes(&tensor), ptk_stored_bytes(wanted));
    assert_memory_equal(tensor.data, wanted->data, ptk_stored_bytes(wanted));
}

static void weights_and_moments_lie_at_the_same_positions(void **state)
{
    (void)state;
    train_with("'task_queries': true, " PADDED, "");
    assert_succeeds("export --model run/checkpoints/step-00000004.safetensors --out out");
    ptk_safetensors *ours;
    ptk_torch_file *file;
    assert_ok(ptk_safetensors_open("run/checkpoints/step-00000004.safetensors", &ours));
    assert_ok(ptk_torch_open("out/checkpoints/checkpoint-04.pth", &file));
    const ptk_pickled *weights = ptk_pickled_get(ptk_torch_root(file), PTK_UPSTREAM_MODEL_STATE);
    assert_int_equal(weights->count / 2 * 3, ptk_safetensors_count(ours));
    assert_string_equal(weights->items[0]->text, "classification_query");
    for (size_t i = 0; i < weights->count; i += 2) {
        const char *name = weights->items[i]->text;
        const ptk_pickled *own = ptk_pickled_item(optimiser_states(file), i + 1);
        assert_int_equal(ptk_pickled_item(optimiser_states(file), i)->integer, i / 2);
        assert_tensor_is(file, weights->items[i + 1], ptk_safetensors_find(ours, name));
        assert_tensor_is(file, ptk_pickled_get(own, "exp_avg"),
                         ptk_safetensors_find(ours, test_text("first_moment/%s", name)));
        assert_tensor_is(file, ptk_pickled_get(own, "exp_avg_sq"),
                         ptk_safetensors_find(ours, test_text("second_moment/%s", name)));
        assert_tensor_is(file, ptk_pickled_get(own, "step"), &(ptk_stored_tensor){"step", "F32", .data = &(float){4}});
    }
    ptk_torch_close(file);
    ptk_safetensors_close(ours);
}

static void another_runs_moments_are_not_taken(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    assert_succeeds(TRAIN " --out other --seed 1");
    test_copy_file("other/weights.safetensors", "run/copied.safetensors");
    assert_outcome(RUN("export --model run/copied.safetensors --out out"), 0, "start anew");
    ptk_torch_file *file;
    assert_ok(ptk_torch_open("out/checkpoints/checkpoint-04.pth", &file));
    assert_int_equal(optimiser_states(file)->count, 0);
    ptk_torch_close(file);
}

static void a_folder_appears_whole_or_not_at_all(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    const conditions full_disk = {.file_bytes = 4000};
    assert_outcome(run_program(full_disk, "export --model run --out new/out"), 1, "cannot write");
    assert_int_equal(test_count_entries("new"), 0);
    assert_succeeds("export --model run --out new/out/");
    assert_int_equal(test_count_entries("new"), 1);
    test_copy_file("new/out/checkpoints/checkpoint-04.pth", "copy");
    assert_outcome(run_program(full_disk, "export --model run --out new/out --force"), 1, "cannot write");
    assert_same_file("new/out/checkpoints/checkpoint-04.pth", "copy");
    assert_int_equal(test_count_entries("new/out"), 4);
}

static void force_replaces_an_export_and_nothing_else(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    assert_succeeds(TRAIN " --out earlier --stop-at 2");
    assert_ok(ptk_make_folder("out"));
    assert_succeeds("export --model run --out out");
    assert_refused("--force", "export --model earlier --out out");
    test_write_text("out/notes.txt", "mine");
    assert_succeeds("export --model earlier --out out --force");
    assert_true(ptk_path_exists("out/notes.txt") && ptk_path_exists("out/checkpoints/checkpoint-02.pth"));
    assert_int_equal(test_count_entries("out/checkpoints"), 1);

    assert_refused("Choose another --out", "export --model out --out out --force");
    assert_refused("Choose another --out", "export --model run --out earlier --force");
    test_copy_file("out/checkpoints/checkpoint-02.pth", "out/" PTK_UPSTREAM_BEST);
    assert_refused("no earlier export", "export --model run --out out --force");
    assert_ok(ptk_make_folder("trained/history"));
    assert_refused("no earlier export", "export --model run --out trained --force");
    assert_refused("is a file", "export --model run --out small.json --force");
    assert_refused("whole run directory", "export --model run --out model.pth");
}

static void upstreams_runs_come_out_with_their_own_configuration(void **state)
{
    (void)state;
    static const char *const RUNS[] = {"attention_run", "attention_calib_run", "attention_v3_run", "gnn_lsh_run"};
    for (int r = 0; r < PTK_COUNT(RUNS); r++) {
        link_here(test_shared_path(test_text("reference/mlpf/%s", RUNS[r])), RUNS[r]);
        assert_succeeds("export --model %s --out out --force", RUNS[r]);
        assert_same_file("out/" PTK_UPSTREAM_YAML, test_text("%s/" PTK_UPSTREAM_YAML, RUNS[r]));
        json_t *ours[2], *theirs[2];
        assert_ok(ptk_json_load("out/" PTK_UPSTREAM_HYPERPARAMETERS, &ours[0]));
        assert_ok(ptk_json_load(test_text("%s/" PTK_UPSTREAM_HYPERPARAMETERS, RUNS[r]), &theirs[0]));
        assert_ok(ptk_pickle_load_as_json("out/" PTK_UPSTREAM_KWARGS, &ours[1]));
        assert_ok(ptk_pickle_load_as_json(test_text("%s/" PTK_UPSTREAM_KWARGS, RUNS[r]), &theirs[1]));
        for (int f = 0; f < 2; f++) {
            assert_true(json_equal(ours[f], theirs[f]));
            json_decref(ours[f]);
            json_decref(theirs[f]);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(each_model_goes_out_in_the_dialect_that_pads_like_it),
        WORKSPACE_TEST(calib_gets_no_derived_features_for_hits),
        cmocka_unit_test(hits_do_not_become_calib),
        WORKSPACE_TEST(what_upstream_cannot_build_is_refused_by_name),
        WORKSPACE_TEST(importing_an_export_gives_the_same_predictions_and_the_same_export),
        WORKSPACE_TEST(weights_and_moments_lie_at_the_same_positions),
        WORKSPACE_TEST(another_runs_moments_are_not_taken),
        WORKSPACE_TEST(a_folder_appears_whole_or_not_at_all),
        WORKSPACE_TEST(force_replaces_an_export_and_nothing_else),
        WORKSPACE_TEST(upstreams_runs_come_out_with_their_own_configuration),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
