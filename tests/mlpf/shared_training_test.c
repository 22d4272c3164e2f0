/* The same result on any number of ranks. */
#include "shared_run.h"
#include "test_runs.h"
#include "train/recipe.h"

#define SHARDED ", 'shard_optimizer': true"
/* Many buckets, whose ends lie within tensors. */
#define SMALL_BUCKETS ", 'bucket_bytes': 20000"

static const char *train_on(int ranks, const char *settings, const char *more)
{
    return shared_train((shared_run){ranks, "cpu", .settings = test_text("%s%s", settings, more)});
}

typedef struct variant {
    int ranks;
    bool is_routine;
    const char *more;
} variant;

static const variant VARIANTS[] = {
    {1, true, ", 'accumulation_steps': 3"},
    {2, true, ""},
    {3, true, SHARDED SMALL_BUCKETS ", 'accumulation_steps': 2"},
    {8, true, SMALL_BUCKETS},
    {2, false, SHARDED},
    {2, false, ", 'accumulation_steps': 100"},
    {3, false, ""},
    {8, false, SHARDED},
};

static void check_variants(const char *settings, double tolerance)
{
    const char *alone = train_on(1, settings, "");
    for (const variant *v = VARIANTS; v < VARIANTS + PTK_COUNT(VARIANTS); v++)
        if (v->is_routine || test_is_full())
            assert_runs_agree(train_on(v->ranks, settings, v->more), alone, tolerance);
}

static void the_transformer_under_each_optimiser(void **state)
{
    (void)state;
    for (const char *const *name = ptk_optimiser_names; *name; name++)
        check_variants(test_text(TEN_STEPS ", 'optimizer': '%s'", *name), shared_tolerance(*name));
}

/* At the production rate of 5e-4, SGD on this network amplifies rounding up to a thousandfold in ten steps, by the luck
 * of the seed and the kernels. At a fifth of it, it does not. A wrong gradient then moves the weights a fifth as far,
 * so the limit is a fifth too. */
static void the_graph_network_under_sgd(void **state)
{
    (void)state;
    check_variants(TEN_STEPS ", 'optimizer': 'sgd', 'conv_type': 'gnn_lsh', 'lr': 1e-4", shared_tolerance("sgd") / 5);
}

static void a_batch_smaller_than_the_job(void **state)
{
    (void)state;
    for (const char *const *name = ptk_optimiser_names; *name; name++) {
        const char *settings = test_text(TEN_STEPS ", 'batch_size': 2, 'nvalid': 1, 'optimizer': '%s'", *name);
        assert_runs_agree(train_on(3, settings, SHARDED), train_on(1, settings, ""), shared_tolerance(*name));
    }
}

static void task_weights_are_calibrated_on_the_global_batch(void **state)
{
    (void)state;
    const char *settings = TEN_STEPS
        ", 'dialect': 'calib', 'optimizer': 'lamb', 'task_loss_weights': {'calibration_steps': 4, 'max_weight': 8}";
    assert_runs_agree(train_on(3, settings, SHARDED), train_on(1, settings, ""), shared_tolerance("lamb"));
}

static void other_events_are_far_outside_the_tolerance(void **state)
{
    (void)state;
    const char *settings = TEN_STEPS ", 'optimizer': 'sgd', 'batch_size': 2, 'val_freq': 0";
    const char *plain = train_on(1, settings, "");
    assert_true(test_weight_difference(train_on(1, settings, ", 'shuffle': false"), plain) >
                10 * shared_tolerance("sgd"));
}

static void a_hierarchy_of_uneven_nodes_agrees_and_repeats(void **state)
{
    (void)state;
    const shared_run run = {5, "cpu", TEN_STEPS ", 'hierarchical': true", .environment = "PTK_NODE_SIZE=2"};
    const char *first = shared_train(run);
    assert_runs_agree(first, train_on(1, TEN_STEPS, ""), shared_tolerance("adamw"));
    assert_same_run(shared_train(run), first);
}

static void a_sharded_run_killed_on_3_ranks_resumes_on_2(void **state)
{
    (void)state;
    const char *settings = TEN_STEPS SHARDED ", 'checkpoint_freq': 2";
    const char *run = shared_train((shared_run){3, "cpu", settings, .killed_at = 7});
    assert_in_range(ptk_run_checkpoint_before(run, INT64_MAX), 4, 6);
    shared_train((shared_run){2, "cpu", settings, .folder = run});
    assert_runs_agree(run, train_on(3, settings, ""), shared_tolerance("adamw"));
}

/* A toy run of a few seconds. The loss is that of the whole validation, since a batch's is noisy. */
static void compression_costs_less_than_2_percent_of_the_loss(void **state)
{
    (void)state;
    enum { STEPS = 100 };
    const char *settings = test_text("'num_steps': %d, 'batch_size': 4, 'nvalid': 64", STEPS);
    const char *plain = train_on(2, settings, "");
    const char *compressed = train_on(2, settings, ", 'compression': 'bf16'");
    assert_true(test_logged(plain, STEPS, "val_loss") < test_logged(plain, 1, "loss") / 2);
    assert_true(test_weight_difference(compressed, plain) > 0);
    assert_near(test_logged(compressed, STEPS, "val_loss") / test_logged(plain, STEPS, "val_loss"), 1, 0.02);
    assert_near(test_logged(compressed, STEPS, "loss") / test_logged(plain, STEPS, "loss"), 1, 0.02);
}

static void adasum_learns_with_and_without_shards(void **state)
{
    (void)state;
    const char *settings = TEN_STEPS ", 'adasum': true";
    const char *run = train_on(3, settings, "");
    assert_true(test_logged(run, 10, "val_loss") < test_logged(run, 5, "val_loss"));
    assert_true(test_weight_difference(run, train_on(3, TEN_STEPS, "")) > 10 * shared_tolerance("adamw"));
    assert_runs_agree(train_on(3, settings, SHARDED), run, shared_tolerance("adamw"));
}

static void sixteen_bit_runs_follow_one_rank(void **state)
{
    (void)state;
    for (const char *const *type = (const char *const[]){"bf16", "fp16", NULL}; *type; type++) {
        const char *settings = test_text(TEN_STEPS ", 'dtype': '%s'", *type);
        const double alone = test_logged(train_on(1, settings, ""), 10, "val_loss");
        assert_near(test_logged(train_on(2, settings, SHARDED), 10, "val_loss") / alone, 1, 0.02);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_transformer_under_each_optimiser),
        cmocka_unit_test(the_graph_network_under_sgd),
        cmocka_unit_test(a_batch_smaller_than_the_job),
        cmocka_unit_test(task_weights_are_calibrated_on_the_global_batch),
        cmocka_unit_test(other_events_are_far_outside_the_tolerance),
        cmocka_unit_test(a_hierarchy_of_uneven_nodes_agrees_and_repeats),
        cmocka_unit_test(a_sharded_run_killed_on_3_ranks_resumes_on_2),
        cmocka_unit_test(compression_costs_less_than_2_percent_of_the_loss),
        cmocka_unit_test(adasum_learns_with_and_without_shards),
        cmocka_unit_test(sixteen_bit_runs_follow_one_rank),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
