/* The same work, options and keys as the PyTorch peer's benchmark. */
#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/memory.h"
#include "cli/bench/bench.h"
#include "cli/bench/figures.h"
#include "cli/output.h"
#include "mlpf/model.h"
#include "mlpf/presets.h"
#include "mlpf/synthetic.h"
#include "train/optimiser.h"

#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

enum { HEAD_SIZE = 16 };

typedef struct request {
    const char *preset;
    word_list modes;
    int64_t events, elements, width, warmup, repeats;
    double min_fill;
    bool profile;
} request;

typedef struct benchmark {
    request asked;
    ptk_mlpf_model *model;
    ptk_mlpf_batch batch;
    ptk_optimiser optimiser;
    ptk_scaler scaler;
    int64_t steps, base_rss_mb;
    double *wall_ms, *cpu_ms;
} benchmark;

static int64_t peak_rss_mb(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return llround((double)usage.ru_maxrss * 1024 / 1e6);
}

/* A whole run, from the batch on the host to a drained queue, with no wait in between. */
static ptk_status run_once(benchmark *b, bool training)
{
    if (!training) {
        const float *particles;
        return ptk_mlpf_predict(b->model, &b->batch, &particles);
    }
    ptk_loss loss;
    if (!b->optimiser.op)
        PTK_TRY(ptk_optimiser_start(&b->optimiser, &ptk_default_recipe, &b->model->parameters, b->model->queue));
    const int64_t step = ++b->steps;
    PTK_TRY(ptk_mlpf_submit(b->model, &b->batch, PTK_MLPF_TRAIN, step));
    PTK_TRY(ptk_optimiser_step(&b->optimiser, step, (ptk_rate){ptk_default_recipe.lr, 0.9}));
    PTK_TRY(ptk_queue_sync(b->model->queue));
    PTK_TRY(ptk_mlpf_collect_loss(b->model, step, &loss));
    if (!isfinite(ptk_loss_total(&loss)))
        return ptk_fail(PTK_ERR_NUMERIC, "the loss is not finite, so a time would mean nothing");
    return ptk_optimiser_collect(&b->optimiser, step, &b->scaler);
}

static void print_profile(const ptk_profile *profile, int64_t repeats)
{
    tell("%-18s %-9s %10s %10s", "operator", "pass", "ms", "GFLOP/s");
    for (const struct ptk_profile_entry *entry = profile->entries; entry < profile->entries + profile->count; entry++)
        tell("%-18s %-9s %10.3f %10.0f", entry->op->name, entry->backward ? "backward" : "forward",
             1e3 * entry->seconds / (double)repeats, 1e-9 * entry->flops / entry->seconds);
}

static ptk_status report(const context *c, benchmark *b, const char *mode)
{
    const request *asked = &b->asked;
    const ptk_device_info *device = ptk_device_describe(c->device);
    const double median_ms = median(b->wall_ms, asked->repeats), per_second = 1e3 / median_ms;
    json_t *line =
        json_pack("{s:s, s:s, s:s, s:i, s:s, s:b, s:s, s:s}", "preset", asked->preset, "device", device->backend,
                  "kernels", device->kernels, "threads", device->threads, "dtype",
                  ptk_mlpf_dtype_names[b->model->config.dtype], "compile", false, "allocator", "arena", "mode", mode);
    if (!line)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
    json_object_set_new(line, "device_name", json_string(device->name));
    json_object_set_new(line, "median_ms", rounded(median_ms));
    json_object_set_new(line, "min_ms", rounded(b->wall_ms[0]));
    json_object_set_new(line, "cpu_ms", rounded(median(b->cpu_ms, asked->repeats)));
    json_object_set_new(line, "peak_rss_mb", json_integer(peak_rss_mb()));
    json_object_set_new(line, "base_rss_mb", json_integer(b->base_rss_mb));
    json_object_set_new(line, "batch", json_integer(asked->events));
    json_object_set_new(line, "padded_length", json_integer(asked->elements));
    json_object_set_new(line, "real_elements", json_integer(b->batch.rows));
    json_object_set_new(line, "events_per_s", rounded((double)asked->events * per_second));
    json_object_set_new(line, "elements_per_s", json_integer(llround((double)b->batch.rows * per_second)));
    print_json_line(line);
    json_decref(line);
    return PTK_OK;
}

static ptk_status time_mode(const context *c, benchmark *b, const char *mode)
{
    const bool training = strcmp(mode, "train") == 0;
    ptk_profile profile = {0};
    for (int64_t run = 0; run < b->asked.warmup; run++)
        PTK_TRY(run_once(b, training));
    const float skipped_before = b->scaler.state[PTK_SCALER_SKIPPED_STEPS];
    b->model->profile = b->asked.profile ? &profile : NULL;
    ptk_status status = PTK_OK;
    for (int64_t run = 0; run < b->asked.repeats && status == PTK_OK; run++) {
        const double wall = ptk_seconds(), cpu = ptk_read_clock(CLOCK_PROCESS_CPUTIME_ID);
        status = run_once(b, training);
        b->wall_ms[run] = 1e3 * (ptk_seconds() - wall);
        b->cpu_ms[run] = 1e3 * (ptk_read_clock(CLOCK_PROCESS_CPUTIME_ID) - cpu);
    }
    b->model->profile = NULL;
    PTK_TRY(status);
    if (b->scaler.state[PTK_SCALER_SKIPPED_STEPS] > skipped_before)
        tell("warning: loss scaling skipped some timed updates. Raise --warmup, so that the scale settles first");
    if (b->asked.profile)
        print_profile(&profile, b->asked.repeats);
    return report(c, b, mode);
}

static ptk_status configure(const context *c, request *asked, ptk_mlpf_config *config)
{
    for (int m = 0; m < asked->modes.count; m++)
        if (strcmp(asked->modes.words[m], "infer") != 0 && strcmp(asked->modes.words[m], "train") != 0)
            return ptk_fail(PTK_ERR_ARGUMENT, "--mode is '%s', expected infer or train", asked->modes.words[m]);
    if (asked->width % HEAD_SIZE)
        return ptk_fail(PTK_ERR_ARGUMENT, "--width is %" PRId64 ", expected a multiple of %d", asked->width, HEAD_SIZE);
    const ptk_mlpf_preset *preset;
    json_t *settings;
    PTK_TRY(ptk_mlpf_find_preset(asked->preset, &preset));
    PTK_TRY(ptk_mlpf_preset_settings(preset, &settings));
    json_object_set_new(settings, "dataset", json_string(ptk_detector_names[preset->detector]));
    json_object_update(settings, c->settings);
    const ptk_status status = ptk_mlpf_configure(settings, NULL, config);
    json_decref(settings);
    if (asked->width) {
        config->embedding_dim = config->width = asked->width;
        config->num_heads = asked->width / HEAD_SIZE;
    }
    asked->events = asked->events ? asked->events : preset->batch;
    asked->elements = asked->elements ? asked->elements : preset->elements;
    return status;
}

static ptk_status run_all(const context *c, benchmark *b)
{
    request *asked = &b->asked;
    ptk_mlpf_config config;
    PTK_TRY(configure(c, asked, &config));
    PTK_TRY(PTK_ALLOCATE(b->wall_ms, asked->repeats));
    PTK_TRY(PTK_ALLOCATE(b->cpu_ms, asked->repeats));
    b->base_rss_mb = peak_rss_mb();
    PTK_TRY(ptk_mlpf_model_create(&config, c->device, &b->model));
    PTK_TRY(ptk_parameters_initialise(&b->model->parameters, b->model->queue, 0));
    PTK_TRY(ptk_mlpf_add_synthetic(&b->batch, &config, asked->events, asked->elements, asked->min_fill, 0));
    tell_device(c->device);
    for (int m = 0; m < asked->modes.count; m++)
        PTK_TRY(time_mode(c, b, asked->modes.words[m]));
    return PTK_OK;
}

ptk_status bench_mlpf(context *c)
{
    benchmark b = {
        .asked = {.preset = "clic", .modes = {2, {"infer", "train"}}, .warmup = 2, .repeats = 7, .min_fill = 1}};
    request *asked = &b.asked;
    const option options[] = {
        {"--preset", "P", "as for train; clic by default", .text = &asked->preset},
        {"--mode", "M...", "infer, train, or both (the default); a line of JSON for each", .words = &asked->modes},
        {"--batch", "B", "events", .integer = &asked->events, .min = 1, .max = 1 << 20},
        {"--elements", "N", "the padded length of each", .integer = &asked->elements, .min = 1, .max = 1 << 24},
        {"--min-fill", "F", "the shortest event as a fraction of that; 1 by default", .real = &asked->min_fill,
         .max = 1},
        {"--width", "W", "the model's width, a multiple of 16", .integer = &asked->width, .min = 16, .max = 1 << 16},
        {"--warmup", "N", "untimed runs; 2 by default", .integer = &asked->warmup, .max = 1e6},
        {"--repeats", "N", "timed runs; 7 by default", .integer = &asked->repeats, .min = 1, .max = 1e6},
        {"--profile", NULL, "also show the time of each operator", .flag = &asked->profile},
        {0},
    };
    PTK_TRY(start_command(c, options, "--preset cms --mode infer --threads 2"));
    if (!c->device)
        return PTK_OK;
    const ptk_status status = run_all(c, &b);
    ptk_optimiser_release(&b.optimiser);
    ptk_mlpf_model_destroy(b.model);
    ptk_mlpf_batch_release(&b.batch);
    free(b.wall_ms);
    free(b.cpu_ms);
    return status;
}
