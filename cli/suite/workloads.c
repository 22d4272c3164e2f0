#include "cli/suite/workloads.h"

#include "base/clock.h"
#include "cli/bench/figures.h"
#include "cli/output.h"
#include "cli/suite/energy.h"

#include <inttypes.h>

enum { SIDE_GROWTH = 2, BATCH_GROWTH = SIDE_GROWTH * SIDE_GROWTH, WARMUP_STEPS = 2 };
/* A sweep ends before a batch whose step would take longer. */
static const double LONGEST_STEP_MS = 5000;

json_t *start_row(const context *c, const char *part, json_t *name, json_t *size)
{
    return json_pack("{s:s, s:o, s:o, s:s, s:b}", "part", part, "name", name, "size", size, "status", "ok", "tuned",
                     ptk_device_describe(c->device)->is_tuned);
}

static ptk_status take_step(void *work)
{
    return run_step(work);
}

/* The optimiser is no part of the plan. Its step is simply taken again. */
static ptk_status profile_optimiser(const ptk_optimiser *optimiser, ptk_profile *profile)
{
    const double start = ptk_seconds();
    PTK_TRY(optimiser->op->forward(optimiser->queue, &optimiser->call));
    PTK_TRY(ptk_queue_sync(optimiser->queue));
    return ptk_profile_add(profile, optimiser->op, &optimiser->call, false, ptk_seconds() - start);
}

/* It waits for each operator, so the parts add up to more than a step on an accelerator. */
static ptk_status profile_step(model_work *work, json_t **row)
{
    ptk_profile profile = {0};
    ptk_status status = start_profile(work, &profile);
    if (status == PTK_OK)
        status = run_step(work);
    *work->profile = NULL;
    if (status == PTK_OK && work->task.is_training)
        status = profile_optimiser(&work->stepper.optimiser, &profile);
    json_t *parts = json_object();
    for (const struct ptk_profile_entry *entry = profile.entries; entry < profile.entries + profile.count; entry++) {
        const double before = json_number_value(json_object_get(parts, entry->op->name));
        ptk_json_put(&parts, entry->op->name, rounded(before + 1e3 * entry->seconds));
    }
    ptk_json_put(row, "ms_by_operator", parts);
    return status;
}

ptk_status measure_workload(const context *c, timed_work work, double seconds, int64_t events, json_t **row)
{
    timing t;
    energy_meters meters;
    start_meters(&meters, "", c->device);
    PTK_TRY(time_work(work, seconds, &t));
    const energy_use used = read_meters(&meters);
    ptk_json_put(row, "kernels", take_kernel_kinds(work.queue));
    put_timing(row, &t);
    ptk_json_put(row, "events_per_s", rounded(1e3 * (double)events / t.median_ms));
    ptk_json_put(row, "host_joules", rounded(used.host_joules / (double)t.runs));
    ptk_json_put(row, "device_joules", rounded(used.device_joules / (double)t.runs));
    return PTK_OK;
}

static ptk_status measure(const context *c, model_work *work, double seconds, json_t **row)
{
    const bool is_shared = work->crew.size > 1;
    for (int step = 0; step < WARMUP_STEPS; step++)
        PTK_TRY(run_step(work));
    PTK_TRY(measure_workload(c, (timed_work){take_step, work, work->trainable.queue, is_shared ? &work->crew : NULL},
                             seconds, work->task.recipe.batch_size, row));
    return is_shared ? PTK_OK : profile_step(work, row);
}

static ptk_status time_batch(const context *c, suite_model model, bool is_training, ptk_comm *comm, double seconds,
                             json_t **row)
{
    model_task task;
    model_work work = {0};
    PTK_TRY(describe_task(c, &model, is_training, &task));
    ptk_status status = start_work(&work, &task, c->device, comm);
    if (status == PTK_OK)
        status = measure(c, &work, seconds, row);
    release_work(&work);
    return status;
}

static json_t *start_workload_row(const context *c, const suite_model *model, const char *mode)
{
    json_t *name = name_workload(model, mode), *size = describe_batch(model);
    if (name && size)
        tell("%s, %s", json_string_value(name), json_string_value(size));
    return start_row(c, "workload", name, size);
}

/* DeepCAM's batch is that of production from the start, and its fields grow. */
static ptk_status sweep_batches(const context *c, suite_model model, bool is_training, double seconds, json_t **rows)
{
    int64_t *growing = model.family == DEEPCAM ? &model.elements : &model.events;
    const int64_t last = ptk_device_describe(c->device)->is_accelerator ? model.production : *growing;
    const char *obstacle = NULL;
    for (; *growing <= last; *growing *= model.family == DEEPCAM ? SIDE_GROWTH : BATCH_GROWTH) {
        json_t *row = start_workload_row(c, &model, is_training ? "train" : "infer");
        const ptk_status status = obstacle ? PTK_OK : time_batch(c, model, is_training, NULL, seconds, &row);
        obstacle = status == PTK_ERR_MEMORY ? "out of memory" : obstacle;
        if (obstacle)
            ptk_json_put(&row, "status", json_string(obstacle));
        if (BATCH_GROWTH * json_number_value(json_object_get(row, "median_ms")) > LONGEST_STEP_MS)
            obstacle = "too slow";
        ptk_json_append(rows, row);
        if (status != PTK_ERR_MEMORY)
            PTK_TRY(status);
    }
    return PTK_OK;
}

ptk_status time_workloads(const context *c, const suite_model *model, double seconds, json_t **rows)
{
    if (!model->production)
        return PTK_OK;
    PTK_TRY(sweep_batches(c, *model, false, seconds, rows));
    return sweep_batches(c, *model, true, seconds, rows);
}

ptk_status time_shared_training(const context *c, const suite_model *model, double seconds, json_t **rows)
{
    suite_model global = *model;
    global.events *= c->crew.size;
    json_t *row = start_row(c, "workload", name_workload(model, "train on all ranks"),
                            json_sprintf("%d x %" PRId64 " x %" PRId64, c->crew.size, model->events, model->elements));
    const ptk_status status = time_batch(c, global, true, c->comm, seconds, &row);
    ptk_json_append(rows, row);
    return status;
}
