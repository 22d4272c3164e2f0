/* A master and its workers, on a model that is no JEDI-net. tests/jedinet has NNLO's vectors. */
#include "backends/cpu/backend.h"
#include "fake_model.h"
#include "io/safetensors.h"
#include "ranks/forked.h"

#include <partikern/tools.h>

#include <signal.h>

typedef struct scene {
    fake_run run;
    const char *other; /* a second folder */
    ptk_comm *comm;
    int rank;
} scene;

typedef struct play {
    void (*act)(scene *s);
    int ranks;
    const char *folder, *other;
} play;

static void be_rank(ptk_comm_options options, const void *argument)
{
    const play *p = argument;
    ptk_comm *comm;
    assert_ok(ptk_comm_create(&options, &comm));
    ptk_crew crew = ptk_crew_of(comm);
    scene s = {fake_run_in(test_queue_open(&ptk_backend_cpu), p->folder), p->other, comm, crew.rank};
    s.run.crew = &crew;
    s.run.recipe.roles.rule = PTK_DOWNPOUR;
    s.run.recipe.roles.fixed_order = true;
    p->act(&s);
    test_queue_close(s.run.queue);
    ptk_comm_destroy(comm);
}

static void perform(void **state)
{
    play p = *(const play *)*state;
    p.folder = test_scratch_path("run");
    p.other = test_scratch_path("other");
    run_forked_ranks(p.ranks, "PTK_TIMEOUT=120", be_rank, &p);
}

/* On the first so many ranks, in the other folder. */
static void train_other(const scene *s, ptk_recipe recipe, int ranks)
{
    ptk_comm *few;
    assert_ok(ptk_comm_split(s->comm, s->rank < ranks ? 0 : -1, 0, &few));
    ptk_crew crew = ptk_crew_of(few);
    fake_run other = fake_run_in(s->run.queue, s->other);
    other.recipe = recipe;
    other.crew = &crew;
    if (few)
        assert_ok(fake_train(&other, PTK_RUN_REPLACE));
    ptk_comm_destroy(few);
}

static void assert_near_other(const scene *s)
{
    if (s->rank == 0)
        assert_near(test_weight_difference(s->run.folder, s->other), 0, 1e-5);
}

static double read_weight(const char *run, const char *name, int index)
{
    ptk_safetensors *weights;
    assert_ok(ptk_safetensors_open(ptk_run_path(run, PTK_RUN_WEIGHTS).text, &weights));
    const double value = ptk_stored_value(ptk_safetensors_find(weights, name), index);
    ptk_safetensors_close(weights);
    return value;
}

static void a_fixed_order_repeats_and_is_logged(scene *s)
{
    for (int rule = PTK_DOWNPOUR; rule <= PTK_GEM; rule++) {
        s->run.recipe.roles.rule = rule;
        assert_ok(fake_train(&s->run, PTK_RUN_REPLACE));
        assert_true(s->run.result.end == PTK_TRAINING_FINISHED && s->run.result.step == 12);
        train_other(s, s->run.recipe, 4);
        if (s->rank > 0)
            continue;
        assert_same_run(s->run.folder, s->other);
        for (int step = 1; step <= 12; step++) {
            assert_int_equal(test_logged(s->run.folder, step, "worker"), (step - 1) % 3);
            assert_int_equal(test_logged(s->run.folder, step, "staleness"), ptk_min(step - 1, 2));
        }
    }
    assert_true(s->rank == 0 ? s->run.loads[1] > 0 : s->run.loads[1] == 0);
}

/* Adding three gradients is taking their mean at three times the rate. */
static void a_synchronous_round_is_one_large_batch(scene *s)
{
    ptk_recipe *own = &s->run.recipe, alone = *own;
    alone.roles = ptk_default_recipe.roles;
    alone.optimizer = own->optimizer = own->roles.master_optimizer = PTK_SGD;
    alone.weight_decay = own->weight_decay = 0;
    alone.batch_size *= 3;
    own->roles.synchronous = true;
    own->roles.master_lr = alone.lr / 3;
    own->lr = 1;
    train_other(s, alone, 1);
    for (int is_fixed = 0; is_fixed < 2; is_fixed++) {
        own->roles.fixed_order = is_fixed;
        assert_ok(fake_train(&s->run, PTK_RUN_REPLACE));
        assert_near_other(s);
        if (s->rank == 0)
            assert_near(test_logged(s->run.folder, 12, "loss") / test_logged(s->other, 12, "loss"), 1, 1e-5);
    }
}

/* With SGD at rate 1 the master takes over all that the worker's own optimiser has done. */
static void a_lone_worker_may_take_several_steps_between_exchanges(scene *s)
{
    ptk_recipe *own = &s->run.recipe;
    own->lr_schedule = PTK_CONSTANT;
    ptk_recipe alone = *own;
    alone.roles = ptk_default_recipe.roles;
    train_other(s, alone, 1);
    own->roles.master_optimizer = PTK_SGD;
    own->roles.master_lr = 1;
    own->roles.sync_every = 3;
    own->num_steps = 4;
    for (ptk_dtype precision = PTK_F32; precision <= PTK_F16; precision++) {
        s->run.precision = precision;
        assert_ok(fake_train(&s->run, PTK_RUN_REPLACE));
        for (int w = 0; s->rank == 0 && w < 16; w++)
            assert_near(read_weight(s->run.folder, "fitted", w), read_weight(s->other, "fitted", w), 1e-5);
    }
}

static void a_team_acts_as_one_worker(scene *s)
{
    for (int rule = PTK_DOWNPOUR; rule <= PTK_GEM; rule++) {
        s->run.recipe.roles.rule = rule;
        s->run.recipe.roles.worker_ranks = 1;
        s->run.recipe.optimizer = rule == PTK_GEM ? PTK_SGD : PTK_ADAMW;
        s->run.recipe.weight_decay = 0;
        train_other(s, s->run.recipe, 3);
        s->run.recipe.roles.worker_ranks = 2;
        s->run.recipe.sharing.shard_optimizer = rule == PTK_EASGD;
        assert_ok(fake_train(&s->run, PTK_RUN_REPLACE));
        assert_near_other(s);
    }
}

static void ranks_that_make_no_whole_workers_are_refused(scene *s)
{
    s->run.recipe.roles.worker_ranks = 2;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_ARGUMENT,
                 "the job has 4. Start it under mpirun or srun with 3, 5");
    assert_false(ptk_path_exists(s->run.folder));
}

static void a_signal_to_any_rank_pauses_all(scene *s)
{
    s->run.recipe.roles.worker_ranks = 2;
    s->run.signal_at = s->rank == 4 ? 3 : 0;
    assert_ok(fake_train(&s->run, PTK_RUN_NEW));
    assert_true(s->run.result.end == PTK_TRAINING_PAUSED && s->run.result.stop == 1 && s->run.result.step == 6);
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_ARGUMENT, "exists");
    s->run.crew->has_failed_together = false;
    assert_ok(fake_train(&s->run, PTK_RUN_RESUME));
    assert_int_equal(test_log_length(s->run.folder), 12);
    assert_ok(fake_train(&s->run, PTK_RUN_RESUME));
}

static void a_workers_bad_input_ends_all_with_a_checkpoint(scene *s)
{
    s->run.recipe.roles.worker_ranks = 2;
    s->run.damaged_load[0] = s->rank == 4 ? 3 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_INPUT,
                 "rank 4: a shard is damaged. The last good checkpoint");
    assert_string_equal(test_list_checkpoints(s->run.folder), "5 3");
}

static void a_workers_divergence_ends_all(scene *s)
{
    s->run.nan_loss_at = s->rank == 2 ? 2 : 0;
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_NUMERIC,
                 "rank 2: the loss is not finite at step 2 of its worker, which last had the weights of step 2");
}

/* Each pass adds its 4 samples to the state, and a worker goes on from what the master last had. */
static void state_without_a_gradient_reaches_the_master(scene *s)
{
    double ends[2] = {0};
    for (int has_state = 0; has_state < 2; has_state++) {
        s->run.has_state = has_state;
        assert_ok(fake_train(&s->run, PTK_RUN_REPLACE));
        ends[has_state] = read_weight(s->run.folder, "frozen", 0);
        assert_ok(ptk_barrier(s->comm));
    }
    assert_near(ends[1] - ends[0], 4 * 4, 1e-4);
}

/* The others go on working meanwhile, for a billion steps. */
static void lose_rank(scene *s, int lost)
{
    s->run.recipe.roles.fixed_order = false;
    s->run.recipe.num_steps = 1000000000;
    s->run.recipe.val_freq = lost == 0 ? 4 : 0;
    s->run.recipe.checkpoint_freq = 0;
    s->run.raise_at = s->rank == lost ? 3 : 0;
    s->run.raised = SIGKILL;
    assert_ok(ptk_comm_set(s->comm, "timeout", "3"));
    assert_fails(fake_train(&s->run, PTK_RUN_NEW), PTK_ERR_PEER, test_text("rank %d", lost));
    if (s->rank == 0)
        assert_int_equal(test_stored_step(s->run.folder, PTK_RUN_WEIGHTS), test_log_length(s->run.folder));
    printf("it was missed\n");
    fflush(stdout);
}

static void lose_worker(scene *s)
{
    lose_rank(s, 2);
}

static void lose_master(scene *s)
{
    lose_rank(s, 0);
}

static void a_dead_rank_ends_the_job(void **state)
{
    (void)state;
    for (int is_master = 0; is_master < 2; is_master++) {
        test_job job;
        const play p = {is_master ? lose_master : lose_worker, 4, test_scratch_path("run"), NULL};
        start_forked_ranks(&job, p.ranks, "PTK_TIMEOUT=120", be_rank, &p);
        job_wait(&job);
        if (job_count_text(&job, "it was missed") != 3)
            job_fail(&job, "not every survivor named the lost rank");
        job_release(&job);
    }
}

#define PLAY(name, ranks)                        \
    {                                            \
#name, perform, .initial_state = &(play) \
        {                                        \
            name, ranks, NULL, NULL              \
        }                                        \
    }

int main(void)
{
    const struct CMUnitTest tests[] = {
        PLAY(a_fixed_order_repeats_and_is_logged, 4),
        PLAY(a_synchronous_round_is_one_large_batch, 4),
        PLAY(a_lone_worker_may_take_several_steps_between_exchanges, 2),
        PLAY(a_team_acts_as_one_worker, 5),
        PLAY(ranks_that_make_no_whole_workers_are_refused, 4),
        PLAY(a_signal_to_any_rank_pauses_all, 5),
        PLAY(a_workers_bad_input_ends_all_with_a_checkpoint, 5),
        PLAY(a_workers_divergence_ends_all, 4),
        PLAY(state_without_a_gradient_reaches_the_master, 4),
        cmocka_unit_test(a_dead_rank_ends_the_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
