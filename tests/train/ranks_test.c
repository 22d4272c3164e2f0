/* The trainer on three ranks: what each reads, and what becomes of one rank's fault. */
#include "backends/cpu/backend.h"
#include "base/memory.h"
#include "fake_model.h"
#include "io/safetensors.h"
#include "ranks/forked.h"

#include <signal.h>
#include <unistd.h>

enum { RANKS = 3, STEPS = 12, BATCH = 6 };

/* Each rank has one pass in a step, and two batches in the validations after steps 4, 8 and 12. */
typedef struct scene {
    fake_run run;
    const char *other; /* a second folder */
    int rank;
} scene;

typedef struct play {
    void (*act)(scene *s);
    const char *folder, *other;
    bool is_sharded;
} play;

static bool is_disk_slow;

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_fsync(int file);
int __wrap_fsync(int file);

int __wrap_fsync(int file)
{
    if (is_disk_slow)
        test_sleep(0.05);
    return __real_fsync(file);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void be_rank(ptk_comm_options options, const void *argument)
{
    const play *p = argument;
    ptk_comm *comm;
    assert_ok(ptk_comm_create(&options, &comm));
    ptk_crew crew = ptk_crew_of(comm);
    scene s = {fake_run_in(test_queue_open(&ptk_backend_cpu), p->folder), p->other, crew.rank};
    s.run.crew = &crew;
    s.run.recipe.batch_size = BATCH;
    s.run.recipe.sharing.shard_optimizer = p->is_sharded;
    p->act(&s);
    test_queue_close(s.run.queue);
    ptk_comm_destroy(comm);
}

static play stage(void (*act)(scene *s), bool is_sharded)
{
    return (play){act, test_scratch_path("run"), test_scratch_path("other"), is_sharded};
}

static void perform(void **state)
{
    for (int is_sharded = 0; is_sharded < 2; is_sharded++) {
        const play p = stage(((const play *)*state)->act, is_sharded);
        run_forked_ranks(RANKS, "PTK_TIMEOUT=120", be_rank, &p);
    }
}

/* The same recipe without faults, in the other folder. */
static fake_run train_other(const scene *s, ptk_crew *crew)
{
    fake_run other = fake_run_in(s->run.queue, s->other);
    other.recipe = s->run.recipe;
    other.precision = s->run.precision;
    other.crew = crew;
    other.plan = s->run.plan;
    if (crew || s->rank == 0)
        assert_ok(fake_train(&other, PTK_RUN_NEW));
    return other;
}

static void resume_and_compare_with_unbroken(scene *s)
{
    s->run.crew->has_failed_together = false;
    assert_ok(fake_train(&s->run, PTK_RUN_RESUME));
    train_other(s, s->run.crew);
    assert_same_run(s->run.folder, s->other);
}

static void each_reads_only_its_own_samples(scene *s)
{
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_int_equal(s->run.samples_read[0], STEPS * BATCH / RANKS);
    assert_int_equal(s->run.samples_read[1], 3 * (FAKE_VALIDATION_SAMPLES / RANKS + (s->rank == 0)));
    assert_ok(ptk_allreduce(s->run.crew->comm, s->run.visits, s->run.visits, FAKE_SAMPLES, PTK_INT32, PTK_SUM));
    for (int sample = 0; sample < FAKE_SAMPLES; sample++)
        assert_int_equal(s->run.visits[sample], STEPS * BATCH / FAKE_SAMPLES);
    const fake_run alone = train_other(s, NULL);
    if (s->rank == 0) {
        assert_near(test_weight_difference(s->run.folder, s->other), 0, 1e-6);
        assert_near(s->run.result.best_loss / alone.result.best_loss, 1, 1e-6);
    }
}

static void a_signal_to_one_pauses_all_at_the_same_step(scene *s)
{
    s->run.signal_at = s->rank == 2 ? 7 : 0;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_true(s->run.result.end == PTK_TRAINING_PAUSED && s->run.result.stop == 1);
    assert_int_equal(s->run.result.step, 5);
    assert_string_equal(test_list_checkpoints(s->run.folder), "5 3");
    resume_and_compare_with_unbroken(s);
}

static void a_signal_to_one_in_a_validation_has_it_done_again(scene *s)
{
    s->run.signal_at = s->rank == 1 ? 5 : 0;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_true(s->run.result.end == PTK_TRAINING_PAUSED && s->run.result.step == 4 && !s->run.result.best_step);
    resume_and_compare_with_unbroken(s);
}

static void a_gradient_that_is_not_finite_stops_all(scene *s)
{
    s->run.nan_gradient_at = s->rank == 1 ? 7 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_NUMERIC, "rank 1: the gradients are not finite at step 5");
    resume_and_compare_with_unbroken(s);
}

/* A launcher ends the first rank as soon as another exits. The test's fsync is slow. */
static void none_leaves_while_a_checkpoint_is_written(scene *s)
{
    s->run.nan_gradient_at = s->rank == 1 ? 4 : 0;
    is_disk_slow = true;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_NUMERIC, "rank 1: the gradients are not finite at step 4");
    assert_int_equal(test_stored_step(s->run.folder, PTK_RUN_WEIGHTS), 3);
}

static void a_loss_that_is_not_finite_stops_all(scene *s)
{
    s->run.nan_loss_at = s->rank == 2 ? 2 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_NUMERIC, "rank 2: the loss is not finite at step 2");
}

static void an_overflow_on_one_makes_all_skip_the_step(scene *s)
{
    s->run.precision = PTK_F16;
    s->run.largest_scale = s->rank == 1 ? 1024 : 0;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_int_equal(test_logged(s->run.folder, STEPS, "skipped_steps"), 2);
    if (s->rank > 0)
        return;
    fake_run alone = fake_run_in(s->run.queue, s->other);
    alone.recipe = s->run.recipe;
    alone.precision = PTK_F16;
    alone.largest_scale = 1024;
    assert_ok(fake_train(&alone, PTK_RUN_NEW));
    assert_near(test_weight_difference(s->run.folder, s->other), 0, 1e-6);
}

static void assert_stops_all_and_saves(scene *s, const char *message, const char *checkpoints)
{
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_INPUT, message);
    assert_string_equal(test_list_checkpoints(s->run.folder), checkpoints);
    resume_and_compare_with_unbroken(s);
}

static void a_damaged_shard_stops_all_and_costs_no_step(scene *s)
{
    s->run.damaged_load[0] = s->rank == 2 ? 6 : 0;
    assert_stops_all_and_saves(s, "rank 2: a shard is damaged", "5 3");
}

static void a_damaged_validation_shard_stops_all_and_costs_no_step(scene *s)
{
    s->run.damaged_load[1] = s->rank == 1 ? 2 : 0;
    assert_stops_all_and_saves(s, "rank 1: a shard is damaged", "4 3");
}

static void a_pass_that_fails_stops_all_and_costs_no_step(scene *s)
{
    s->run.bad_input_at = s->rank == 1 ? 3 : 0;
    assert_stops_all_and_saves(s, "rank 1: a sample is damaged", "2");
}

static void replicas_that_drift_apart_are_not_saved(scene *s)
{
    /* With shards, each step overwrites the weights, and only a validation can change them before a checkpoint. */
    s->run.drift_at = s->rank == 2 ? 5 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_DEVICE, "rank 2: its weights are no longer those");
    assert_true(s->rank > 0 || test_stored_step(s->run.folder, PTK_RUN_WEIGHTS) == 3);
}

static void ranks_that_differ_are_refused_by_name(scene *s)
{
    fake_run run = s->run;
    run.recipe.lr = s->rank == 2 ? 0.5 : 0.25;
    assert_fails(fake_train(&run, PTK_RUN_NEW), PTK_ERR_ARGUMENT,
                 "rank 2: its settings.lr is 0.5, but the first rank's is 0.25");
    run = s->run;
    run.crew->has_failed_together = false;
    run.data_fingerprint = s->rank == 1;
    assert_fails(fake_train(&run, PTK_RUN_NEW), PTK_ERR_ARGUMENT, "rank 1: its data's fingerprint");
    assert_false(ptk_path_exists(run.folder));
}

static void a_folder_in_use_is_refused_by_all(scene *s)
{
    ptk_run_lock *lock = NULL;
    if (s->rank == 2)
        assert_ok(ptk_run_claim(s->run.folder, PTK_RUN_NEW, &lock));
    assert_fails(fake_train(&s->run, PTK_RUN_RESUME), PTK_ERR_ARGUMENT, "another process is training");
    ptk_run_unlock(lock);
}

/* As for data that is staged on each node: rank r has sample r alone, and takes it r times in a step. */
static ptk_status plan_unevenly(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew,
                                int64_t step, ptk_share *share)
{
    (void)model, (void)recipe, (void)step;
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, crew->size));
    for (share->count = 0; share->count < crew->rank; share->count++)
        share->samples[share->count] = (ptk_sample){.index = crew->rank};
    return PTK_OK;
}

static ptk_status plan_alike(const ptk_trainable *model, const ptk_recipe *recipe, const ptk_crew *crew, int64_t step,
                             ptk_share *share)
{
    (void)model, (void)recipe, (void)crew;
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, 1));
    share->samples[0] = (ptk_sample){.index = step};
    share->count = 1;
    return PTK_OK;
}

/* SGD, because Adam would hide a wrong scale. */
static void adasum_of_equal_gradients_is_that_of_one_rank(scene *s)
{
    s->run.plan = plan_alike;
    s->run.recipe.optimizer = PTK_SGD;
    s->run.recipe.sharing.adasum = true;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    train_other(s, NULL);
    if (s->rank == 0)
        assert_near(test_weight_difference(s->run.folder, s->other), 0, 1e-5);
}

static float first_frozen_value(const char *folder)
{
    ptk_safetensors *file;
    assert_ok(ptk_safetensors_open(ptk_run_path(folder, PTK_RUN_WEIGHTS).text, &file));
    const float value = *(const float *)ptk_safetensors_find(file, "frozen")->data;
    ptk_safetensors_close(file);
    return value;
}

static void a_model_brings_its_own_plan_and_state(scene *s)
{
    s->run.plan = plan_unevenly;
    s->run.has_state = true;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_int_equal(s->run.visits[s->rank], STEPS * s->rank);
    assert_int_equal(test_logged(s->run.folder, 1, "samples"), 0 + 1 + 2);
    train_other(s, s->run.crew);
    assert_near(first_frozen_value(s->run.folder) - first_frozen_value(s->other), STEPS * (0 + 1 + 2) / 3.0, 1e-4);
}

static ptk_status validate_first(int64_t count, ptk_share *share)
{
    PTK_TRY(PTK_RESERVE(share->samples, share->capacity, count));
    for (share->count = 0; share->count < count; share->count++)
        share->samples[share->count] = (ptk_sample){.index = share->count};
    return PTK_OK;
}

static ptk_status validate_all_on_each(const ptk_trainable *model, const ptk_crew *crew, ptk_share *share)
{
    (void)crew;
    return validate_first(model->validation_samples, share);
}

static ptk_status validate_all_on_one(const ptk_trainable *model, const ptk_crew *crew, ptk_share *share)
{
    return validate_first(crew->rank == 1 ? model->validation_samples : 0, share);
}

/* A validation then has 5 batches on each rank. */
static void share_samples(scene *s)
{
    assert_ok(ptk_comm_split(s->run.crew->comm, 0, s->rank, &s->run.peers));
    s->run.plan_validation = validate_all_on_each;
}

static void ranks_that_share_samples_leave_a_validation_together(scene *s)
{
    share_samples(s);
    s->run.signal_at = s->rank == 1 ? 6 : 0;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_true(s->run.result.end == PTK_TRAINING_PAUSED && s->run.result.step == 4 && s->run.evaluations == 6);
    s->run.damaged_load[1] = s->rank == 2 ? s->run.loads[1] + 3 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_RESUME), PTK_ERR_INPUT, "rank 2: a shard is damaged");
    ptk_comm_destroy(s->run.peers);
}

static void fail_within_shared_pass(scene *s, int64_t pass)
{
    share_samples(s);
    s->run.bad_input_at = s->rank == 1 ? pass : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), s->rank == 1 ? PTK_ERR_INPUT : PTK_ERR_PEER, "a sample is damaged");
    ptk_comm_destroy(s->run.peers);
}

static void those_who_wait_within_a_step_hear_of_a_failure(scene *s)
{
    fail_within_shared_pass(s, 2);
}

static void those_who_wait_within_a_validation_hear_of_a_failure(scene *s)
{
    fail_within_shared_pass(s, 6);
}

static void validate_slowly_on_one(scene *s)
{
    s->run.plan_validation = validate_all_on_one;
    s->run.validation_seconds = 0.5;
    s->run.recipe.num_steps = 4;
    s->run.recipe.batch_size = RANKS; /* so 10 batches */
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_int_equal(s->run.result.best_step, 4);
}

static void one_ranks_validation_may_outlast_the_timeout(void **state)
{
    (void)state;
    const play p = stage(validate_slowly_on_one, false);
    run_forked_ranks(RANKS, "PTK_TIMEOUT=4", be_rank, &p);
}

static void lose_a_rank(scene *s, int signal)
{
    s->run.raised = signal;
    s->run.raise_at = s->rank == 1 ? 7 : 0;
    double victim = s->rank == 1 ? getpid() : 0;
    assert_ok(ptk_crew_reduce(s->run.crew, &victim, 1, PTK_MAXIMUM));
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_PEER, "rank 1");
    assert_contains(ptk_error_message(), "after step 4: ");
    if (s->rank > 0)
        return;
    assert_contains(ptk_error_message(), "step-00000003.safetensors");
    if (signal == SIGSTOP)
        assert_int_equal(kill((pid_t)victim, SIGKILL), 0);
}

static void kill_a_rank(scene *s)
{
    lose_a_rank(s, SIGKILL);
}

static void stop_a_rank(scene *s)
{
    lose_a_rank(s, SIGSTOP);
}

static void a_lost_rank_is_named_and_the_run_resumes(void **state)
{
    (void)state;
    for (int is_stopped = 0; is_stopped < 2; is_stopped++) {
        play p = stage(is_stopped ? stop_a_rank : kill_a_rank, is_stopped);
        test_job job;
        start_forked_ranks(&job, RANKS, "PTK_TIMEOUT=8", be_rank, &p);
        if (job_wait(&job) != 128 + SIGKILL)
            job_fail(&job, "a survivor has failed");
        job_release(&job);
        p.act = resume_and_compare_with_unbroken;
        run_forked_ranks(RANKS, "PTK_TIMEOUT=120", be_rank, &p);
    }
}

#define PLAY(name) ((struct CMUnitTest){#name, perform, NULL, NULL, &(play){.act = (name)}})

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLAY(each_reads_only_its_own_samples),
        PLAY(a_signal_to_one_pauses_all_at_the_same_step),
        PLAY(a_signal_to_one_in_a_validation_has_it_done_again),
        PLAY(a_gradient_that_is_not_finite_stops_all),
        PLAY(none_leaves_while_a_checkpoint_is_written),
        PLAY(a_loss_that_is_not_finite_stops_all),
        PLAY(an_overflow_on_one_makes_all_skip_the_step),
        PLAY(a_damaged_shard_stops_all_and_costs_no_step),
        PLAY(a_damaged_validation_shard_stops_all_and_costs_no_step),
        PLAY(a_pass_that_fails_stops_all_and_costs_no_step),
        PLAY(replicas_that_drift_apart_are_not_saved),
        PLAY(ranks_that_differ_are_refused_by_name),
        PLAY(a_folder_in_use_is_refused_by_all),
        PLAY(a_model_brings_its_own_plan_and_state),
        PLAY(adasum_of_equal_gradients_is_that_of_one_rank),
        PLAY(ranks_that_share_samples_leave_a_validation_together),
        PLAY(those_who_wait_within_a_step_hear_of_a_failure),
        PLAY(those_who_wait_within_a_validation_hear_of_a_failure),
        cmocka_unit_test(one_ranks_validation_may_outlast_the_timeout),
        cmocka_unit_test(a_lost_rank_is_named_and_the_run_resumes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
