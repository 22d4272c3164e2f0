/* What each command prints when all goes well. */
#include "io/safetensors.h"
#include "particles.h"
#include "workspace.h"

#include <string.h>

#define CASE test_source_path("cases/mlpf_attention.safetensors")

static void every_command_has_help_with_an_example(void **state)
{
    (void)state;
    static const char *const COMMANDS[] = {"info", "inspect", "train", "infer", "verify", "bench"};
    const outcome overview = RUN("--help");
    assert_outcome(overview, 0, "");
    for (int c = 0; c < PTK_COUNT(COMMANDS); c++) {
        const outcome help = RUN("%s --help", COMMANDS[c]);
        assert_outcome(help, 0, "");
        assert_contains(help.out, test_text("Example:\n  partikern %s ", COMMANDS[c]));
        assert_contains(help.out, "--threads N");
        assert_contains(overview.out, test_text("\n  %s ", COMMANDS[c]));
    }
    assert_contains(RUN("--version").out, "partikern ");
}

static void the_example_of_verify_works_in_the_source_tree(void **state)
{
    (void)state;
    link_here(test_source_path("cases"), "cases");
    const char *example = strstr(RUN("verify --help").out, "partikern verify mlpf") + strlen("partikern ");
    assert_outcome(RUN("%.*s", (int)strcspn(example, "\n"), example), 0, "passed");
}

static void info_describes_the_device(void **state)
{
    (void)state;
    json_t *info = RUN_FOR_JSON("info --device cpu --threads=3");
    assert_int_equal(test_number(json_object_get(info, "device"), "threads"), 3);
    assert_contains(RUN("info --threads 1").out, json_string_value(json_object_get(info, "version")));
    json_decref(info);
}

static void inspect_counts_events_and_describes_models(void **state)
{
    (void)state;
    json_t *events = RUN_FOR_JSON("inspect events"), *toy = RUN_FOR_JSON("inspect toy:cms --split test --events 1");
    assert_true(test_number(events, "events") == 30 && test_number(events, "elements") == 135);
    assert_true(test_number(events, "shortest_event") == 0 && test_number(events, "longest_event") == 9);
    assert_int_equal(json_array_size(json_object_get(toy, "feature_sums")), 55);

    assert_succeeds(TRAIN " --out run --pad-multiple 8");
    json_t *model = RUN_FOR_JSON("inspect run");
    assert_true(test_number(model, "step") == 4 && test_number(model, "pad_to_multiple_elements") == 8);
    assert_int_equal(test_number(json_object_get(model, "config"), "width"), 4);
    json_decref(model);
    json_decref(toy);
    json_decref(events);
}

static void train_prints_its_log_as_json_and_flags_win_over_the_file(void **state)
{
    (void)state;
    const outcome got = RUN(TRAIN " --out run --json --steps 6 --lr 0.002 --validate-every 2");
    assert_outcome(got, 0, "validation after step 2");
    json_t *printed = test_parse_lines(got.out);
    assert_true(json_array_size(printed) == 6 && test_log_length("run") == 6);
    assert_near(test_logged("run", 1, "lr"), 0.002, 0);
    const json_t *last = json_array_get(printed, 5);
    double total = 0;
    for (const char *const *term = ptk_mlpf_loss_names(&(ptk_mlpf_config){0}); *term; term++)
        total += test_number(last, *term);
    assert_near(total / test_logged("run", 6, "loss"), 1, 1e-8);
    assert_near(test_number(last, "val_loss") / test_logged("run", 6, "val_loss"), 1, 1e-8);
    json_decref(printed);
}

static void progress_is_a_bar_only_on_a_terminal_that_can_draw_one(void **state)
{
    (void)state;
    static const char *const TERMINALS[] = {"xterm", "dumb", NULL};
    for (int t = 0; t < PTK_COUNT(TERMINALS); t++) {
        const outcome got = run_program((conditions){.terminal = TERMINALS[t]}, TRAIN " --out run --force");
        assert_outcome(got, 0, t == 0 ? "\r[################] step 4/4  loss " : "\nstep 4/4  loss ");
        assert_contains(got.err, " events/s  0:00:00 left");
        assert_int_equal(count_character(got.err, '\033') > 0, t == 0);
        assert_int_equal(count_character(got.err, '\r') > 0, TERMINALS[t] != NULL);
        assert_string_equal(got.out, "");
    }
}

static void infer_writes_the_same_particles_in_either_format_and_any_batch(void **state)
{
    (void)state;
    assert_succeeds("train mlpf --data toy:clic:40 --out run --steps 20 " SMALL_MODEL);
    json_t *summary = RUN_FOR_JSON("infer --model run --data toy:clic:40 --out new/a.csv --show 3");
    assert_succeeds("infer --model run/checkpoints/best.safetensors --data toy:clic:40 --out b.safetensors --batch 3");
    assert_same_particles("new/a.csv", "b.safetensors", 0);
    const particle_list particles = read_particles("b.safetensors");
    assert_true(test_number(summary, "events") == 40 && test_number(summary, "particles") == particles.count);
    assert_true(particles.count > 1024); /* more than the writer copies at a time */
    assert_contains(RUN("infer --model run --data toy:clic --events 1 --show 3 --out c.csv").out, "| reconstructed");
    free(particles.items);
    json_decref(summary);
}

static void int8_is_calibrated_on_the_named_events(void **state)
{
    (void)state;
    assert_succeeds("train mlpf --data toy:clic:40 --out run --steps 20 --set width=32 " SMALL_MODEL);
    const char *infer = "infer --model run --data toy:clic:40 --device cpu";
    assert_succeeds("%s --dtype bf16 --out bf16.csv", infer);
    assert_outcome(RUN("%s --int8 toy:clic:30 --out a.csv", infer), 0, "int8: calibrated on 30 events of toy:clic:30");
    assert_succeeds("%s --int8 toy:clic:30 --out b.csv --batch 3 --threads 3", infer);
    assert_same_particles("a.csv", "b.csv", 0);
    char *int8 = test_read_file("a.csv", NULL), *bf16 = test_read_file("bf16.csv", NULL);
    assert_string_not_equal(int8, bf16);
    free(int8);
    free(bf16);
    assert_outcome(RUN("%s --int8 toy:clic --dtype fp32 --out c.csv", infer), 2, "Leave out --dtype");
    assert_outcome(RUN("%s --int8 toy:cms --out c.csv", infer), 2, "--int8: the model is for CLIC");
    assert_succeeds("%s --int8 toy:clic:30 --out a.parquet", infer);
    assert_contains(RUN("evaluate --predictions a.parquet --out a --json").out, "\"int8\": \"toy:clic");
    assert_outcome(RUN("evaluate --predictions a.parquet --out b --int8 toy:clic"), 2, "--int8 is for a --model");
    assert_outcome(RUN("bench mlpf --preset tiny --int8"), 2, "--mode infer");
}

static void infer_pads_as_the_run_did_unless_told_otherwise(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run --pad-multiple 16 --steps 40");
    assert_succeeds("infer --model run --data events --out stored.csv");
    assert_succeeds("infer --model run --data events --out same.csv --pad-multiple 16");
    assert_succeeds("infer --model run --data events --out none.csv --pad-multiple 0");
    assert_same_particles("stored.csv", "same.csv", 0);
    char *stored = test_read_file("stored.csv", NULL), *none = test_read_file("none.csv", NULL);
    assert_string_not_equal(stored, none);
    free(stored);
    free(none);
}

/* The case's weights and inputs, and a wrong loss if one is given. */
static void write_case(const char *path, const float *loss)
{
    ptk_safetensors *whole;
    ptk_stored_tensor kept[512] = {{"loss/Total", "F32", 1, {1}, loss}};
    int count = loss != NULL;
    assert_ok(ptk_safetensors_open(CASE, &whole));
    for (int t = 0; t < ptk_safetensors_count(whole) && count < PTK_COUNT(kept); t++) {
        const ptk_stored_tensor *tensor = ptk_safetensors_at(whole, t);
        if (!strchr(tensor->name, '/') || strcmp(tensor->name, "input/X") == 0 ||
            strcmp(tensor->name, "input/ytarget") == 0)
            kept[count++] = *tensor;
    }
    json_t *metadata = json_pack("{s:s}", "config", ptk_safetensors_metadata(whole, "config"));
    assert_ok(ptk_safetensors_save(path, kept, count, metadata));
    json_decref(metadata);
    ptk_safetensors_close(whole);
}

static void verify_computes_from_the_inputs_alone_and_fails_with_status_1(void **state)
{
    (void)state;
    write_case("bare.safetensors", NULL);
    write_case("wrong.safetensors", &(float){1});
    assert_outcome(RUN("verify mlpf bare.safetensors --out bare.out"), 0, "none were compared");
    const outcome wrong = RUN("verify mlpf wrong.safetensors --out wrong.out --json");
    assert_outcome(wrong, 1, "FAILED");
    assert_contains(wrong.out, "\"worst\": \"loss/Total\", \"passed\": false}\n");
    assert_same_file("bare.out", "wrong.out");
}

static void bench_has_the_keys_of_the_peer(void **state)
{
    (void)state;
    for (int train = 0; train < 2; train++) {
        json_t *line = RUN_FOR_JSON("bench mlpf --preset cms-gnn --width 16 --batch 3 --elements 40 --min-fill 0.5 "
                                    "--warmup 0 --repeats 2 --profile --dtype fp16 --mode %s",
                                    train ? "train" : "infer");
        assert_string_equal(json_string_value(json_object_get(line, "mode")), train ? "train" : "infer");
        assert_string_equal(json_string_value(json_object_get(line, "dtype")), "fp16");
        assert_int_equal(test_number(line, "real_elements"), 40 + 30 + 20);
        assert_int_equal(test_number(line, "backward_ms") > 0, train);
        assert_true(test_number(line, "min_ms") <= test_number(line, "median_ms"));
        json_decref(line);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(every_command_has_help_with_an_example),
        WORKSPACE_TEST(the_example_of_verify_works_in_the_source_tree),
        WORKSPACE_TEST(info_describes_the_device),
        WORKSPACE_TEST(inspect_counts_events_and_describes_models),
        WORKSPACE_TEST(train_prints_its_log_as_json_and_flags_win_over_the_file),
        WORKSPACE_TEST(progress_is_a_bar_only_on_a_terminal_that_can_draw_one),
        WORKSPACE_TEST(infer_writes_the_same_particles_in_either_format_and_any_batch),
        WORKSPACE_TEST(int8_is_calibrated_on_the_named_events),
        WORKSPACE_TEST(infer_pads_as_the_run_did_unless_told_otherwise),
        WORKSPACE_TEST(verify_computes_from_the_inputs_alone_and_fails_with_status_1),
        WORKSPACE_TEST(bench_has_the_keys_of_the_peer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
