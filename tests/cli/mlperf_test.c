/* The commands, for CosmoFlow and DeepCAM. tests/mlperf has the networks, the files and the rules. */
#include "io/safetensors.h"
#include "mlperf/compliance.h"
#include "tasks.h"
#include "workspace.h"

#include <math.h>
#include <string.h>

#define CUBES "train cosmoflow --preset tiny --threads 1 "
#define FIELDS "train deepcam --preset tiny --threads 1 "
#define FEW "--data toy --set toy_samples=[12,3] --batch 4 "

static void the_cases_of_full_size_pass(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"cosmoflow", "v07"}, {"deepcam", "v3"}, {"cosmoflow", "v3"}, {"deepcam", "v07"}};
    for (int c = 0; c < (test_is_full() ? PTK_COUNT(CASES) : 2); c++) {
        const char *name = test_text("reference/mlperf-hpc/%s_%s_full.safetensors", CASES[c][0], CASES[c][1]);
        assert_outcome(RUN("verify %s %s", CASES[c][0], test_shared_path(name)), 0, "passed");
    }
    assert_refused("no case of DeepCAM", "verify deepcam %s",
                   test_shared_path("reference/mlperf-hpc/cosmoflow_v3_small.safetensors"));
}

/* As if it were of the closed division, which demands more. */
static const char *list_unmet_demands(const char *run, const ptk_benchmark *benchmark)
{
    ptk_mllog log;
    assert_ok(ptk_mllog_read(test_text("%s/" PTK_RUN_MLLOG, run), &log));
    json_object_set_new(ptk_mllog_first(&log, "submission_division"), "value", json_string("closed"));
    json_t *unmet = ptk_list_unmet_demands(&log, benchmark);
    const char *text = "";
    for (size_t u = 0; u < json_array_size(unmet); u++)
        text = test_text("%s%s\n", text, json_string_value(json_array_get(unmet, u)));
    json_decref(unmet);
    ptk_mllog_release(&log);
    return text;
}

/* Two archives for each split. */
static void generate_archives(const char *workload, const char *ending)
{
    assert_succeeds("generate %s --out data", workload);
    assert_int_equal(
        system(test_text("for split in train validation; do for digits in 02468 13579; do "
                         "XZ_OPT=-0 tar -caf data/$split/$digits.%s --remove-files data/$split/data*[$digits].* "
                         "|| exit; done; done",
                         ending)),
        0);
}

static void cosmoflow_meets_its_target_from_archives_on_two_nodes(void **state)
{
    (void)state;
    generate_archives("cosmoflow", "tar.xz");
    assert_refused("Give --stage", CUBES "--data data --out run");
    const outcome got = run_tasks(2, "PTK_NODE_SIZE=1", CUBES "--data data --stage local --set augment=true --out run");
    assert_outcome(got, 0, "time to the target of 0.124");
    assert_contains(got.err, "1024 samples to train on and 128 to validate, 64 steps");
    assert_contains(got.err, "to 2 nodes");
    assert_int_equal(test_count_entries("local"), 0);
    assert_string_equal(list_unmet_demands("run", &ptk_cosmoflow_benchmark), "");
    assert_outcome(RUN("score run"), 1, "this set has 1");
}

static void deepcam_meets_its_target_from_archives_on_two_ranks(void **state)
{
    (void)state;
    generate_archives("deepcam", "tar");
    assert_outcome(RUN_ON(2, FIELDS "--data data --stage local --optimizer lamb --lr 0.02 --seed 1 --out run"), 0,
                   "time to the target of 0.82");
    const char *unmet = list_unmet_demands("run", &ptk_deepcam_benchmark);
    assert_contains(unmet, "train_samples");
    assert_contains(unmet, "eval_samples");
    assert_int_equal(count_character(unmet, '\n'), 2);
}

static ptk_safetensors *open_checkpoint(const char *run, int64_t step)
{
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(ptk_run_checkpoint_path(run, step).text, &file));
    return file;
}

/* Relative to the largest entry. */
static double find_difference(const ptk_stored_tensor *got, const ptk_stored_tensor *want)
{
    double difference = 0, largest = 0;
    for (int64_t i = 0; i < ptk_stored_count(want); i++) {
        difference = fmax(difference, fabs(ptk_stored_value(got, i) - ptk_stored_value(want, i)));
        largest = fmax(largest, fabs(ptk_stored_value(want, i)));
    }
    return difference / largest;
}

/* After one step of SGD, the velocity is the gradient times the rate. */
static void expect_same_step(const char *run, const char *other, const char *quality, double tolerance)
{
    ptk_safetensors *got = open_checkpoint(run, 1), *want = open_checkpoint(other, 1);
    int compared = 0;
    for (int t = 0; t < ptk_safetensors_count(want); t++) {
        const ptk_stored_tensor *own = ptk_safetensors_at(want, t);
        if (!strstr(own->name, "first_moment/") && !strstr(own->name, "running_var"))
            continue;
        const double difference = find_difference(ptk_safetensors_find(got, own->name), own);
        if (!(difference <= tolerance))
            test_fail("%s of %s differs by %g", own->name, run, difference);
        compared++;
    }
    assert_true(compared >= 12);
    for (const char *const *key = (const char *const[]){"loss", "val_loss", "samples", quality, NULL}; *key; key++)
        assert_near(test_logged(run, 1, *key) / test_logged(other, 1, *key), 1, 1e-5);
    ptk_safetensors_close(got);
    ptk_safetensors_close(want);
}

static void a_partition_gives_the_gradients_of_a_whole_cube(void **state)
{
    (void)state;
    static const struct {
        int ranks;
        const char *grid;
    } CUTS[] = {{2, "2x1"}, {4, "2x2"}, {4, "2x1"}, {4, "1x4"}};
    for (int generation = 0; generation < 2; generation++) {
        const char *step = test_text(
            CUBES FEW "--steps 1 --force --set extents=[16,32,8] --set dropout=0.3 --set l2=0.01 --set generation=%s",
            generation ? "v3" : "v0.7");
        assert_succeeds("%s --out whole", step);
        for (int c = 0; c < PTK_COUNT(CUTS); c++) {
            assert_outcome(RUN_ON(CUTS[c].ranks, "%s --partition %s --out cut", step, CUTS[c].grid), 0,
                           "each cube is cut");
            expect_same_step("cut", "whole", "val_mae", 1e-5);
        }
    }
    assert_outcome(RUN_ON(2, CUBES FEW "--partition 2x2 --out no"), 2, "These would: 1x1, 1x2, 2x1");
}

/* So few pixels in the middle of the network amplify rounding. */
static void a_group_of_ranks_has_the_batch_norm_of_one(void **state)
{
    (void)state;
#define ONE_STEP FIELDS FEW "--steps 1 --optimizer sgd "
    assert_succeeds(ONE_STEP "--out alone");
    assert_outcome(RUN_ON(2, ONE_STEP "--set batchnorm_group_size=2 --out together"), 0, "");
    expect_same_step("together", "alone", "loss", 1e-3);
    assert_outcome(RUN_ON(2, ONE_STEP "--out apart"), 0, "");
    assert_true(fabs(test_logged("apart", 1, "loss") / test_logged("alone", 1, "loss") - 1) > 1e-4);
}

static void a_run_resumes_to_the_same_bits_and_starts_others(void **state)
{
    (void)state;
    for (const char *const *model = (const char *const[]){CUBES "--set dropout=0.5 --set augment=true --dtype fp16 ",
                                                          FIELDS "--optimizer adam --dtype bf16 ", NULL};
         *model; model++) {
        assert_succeeds("%s" FEW "--steps 7 --out unbroken --force", *model);
        assert_succeeds("%s" FEW "--steps 7 --out run --stop-at 4 --force --set cache_mb=0", *model);
        test_copy_file("run/" PTK_RUN_MLLOG, "first.txt");
        assert_outcome(RUN("%s--data toy --out run --resume", *model), 0, "resuming after step 4");
        assert_same_run("run", "unbroken");
        assert_same_file("run/" PTK_RUN_MLLOG, "first.txt");
    }
    assert_outcome(RUN(FIELDS FEW "--init run --steps 1 --out next"), 0, "starting from the weights");
    assert_refused("holds no weights of CosmoFlow", CUBES FEW "--init run --out other");
    assert_refused("it is a model of deepcam", "infer --model run --data events --out particles.csv");
    assert_refused("a run of DeepCAM, which has no report", "evaluate --run run --out curves");
    json_t *found = RUN_FOR_JSON("inspect next");
    assert_int_equal(test_number(json_object_get(found, "config"), "width_divisor"), 16);
    json_decref(found);
}

static bool has_moved(const char *run, const char *name, int64_t from, int64_t to)
{
    ptk_safetensors *before = open_checkpoint(run, from), *after = open_checkpoint(run, to);
    const bool has = find_difference(ptk_safetensors_find(after, name), ptk_safetensors_find(before, name)) != 0;
    ptk_safetensors_close(before);
    ptk_safetensors_close(after);
    return has;
}

static void gradskip_leaves_the_halted_tensors_alone(void **state)
{
    (void)state;
#define SKIPPING                                                                                           \
    FIELDS FEW "--steps 30 --optimizer lamb --validate-every 0 --checkpoint-every 5 --keep-checkpoints 9 " \
               "--bucket-bytes 16K --force "
#define BY_NORM SKIPPING "--set gradskip=thresholds --set gradskip_tensors=[22,49] --set gradskip_thresholds=[1e9,0] "
    assert_outcome(RUN_ON(2, BY_NORM "--out run"), 0, "the first 22 tensors stop training after step 20");
    assert_true(has_moved("run", "block2.skip.bn.beta", 15, 20) && has_moved("run", "block2.sep1.dw.weight", 20, 30));
    assert_false(has_moved("run", "block2.skip.bn.beta", 20, 30) || has_moved("run", "stem1.weight", 20, 30));

    assert_succeeds(BY_NORM "--dtype fp16 --out unbroken");
    assert_succeeds(BY_NORM "--dtype fp16 --out run --stop-at 14");
    assert_succeeds(FIELDS "--data toy --out run --resume --stop-at 23");
    assert_succeeds(FIELDS "--data toy --out run --resume");
    assert_same_file("run/" PTK_RUN_WEIGHTS, "unbroken/" PTK_RUN_WEIGHTS);

    /* The decay shrinks every variance by a tenth between two samples. */
    assert_outcome(RUN(SKIPPING "--optimizer adamw --weight-decay 3 --set gradskip=variance --set gradskip_start=5 "
                                "--set gradskip_interval=5 --out run"),
                   0, "the first 3 tensors stop training after step 10");
    assert_false(has_moved("run", "stem1.bn.gamma", 10, 30));
    assert_refused("gradskip_tensors must rise", FIELDS FEW "--set gradskip=thresholds --out other");
}

static void a_run_that_has_met_its_target_stays_ended(void **state)
{
    (void)state;
#define CHAINED CUBES FEW "--epochs 3 --resume --out run "
    for (int job = 0; job < 2; job++)
        assert_outcome(RUN(CHAINED "--target 0.9"), 0, "the target is met after step 3");
    assert_outcome(RUN(CHAINED "--target 0.001"), 0, "validation after step 9");
}

static void a_warm_up_of_no_epochs_replaces_the_presets(void **state)
{
    (void)state;
#define SMALL_V3 \
    "train cosmoflow --set extents=[8,8,8] --set stage_channels=[4] --set dense_sizes=[8] " FEW "--steps 1 "
    assert_succeeds(SMALL_V3 "--out usual");
    assert_succeeds(SMALL_V3 "--out none --warmup-epochs 0");
    assert_near(test_logged("usual", 1, "lr"), 0.001, 1e-9);
    assert_near(test_logged("none", 1, "lr"), 0.001 * 4 / 64, 1e-9);
}

static void flaws_of_a_dataset_are_told(void **state)
{
    (void)state;
#define STAGED CUBES "--data data --stage local --steps 2 --out run "
    assert_succeeds("generate cosmoflow --out data --samples 10 --validation-samples 0");
    assert_refused("data/validation has no samples of CosmoFlow", STAGED);
    assert_refused("10 samples do not fill a batch of 16", STAGED "--target 0");
    assert_ok(ptk_make_folder("data/train/more"));
    const outcome got = RUN(STAGED "--target 0 --batch 8");
    assert_outcome(got, 0, "left out: data/train/more, and 0 more");
    assert_contains(got.err, "an epoch draws 60% more samples than there are");
    assert_int_equal(system("cd data/train && for file in *7.tfrecord; do truncate -s 99 $file; done && "
                            "tar -czf one.tgz --remove-files *[5-7].tfrecord && rm -r ../../local"),
                     0);
    assert_refused("cannot resume with 0.5", STAGED "--batch 8 --resume --lr 0.5");
    assert_false(ptk_path_exists("local"));
    assert_refused("staged from data/train/one.tgz", STAGED "--target 0 --batch 5 --force");
}

/* The second node stages nothing of the one sample to validate. */
static void a_failed_job_leaves_nothing_staged(void **state)
{
    (void)state;
    assert_succeeds("generate cosmoflow --out data --samples 8 --validation-samples 1");
    assert_int_equal(system("truncate -s 99 data/validation/*"), 0);
    const outcome got = run_tasks(2, "PTK_NODE_SIZE=1", STAGED "--batch 4");
    assert_contains(got.err, "1 of the 2 nodes have nothing to validate");
    assert_contains(got.err, "staged from data/validation/");
    assert_int_not_equal(got.status, 0);
    assert_int_equal(test_count_entries("local"), 0);
}

static void a_master_leads_them_too(void **state)
{
    (void)state;
    assert_outcome(RUN_ON(3, FIELDS FEW "--steps 6 --rule downpour --out run"), 0, ", IoU 0.");
}

static void wrong_requests_are_refused_before_any_file_is_written(void **state)
{
    (void)state;
    assert_refused("the closed division forbids a model or samples of another size",
                   CUBES FEW "--division closed --out run");
    assert_refused("multiples of 16", FIELDS FEW "--set extents=[32,40] --out run");
    assert_refused("for CosmoFlow alone", FIELDS FEW "--partition 2x1 --out run");
    assert_refused("for the schedule cosine_annealing", CUBES FEW "--set t_max=5 --out run");
    assert_refused("such as 2x1", CUBES FEW "--partition 2 --out run");
    assert_refused("--stage needs files", CUBES FEW "--stage local --out run");
    assert_refused("do not fill a batch of 13", CUBES FEW "--batch 13 --out run");
    assert_refused("events/train has no samples of CosmoFlow", CUBES "--data events --out run");
    assert_refused("for cosmoflow and deepcam alone", TRAIN " --stage local --out run");
    assert_refused("events exists", "generate cosmoflow --out events");
    assert_false(ptk_path_exists("run"));
    assert_succeeds("generate cosmoflow --out cubes --gzip --samples 4 --set extents=[8,8,8]");
    assert_refused("events exists", CUBES "--data cubes --stage local --out events");
    test_write_text("file", "");
    assert_refused("cannot write file/run", CUBES "--data cubes --stage local --out file/run");
    ptk_run_lock *lock;
    assert_ok(ptk_run_claim("busy", PTK_RUN_NEW, &lock));
    assert_refused("another process is training in busy", CUBES "--data cubes --stage local --out busy --resume");
    ptk_run_unlock(lock);
    assert_false(ptk_path_exists("local"));
    assert_refused(".tfrecord: x has 4096 bytes", CUBES "--data cubes --batch 2 --out run");
}

static void the_benchmarks_have_the_peers_keys(void **state)
{
    (void)state;
    for (const char *const *model =
             (const char *const[]){"cosmoflow", "deepcam --height 16 --layout channels-first", NULL};
         *model; model++) {
        json_t *line = RUN_FOR_JSON("bench %s --preset tiny --mode train --repeats 1", *model);
        for (const char *const *key = (const char *const[]){"median_ms", "batch", "samples_per_s", "gflops", NULL};
             *key; key++)
            assert_true(test_number(line, *key) > 0);
        assert_int_equal(json_integer_value(json_array_get(json_object_get(line, "shape"), 0)), 16);
        json_decref(line);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        WORKSPACE_TEST(the_cases_of_full_size_pass),
        WORKSPACE_TEST(cosmoflow_meets_its_target_from_archives_on_two_nodes),
        WORKSPACE_TEST(deepcam_meets_its_target_from_archives_on_two_ranks),
        WORKSPACE_TEST(a_partition_gives_the_gradients_of_a_whole_cube),
        WORKSPACE_TEST(a_group_of_ranks_has_the_batch_norm_of_one),
        WORKSPACE_TEST(a_run_resumes_to_the_same_bits_and_starts_others),
        WORKSPACE_TEST(gradskip_leaves_the_halted_tensors_alone),
        WORKSPACE_TEST(a_run_that_has_met_its_target_stays_ended),
        WORKSPACE_TEST(a_warm_up_of_no_epochs_replaces_the_presets),
        WORKSPACE_TEST(flaws_of_a_dataset_are_told),
        WORKSPACE_TEST(a_failed_job_leaves_nothing_staged),
        WORKSPACE_TEST(a_master_leads_them_too),
        WORKSPACE_TEST(wrong_requests_are_refused_before_any_file_is_written),
        WORKSPACE_TEST(the_benchmarks_have_the_peers_keys),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
