/* The network, on the device that PTK_TEST_DEVICE names. */
#include "base/random.h"
#include "jedinet/scores.h"
#include "jedinet/verify.h"
#include "random_case.h"
#include "test_files.h"
#include "train/weights.h"

#include <string.h>

static ptk_device *device;

static bool is_quick_device(void)
{
    const char *brief = getenv("PTK_TEST_BRIEF");
    return !ptk_device_describe(device)->is_accelerator && !(brief && strcmp(brief, "1") == 0);
}

/* Returns how many tensors were compared. */
static int check_results(const ptk_safetensors *expected, ptk_tensor_list *results)
{
    ptk_verdict verdicts[PTK_JEDINET_VERDICTS];
    int tensors = 0;
    assert_ok(ptk_jedinet_verify_compare(expected, results, verdicts));
    for (const ptk_verdict *v = verdicts; v < verdicts + PTK_JEDINET_VERDICTS; v++) {
        if (!(v->error <= v->limit))
            test_fail("%s: %s is off by %g", ptk_safetensors_path(expected), v->worst, v->error);
        tensors += v->tensors;
    }
    ptk_tensor_list_release(results);
    return tensors;
}

static void check_case(const char *path)
{
    ptk_safetensors *file;
    ptk_tensor_list results = {0};
    assert_ok(ptk_safetensors_open(path, &file));
    assert_ok(ptk_jedinet_verify_compute(file, device, &results));
    assert_int_equal(check_results(file, &results), 5 + 18);
    ptk_safetensors_close(file);
}

static void our_case_passes(void **state)
{
    (void)state;
    check_case(test_source_path("cases/jedinet.safetensors"));
}

static void the_authors_small_cases_pass(void **state)
{
    (void)state;
    check_case(test_shared_path("reference/jedinet/tiny_flat.safetensors"));
    check_case(test_shared_path("reference/jedinet/tiny_sum.safetensors"));
}

static void random_models_give_what_float64_gives(void **state)
{
    (void)state;
    const char *path = test_scratch_path("case.safetensors");
    for (uint64_t seed = 0; seed < (is_quick_device() ? 60 : 3); seed++) {
        ptk_random random = ptk_random_stream(seed, 1);
        ptk_jedinet_config c = {.sums_nodes = seed % 2};
        c.slots = 1 + (int64_t)ptk_random_below(&random, is_quick_device() ? 30 : 10);
        c.features = 1 + (int64_t)ptk_random_below(&random, 20);
        c.classes = 2 + (int64_t)ptk_random_below(&random, 6);
        c.hidden = 2 + (int64_t)ptk_random_below(&random, 35);
        c.edge_width = 1 + (int64_t)ptk_random_below(&random, 18);
        c.node_width = 1 + (int64_t)ptk_random_below(&random, 12);
        for (int stage = 0; stage < PTK_JEDINET_STAGES; stage++)
            c.activations[stage] = (int)ptk_random_below(&random, 3);
        save_random_case(path, &c, 1 + (int64_t)ptk_random_below(&random, 7), seed);
        check_case(path);
    }
}

static ptk_jedinet *load_model(const char *path, const char *prefix)
{
    ptk_safetensors *file;
    ptk_jedinet *model;
    assert_ok(ptk_safetensors_open(path, &file));
    assert_ok(ptk_jedinet_load(file, prefix, device, &model));
    ptk_safetensors_close(file);
    return model;
}

/* The tensors whose names start with `set` and a dot, without that. */
static ptk_safetensors *open_expected(const char *path, const char *set)
{
    ptk_safetensors *all, *own;
    ptk_stored_tensor chosen[32];
    int count = 0;
    assert_ok(ptk_safetensors_open(path, &all));
    for (int t = 0; t < ptk_safetensors_count(all); t++) {
        chosen[count] = *ptk_safetensors_at(all, t);
        if (strncmp(chosen[count].name, set, strlen(set)) == 0)
            chosen[count++].name += strlen(set) + 1;
    }
    const char *copy = test_scratch_path(test_text("%s.safetensors", set));
    assert_ok(ptk_safetensors_save(copy, chosen, count, NULL));
    assert_ok(ptk_safetensors_open(copy, &own));
    ptk_safetensors_close(all);
    return own;
}

static void check_published_model(const char *name, const char *set, const char *jets_path)
{
    ptk_jedinet *model = load_model(test_shared_path(test_text("data/jedinet/jedinet_%s.safetensors", name)), "");
    ptk_safetensors *expected =
        open_expected(test_shared_path(test_text("reference/jedinet/%s.safetensors", name)), set);
    ptk_jet_set jets;
    ptk_jet_batch batch = {0};
    assert_ok(ptk_jet_set_open(&jets, test_shared_path(jets_path), NULL));
    for (int64_t index = 0; index < jets.count; index++) {
        ptk_labelled_jet jet;
        assert_ok(ptk_jet_set_read(&jets, index, &jet));
        assert_ok(ptk_jet_batch_add(&batch, jet, model->config.slots, model->config.features));
    }
    ptk_tensor_list results = {0};
    ptk_loss loss;
    const float *logits;
    void *values;
    assert_ok(ptk_jedinet_submit(model, &batch, &(ptk_pass){.is_training = true}));
    assert_ok(ptk_jedinet_collect_loss(model, 0, &loss));
    assert_ok(ptk_jedinet_collect_logits(model, 0, &logits));
    assert_ok(
        ptk_tensor_list_add(&results, &(ptk_shape){PTK_F32, 2, {jets.count, PTK_JET_CLASSES}}, &values, "logits"));
    memcpy(values, logits, (size_t)jets.count * sizeof(float[PTK_JET_CLASSES]));
    assert_ok(ptk_tensor_list_add(&results, &(ptk_shape){PTK_F32, 1, {1}}, &values, "loss"));
    *(float *)values = (float)ptk_loss_total(&loss);
    assert_ok(ptk_weights_collect(&results, &model->parameters, model->queue, model->parameters.gradients, "grad."));
    assert_int_equal(check_results(expected, &results), 2 + 18);
    ptk_jet_batch_release(&batch);
    ptk_jet_set_close(&jets);
    ptk_safetensors_close(expected);
    ptk_jedinet_destroy(model);
}

static void the_published_models_give_their_logits_and_gradients(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"n100", "n150_sum", "n50_sum"};
    for (int m = 0; m < (is_quick_device() || test_is_full() ? PTK_COUNT(NAMES) : 1); m++) {
        check_published_model(NAMES[m], "real", "data/jedinet/jets_hls4ml_5.safetensors");
        if (is_quick_device())
            check_published_model(NAMES[m], "synthetic", "reference/jedinet/jets_synthetic.safetensors");
    }
}

static void a_jets_logits_do_not_depend_on_its_batch(void **state)
{
    (void)state;
    const char *path = test_source_path("cases/jedinet.safetensors");
    ptk_jedinet *model = load_model(path, "w.");
    ptk_crew alone = ptk_crew_of(NULL);
    ptk_jet_set jets;
    ptk_jet_scores scores[3];
    assert_ok(ptk_jet_set_open(&jets, path, NULL));
    for (int s = 0; s < PTK_COUNT(scores); s++) {
        assert_ok(ptk_score_jets((ptk_scoring){model, &jets, jets.count, (int[]){1, 6, 4}[s], &alone, NULL}, &scores[s],
                                 &(int){0}));
        assert_memory_equal(scores[s].logits, scores[0].logits, (size_t)jets.count * sizeof(float[PTK_JET_CLASSES]));
    }
    for (int s = 0; s < PTK_COUNT(scores); s++)
        ptk_jet_scores_release(&scores[s]);
    ptk_jet_set_close(&jets);
    ptk_jedinet_destroy(model);
}

static void the_presets_have_the_papers_sizes(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        int64_t parameters;
        double megaflops;
    } PAPER[] = {{"n100", 33625, 12.4}, {"n150_sum", 8481, 72.9}, {"n50_sum", 8481, 8.1}};
    for (int p = 0; p < PTK_COUNT(PAPER); p++) {
        json_t *settings;
        ptk_jedinet_config config;
        ptk_jedinet *model;
        assert_ok(ptk_jedinet_preset(PAPER[p].name, &settings));
        ptk_settings_read(ptk_jedinet_settings, settings, &config);
        assert_ok(ptk_jedinet_create(&config, device, &model));
        assert_int_equal(ptk_parameters_size(&model->parameters), PAPER[p].parameters);
        assert_near(1e-6 * ptk_jedinet_flops(&config, false), PAPER[p].megaflops, 0.05);
        ptk_jedinet_destroy(model);
        json_decref(settings);
    }
}

int main(void)
{
    const char *choice = getenv("PTK_TEST_DEVICE");
    assert_ok(ptk_device_select(choice ? choice : "cpu", &device));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(our_case_passes),
        cmocka_unit_test(the_authors_small_cases_pass),
        cmocka_unit_test(random_models_give_what_float64_gives),
        cmocka_unit_test(the_published_models_give_their_logits_and_gradients),
        cmocka_unit_test(a_jets_logits_do_not_depend_on_its_batch),
        cmocka_unit_test(the_presets_have_the_papers_sizes),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    ptk_device_close(device);
    return failures;
}
