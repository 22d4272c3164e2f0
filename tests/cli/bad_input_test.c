/* Bad usage and bad input give status 2, and a message that names what is wrong. */
#include "particles.h"
#include "small_events.h"
#include "test_dataset.h"
#include "workspace.h"

#include <unistd.h>

#define SHARD "events/clic_edm_small_pf-train.array_record-00001-of-00003"

static void bad_usage(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"", "Usage: partikern COMMAND"},
        {"trian", "Did you mean train?"},
        {"train mlpf --out run", "needs --data"},
        {"train resnet --data events --out run", "no workload 'resnet'"},
        {TRAIN " --out run --setps 3", "Did you mean --steps?"},
        {TRAIN " --out run --steps", "--steps needs a value"},
        {TRAIN " --out run --steps 0", "--steps: num_steps is 0"},
        {TRAIN " --out run --lr nan", "--lr: lr is \"nan\""},
        {TRAIN " --out run --optimizer adam", "adamw, lamb or sgd"},
        {TRAIN " --out run --preset huge", "no preset 'huge'"},
        {TRAIN " --out run --split valid", "valid"},
        {TRAIN " --out run --force=yes", "--force takes no value"},
        {TRAIN " --out run --dtype fp8", "fp32, bf16 or fp16"},
        {TRAIN " --out run --device gpu", "no device 'gpu'"},
        {"info --threads -1", "--threads"},
        {"info extra", "does not understand 'extra'"},
        {"inspect nowhere", "nowhere"},
        {"infer --model nowhere --data events --out run", "nowhere does not exist"},
        {"infer --model events --data events --out run", "events has no weights.safetensors"},
        {"infer --model small.json --data events --out run", "small.json is not read as a model"},
        {"verify mlpf small.json", "small.json"},
        {"bench mlpf --mode fit", "expected infer or train"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        const outcome got = RUN("%s", CASES[c][0]);
        assert_outcome(got, 2, CASES[c][1]);
        assert_string_equal(got.out, "");
        assert_false(ptk_path_exists("run"));
    }
}

static void a_bad_configuration(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"{\"num_conv\": 2}", "small.json: unknown key 'num_conv'. Did you mean 'num_convs'?"},
        {"{\"width\": 0}", "small.json: width is 0"},
        {"{\"width\": 4,}", "small.json"},
        {"[4]", "small.json"},
    };
    for (int c = 0; c < PTK_COUNT(CASES); c++) {
        test_write_text("small.json", CASES[c][0]);
        assert_refused(CASES[c][1], TRAIN " --out run");
        assert_false(ptk_path_exists("run"));
    }
}

/* No result is left behind, and the run goes on once the shard is back. */
static void a_damaged_or_missing_shard(void **state)
{
    (void)state;
    enum { TRUNCATED, FLIPPED, MISSING, DAMAGES };
    assert_succeeds(TRAIN " --steps 8 --out intact");
    test_copy_file(SHARD, "spare");
    for (int damage = 0; damage < DAMAGES; damage++) {
        if (damage == FLIPPED)
            test_flip_bit(SHARD, 8 * 200);
        else
            assert_int_equal(damage == TRUNCATED ? truncate(SHARD, 1000) : unlink(SHARD), 0);
        assert_refused(SHARD, "inspect events");
        assert_refused(SHARD, "infer --model intact --data events --out particles.csv");
        assert_false(ptk_path_exists("particles.csv"));
        assert_refused(SHARD, TRAIN " --steps 8 --out run%d", damage);
        test_copy_file("spare", SHARD);
        assert_succeeds(TRAIN " --steps 8 --out run%d --resume", damage);
        assert_same_run(test_text("run%d", damage), "intact");
    }
}

static void a_model_that_is_damaged_or_does_not_fit(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out run");
    assert_refused("run does not fit toy:cms", "infer --model run --data toy:cms --out particles.csv");
    assert_refused("particles.txt", "infer --model run --data events --out particles.txt");
    assert_succeeds("infer --model run --data events --out particles.safetensors");
    assert_refused("particles.safetensors: its metadata has no config", "inspect particles.safetensors");
    test_flip_bit("run/weights.safetensors", 8 * test_file_size("run/weights.safetensors") - 20);
    assert_refused("run/weights.safetensors", "infer --model run --data events --out particles.csv");
    test_write_text("run/run.json", "{\"format_version\": 2}");
    assert_refused("run/run.json has format version 2", TRAIN " --out run --resume");
}

/* Five elements, none of them a particle. Event `*spoilt` has a NaN among its features. */
static ptk_status draw_noise(void *spoilt, const char *split, int64_t index, ptk_event *event)
{
    (void)split;
    PTK_TRY(test_draw_event(event, 5, (uint64_t)index));
    if (index == *(const int *)spoilt)
        event->x.values[PTK_X_COMMON_COLUMNS] = NAN;
    return ptk_table_reset(&event->ytarget, 5, PTK_Y_COLUMNS);
}

static void a_git_lfs_pointer_is_named(void **state)
{
    (void)state;
    static const char *const FILES[] = {"a.parquet", "a.safetensors", SHARD};
    for (int f = 0; f < PTK_COUNT(FILES); f++) {
        test_write_text(FILES[f], "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n");
        assert_refused(test_text("%s is only a Git LFS pointer", FILES[f]), "inspect %s", FILES[f]);
    }
    assert_outcome(RUN("inspect events --partial"), 0, "left out");
}

static void infer_replaces_no_weights_and_makes_no_folder_in_vain(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --steps 1 --out run");
    const char *checkpoint = "run/checkpoints/step-00000001.safetensors", *infer = "infer --data events --force";
    assert_refused("holds the weights of a run", "%s --model %s --out run/weights.safetensors", infer, checkpoint);
    assert_refused("holds the weights of a run", "%s --model run --out %s", infer, checkpoint);
    for (int again = 0; again < 2; again++)
        assert_succeeds("%s --model run --out run/particles.safetensors", infer);
    assert_refused("cannot tell the format", "%s --model run --out folder/", infer);
    assert_false(ptk_path_exists("folder"));
}

static void write_noise(int spoilt)
{
    assert_ok(test_dataset_write("noise", &(test_dataset){"clic_edm_noise_pf", 8, 1, draw_noise, &spoilt, NULL}));
}

static void events_without_elements_or_particles_are_fine(void **state)
{
    (void)state;
    assert_succeeds(TRAIN " --out single --batch 1 --steps 30");
    assert_succeeds("infer --model single --data events --batch 1 --out single.csv");

    write_noise(-1);
    assert_succeeds("train mlpf --data noise --out run --steps 30 --lr 0.1 " SMALL_MODEL);
    for (int csv = 0; csv < 2; csv++) {
        const char *path = csv ? "none.csv" : "none.safetensors";
        assert_outcome(RUN("infer --model run --data noise --show 3 --out %s", path), 0, "wrote 0 particles");
        const particle_list none = read_particles(path);
        assert_int_equal(none.count, 0);
        free(none.items);
    }
}

static void a_nan_in_the_data_is_named_and_costs_no_progress(void **state)
{
    (void)state;
    write_noise(5);
    test_write_text("small.json", "{\"embedding_dim\": 16, \"width\": 4, \"shuffle\": false}");
    const outcome got = RUN("train mlpf --data noise --out run --batch 1 --checkpoint-every 2 " SMALL_MODEL);
    assert_outcome(got, 2, "split train, event 5: element 0 holds NaN");
    assert_contains(got.err, "run/checkpoints/step-00000005.safetensors");
    assert_string_equal(test_list_checkpoints("run"), "5 4 2");
    assert_int_equal(test_log_length("run"), 5);
    assert_outcome(RUN("infer --model run --data noise --out particles.csv"), 0, "event 5 has NaN");
    json_t *census = RUN_FOR_JSON("inspect noise");
    assert_int_equal(test_number(census, "first_non_finite_event"), 5);
    json_decref(census);
}

static void a_non_finite_loss_keeps_the_last_good_checkpoint(void **state)
{
    (void)state;
    const char *train = TRAIN " --out run --lr 1e30 --validate-every 0 --checkpoint-every 1 --keep-checkpoints 1";
    assert_succeeds("%s --stop-at 0", train);
    const outcome got = RUN("%s --resume", train);
    assert_outcome(got, 1, "not finite at step 2");
    assert_contains(got.err, "before it is run/checkpoints/step-00000000.safetensors");
    assert_string_equal(test_list_checkpoints("run"), "1 0");
    assert_outcome(RUN("infer --model run --data events --out particles.csv"), 0, "Has the model diverged");
}

static void upstream_models_and_bad_places_are_refused(void **state)
{
    (void)state;
    test_write_text("model.pth", "PK");
    assert_refused("model.pth is damaged", "infer --model model.pth --data events --out particles.csv");
    assert_refused("model.pth is damaged", "inspect model.pth");
    assert_refused("choose another path", TRAIN " --out model.pth/run");
    test_write_text("case.json", "{\"config\": {}}");
    assert_refused("holds only that object", "train mlpf --data events --out run --config case.json");
}

static void a_run_that_diverges_names_a_remedy_that_works(void **state)
{
    (void)state;
    assert_outcome(RUN(TRAIN " --out run --lr 1e30"), 1, "a lower --lr and --force");
    assert_succeeds(TRAIN " --out run --lr 1e-3 --force");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(bad_usage),
        WORKSPACE_TEST(a_bad_configuration),
        WORKSPACE_TEST(a_damaged_or_missing_shard),
        WORKSPACE_TEST(a_model_that_is_damaged_or_does_not_fit),
        WORKSPACE_TEST(a_git_lfs_pointer_is_named),
        WORKSPACE_TEST(infer_replaces_no_weights_and_makes_no_folder_in_vain),
        WORKSPACE_TEST(events_without_elements_or_particles_are_fine),
        WORKSPACE_TEST(a_nan_in_the_data_is_named_and_costs_no_progress),
        WORKSPACE_TEST(a_non_finite_loss_keeps_the_last_good_checkpoint),
        WORKSPACE_TEST(upstream_models_and_bad_places_are_refused),
        WORKSPACE_TEST(a_run_that_diverges_names_a_remedy_that_works),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
