#include "cli/bench/trial.h"

#include "base/clock.h"
#include "base/memory.h"
#include "cli/bench/figures.h"
#include "cli/job.h"
#include "cli/output.h"

#include <math.h>
#include <sys/resource.h>

/* In ms, one for each repeat. */
enum { STEP, CPU, COMPUTE, EXCHANGE, EXPOSED, SERIES };

typedef struct stopwatch {
    const ptk_crew *job;
    model_work *work; /* NULL on a rank that sits out */
    double *series[SERIES];
} stopwatch;

static int64_t peak_rss_mb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return llround((double)usage.ru_maxrss * 1024 / 1e6);
}

/* Ranks that sit out sleep in the reduction. They come to each, so that no wait nears the timeout before a step does.
 */
static ptk_status time_slowest_rank(const stopwatch *watch, ptk_status (*run)(model_work *), double *ms)
{
    *ms = 0;
    if (watch->work) {
        if (watch->work->crew.comm)
            PTK_TRY(ptk_barrier(watch->work->crew.comm));
        const double start = ptk_seconds();
        PTK_TRY(run(watch->work));
        *ms = 1e3 * (ptk_seconds() - start);
    }
    return ptk_crew_reduce(watch->job, ms, 1, PTK_MAXIMUM);
}

/* What is compared runs back to back, so that a machine's drift cancels. */
static ptk_status time_repeat(const stopwatch *watch, bool times_exchange, int64_t repeat)
{
    double *const *ms = watch->series;
    const double cpu = ptk_read_clock(CLOCK_PROCESS_CPUTIME_ID);
    PTK_TRY(time_slowest_rank(watch, run_step, &ms[STEP][repeat]));
    ms[CPU][repeat] = 1e3 * (ptk_read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    if (!times_exchange)
        return PTK_OK;
    PTK_TRY(time_slowest_rank(watch, run_step_without_exchange, &ms[COMPUTE][repeat]));
    ms[EXPOSED][repeat] = ms[STEP][repeat] - ms[COMPUTE][repeat];
    return time_slowest_rank(watch, run_exchange, &ms[EXCHANGE][repeat]);
}

static float count_skipped_steps(const model_work *work)
{
    return work ? work->scaler.state[PTK_SCALER_SKIPPED_STEPS] : 0;
}

static ptk_status time_repeats(const stopwatch *watch, const model_trial *trial)
{
    for (int64_t run = 0; run < trial->warmup; run++)
        PTK_TRY(time_repeat(watch, false, 0));
    const float skipped_before = count_skipped_steps(watch->work);
    if (watch->work)
        PTK_TRY(start_profile(watch->work, trial->profile));
    for (int64_t repeat = 0; repeat < trial->repeats; repeat++)
        PTK_TRY(time_repeat(watch, trial->times_exchange, repeat));
    if (watch->job->rank == 0 && count_skipped_steps(watch->work) > skipped_before)
        tell("warning: loss scaling skipped some timed updates. Raise --warmup, so that the scale settles first");
    return PTK_OK;
}

static void summarise(const stopwatch *watch, const model_trial *trial, trial_figures *figures)
{
    double *const *ms = watch->series;
    const int64_t repeats = trial->repeats;
    figures->median_ms = median(ms[STEP], repeats);
    figures->error_ms = error_of_median(ms[STEP], repeats);
    figures->min_ms = ms[STEP][0];
    for (int64_t repeat = 0; repeat < repeats; repeat++)
        figures->total_ms += ms[STEP][repeat];
    figures->cpu_ms = median(ms[CPU], repeats);
    if (trial->times_exchange) {
        figures->compute_ms = median(ms[COMPUTE], repeats);
        figures->exchange_ms = median(ms[EXCHANGE], repeats);
        figures->hidden = 1 - median(ms[EXPOSED], repeats) / figures->exchange_ms;
        figures->hidden_error = error_of_median(ms[EXPOSED], repeats) / figures->exchange_ms;
    }
    if (!watch->work)
        return;
    const ptk_parameters *parameters = watch->work->trainable.parameters;
    figures->elements = watch->work->input->totals.size;
    figures->gradient_bytes = parameters->trainable_floats * (int64_t)sizeof(float);
    figures->buckets = parameters->buckets.count;
}

static ptk_status measure(const context *c, const model_trial *trial, model_work *work, trial_figures *figures)
{
    stopwatch watch = {.job = &c->crew, .work = work};
    double *all;
    PTK_TRY(PTK_ALLOCATE(all, SERIES * trial->repeats));
    for (int s = 0; s < SERIES; s++)
        watch.series[s] = all + s * trial->repeats;
    const ptk_status status = time_repeats(&watch, trial);
    if (status == PTK_OK)
        summarise(&watch, trial, figures);
    free(all);
    return status;
}

ptk_status run_trial(context *c, const model_trial *trial, trial_figures *figures)
{
    static int64_t base_rss_mb; /* before the first model, since a peak never falls again */
    if (!base_rss_mb)
        base_rss_mb = peak_rss_mb();
    *figures = (trial_figures){.base_rss_mb = base_rss_mb};
    const bool takes_part = c->crew.rank < trial->ranks;
    ptk_comm *comm = NULL;
    if (trial->ranks > 1)
        PTK_TRY(ptk_comm_split(c->comm, takes_part ? 0 : -1, 0, &comm));
    model_work work = {0};
    ptk_status status = takes_part ? start_work(&work, &trial->task, c->device, comm) : PTK_OK;
    if (status == PTK_OK)
        status = measure(c, trial, takes_part ? &work : NULL, figures);
    status = ptk_crew_give_up(&c->crew, status);
    release_work(&work);
    ptk_comm_destroy(comm);
    return status;
}

double count_events_per_second(const model_trial *trial, const trial_figures *figures)
{
    return 1e3 * (double)trial->task.recipe.batch_size / figures->median_ms;
}

ptk_status print_trial(const context *c, const model_trial *trial, const trial_figures *figures, json_t *more)
{
    const model_task *task = &trial->task;
    const ptk_device_info *device = ptk_device_describe(c->device);
    json_t *line = json_pack("{s:s, s:s, s:s, s:i, s:s, s:b, s:s, s:s}", "preset", trial->preset, "device",
                             device->backend, "kernels", device->kernels, "threads", device->threads, "dtype",
                             task->is_int8 ? "int8" : ptk_mlpf_dtype_names[task->config.dtype], "compile", false,
                             "allocator", "arena", "mode", task->is_training ? "train" : "infer");
    json_object_set_new(line, "device_name", json_string(device->name));
    json_object_set_new(line, "median_ms", rounded(figures->median_ms));
    json_object_set_new(line, "min_ms", rounded(figures->min_ms));
    json_object_set_new(line, "cpu_ms", rounded(figures->cpu_ms));
    json_object_set_new(line, "peak_rss_mb", json_integer(peak_rss_mb()));
    json_object_set_new(line, "base_rss_mb", json_integer(figures->base_rss_mb));
    json_object_set_new(line, "batch", json_integer(task->recipe.batch_size));
    json_object_set_new(line, "events_per_s", rounded(count_events_per_second(trial, figures)));
    json_object_update_new(line, task->describe(task, figures->elements, figures->median_ms));
    json_object_set_new(line, "ranks", json_integer(trial->ranks));
    const bool is_whole = json_object_update(line, more) == 0;
    if (is_whole)
        print_json_line(line);
    json_decref(line);
    json_decref(more);
    return is_whole ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
}
