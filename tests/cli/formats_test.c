/* Files of format version 1 stay usable. See fixtures/README.md. */
#include "io/safetensors.h"
#include "particles.h"
#include "workspace.h"

#define CHECKPOINT PTK_RUN_CHECKPOINTS "/step-00000010.safetensors"

/* Other kernels or another maths library may have made the fixture. This is the reference cases' limit. */
static const double TOLERANCE = 2e-5;

static int link_fixture(void **state)
{
    enter_workspace(state);
    link_here(test_source_path("tests/cli/fixtures/v1"), "v1");
    return 0;
}

static void stored_weights_give_the_stored_particles(void **state)
{
    (void)state;
    static const char *const MODELS[] = {"v1/run", "v1/run/" PTK_RUN_BEST, "v1/run/" CHECKPOINT};
    for (int m = 0; m < PTK_COUNT(MODELS); m++) {
        const char *name = m % 2 ? "particles.csv" : "particles.safetensors";
        assert_succeeds("infer --model %s --data v1/events --out %s --force", MODELS[m], name);
        assert_same_particles(name, test_text("v1/%s", name), TOLERANCE);
    }
}

static void stored_predictions_are_judged_as_their_model_is(void **state)
{
    (void)state;
    json_t *stored = RUN_FOR_JSON("evaluate --predictions v1/predictions.parquet --out stored");
    json_t *fresh = RUN_FOR_JSON("evaluate --model v1/run --data v1/events --out fresh");
    static const char *const KEYS[] = {"dataset", "split", "detector", "events", "fingerprint", "particles", "jets"};
    for (int k = 0; k < PTK_COUNT(KEYS); k++)
        assert_true(json_equal(json_object_get(stored, KEYS[k]), json_object_get(fresh, KEYS[k])));
    assert_true(test_number(json_object_get(stored, "particles"), "pred") > 0);
    json_decref(stored);
    json_decref(fresh);
}

static void the_stored_run_goes_on_as_it_did(void **state)
{
    (void)state;
    static const char *const NAMES[] = {PTK_RUN_DESCRIPTION, PTK_RUN_METRICS, PTK_RUN_WEIGHTS, CHECKPOINT};
    assert_ok(ptk_make_folder("run/" PTK_RUN_CHECKPOINTS));
    for (int n = 0; n < PTK_COUNT(NAMES); n++)
        test_copy_file(test_text("v1/run/%s", NAMES[n]), test_text("run/%s", NAMES[n]));
    assert_outcome(RUN("train mlpf --data v1/events --out run --resume"), 0, "resuming after step 10");

    json_t *got = test_read_log("run"), *want = test_read_log("v1/finished"), *line, *value;
    assert_true(json_array_size(got) == 13 && json_array_size(want) == 13);
    size_t done;
    const char *key;
    json_array_foreach (want, done, line)
        json_object_foreach (line, key, value)
            assert_near(test_number(json_array_get(got, done), key), json_number_value(value),
                        TOLERANCE * json_number_value(value));
    json_decref(got);
    json_decref(want);
}

static void a_stored_tagger_gives_its_scores_and_goes_on(void **state)
{
    (void)state;
    static const char *const NAMES[] = {PTK_RUN_DESCRIPTION, PTK_RUN_METRICS, PTK_RUN_WEIGHTS, CHECKPOINT};
    ptk_safetensors *got, *want;
    assert_succeeds("infer --model v1/jedinet/run --data toy --split test --events 12 --out scores.safetensors");
    assert_ok(ptk_safetensors_open("scores.safetensors", &got));
    assert_ok(ptk_safetensors_open("v1/jedinet/scores.safetensors", &want));
    for (int64_t i = 0; i < ptk_stored_count(ptk_safetensors_find(want, "logits")); i++)
        assert_near(ptk_stored_value(ptk_safetensors_find(got, "logits"), i),
                    ptk_stored_value(ptk_safetensors_find(want, "logits"), i), 5e-5);
    ptk_safetensors_close(got);
    ptk_safetensors_close(want);
    assert_succeeds("evaluate --predictions v1/jedinet/scores.safetensors --out report");

    assert_ok(ptk_make_folder("run/" PTK_RUN_CHECKPOINTS));
    for (int n = 0; n < PTK_COUNT(NAMES); n++)
        test_copy_file(test_text("v1/jedinet/run/%s", NAMES[n]), test_text("run/%s", NAMES[n]));
    assert_outcome(RUN("train jedinet --data toy --out run --resume"), 0, "resuming after step 10");
    assert_int_equal(test_log_length("run"), 13);
}

/* It stopped while GradSkip was braking. */
static void a_stored_cosmoflow_goes_on_as_it_did(void **state)
{
    (void)state;
    static const char *const NAMES[] = {PTK_RUN_DESCRIPTION, PTK_RUN_METRICS, PTK_RUN_WEIGHTS, CHECKPOINT};
    assert_ok(ptk_make_folder("run/" PTK_RUN_CHECKPOINTS));
    for (int n = 0; n < PTK_COUNT(NAMES); n++)
        test_copy_file(test_text("v1/cosmoflow/run/%s", NAMES[n]), test_text("run/%s", NAMES[n]));
    assert_outcome(RUN("train cosmoflow --data toy --out run --resume"), 0, "2 tensors stop training after step 20");
    assert_true(test_weight_difference("run", "v1/cosmoflow/finished") < TOLERANCE);
    assert_contains(RUN("score v1/cosmoflow/run/" PTK_RUN_MLLOG).out, "cosmoflow");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(stored_weights_give_the_stored_particles, link_fixture),
        cmocka_unit_test_setup(stored_predictions_are_judged_as_their_model_is, link_fixture),
        cmocka_unit_test_setup(the_stored_run_goes_on_as_it_did, link_fixture),
        cmocka_unit_test_setup(a_stored_tagger_gives_its_scores_and_goes_on, link_fixture),
        cmocka_unit_test_setup(a_stored_cosmoflow_goes_on_as_it_did, link_fixture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
