#include "fake_model.h"

#include "base/clock.h"
#include "base/memory.h"
#include "train/optimiser.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>

enum { WEIGHTS = 16 };

typedef struct fake_model {
    fake_run *run;
    ptk_parameters parameters;
    atomic_int stop;
    ptk_loss losses[PTK_RUNS_IN_FLIGHT];
} fake_model;

typedef struct fake_batch {
    int64_t count, samples[FAKE_SAMPLES];
} fake_batch;

static ptk_status load(void *self, bool validation, const ptk_sample *samples, int64_t count, void **storage)
{
    fake_run *run = self;
    if (++run->loads[validation] == run->damaged_load[validation])
        return ptk_fail(PTK_ERR_INPUT, "a shard is damaged");
    run->samples_read[validation] += count;
    fake_batch *batch = *storage;
    if (!batch)
        PTK_TRY(PTK_ALLOCATE(batch, 1));
    *storage = batch;
    batch->count = count;
    for (int64_t s = 0; s < count; s++)
        batch->samples[s] = samples[s].index;
    return PTK_OK;
}

static void count_samples(const void *batch, ptk_loss *totals)
{
    totals->size += ((const fake_batch *)batch)->count;
    totals->counts[0] = (double)totals->size;
}

static double fit(const fake_batch *batch, double count, const float weights[WEIGHTS], float gradients[WEIGHTS])
{
    double loss = 0;
    for (int64_t s = 0; s < batch->count; s++) {
        for (int w = 0; w < WEIGHTS; w++) {
            const double miss = weights[w] - (w + sin((double)batch->samples[s]));
            loss += miss * miss / count;
            gradients[w] += (float)(2 * miss / count);
        }
    }
    return loss;
}

static ptk_status scale_gradients(const fake_model *model, float gradients[WEIGHTS])
{
    const fake_run *run = model->run;
    ptk_scaler scaler;
    PTK_TRY(ptk_download(run->queue, &scaler, (ptk_view){model->parameters.scaler, 0}, sizeof scaler));
    const float scale = scaler.state[PTK_SCALER_SCALE];
    for (int w = 0; w < WEIGHTS; w++)
        gradients[w] *= scale;
    if (run->largest_scale > 0 && scale > run->largest_scale)
        gradients[WEIGHTS - 1] = INFINITY;
    return PTK_OK;
}

static ptk_status add_to_parameter(const fake_model *model, const char *name, float amount)
{
    const ptk_parameters *parameters = &model->parameters;
    const int64_t offset = parameters->list[ptk_parameters_find(parameters, name)].offset;
    const ptk_view view = {parameters->values, (size_t)offset * sizeof(float)};
    float values[WEIGHTS];
    PTK_TRY(ptk_download(model->run->queue, values, view, sizeof values));
    for (int w = 0; w < WEIGHTS; w++)
        values[w] += amount;
    return ptk_upload(model->run->queue, view, values, sizeof values);
}

static ptk_status submit(void *self, const void *storage, const ptk_pass *pass)
{
    const bool training = pass->is_training;
    fake_model *model = self;
    ptk_loss *loss = &model->losses[pass->turn % PTK_RUNS_IN_FLIGHT];
    fake_run *run = model->run;
    const fake_batch *batch = storage;
    const int64_t now = ++run->evaluations;
    if (now == run->bad_input_at)
        return ptk_fail(PTK_ERR_INPUT, "a sample is damaged");
    if (run->peers)
        PTK_TRY(ptk_barrier(run->peers));
    if (!training && run->validation_seconds > 0)
        nanosleep((struct timespec[]){ptk_timespec(run->validation_seconds)}, NULL);
    if (now == run->signal_at)
        atomic_store(&model->stop, 1);
    if (now == run->raise_at)
        raise(run->raised);
    if (now == run->unlock_at)
        assert_int_equal(remove(ptk_run_path(run->folder, PTK_RUN_LOCK).text), 0);
    if (now == run->drift_at)
        PTK_TRY(add_to_parameter(model, "fitted", 1e-6f));
    if (run->has_state && training)
        PTK_TRY(add_to_parameter(model, "frozen", (float)batch->count));

    float weights[WEIGHTS], gradients[WEIGHTS] = {now == run->nan_gradient_at ? NAN : 0};
    PTK_TRY(ptk_download(run->queue, weights, (ptk_view){model->parameters.values, 0}, sizeof weights));
    const double count = pass->counts ? pass->counts[0] : (double)batch->count;
    *loss = (ptk_loss){
        .terms = {fit(batch, count, weights, gradients)}, .counts = {(double)batch->count}, .size = batch->count};
    if (!training && run->validation_losses)
        loss->terms[0] = run->validation_losses[run->validation_batches];
    if (now == run->nan_loss_at)
        loss->terms[0] = NAN;
    if (!training) {
        run->validation_batches++;
        return PTK_OK;
    }
    for (int64_t s = 0; s < batch->count; s++)
        run->visits[batch->samples[s]]++;
    if (model->parameters.scaler)
        PTK_TRY(scale_gradients(model, gradients));
    const ptk_view stored = {model->parameters.gradients, 0};
    float earlier[WEIGHTS] = {0};
    if (pass->run.accumulates)
        PTK_TRY(ptk_download(run->queue, earlier, stored, sizeof earlier));
    for (int w = 0; w < WEIGHTS; w++)
        gradients[w] += earlier[w];
    return ptk_upload(run->queue, stored, gradients, sizeof gradients);
}

static ptk_status collect(void *self, int64_t turn, ptk_loss *loss)
{
    *loss = ((const fake_model *)self)->losses[turn % PTK_RUNS_IN_FLIGHT];
    return PTK_OK;
}

static void keep_note(void *self, const char *text)
{
    fake_run *run = self;
    run->notes = test_text("%s%s\n", run->notes, text);
}

static void check_line(void *self, const json_t *line)
{
    (void)self;
    assert_true(test_number(line, "loss") == test_number(line, "squares"));
}

fake_run fake_run_on(ptk_queue *queue)
{
    return fake_run_in(queue, test_scratch_path("run"));
}

fake_run fake_run_in(ptk_queue *queue, const char *folder)
{
    fake_run run = {.queue = queue, .folder = folder, .recipe = ptk_default_recipe, .stop_at = -1, .notes = ""};
    run.recipe.num_steps = 12;
    run.recipe.batch_size = 4;
    run.recipe.lr = 0.05;
    run.recipe.val_freq = 4;
    run.recipe.checkpoint_freq = 3;
    return run;
}

static void declare_weights(fake_model *model)
{
    const ptk_shape shape = ptk_matrix(PTK_F32, WEIGHTS, 1);
    const ptk_parameter declared[] = {
        {.name = "fitted", .shape = shape, .initialiser = {PTK_INIT_NORMAL, 1}},
        {.name = "frozen",
         .shape = shape,
         .initialiser = {PTK_INIT_NORMAL, 1},
         .frozen = true,
         .is_state = model->run->has_state},
    };
    for (int p = 0; p < PTK_COUNT(declared); p++)
        assert_ok(ptk_parameters_declare(&model->parameters, &declared[p]));
    assert_ok(ptk_parameters_place(&model->parameters, ptk_queue_device(model->run->queue)));
}

ptk_status fake_train(fake_run *run, ptk_run_mode mode)
{
    fake_model model = {.run = run, .parameters.precision = run->precision};
    declare_weights(&model);
    json_t *metadata = json_object(), *description = json_pack("{s:s, s:{}}", "workload", "fake", "settings");
    assert_ok(ptk_settings_write(ptk_recipe_settings, &run->recipe, json_object_get(description, "settings")));
    const ptk_trainable trainable = {
        .self = &model,
        .queue = run->queue,
        .parameters = &model.parameters,
        .metadata = metadata,
        .term_names = (const char *const[]){"squares", NULL},
        .size_name = "samples",
        .training_samples = FAKE_SAMPLES,
        .validation_samples = FAKE_VALIDATION_SAMPLES,
        .groups = run->groups,
        .group_count = run->group_count,
        .data_fingerprint = run->data_fingerprint,
        .data = run,
        .plan = run->plan,
        .plan_validation = run->plan_validation,
        .shares_samples = run->peers != NULL,
        .shares_passes = run->peers != NULL,
        .load = load,
        .count = count_samples,
        .release = free,
        .submit = submit,
        .collect = collect,
    };
    const ptk_training_job job = {
        .folder = run->folder,
        .mode = mode,
        .description = description,
        .recipe = &run->recipe,
        .stop_at = run->stop_at,
        .observer = {run, keep_note, check_line, &model.stop},
        .crew = run->crew,
    };
    const ptk_status status = ptk_train(&trainable, &job, &run->result);
    json_decref(metadata);
    json_decref(description);
    ptk_parameters_release(&model.parameters);
    return status;
}
