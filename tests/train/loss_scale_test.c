/* Scaling by a power of 2 is exact, so the fake model's scaled runs can be held against plain ones. */
#include "fake_model.h"
#include "io/safetensors.h"
#include "ops/optimiser/hyper.h"

#include <string.h>

static fake_run scaled_run(ptk_queue *queue, int optimiser)
{
    fake_run run = fake_run_on(queue);
    run.precision = PTK_F16;
    run.recipe.optimizer = optimiser;
    return run;
}

/* With all samples in each batch and a constant rate, a step differs from the next only in the weights and moments. */
static void make_steps_alike(fake_run *run)
{
    run->recipe.batch_size = FAKE_SAMPLES;
    run->recipe.shuffle = false;
    run->recipe.lr_schedule = PTK_CONSTANT;
}

static void skipped_steps_halve_the_scale_and_otherwise_only_delay_the_run(void **state)
{
    enum { SKIPS = 3 };
    for (int optimiser = PTK_ADAMW; optimiser <= PTK_SGD; optimiser++) {
        fake_run run = scaled_run(*state, optimiser), plain = scaled_run(*state, optimiser);
        make_steps_alike(&run);
        make_steps_alike(&plain);
        plain.precision = PTK_F32;
        run.largest_scale = 4096 >> SKIPS;
        assert_ok(fake_train(&run, PTK_RUN_NEW));
        assert_ok(fake_train(&plain, PTK_RUN_NEW));
        for (int step = 1; step <= run.recipe.num_steps; step++) {
            const int skipped = (int)ptk_min(step, SKIPS);
            assert_int_equal(test_logged(run.folder, step, "skipped_steps"), skipped);
            assert_int_equal(test_logged(run.folder, step, "loss_scale"), 4096 >> skipped);
            /* The device works out Adam's corrections in float32. */
            const double want = test_logged(plain.folder, ptk_max(1, step - SKIPS), "loss");
            assert_near(test_logged(run.folder, step, "loss"), want, 1e-6 * want);
        }
        char *log = test_read_file(ptk_run_path(plain.folder, PTK_RUN_METRICS).text, NULL);
        assert_null(strstr(log, "loss_scale"));
        free(log);
    }
}

static void a_skipped_step_leaves_every_bit_of_the_weights_and_moments(void **state)
{
    for (int optimiser = PTK_ADAMW; optimiser <= PTK_SGD; optimiser++) {
        fake_run run = scaled_run(*state, optimiser);
        run.recipe.num_steps = run.nan_gradient_at = 3;
        run.recipe.checkpoint_freq = 1;
        assert_ok(fake_train(&run, PTK_RUN_NEW));
        ptk_safetensors *before, *after;
        assert_ok(ptk_safetensors_open(ptk_run_checkpoint_path(run.folder, 2).text, &before));
        assert_ok(ptk_safetensors_open(ptk_run_checkpoint_path(run.folder, 3).text, &after));
        assert_int_equal(ptk_safetensors_count(before), optimiser == PTK_SGD ? 2 : 4);
        for (int t = 0; t < ptk_safetensors_count(before); t++) {
            const ptk_stored_tensor *old = ptk_safetensors_at(before, t);
            assert_memory_equal(ptk_safetensors_find(after, old->name)->data, old->data, ptk_stored_bytes(old));
        }
        ptk_safetensors_close(before);
        ptk_safetensors_close(after);
    }
}

static void good_steps_double_the_scale_also_across_pauses(void **state)
{
    enum { SKIPPED = 2, GROWN = SKIPPED + PTK_SCALER_GROWTH_STEPS };
    fake_run unbroken = scaled_run(*state, PTK_ADAMW), run = scaled_run(*state, PTK_ADAMW);
    run.recipe.num_steps = run.recipe.val_freq = GROWN + 3;
    run.recipe.checkpoint_freq = 0;
    unbroken.recipe = run.recipe;
    unbroken.nan_gradient_at = run.nan_gradient_at = SKIPPED;
    assert_ok(fake_train(&unbroken, PTK_RUN_NEW));
    assert_int_equal(test_logged(unbroken.folder, GROWN - 1, "loss_scale"), 2048);
    assert_int_equal(test_logged(unbroken.folder, GROWN, "loss_scale"), 4096);

    const int64_t pauses[] = {0, SKIPPED, 7, GROWN - 1, -1};
    for (int p = 0; p < PTK_COUNT(pauses); p++) {
        run.stop_at = pauses[p];
        assert_ok(fake_train(&run, PTK_RUN_RESUME));
    }
    assert_same_run(run.folder, unbroken.folder);
}

static void the_scale_soon_finds_its_limit_and_stays_there(void **state)
{
    enum { DOUBLINGS = 8, LIMIT = 4096 << DOUBLINGS, FOUND = (DOUBLINGS + 1) * PTK_SCALER_FIRST_GROWTH_STEPS + 1 };
    fake_run run = scaled_run(*state, PTK_ADAMW);
    run.recipe.num_steps = run.recipe.val_freq = 2 * (int64_t)FOUND;
    run.recipe.checkpoint_freq = 0;
    run.largest_scale = LIMIT;
    assert_ok(fake_train(&run, PTK_RUN_NEW));
    for (int64_t step = FOUND; step <= run.recipe.num_steps; step += FOUND) {
        assert_int_equal(test_logged(run.folder, step, "loss_scale"), LIMIT);
        assert_int_equal(test_logged(run.folder, step, "skipped_steps"), 1);
    }
}

static void a_scale_that_collapses_is_divergence(void **state)
{
    fake_run run = scaled_run(*state, PTK_ADAMW);
    run.recipe.num_steps = 100;
    run.recipe.checkpoint_freq = 7;
    run.largest_scale = 1e-30f;
    assert_fails(fake_train(&run, PTK_RUN_NEW), PTK_ERR_NUMERIC, "at step 21, although the loss scale has collapsed");
    assert_contains(ptk_error_message(), "lower --lr");
    assert_string_equal(test_list_checkpoints(run.folder), "14 7");
}

static void a_checkpoint_without_the_scale_is_not_intact(void **state)
{
    fake_run run = fake_run_on(*state);
    run.stop_at = 1;
    assert_ok(fake_train(&run, PTK_RUN_NEW));
    run.precision = PTK_F16;
    assert_fails(fake_train(&run, PTK_RUN_RESUME), PTK_ERR_INPUT, "scale is missing");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(skipped_steps_halve_the_scale_and_otherwise_only_delay_the_run),
        cmocka_unit_test(a_skipped_step_leaves_every_bit_of_the_weights_and_moments),
        cmocka_unit_test(good_steps_double_the_scale_also_across_pauses),
        cmocka_unit_test(the_scale_soon_finds_its_limit_and_stays_there),
        cmocka_unit_test(a_scale_that_collapses_is_divergence),
        cmocka_unit_test(a_checkpoint_without_the_scale_is_not_intact),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
