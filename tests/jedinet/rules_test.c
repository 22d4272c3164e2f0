/* The four rules of training against NNLO's vectors: three workers, four rounds, batches of four. */
#include "jedinet/model.h"
#include "ranks/forked.h"
#include "test_files.h"
#include "train/trainer.h"

enum { WORKERS = 3, ROUNDS = 4, BATCH = 4, SLOTS = 9 };

typedef struct trial {
    int rule;
    const char *vectors, *start, *folder;
} trial;

static ptk_status load(void *data, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    (void)validation;
    const float *x = ptk_safetensors_find(data, "train.x")->data;
    const int32_t *labels = ptk_safetensors_find(data, "train.label")->data;
    ptk_jet_batch *batch;
    PTK_TRY(ptk_jet_batch_reuse(storage, &batch));
    for (const ptk_sample *sample = samples; sample < samples + count; sample++) {
        float particles[SLOTS][PTK_JET_FEATURES];
        for (int f = 0; f < PTK_JET_FEATURES; f++)
            for (int slot = 0; slot < SLOTS; slot++)
                particles[slot][f] = x[(sample->index * PTK_JET_FEATURES + f) * SLOTS + slot];
        PTK_TRY(ptk_jet_batch_add(batch, (ptk_labelled_jet){*particles, SLOTS, labels[sample->index]}, SLOTS,
                                  PTK_JET_FEATURES));
    }
    return PTK_OK;
}

static ptk_recipe make_recipe(int rule)
{
    ptk_recipe recipe = ptk_default_recipe;
    recipe.roles.rule = rule;
    recipe.roles.fixed_order = true;
    const bool has_master = ptk_has_master(&recipe);
    recipe.num_steps = has_master ? ROUNDS * WORKERS : ROUNDS;
    recipe.batch_size = has_master ? BATCH : BATCH * WORKERS;
    recipe.optimizer = has_master ? PTK_SGD : PTK_ADAMW;
    recipe.lr = !has_master ? 1e-3 : rule == PTK_EASGD ? 0.01 : 1;
    recipe.lr_schedule = PTK_CONSTANT;
    recipe.weight_decay = 0;
    recipe.shuffle = false;
    return recipe;
}

static void ignore_note(void *self, const char *text)
{
    (void)self, (void)text;
}

static void ignore_step(void *self, const json_t *line)
{
    (void)self, (void)line;
}

static void be_rank(ptk_comm_options options, const void *argument)
{
    const trial *t = argument;
    ptk_comm *comm;
    ptk_device *device;
    ptk_safetensors *vectors, *start;
    ptk_jedinet *model;
    assert_ok(ptk_comm_create(&options, &comm));
    assert_ok(ptk_device_select("cpu", &device));
    assert_ok(ptk_safetensors_open(t->vectors, &vectors));
    assert_ok(ptk_safetensors_open(t->start, &start));
    assert_ok(ptk_jedinet_load(vectors, "w.", device, &model));
    json_t *empty = json_object();
    ptk_crew crew = ptk_crew_of(comm);
    const ptk_recipe recipe = make_recipe(t->rule);
    ptk_trainable trainable = ptk_jedinet_as_trainable(model);
    trainable.metadata = empty;
    trainable.start = start;
    trainable.training_samples = (int64_t)ROUNDS * WORKERS * BATCH;
    trainable.data = vectors;
    trainable.load = load;
    const ptk_training_job job = {t->folder,    PTK_RUN_NEW, empty, &recipe, -1, {NULL, ignore_note, ignore_step, NULL},
                                  .crew = &crew};
    assert_ok(ptk_train(&trainable, &job, &(ptk_training_result){0}));
    json_decref(empty);
    ptk_jedinet_destroy(model);
    ptk_safetensors_close(start);
    ptk_safetensors_close(vectors);
    ptk_device_close(device);
    ptk_comm_destroy(comm);
}

/* In the order of the vectors. */
static const char *name_parameter(int number)
{
    return test_text("f%c%d.%s", "roc"[number / 6], number / 2 % 3 + 1, number % 2 ? "bias" : "weight");
}

static void check_rule(void **state)
{
    const trial t = {*(const int *)*state, test_shared_path("reference/jedinet/tiny_sum.safetensors"),
                     test_scratch_path("start.safetensors"), test_scratch_path("run")};
    ptk_safetensors *vectors, *trained;
    ptk_stored_tensor start[18];
    assert_ok(ptk_safetensors_open(t.vectors, &vectors));
    for (int p = 0; p < PTK_COUNT(start); p++) {
        start[p] = *ptk_safetensors_find(vectors, test_text("w.%s", name_parameter(p)));
        start[p].name = name_parameter(p);
    }
    assert_ok(ptk_safetensors_save(t.start, start, PTK_COUNT(start), NULL));
    run_forked_ranks(WORKERS + (t.rule != PTK_ALLREDUCE_RULE), "PTK_TIMEOUT=120", be_rank, &t);

    assert_ok(ptk_safetensors_open(ptk_run_path(t.folder, PTK_RUN_WEIGHTS).text, &trained));
    const ptk_stored_tensor *expected = ptk_safetensors_find(vectors, test_text("train.%s", ptk_rule_names[t.rule]));
    int64_t next = 0;
    double error = 0, moved = 0;
    for (int p = 0; p < PTK_COUNT(start); p++) {
        const ptk_stored_tensor *got = ptk_safetensors_find(trained, name_parameter(p));
        for (int64_t i = 0; i < ptk_stored_count(got); i++, next++) {
            assert_near(ptk_stored_value(got, i), ptk_stored_value(expected, next), 2e-5);
            error = fmax(error, fabs(ptk_stored_value(got, i) - ptk_stored_value(expected, next)));
            moved = fmax(moved, fabs(ptk_stored_value(got, i) - ptk_stored_value(&start[p], i)));
        }
    }
    assert_int_equal(next, ptk_stored_count(expected));
    assert_true(moved > 1e-3);
    print_message("%s: off by %.1e, after moving by %.1e\n", ptk_rule_names[t.rule], error, moved);
    ptk_safetensors_close(trained);
    ptk_safetensors_close(vectors);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        {"allreduce", check_rule, .initial_state = &(int){PTK_ALLREDUCE_RULE}},
        {"downpour", check_rule, .initial_state = &(int){PTK_DOWNPOUR}},
        {"easgd", check_rule, .initial_state = &(int){PTK_EASGD}},
        {"gem", check_rule, .initial_state = &(int){PTK_GEM}},
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
