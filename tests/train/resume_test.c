/* However a run is broken off, it ends with the files of an unbroken one. */
#include "fake_model.h"
#include "io/file.h"

#include <unistd.h>

static fake_run finished_run(ptk_queue *queue)
{
    fake_run run = fake_run_on(queue);
    assert_ok(fake_train(&run, PTK_RUN_NEW));
    return run;
}

static void assert_resumes_to(fake_run *run, const fake_run *unbroken)
{
    run->stop_at = -1;
    assert_ok(fake_train(run, PTK_RUN_RESUME));
    assert_int_equal(run->result.end, PTK_TRAINING_FINISHED);
    assert_same_run(run->folder, unbroken->folder);
    assert_same_file(ptk_run_checkpoint_path(run->folder, run->result.step).text,
                     ptk_run_checkpoint_path(unbroken->folder, run->result.step).text);
}

static void damage_checkpoint(const fake_run *run, int64_t step)
{
    const ptk_path path = ptk_run_checkpoint_path(run->folder, step);
    test_flip_bit(path.text, 8 * test_file_size(path.text) - 20);
}

static void a_stop_in_any_step_or_validation_batch(void **state)
{
    const fake_run unbroken = finished_run(*state);
    for (int64_t at = 1; at < unbroken.evaluations; at++) {
        fake_run run = fake_run_on(*state);
        run.signal_at = at;
        assert_ok(fake_train(&run, PTK_RUN_NEW));
        assert_int_equal(run.result.end, PTK_TRAINING_PAUSED);
        assert_int_equal(run.evaluations, at);
        assert_int_equal(test_log_length(run.folder), run.result.step);
        assert_resumes_to(&run, &unbroken);
    }
}

static void bad_input_in_any_batch_loses_no_step(void **state)
{
    const fake_run unbroken = finished_run(*state);
    for (int64_t at = 1; at <= 9; at++) {
        fake_run run = fake_run_on(*state);
        run.bad_input_at = at;
        assert_fails(fake_train(&run, PTK_RUN_NEW), PTK_ERR_INPUT, "a sample is damaged");
        assert_resumes_to(&run, &unbroken);
        assert_memory_equal(run.visits, unbroken.visits, sizeof run.visits);
    }
}

static void pauses_on_a_plateau(void **state)
{
    static const double FLAT[16] = {0};
    fake_run unbroken = fake_run_on(*state), run = fake_run_on(*state);
    run.recipe.num_steps = PTK_COUNT(FLAT);
    run.recipe.val_freq = run.recipe.nvalid = 1;
    run.recipe.lr_schedule = PTK_REDUCE_ON_PLATEAU;
    unbroken.recipe = run.recipe;
    unbroken.validation_losses = run.validation_losses = FLAT;
    assert_ok(fake_train(&unbroken, PTK_RUN_NEW));
    assert_near(test_logged(unbroken.folder, 12, "lr"), run.recipe.lr, 1e-12);
    assert_near(test_logged(unbroken.folder, 13, "lr"), run.recipe.lr / 10, 1e-12);
    for (run.stop_at = 0; run.stop_at < run.recipe.num_steps; run.stop_at += 7) {
        assert_ok(fake_train(&run, PTK_RUN_RESUME));
        assert_int_equal(run.result.step, run.stop_at);
    }
    assert_resumes_to(&run, &unbroken);
}

static void damaged_checkpoints_give_way_to_an_earlier_one(void **state)
{
    const fake_run unbroken = finished_run(*state);
    fake_run run = finished_run(*state);
    damage_checkpoint(&run, 12);
    assert_int_equal(truncate(ptk_run_checkpoint_path(run.folder, 9).text, 100), 0);
    assert_resumes_to(&run, &unbroken);
    assert_contains(run.notes, ptk_run_checkpoint_path(run.folder, 12).text);
    assert_contains(run.notes, "resuming after step 6");
}

static void with_no_intact_checkpoint_nothing_is_overwritten(void **state)
{
    const fake_run unbroken = finished_run(*state);
    fake_run run = finished_run(*state);
    for (int step = 6; step <= 12; step += 3)
        damage_checkpoint(&run, step);
    assert_fails(fake_train(&run, PTK_RUN_RESUME), PTK_ERR_INPUT, "has no intact checkpoint");
    assert_ok(ptk_run_prune(run.folder, 12, 0));
    assert_fails(fake_train(&run, PTK_RUN_RESUME), PTK_ERR_INPUT, "has weights but no checkpoint");
    assert_int_equal(unlink(ptk_run_path(run.folder, PTK_RUN_DESCRIPTION).text), 0);
    assert_fails(fake_train(&run, PTK_RUN_RESUME), PTK_ERR_INPUT, "holds results but no run.json");
    assert_same_run(run.folder, unbroken.folder);
}

static void a_kill_right_after_the_last_checkpoint(void **state)
{
    const fake_run unbroken = finished_run(*state);
    fake_run run = finished_run(*state);
    const ptk_path weights = ptk_run_path(run.folder, PTK_RUN_WEIGHTS);
    const char *partial = test_text("%s.123.partial", weights.text);
    assert_int_equal(rename(weights.text, partial), 0);
    test_write_text(ptk_run_checkpoint_path(run.folder, 3).text, "not yet pruned");
    assert_resumes_to(&run, &unbroken);
    assert_false(ptk_path_exists(partial));
    assert_string_equal(test_list_checkpoints(run.folder), test_list_checkpoints(unbroken.folder));
}

static void a_run_can_grow_but_not_shrink(void **state)
{
    fake_run run = finished_run(*state);
    run.recipe.num_steps = 11;
    assert_fails(fake_train(&run, PTK_RUN_RESUME), PTK_ERR_ARGUMENT, "has done 12 steps already");
    run.recipe.num_steps = 14;
    assert_ok(fake_train(&run, PTK_RUN_RESUME));
    assert_int_equal(test_log_length(run.folder), 14);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_in_any_step_or_validation_batch),
        cmocka_unit_test(bad_input_in_any_batch_loses_no_step),
        cmocka_unit_test(pauses_on_a_plateau),
        cmocka_unit_test(damaged_checkpoints_give_way_to_an_earlier_one),
        cmocka_unit_test(with_no_intact_checkpoint_nothing_is_overwritten),
        cmocka_unit_test(a_kill_right_after_the_last_checkpoint),
        cmocka_unit_test(a_run_can_grow_but_not_shrink),
    };
    return cmocka_run_group_tests(tests, test_queue_set_up, test_queue_tear_down);
}
