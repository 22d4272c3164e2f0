/* The commands, for JEDI-net. tests/jedinet has the network, the files and the rules' vectors. */
#include "io/safetensors.h"
#include "tasks.h"
#include "workspace.h"

#include <string.h>

#define TINY "train jedinet --preset tiny --data toy --set N=10 --batch 16 --validate-events 40 --threads 1"
#define HELD_OUT "--data toy --split test --events 300"

static double mean_loss(const char *run, size_t first, size_t count)
{
    json_t *log = test_read_log(run);
    double sum = 0;
    for (size_t line = first; line < first + count; line++)
        sum += test_number(json_array_get(log, line), "loss");
    json_decref(log);
    return sum / (double)count;
}

static void a_model_learns_the_toy_jets_and_is_judged(void **state)
{
    (void)state;
    assert_outcome(RUN(TINY " --steps 600 --out run"), 0, ", accuracy 0.");
    assert_succeeds("infer --model run " HELD_OUT " --out scores.safetensors");
    assert_succeeds("infer --model run/weights.safetensors " HELD_OUT " --batch 7 --out scores.csv");
    json_t *fresh = RUN_FOR_JSON("evaluate --model run " HELD_OUT " --out fresh");
    json_t *stored = RUN_FOR_JSON("evaluate --predictions scores.safetensors --out stored");
    assert_true(json_equal(json_object_get(fresh, "auc"), json_object_get(stored, "auc")));
    assert_true(test_number(json_object_get(fresh, "auc"), "gluon") > 0.7 && test_number(fresh, "accuracy") > 0.3);
    json_decref(fresh);
    json_decref(stored);

    assert_succeeds("evaluate --model run --predictions scores.safetensors --labels <b> =1 " HELD_OUT " --out both");
    char *page = test_read_file("both/report.html", NULL), *table = test_read_file("both/report.csv", NULL);
    char *scores = test_read_file("scores.csv", NULL);
    for (const char *const *part = (const char *const[]){"TOY DATA", "Tagging top jets", "&#60;b&#62;, AUC 0.",
                                                         "Accuracy in validation", NULL};
         *part; part++)
        assert_contains(page, *part);
    assert_true(!strstr(page, "<b>") && !strstr(page, "nan") && !strstr(page, "Jet response"));
    assert_contains(table, "'=1");
    assert_contains(scores, "jet,label,predicted,p_gluon,p_quark,p_W,p_Z,p_top\n0,");
    assert_int_equal(count_character(scores, '\n'), 301);
    free(page);
    free(table);
    free(scores);
}

static void few_or_other_jets_give_an_honest_report(void **state)
{
    (void)state;
    assert_succeeds(TINY " --steps 1 --out run");
    assert_succeeds("infer --model run --data toy --events 2 --out two.safetensors");
    const outcome got = RUN("evaluate --model run " HELD_OUT " --predictions two.safetensors --out report");
    assert_outcome(got, 0, "so that class has no curve");
    assert_contains(got.out, "DIFFERENT JETS");
    assert_succeeds("evaluate --run run --out curves");
}

static void a_run_resumes_to_the_same_bits_and_starts_others(void **state)
{
    (void)state;
    assert_succeeds(TINY " --set sum_o=false --steps 9 --out unbroken");
    assert_succeeds(TINY " --set sum_o=false --steps 9 --out run --stop-at 4");
    assert_outcome(RUN("train jedinet --data toy --out run --resume --threads 2"), 0, "resuming after step 4");
    assert_same_run("run", "unbroken");
    assert_succeeds("train jedinet --data toy --init run --lr 0 --steps 9 --batch 2 --validate-every 0 --out next");
    assert_near(test_weight_difference("next", "run"), 0, 0);
    json_t *found = RUN_FOR_JSON("inspect next");
    assert_int_equal(test_number(json_object_get(found, "config"), "N"), 10);
    json_decref(found);
}

static void ranks_share_training_and_inference(void **state)
{
    (void)state;
    assert_succeeds(TINY " --steps 5 --out alone");
    assert_outcome(RUN_ON(3, TINY " --steps 5 --accumulate 2 --out shared"), 0, "");
    assert_near(test_logged("shared", 5, "val_loss") / test_logged("alone", 5, "val_loss"), 1, 1e-4);
    assert_succeeds("infer --model alone " HELD_OUT " --out alone.safetensors");
    assert_outcome(RUN_ON(3, "infer --model alone " HELD_OUT " --batch 1 --out shared.safetensors"), 0, "300 jets");
    assert_same_file("alone.safetensors", "shared.safetensors");
}

static void every_rule_lowers_the_loss_on_four_ranks(void **state)
{
    (void)state;
    static const char *const RULES[] = {"allreduce", "downpour", "downpour --synchronous",
                                        "easgd",     "gem",      "gem --worker-ranks 3 --sync-every 2 --master-lr 0.2"};
    for (int r = 0; r < PTK_COUNT(RULES); r++) {
        assert_outcome(RUN_ON(4, TINY " --steps 240 --out run --force --rule %s", RULES[r]), 0, "weights: ");
        assert_true(mean_loss("run", 200, 40) < 0.7 * mean_loss("run", 0, 10));
    }
}

static void mlpf_has_workers_too(void **state)
{
    (void)state;
    assert_outcome(RUN_ON(3, TRAIN " --steps 6 --rule easgd --fixed-order --out run"), 0, "workers: 2, served in turn");
    assert_int_equal(test_logged("run", 6, "worker"), 1);
    /* At a rate of 0 the terms are those of one rank, also from workers that have not yet heard of their calibration.
     */
#define CALIBRATED \
    TRAIN " --set dialect=calib --set task_loss_weights={\"calibration_steps\":2} --optimizer sgd --lr 0 --steps 5"
    assert_succeeds(CALIBRATED " --out alone");
    assert_outcome(RUN_ON(3, CALIBRATED " --rule gem --fixed-order --out led"), 0, "calibrated weights");
    for (int step = 1; step <= 5; step++)
        assert_near(test_logged("led", step, "loss") / test_logged("alone", step, "loss"), 1, 1e-6);
}

static void the_benchmark_has_the_peers_keys(void **state)
{
    (void)state;
    json_t *line =
        RUN_FOR_JSON("bench jedinet --preset n100 --form split --mode train --batch 4 --chunk 2 --repeats 1");
    for (const char *const *key =
             (const char *const[]){"median_ms", "min_ms", "cpu_ms", "events_per_s", "gflops", NULL};
         *key; key++)
        assert_true(test_number(line, *key) > 0);
    assert_true(test_number(line, "batch") == 4 && test_number(line, "chunk") == 2);
    assert_true(json_is_false(json_object_get(line, "padding_collapsed")));
    json_decref(line);
}

static void verify_fails_a_wrong_case_and_computes_without_results(void **state)
{
    (void)state;
    ptk_safetensors *file;
    ptk_stored_tensor tensors[64];
    json_t *metadata = json_object();
    assert_ok(ptk_safetensors_open(test_source_path("cases/jedinet.safetensors"), &file));
    for (const char *const *key =
             (const char *const[]){"N", "P", "H", "De", "Do", "classes", "act_r", "act_o", "act_c", "sum_o", NULL};
         *key; key++)
        json_object_set_new(metadata, *key, json_string(ptk_safetensors_metadata(file, *key)));
    int inputs = 0;
    for (int t = 0; t < ptk_safetensors_count(file); t++)
        if (strcmp(ptk_safetensors_at(file, t)->dtype, "F64") != 0)
            tensors[inputs++] = *ptk_safetensors_at(file, t);
    assert_ok(ptk_safetensors_save("inputs.safetensors", tensors, inputs, metadata));
    tensors[inputs] = *ptk_safetensors_find(file, "E");
    json_object_set_new(metadata, "act_r", json_string("elu"));
    assert_ok(ptk_safetensors_save("wrong.safetensors", tensors, inputs + 1, metadata));
    json_object_del(metadata, "De");
    assert_ok(ptk_safetensors_save("vague.safetensors", tensors, inputs, metadata));
    json_decref(metadata);
    ptk_safetensors_close(file);

    assert_outcome(RUN("verify jedinet inputs.safetensors --out results.safetensors"), 0, "no expected results");
    assert_ok(ptk_safetensors_open("results.safetensors", &file));
    assert_int_equal(ptk_safetensors_count(file), 5 + 18);
    ptk_safetensors_close(file);
    assert_outcome(RUN("verify jedinet wrong.safetensors"), 1, "FAILED");
    assert_refused("its metadata lacks 'De'", "verify jedinet vague.safetensors");
}

static void mistakes_are_refused_and_cost_nothing(void **state)
{
    (void)state;
    static const struct {
        const char *command, *message;
    } MISTAKES[] = {
        {"train jedinet --out new", "needs --data"},
        {"train jedinet --data toy --out new --preset cms", "no preset 'cms'"},
        {"train jedinet --data toy --out new --dtype bf16", "JEDI-net needs fp32"},
        {"train jedinet --data toy --out new --set width=32", "for JEDI-net"},
        {"train jedinet --data toy --out new --set P=3", "16 features, but the model takes 3"},
        {"train jedinet --data toy --out new --set classes=2", "5 classes, but the model has 2"},
        {"train jedinet --data toy --out new --set H=300", "--set"},
        {"train jedinet --data toy --out new --rule gem", "one rank for the master"},
        {"train jedinet --data toy --out new --sync-every 2", "--sync-every is for --rule downpour, easgd or gem"},
        {"train jedinet --data toy --out new --rule gem --synchronous", "--synchronous is for --rule downpour"},
        {TRAIN " --out new --set H=20", "for MLPF"},
        {TRAIN " --out run --resume", "was started with workload \"jedinet\""},
        {"train jedinet --data toy --out run --resume --set H=20", "was started with H 24"},
        {"infer --model run --data toy --out scores.parquet", ".safetensors or a .csv"},
        {"infer --model run --data toy:clic --out scores.csv", "For jets, give toy"},
        {"infer --model run --data toy --out run/weights.safetensors --force", "weights.safetensors"},
        {"infer --model run --data jets.safetensors --out jets.safetensors --force", "jets.safetensors"},
        {"infer --model run --data run/weights.safetensors --out scores.csv", "holds no jets"},
        {"export --model run --out new.onnx", "it is a JEDI-net"},
        {"bench jedinet --mode fit", "expected infer or train"},
    };
    assert_succeeds(TINY " --steps 1 --out run");
    test_copy_file(test_source_path("cases/jedinet.safetensors"), "jets.safetensors");
    for (int m = 0; m < PTK_COUNT(MISTAKES); m++)
        assert_refused(MISTAKES[m].message, "%s", MISTAKES[m].command);
    assert_false(ptk_path_exists("new") || ptk_path_exists("scores.csv"));
    assert_succeeds("infer --model run --data jets.safetensors --out scores.csv");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(a_model_learns_the_toy_jets_and_is_judged),
        WORKSPACE_TEST(few_or_other_jets_give_an_honest_report),
        WORKSPACE_TEST(a_run_resumes_to_the_same_bits_and_starts_others),
        WORKSPACE_TEST(ranks_share_training_and_inference),
        WORKSPACE_TEST(every_rule_lowers_the_loss_on_four_ranks),
        WORKSPACE_TEST(mlpf_has_workers_too),
        WORKSPACE_TEST(the_benchmark_has_the_peers_keys),
        WORKSPACE_TEST(verify_fails_a_wrong_case_and_computes_without_results),
        WORKSPACE_TEST(mistakes_are_refused_and_cost_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
