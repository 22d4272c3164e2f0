/* The run directories that upstream's own code wrote, after three steps on a reference case's batch. */
#include "backends/registry.h"
#include "mlpf/upstream/import.h"
#include "mlpf/upstream/layout.h"
#include "test_checkpoint.h"
#include "train/checkpoint.h"
#include "train/optimiser.h"

#include <math.h>
#include <string.h>

enum { STEPS = 3 };

static const struct reference_run {
    const char *name, *optimiser;
    double loss_limit;
} RUNS[] = {{"attention", "adamw", 2e-5},
            {"gnn_lsh", "adamw", 5e-5},
            {"attention_v3", "adamw", 2e-5},
            {"attention_calib", "lamb", 2e-5}};

typedef struct fixture {
    ptk_safetensors *reference, *file;
    ptk_device *device;
    ptk_mlpf_model *model;
    ptk_mlpf_batch batch;
    json_t *recipe;
} fixture;

static ptk_table event_of(const ptk_stored_tensor *tensor, int64_t event)
{
    return (ptk_table){.rows = tensor->dims[1],
                       .cols = tensor->dims[2],
                       .values = (float *)tensor->data + event * tensor->dims[1] * tensor->dims[2]};
}

static fixture open_run(const struct reference_run *run)
{
    fixture f = {0};
    assert_ok(
        ptk_safetensors_open(test_shared_path(test_text("reference/mlpf/%s.safetensors", run->name)), &f.reference));
    f.recipe = json_object();
    assert_ok(ptk_upstream_import(test_shared_path(test_text("reference/mlpf/%s_run", run->name)), f.recipe, &f.file));
    assert_ok(ptk_open_chosen_device("cpu", 1, &f.device));
    assert_ok(ptk_mlpf_model_load(f.file, NULL, f.device, &f.model));
    const ptk_stored_tensor *x = ptk_safetensors_find(f.reference, "input/X");
    for (int64_t e = 0; e < x->dims[0]; e++) {
        const ptk_table elements = event_of(x, e),
                        targets = event_of(ptk_safetensors_find(f.reference, "input/ytarget"), e);
        assert_ok(ptk_mlpf_batch_add(&f.batch, &f.model->config, &elements, &targets, x->dims[1]));
    }
    return f;
}

static void close_run(fixture *f)
{
    ptk_mlpf_batch_release(&f->batch);
    ptk_mlpf_model_destroy(f->model);
    ptk_device_close(f->device);
    ptk_safetensors_close(f->file);
    ptk_safetensors_close(f->reference);
    json_decref(f->recipe);
}

static ptk_calibration calibration_of(const ptk_mlpf_model *model)
{
    ptk_calibration calibration;
    assert_ok(ptk_calibration_start(&calibration, model->config.task_loss_weights,
                                    ptk_mlpf_task_weights_name(&model->config), &model->parameters, model->queue));
    return calibration;
}

static double total_loss(const fixture *f)
{
    const ptk_calibration calibration = calibration_of(f->model);
    ptk_loss loss;
    assert_ok(ptk_mlpf_evaluate(f->model, &f->batch, false, &loss));
    loss.weights = calibration.weights;
    return ptk_loss_total(&loss);
}

static void each_gives_the_last_loss_of_its_trace(void **state)
{
    (void)state;
    for (const struct reference_run *run = RUNS; run < RUNS + PTK_COUNT(RUNS); run++) {
        fixture f = open_run(run);
        const float *trace = ptk_safetensors_find(f.reference, test_text("trace/%s.loss", run->optimiser))->data;
        assert_near(total_loss(&f) / trace[STEPS], 1, run->loss_limit);
        for (int t = 1; t < f.model->parameters.count; t++)
            assert_true(ptk_upstream_compare_names(ptk_safetensors_at(f.file, t - 1)->name,
                                                   ptk_safetensors_at(f.file, t)->name) < 0);
        close_run(&f);
    }
}

/* From `start`, or else from the case's first weights. Returns the loss after step 4. */
static double train_to_fourth_step(const fixture *f, const ptk_snapshot *start)
{
    ptk_mlpf_model *model = f->model;
    ptk_recipe recipe = ptk_default_recipe;
    ptk_settings_read(ptk_recipe_settings, f->recipe, &recipe);
    ptk_optimiser optimiser;
    assert_ok(ptk_weights_load_model(start ? f->file : f->reference, &model->parameters, model->queue));
    assert_ok(ptk_optimiser_start(&optimiser, &recipe, &model->parameters, model->queue));
    ptk_calibration calibration = calibration_of(model);
    for (int m = 0; m < 2 && start; m++)
        assert_ok(ptk_upload(model->queue, (ptk_view){m ? optimiser.second : optimiser.first, 0}, start->moments[m],
                             (size_t)model->parameters.trainable_floats * sizeof(float)));
    if (!start)
        assert_ok(ptk_calibration_restart(&calibration, model->queue));
    ptk_term_sums sums = {0};
    for (int64_t step = start ? start->progress.step + 1 : 1; step <= STEPS + 1; step++) {
        ptk_loss loss;
        assert_ok(ptk_mlpf_evaluate(model, &f->batch, true, &loss));
        assert_ok(ptk_optimiser_step(&optimiser, step, ptk_schedule_rate(&recipe, &(ptk_validation_record){0}, step)));
        assert_ok(ptk_calibration_observe(&calibration, &sums, step, &loss, model->queue));
    }
    ptk_optimiser_release(&optimiser);
    return total_loss(f);
}

static void a_step_from_its_optimiser_is_the_fourth_of_an_unbroken_run(void **state)
{
    (void)state;
    for (const struct reference_run *run = RUNS; run < RUNS + PTK_COUNT(RUNS); run++) {
        fixture f = open_run(run);
        assert_string_equal(json_string_value(json_object_get(f.recipe, "optimizer")), run->optimiser);
        assert_string_equal(json_string_value(json_object_get(f.recipe, "lr_schedule")), "cosinedecay");
        assert_int_equal(json_integer_value(json_object_get(f.recipe, "num_steps")), 10);
        ptk_snapshot start;
        assert_ok(ptk_snapshot_start(&start, &f.model->parameters, NULL, 2));
        assert_ok(ptk_checkpoint_take_over(f.file, &start));
        assert_int_equal(start.progress.step, STEPS);
        if (f.model->config.dialect == PTK_DIALECT_CALIB) {
            const ptk_term_sums *sums = &start.progress.calibration;
            assert_int_equal(sums->steps, 2);
            assert_near(sums->terms[0] / sums->terms[1] / calibration_of(f.model).weights[1], 1, 1e-6);
        }
        const double unbroken = train_to_fourth_step(&f, NULL);
        assert_near(train_to_fourth_step(&f, &start) / unbroken, 1, run->loss_limit);
        memset(start.moments[0], 0, (size_t)f.model->parameters.trainable_floats * sizeof(float));
        assert_true(fabs(train_to_fourth_step(&f, &start) / unbroken - 1) > 10 * run->loss_limit);
        ptk_snapshot_release(&start);
        close_run(&f);
    }
}

static void its_pickled_configuration_says_the_same_as_its_json(void **state)
{
    (void)state;
    for (const struct reference_run *run = RUNS; run < RUNS + PTK_COUNT(RUNS); run++) {
        fixture f = open_run(run);
        const char *folder = test_scratch_folder();
        test_copy_file(ptk_safetensors_path(f.file), test_text("%s/mine.pth", folder));
        test_copy_file(test_shared_path(test_text("reference/mlpf/%s_run/" PTK_UPSTREAM_KWARGS, run->name)),
                       test_text("%s/" PTK_UPSTREAM_KWARGS, folder));
        ptk_safetensors *copy;
        json_t *got = json_object(), *want = json_object();
        assert_ok(ptk_mlpf_open_weights(folder, &copy));
        assert_ok(ptk_mlpf_stored_settings(copy, NULL, got));
        assert_ok(ptk_mlpf_stored_settings(f.file, NULL, want));
        assert_true(json_equal(got, want));
        json_decref(got);
        json_decref(want);
        ptk_safetensors_close(copy);
        close_run(&f);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_gives_the_last_loss_of_its_trace),
        cmocka_unit_test(a_step_from_its_optimiser_is_the_fourth_of_an_unbroken_run),
        cmocka_unit_test(its_pickled_configuration_says_the_same_as_its_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
