#include "cli/bench/scaling.h"
#include "backends/registry.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/data_options.h"
#include "cli/output.h"
#include "cli/simulate/scaling_results.h"
#include "cli/simulate/simulate.h"
#include "simulate/scaling/step.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { UNSET = -1, MAX_NODE_COUNTS = 64, USUAL_NODES = 32, SAMPLED_EVENTS = 512 };
/* CMS's events of Run 3, and how upstream trains on them. */
enum { CMS_MEDIAN_ELEMENTS = 3700, CMS_BATCH_PER_GPU = 4 };
#define USUAL_SPREAD 0.125
#define USUAL_SIZE_ERROR 0.01
#define USUAL_SERIAL_SECONDS 2e-4
static const char *const ALGORITHMS[] = {"auto", "doubling",       "halving",   "ring",
                                         "tree", "pipelined_tree", "hierarchy", NULL};
static const char *const COMPRESSIONS[] = {"none", "bf16", "fp16", NULL};

typedef struct request {
    const char *platform, *preset, *nodes, *profile, *timeline, *data;
    ptk_dataset_options data_options;
    int scaling, algorithm, compression;
    int64_t batch_per_rank, batch, elements, bucket_bytes, epoch_events, steps, seed;
    double tflops, read, serial, spread, size_error, jitter;
    ptk_epoch_costs epoch;
    word_list sweep;
    destination out;
    const option *sweepable;
} request;

/* What a point of the sweep comes to. */
typedef struct curve {
    ptk_platform platform;
    char preset[PTK_SPLIT_NAME_SIZE];
    ptk_mlpf_config config;
    ptk_step_profile profile;
    ptk_event_sizes sizes;
    ptk_epoch_costs epoch;
    int64_t batch_per_rank, nodes[MAX_NODE_COUNTS];
    int node_counts;
} curve;

typedef struct session {
    context *c;
    request *asked;
    sweep_plan sweep;
    curve curve;
    json_t *point, *rows;
} session;

static ptk_status add_nodes(curve *own, const char *text)
{
    const int64_t most = ptk_min(own->platform.nodes, PTK_MAX_SIMULATED_RANKS / own->platform.gpus_per_node);
    char *end;
    const int64_t nodes = strtoll(text, &end, 10);
    if (*end || nodes < 1 || nodes > most)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--nodes has '%s', expected a whole number from 1 to %" PRId64 " on this platform", text, most);
    if (own->node_counts == MAX_NODE_COUNTS || (own->node_counts > 0 && nodes <= own->nodes[own->node_counts - 1]))
        return ptk_fail(PTK_ERR_ARGUMENT, "--nodes takes up to %d counts, in rising order", MAX_NODE_COUNTS);
    own->nodes[own->node_counts++] = nodes;
    return PTK_OK;
}

static ptk_status list_nodes(const request *asked, curve *own)
{
    own->node_counts = 0;
    for (int64_t nodes = 1; !asked->nodes && nodes <= ptk_min(USUAL_NODES, own->platform.nodes); nodes *= 2)
        own->nodes[own->node_counts++] = nodes;
    json_t *values = NULL;
    ptk_status status = asked->nodes ? expand_values(asked->nodes, &values) : PTK_OK;
    for (size_t v = 0; status == PTK_OK && v < json_array_size(values); v++)
        status = add_nodes(own, json_string_value(json_array_get(values, v)));
    json_decref(values);
    return status;
}

static double or_else(double given, double otherwise)
{
    return given == UNSET ? otherwise : given;
}

static ptk_status find_sizes(const request *asked, int64_t usual_elements, ptk_event_sizes *sizes)
{
    if (!asked->data) {
        ptk_draw_event_sizes(asked->elements ? asked->elements : usual_elements, or_else(asked->spread, USUAL_SPREAD),
                             or_else(asked->size_error, USUAL_SIZE_ERROR), sizes);
        return PTK_OK;
    }
    if (asked->elements || asked->spread != UNSET || asked->size_error != UNSET)
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--data gives the events' sizes, so it excludes --elements, --spread and --size-error");
    ptk_dataset *data;
    PTK_TRY(ptk_dataset_open_with(asked->data, NULL, asked->data_options, &data));
    const ptk_status status = ptk_sample_event_sizes(data, SAMPLED_EVENTS, sizes);
    ptk_dataset_close(data);
    return status;
}

/* A measured profile keeps its times. */
static ptk_status count_work(session *s)
{
    curve *own = &s->curve;
    ptk_step_profile counted;
    if (!s->c->device)
        PTK_TRY(ptk_open_chosen_device("cpu", 1, &s->c->device));
    PTK_TRY(ptk_count_step(&own->config, s->c->device, llround(ptk_mean_length(&own->sizes)), &counted));
    counted.pass_seconds = counted.flops / (1e12 * own->platform.tflops);
    counted.serial_seconds = USUAL_SERIAL_SECONDS;
    if (!s->asked->profile)
        own->profile = counted;
    own->profile.typical_flops = counted.typical_flops;
    return PTK_OK;
}

static ptk_status describe_model(session *s)
{
    const request *asked = s->asked;
    curve *own = &s->curve;
    const ptk_mlpf_preset *preset;
    model_task task;
    if (asked->profile && (asked->preset || asked->tflops > 0))
        return ptk_fail(PTK_ERR_ARGUMENT,
                        "--profile gives the model and its speed, so it excludes --preset and --tflops");
    snprintf(own->preset, sizeof own->preset, "%s", asked->preset ? asked->preset : "cms");
    if (asked->profile)
        PTK_TRY(ptk_read_step(asked->profile, &own->profile, own->preset));
    PTK_TRY(ptk_mlpf_find_preset(own->preset, &preset));
    PTK_TRY(describe_mlpf_task(preset, s->c->settings, (ptk_mlpf_synthetic){0}, &task));
    own->config = task.config;
    const bool is_cms = preset->detector == PTK_DETECTOR_CMS;
    const int64_t usual_batch = asked->profile ? own->profile.events : is_cms ? CMS_BATCH_PER_GPU : preset->batch;
    own->batch_per_rank = asked->batch_per_rank ? asked->batch_per_rank : usual_batch;
    PTK_TRY(find_sizes(asked,
                       asked->profile ? own->profile.elements
                       : is_cms       ? CMS_MEDIAN_ELEMENTS
                                      : preset->elements,
                       &own->sizes));
    return count_work(s);
}

static ptk_status describe_curve(session *s)
{
    const request *asked = s->asked;
    curve *own = &s->curve;
    PTK_TRY(ptk_platform_find(asked->platform, &own->platform));
    own->platform.tflops = asked->tflops > 0 ? asked->tflops : own->platform.tflops;
    PTK_TRY(list_nodes(asked, own));
    PTK_TRY(describe_model(s));
    if (own->batch_per_rank * own->nodes[own->node_counts - 1] * own->platform.gpus_per_node > PTK_MAX_BATCH)
        return ptk_fail(PTK_ERR_ARGUMENT, "the batch of all ranks would be more than %d. Lower --batch-per-rank",
                        PTK_MAX_BATCH);
    own->profile.serial_seconds = or_else(asked->serial, own->profile.serial_seconds);
    own->epoch = (ptk_epoch_costs){0};
    if (asked->timeline)
        PTK_TRY(ptk_read_epoch_costs(asked->timeline, &own->epoch));
    own->epoch.serial_seconds = or_else(asked->epoch.serial_seconds, own->epoch.serial_seconds);
    own->epoch.shared_seconds = or_else(asked->epoch.shared_seconds, own->epoch.shared_seconds);
    return PTK_OK;
}

static json_t *list_assumptions(const request *asked, const curve *own)
{
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"gradient_bytes", (double)own->profile.gradient_floats * sizeof(float)},
        {"seconds_per_event", own->profile.pass_seconds / (double)own->profile.events},
        {"serial", own->profile.serial_seconds},
        {"mean_elements", ptk_mean_length(&own->sizes)},
        {"spread", asked->data ? NAN : or_else(asked->spread, USUAL_SPREAD)},
        {"size_error", asked->data ? NAN : or_else(asked->size_error, USUAL_SIZE_ERROR)},
        {"jitter", asked->jitter},
        {"read", asked->read},
        {"epoch_events", (double)asked->epoch_events},
        {"epoch_serial", own->epoch.serial_seconds},
        {"epoch_shared", own->epoch.shared_seconds},
        {"bucket_bytes", (double)asked->bucket_bytes},
        {"steps", (double)asked->steps},
        {"seed", (double)asked->seed},
    };
    json_t *platform, *all = json_pack("{s:s, s:s, s:o?, s:s, s:s}", "preset", own->preset, "compute",
                                       asked->profile ? "measured" : "counted", "data",
                                       asked->data ? ptk_json_name(asked->data) : NULL, "algorithm",
                                       ALGORITHMS[asked->algorithm], "compression", COMPRESSIONS[asked->compression]);
    for (int n = 0; n < PTK_COUNT(numbers); n++)
        ptk_json_put(&all, numbers[n].key, ptk_json_number(numbers[n].value));
    ptk_json_put(&all, "platform", ptk_json_name(asked->platform));
    if (ptk_platform_describe(&own->platform, &platform) == PTK_OK && asked->profile)
        json_object_del(platform, "tflops");
    json_object_update_new(all, platform);
    return all;
}

typedef struct prediction {
    int ranks;
    int64_t batch;
    ptk_step_prediction step;
    double reading, step_seconds, epoch_seconds;
} prediction;

static double time_epoch(const session *s, int ranks, int64_t batch, double step_seconds)
{
    return (double)s->asked->epoch_events / (double)batch * step_seconds + s->curve.epoch.serial_seconds +
           s->curve.epoch.shared_seconds / ranks;
}

static double add_parts(const ptk_step_prediction *step)
{
    return step->compute + step->waiting + step->transfer + step->serial;
}

static ptk_status predict(const session *s, int scaling, int64_t nodes, prediction *out)
{
    const request *asked = s->asked;
    const curve *own = &s->curve;
    const int64_t gpus = own->platform.gpus_per_node,
                  largest = own->batch_per_rank * gpus * own->nodes[own->node_counts - 1];
    out->ranks = (int)(nodes * gpus);
    out->batch = scaling == WEAK_SCALING ? own->batch_per_rank * out->ranks : asked->batch ? asked->batch : largest;
    const ptk_training_scenario scenario = {&own->platform,
                                            &own->config,
                                            &own->profile,
                                            &own->sizes,
                                            out->ranks,
                                            out->batch,
                                            asked->jitter,
                                            asked->bucket_bytes,
                                            asked->compression ? 2 : 4,
                                            (ptk_algorithm)asked->algorithm,
                                            asked->steps,
                                            asked->seed};
    PTK_TRY(ptk_predict_step(&scenario, &out->step));
    out->reading = asked->read * (double)out->batch / out->ranks;
    out->step_seconds = fmax(out->reading, add_parts(&out->step));
    out->epoch_seconds = time_epoch(s, out->ranks, out->batch, out->step_seconds);
    return PTK_OK;
}

/* The row of the sweep's first point with the same scaling and nodes. */
static double find_first_epoch(const json_t *rows, const json_t *row)
{
    for (size_t r = 0; r < json_array_size(rows); r++) {
        const json_t *first = json_array_get(rows, r);
        if (json_equal(json_object_get(first, "scaling"), json_object_get(row, "scaling")) &&
            json_equal(json_object_get(first, "nodes"), json_object_get(row, "nodes")))
            return json_number_value(json_object_get(first, "epoch_s"));
    }
    return json_number_value(json_object_get(row, "epoch_s"));
}

static ptk_status add_row(session *s, int scaling, int64_t nodes, const prediction *p, double one_node_seconds)
{
    const ptk_step_prediction *step = &p->step;
    const double shares = scaling == WEAK_SCALING ? 1 : p->ranks; /* that a GPU alone takes in a step */
    const double alone = time_epoch(s, 1, llround((double)p->batch * shares / p->ranks),
                                    fmax(p->reading * shares, step->compute * shares + step->serial));
    json_t *row = json_copy(s->point),
           *figures = json_pack(
               "{s:s, s:I, s:i, s:I, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:f, s:i, s:s}", "scaling",
               scaling_names[scaling], "nodes", (json_int_t)nodes, "ranks", p->ranks, "batch", (json_int_t)p->batch,
               "step_ms", 1e3 * p->step_seconds, "compute_ms", 1e3 * step->compute, "waiting_ms", 1e3 * step->waiting,
               "transfer_ms", 1e3 * step->transfer, "serial_ms", 1e3 * step->serial, "input_ms",
               1e3 * (p->step_seconds - add_parts(step)), "events_per_s", (double)p->batch / p->step_seconds, "epoch_s",
               p->epoch_seconds, "speedup", one_node_seconds / p->epoch_seconds, "efficiency",
               alone / p->ranks / p->epoch_seconds, "buckets", step->buckets, "schedule", step->algorithm);
    const bool is_whole = json_object_update_new(row, figures) == 0;
    const double first = find_first_epoch(s->rows, row);
    ptk_json_put(&row, "over_first", ptk_json_number(first / p->epoch_seconds));
    ptk_json_put(&row, "epoch_saved_s", ptk_json_number(first - p->epoch_seconds));
    ptk_json_put(&row, "assumptions", list_assumptions(s->asked, &s->curve));
    if (json_array_append_new(s->rows, row) != 0 || !is_whole)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
    if (s->c->json)
        print_json_line(row);
    return PTK_OK;
}

static ptk_status run_curve(session *s, int scaling)
{
    enum { RANKS_WORTH_A_WORD = 256 };
    prediction one_node, own;
    PTK_TRY(predict(s, scaling, 1, &one_node));
    for (const int64_t *nodes = s->curve.nodes; nodes < s->curve.nodes + s->curve.node_counts; nodes++) {
        if (*nodes * s->curve.platform.gpus_per_node >= RANKS_WORTH_A_WORD)
            tell("simulating %s scaling on %" PRId64 " nodes", scaling_names[scaling], *nodes);
        own = one_node;
        if (*nodes > 1)
            PTK_TRY(predict(s, scaling, *nodes, &own));
        PTK_TRY(add_row(s, scaling, *nodes, &own, one_node.epoch_seconds));
    }
    return PTK_OK;
}

static ptk_status enter_curve(session *s, int64_t number)
{
    json_decref(s->point);
    PTK_TRY(enter_point(s->c, &s->sweep, s->asked->sweepable, number, &s->point));
    return describe_curve(s);
}

static ptk_status write_report(const session *s)
{
    ptk_byte_buffer page = {0};
    ptk_status status = render_scaling(&page, s->rows, &s->sweep);
    if (status == PTK_OK)
        status = write_destination(&s->asked->out, s->rows, &page);
    ptk_byte_buffer_release(&page);
    return status;
}

static ptk_status run_request(session *s)
{
    const request *asked = s->asked;
    PTK_TRY(plan_sweep(s->c, &asked->sweep, asked->sweepable, &s->sweep));
    rename_swept(&s->sweep, "--batch", "strong_batch");
    for (int64_t p = 1; p < count_points(&s->sweep); p++) /* so that a mistake shows before the long work */
        PTK_TRY(enter_curve(s, p));
    for (int64_t p = 0; p < count_points(&s->sweep); p++) {
        PTK_TRY(enter_curve(s, p));
        if (p == 0)
            PTK_TRY(prepare_destination(&asked->out));
        for (int scaling = WEAK_SCALING; scaling >= STRONG_SCALING; scaling--)
            if (asked->scaling == scaling || asked->scaling == BOTH_SCALINGS)
                PTK_TRY(run_curve(s, scaling));
    }
    if (!s->c->json)
        PTK_TRY(print_scaling(s->rows, &s->sweep));
    fflush(stdout);
    return asked->out.folder ? write_report(s) : PTK_OK;
}

ptk_status simulate_scaling(context *c)
{
    request asked = {.platform = ptk_platform_names[0],
                     .scaling = BOTH_SCALINGS,
                     .epoch_events = 1000000,
                     .steps = 3,
                     .serial = UNSET,
                     .spread = UNSET,
                     .size_error = UNSET,
                     .jitter = 0.01,
                     .epoch = {UNSET, UNSET}};
    const option first[] = {
        {"--nodes", "N,...", "such as 24,100,292 or 1:256:x2; by default 1:32:x2", .text = &asked.nodes},
        {"--scaling", "S", "strong, weak or both (the default)", .choice = &asked.scaling, .choices = scaling_names},
        {0},
    };
    const option sweepable[] = {
        {"--platform", "P", "juwels-booster (the default), juwels-cluster, jupiter, or a file of `simulate platform`",
         .text = &asked.platform},
        {"--preset", "P", "the model, as for train; cms by default", .text = &asked.preset},
        {"--tflops", "X", "that a GPU sustains; by default the platform's", .real = &asked.tflops, .min = 1e-6,
         .max = 1e6},
        {"--profile", "FILE", "instead of those two, the output of `bench mlpf --mode train --profile`",
         .text = &asked.profile},
        {"--serial", "SECONDS", "of a step that follow the exchange; the profile's, or 0.0002", .real = &asked.serial,
         .max = 1e6},
        {"--read", "SECONDS", "that a rank takes to read an event, beside its compute; see `bench data`",
         .real = &asked.read, .max = 1e6},
        {"--jitter", "X", "the standard deviation of a rank's time, as a share; 0.01 by default", .real = &asked.jitter,
         .max = 1},
        {"--batch-per-rank", "B", "events; by default 4 for CMS, or the profile's", .integer = &asked.batch_per_rank,
         .min = 1, .max = PTK_MAX_BATCH},
        {"--batch", "B", "of all ranks in strong scaling; by default that of the most nodes", .integer = &asked.batch,
         .min = 1, .max = PTK_MAX_BATCH},
        {"--elements", "N", "in the median event; by default 3700 for CMS, or the profile's",
         .integer = &asked.elements, .min = 1, .max = 1 << 20},
        {"--spread", "X", "the standard deviation of their logarithm; 0.125 by default", .real = &asked.spread,
         .max = 2},
        {"--size-error", "X", "the same of the lengths by which events are dealt, over the true ones; 0.01 by default",
         .real = &asked.size_error, .max = 2},
        {"--data", "D", "instead of those three, the sizes of a dataset's events", .text = &asked.data},
        {"--epoch-events", "N", "a million by default", .integer = &asked.epoch_events, .min = 1, .max = 1e15},
        {"--epoch-serial", "SECONDS", "of an epoch that no rank can share, as for a checkpoint",
         .real = &asked.epoch.serial_seconds, .max = 1e9},
        {"--epoch-shared", "SECONDS", "on one GPU, of an epoch's work that ranks share, as validation",
         .real = &asked.epoch.shared_seconds, .max = 1e9},
        {"--timeline", "FILE", "take those two from the file of `train --trace`", .text = &asked.timeline},
        {"--bucket-bytes", "N", "gradients that are reduced at once, such as 4M; by default as train chooses",
         .bytes = &asked.bucket_bytes, .max = 1e12},
        {"--algorithm", "A", "of the allreduce, as in PTK_ALGORITHM; auto by default", .choice = &asked.algorithm,
         .choices = ALGORITHMS},
        {"--compression", "C", "of gradients: none (the default), bf16 or fp16", .choice = &asked.compression,
         .choices = COMPRESSIONS},
        {"--steps", "N", "that are simulated for each point; 3 by default", .integer = &asked.steps, .min = 1,
         .max = 1e6},
        {"--seed", "S", "of the events and the jitter", .integer = &asked.seed, .max = 1e15},
        {0},
    };
    const option rest[] = {
        DATA_OPTIONS(&asked.data_options),
        {"--sweep", "KEY=VALUES...", "a curve for each, such as tflops=30,100,300 or platform=juwels-cluster,jupiter",
         .words = &asked.sweep},
        DESTINATION_OPTIONS(&asked.out),
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    bool helped;
    PTK_TRY(parse_options(c, (const option *[3]){first, sweepable, rest},
                          "--nodes 1:64:x2 --sweep platform=juwels-booster,jupiter --out scaling", &helped));
    if (helped)
        return PTK_OK;
    asked.sweepable = sweepable;
    session *s;
    PTK_TRY(PTK_ALLOCATE(s, 1));
    s->c = c;
    s->asked = &asked;
    s->rows = json_array();
    const ptk_status status = run_request(s);
    release_sweep(&s->sweep);
    json_decref(s->point);
    json_decref(s->rows);
    free(s);
    return status;
}
