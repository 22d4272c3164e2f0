/* What exists is replaced or continued only when that is asked for. */
#include "workspace.h"

static void an_existing_run_needs_force_or_resume(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    assert_succeeds(TRAIN " --out copy");
    assert_refused("run exists", TRAIN " --out run --seed 1");
    assert_refused("Give only one", TRAIN " --out run --resume --force");
    assert_refused("nowhere", "train mlpf --data nowhere --out run --force");
    assert_refused("small.json is not a folder", TRAIN " --out small.json --force");
    assert_outcome(RUN(TRAIN " --out run --resume"), 0, "resuming after step 4");
    assert_same_run("run", "copy");
    assert_succeeds(TRAIN " --out run --force --steps 2");
    assert_int_equal(test_log_length("run"), 2);
}

static void resuming_with_no_checkpoint_starts_afresh_and_says_so(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out plain");
    assert_outcome(RUN(TRAIN " --out new/run --resume"), 0, "starts afresh");
    assert_same_run("new/run", "plain");
}

static void a_run_remembers_its_settings_and_refuses_others(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out unbroken --seed 5 --dtype fp16");
    assert_outcome(RUN(TRAIN " --out run --seed 5 --dtype fp16 --stop-at 2"), 0, "Add --resume");
    assert_refused("started with seed 5, and cannot resume with 6", TRAIN " --out run --resume --seed 6");
    assert_refused("started with preset", TRAIN " --out run --resume --preset tiny");
    assert_refused("started with data", "train mlpf --data toy:clic --out run --resume");
    assert_succeeds("train mlpf --data events --out run --resume --threads 2");
    assert_same_run("run", "unbroken");
}

static void an_existing_file_needs_force(void **state)
{
    (void)state;
    static const char *const COMMANDS[] = {"infer --model run --data events", "verify mlpf case"};
    link_here(test_source_path("cases/mlpf_gnn_lsh.safetensors"), "case");
    assert_succeeds(TRAIN " --out run");
    for (int c = 0; c < PTK_COUNT(COMMANDS); c++) {
        test_write_text("out.safetensors", "mine");
        assert_refused("out.safetensors exists", "%s --out out.safetensors", COMMANDS[c]);
        const char *forced = test_text("%s --out out.safetensors --force", COMMANDS[c]);
        const int entries = test_count_entries(".");
        assert_outcome(run_program((conditions){.file_bytes = 200}, forced), 1, "out.safetensors");
        assert_int_equal(test_file_size("out.safetensors"), 4);
        assert_int_equal(test_count_entries("."), entries);
        assert_succeeds("%s", forced);
        assert_true(test_file_size("out.safetensors") > 200);
    }
}

static void force_spares_inputs_and_runs_that_nothing_can_replace(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    assert_succeeds(TRAIN " --out copy");
    assert_refused("this command's input", "infer --model run --data events --out run/./weights.safetensors --force");
    assert_refused("this command's input", "verify mlpf run/weights.safetensors --out run/weights.safetensors --force");
    test_write_text("few.json", "{\"num_classes\": 2}");
    assert_refused("num_classes is 2", "train mlpf --data events --preset tiny --config few.json --out run --force");
    assert_same_run("run", "copy");
}

static void resuming_says_what_it_cannot_carry_over(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run --validate-every 1 --validate-events 2 --stop-at 2");
    assert_int_equal(remove("run/metrics.jsonl"), 0);
    const outcome got = RUN(TRAIN " --out run --resume --validate-events 1");
    assert_outcome(got, 0, "metrics.jsonl is missing");
    assert_contains(got.err, "the best loss starts anew");
    assert_true(test_stored_step("run", PTK_RUN_BEST) > 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(an_existing_run_needs_force_or_resume),
        WORKSPACE_TEST(resuming_with_no_checkpoint_starts_afresh_and_says_so),
        WORKSPACE_TEST(a_run_remembers_its_settings_and_refuses_others),
        WORKSPACE_TEST(an_existing_file_needs_force),
        WORKSPACE_TEST(force_spares_inputs_and_runs_that_nothing_can_replace),
        WORKSPACE_TEST(resuming_says_what_it_cannot_carry_over),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
