#include "base/arithmetic.h"
#include "cli/output.h"
#include "cli/simulate/offload_results.h"
#include "cli/simulate/simulate.h"
#include "cli/simulate/speed_up.h"
#include "cli/simulate/trace.h"
#include "simulate/offload/files.h"
#include "simulate/offload/names.h"

#include <math.h>

enum { UNSET = -1, SLOTS_PER_CORE = 2, EVENTS_PER_SLOT = 20 };

typedef struct request {
    ptk_workflow_files files;
    const char *instances, *pass_rates;
    ptk_scenario scenario; /* with UNSET where a node may decide */
    int node;
    double cores_per_gpu;
    word_list results, sweep;
    const char *benchmark, *trace;
    int64_t top;
    destination out;
    const option *sweepable;
} request;

typedef struct session {
    ptk_workflow workflow;
    ptk_measures measures;
    sweep_plan sweep;
    trace trace;
    json_t *rows;
} session;

static int64_t or_else(int64_t given, int64_t otherwise)
{
    return given == UNSET ? otherwise : given;
}

static ptk_status complete_scenario(const request *asked, ptk_scenario *s)
{
    const bool has_node = asked->node != UNSET;
    const ptk_node_preset node = has_node ? ptk_node_presets[asked->node] : (ptk_node_preset){.cores = 1};
    *s = asked->scenario;
    if (asked->cores_per_gpu > 0 && s->lanes != UNSET)
        return ptk_fail(PTK_ERR_ARGUMENT, "--cores-per-gpu and --lanes both set the lanes. Give one");
    s->threads = or_else(s->threads, node.cores);
    s->slots = or_else(s->slots, has_node ? SLOTS_PER_CORE * s->threads : 1);
    s->events = or_else(s->events, has_node ? EVENTS_PER_SLOT * s->slots : 1);
    s->lanes =
        or_else(s->lanes,
                asked->cores_per_gpu > 0 ? ptk_max(1, llround((double)s->threads / asked->cores_per_gpu)) : node.gpus);
    s->bandwidth = s->bandwidth > 0 ? s->bandwidth : node.bandwidth;
    return PTK_OK;
}

static ptk_status run_point(const context *c, const request *asked, session *s, ptk_study *study, json_t **row)
{
    const ptk_watcher watcher = watch_into(&s->trace);
    const int64_t number = (int64_t)json_array_size(s->rows);
    ptk_scenario scenario;
    PTK_TRY(enter_point(c, &s->sweep, asked->sweepable, number, row));
    PTK_TRY(complete_scenario(asked, &scenario));
    PTK_TRY(ptk_study_run(study, &s->workflow, &s->measures, &scenario, asked->trace ? &watcher : NULL));
    describe_study(study, &s->measures, row);
    if (number == 0)
        PTK_TRY(describe_algorithms(study, &s->measures, (int)asked->top, row));
    if (json_array_append(s->rows, *row) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
    if (c->json)
        print_json_line(*row);
    return PTK_OK;
}

static ptk_status read_workflow(const request *asked, session *s)
{
    ptk_workflow *w = &s->workflow;
    if (asked->files.root && !asked->files.control_flow)
        return ptk_fail(PTK_ERR_ARGUMENT, "--root needs --control-flow");
    PTK_TRY(ptk_workflow_read(&asked->files, w));
    if (asked->pass_rates && !w->has_root)
        return ptk_fail(PTK_ERR_ARGUMENT, "--pass-rates needs --control-flow, or a process with paths");
    if (asked->instances && ptk_limit_instances(w, asked->instances) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "--instances");
    if (asked->pass_rates && ptk_set_pass_rates(w, asked->pass_rates) != PTK_OK)
        return ptk_fail_within(PTK_ERR_ARGUMENT, "--pass-rates");
    PTK_TRY(ptk_workflow_measure(w, &s->measures));
    if (s->measures.untimed > 0)
        ptk_workflow_note(w, "algorithms without a time take none: %d of %d%s", s->measures.untimed,
                          s->measures.algorithms,
                          !asked->files.timing && s->measures.work == 0 ? ". Is --timing missing?" : "");
    for (size_t n = 0; n < json_array_size(w->notes); n++)
        tell("warning: %s", json_string_value(json_array_get(w->notes, n)));
    return PTK_OK;
}

static void warn_of_idle_options(const request *asked, const sweep_plan *sweep)
{
    const ptk_scenario *s = &asked->scenario;
    const bool chooses = s->algorithms || s->min_share > 0 || s->only_critical || s->random_count;
    if (s->mode == PTK_NO_OFFLOAD && !is_swept(sweep, "--mode") && (chooses || s->speedup != 1))
        tell("warning: nothing is offloaded without --mode blocking or async");
    if (s->bytes > 0 && s->bandwidth == 0 && s->conversion_rate == 0 && asked->node == UNSET)
        tell("warning: --bytes cost nothing without --bandwidth, --conversion-rate or --node");
}

static ptk_status prepare_trace(const request *asked)
{
    const char *inputs[] = {asked->files.data_flow, asked->files.timing, asked->files.control_flow,
                            asked->results.words[0], asked->results.words[1]};
    for (int i = 0; asked->trace && i < PTK_COUNT(inputs); i++)
        if (inputs[i])
            PTK_TRY(prepare_output_file(asked->trace, asked->out.force, inputs[i]));
    return PTK_OK;
}

static ptk_status prepare(const context *c, request *asked, session *s)
{
    PTK_TRY(plan_sweep(c, &asked->sweep, asked->sweepable, &s->sweep));
    rename_swept(&s->sweep, "--algorithms", "chosen");
    if (asked->trace && s->sweep.count > 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "--trace shows one run, so it excludes --sweep");
    if (asked->results.count > 0 && (asked->scenario.speedup != 1 || is_swept(&s->sweep, "--speedup")))
        return ptk_fail(PTK_ERR_ARGUMENT, "--speedup and --speedup-from both set the speed-up. Give one");
    if (asked->results.count > 0 || asked->benchmark)
        PTK_TRY(measure_speed_up(&asked->results, asked->benchmark, &asked->scenario.speedup));
    PTK_TRY(read_workflow(asked, s));
    warn_of_idle_options(asked, &s->sweep);
    PTK_TRY(prepare_destination(&asked->out));
    return prepare_trace(asked);
}

static ptk_status write_report(const request *asked, const session *s)
{
    ptk_byte_buffer page = {0};
    json_t *name = ptk_json_name(asked->files.data_flow);
    ptk_status status =
        render_offload(&page, name ? json_string_value(name) : "", s->workflow.notes, s->rows, &s->sweep);
    if (status == PTK_OK)
        status = write_destination(&asked->out, s->rows, &page);
    json_decref(name);
    ptk_byte_buffer_release(&page);
    return status;
}

static ptk_status run_request(const context *c, request *asked, session *s)
{
    PTK_TRY(prepare(c, asked, s));
    for (int64_t p = 0; p < count_points(&s->sweep); p++) {
        ptk_study study = {0};
        json_t *row = NULL;
        const ptk_status status = run_point(c, asked, s, &study, &row);
        ptk_study_release(&study);
        json_decref(row);
        PTK_TRY(status);
    }
    if (!c->json)
        PTK_TRY(print_offload(s->rows, &s->sweep));
    fflush(stdout);
    if (asked->trace)
        PTK_TRY(write_trace(&s->trace, &s->workflow, asked->trace));
    return asked->out.folder ? write_report(asked, s) : PTK_OK;
}

ptk_status simulate_offload(context *c)
{
    request asked = {.scenario = ptk_default_scenario, .node = UNSET, .top = 10};
    ptk_scenario *s = &asked.scenario;
    s->threads = s->slots = s->events = s->lanes = UNSET;
    const option files[] = {
        {"--data-flow", "FILE", "GraphML, CMS's JSON of a process, or CMSSW's dependency graph", true,
         .text = &asked.files.data_flow},
        {"--timing", "FILE", "seconds by name as JSON, or FastTimerService's output", .text = &asked.files.timing},
        {"--control-flow", "FILE", "GraphML; without it, every algorithm runs in every event",
         .text = &asked.files.control_flow},
        {"--root", "HUB", "where that starts; by default at the hub with most below it", .text = &asked.files.root},
        {"--instances", "NAME=N,...", "how many events an algorithm can have at once; a name may have *",
         .text = &asked.instances},
        {"--pass-rates", "NAME=X,...", "the share of events that a filter accepts; 1 by default",
         .text = &asked.pass_rates},
        {0},
    };
    const option sweepable[] = {
        {"--node", "NAME",
         "summit, sierra, perlmutter or aurora: sets the defaults of the next four, and the bandwidth",
         .choice = &asked.node, .choices = ptk_node_preset_names},
        {"--threads", "P", "each with a core; 1 by default", .integer = &s->threads, .min = 1, .max = 1 << 20},
        {"--slots", "S", "events in flight; 1 by default", .integer = &s->slots, .min = 1, .max = 1 << 20},
        {"--events", "E", "1 by default", .integer = &s->events, .min = 1, .max = 1e9},
        {"--lanes", "G", "jobs that the devices run at once; 0, the default, for no limit", .integer = &s->lanes,
         .max = 1 << 20},
        {"--cores-per-gpu", "R", "instead: one lane for so many threads", .real = &asked.cores_per_gpu, .min = 1e-3,
         .max = 1e6},
        {"--mode", "M", "none (the default); blocking holds the thread while the device works, and async frees it",
         .choice = &s->mode, .choices = ptk_offload_mode_names},
        {"--algorithms", "NAME,...", "offload only these; a name may have *", .text = &s->algorithms},
        {"--min-share", "X", "only those with this share of the work each, from 0 to 1", .real = &s->min_share,
         .max = 1},
        {"--critical-path", NULL, "only those on the critical path", .flag = &s->only_critical},
        {"--random", "N", "only so many of those, at random", .integer = &s->random_count, .min = 1, .max = 1 << 20},
        {"--fraction", "F", "of such an algorithm's time moves to the device; 1 by default", .real = &s->fraction,
         .max = 1},
        {"--speedup", "X", "of a lane over a core; 1 by default", .real = &s->speedup, .min = 1e-3, .max = 1e6},
        {"--latency", "SECONDS", "of each job on the device", .real = &s->latency, .max = 1e6},
        {"--bytes", "N", "that each job moves, both ways together", .real = &s->bytes, .max = 1e15},
        {"--conversion-rate", "B/S", "at which a thread converts those; by default at no cost",
         .real = &s->conversion_rate, .min = 1, .max = 1e15},
        {"--bandwidth", "B/S", "of a lane's link; by default without limit", .real = &s->bandwidth, .min = 1,
         .max = 1e15},
        {"--conditions-every", "N", "events after which conditions run again; by default never",
         .integer = &s->conditions_every, .max = 1e9},
        {"--seed", "S", "of --random and the filters", .integer = &s->seed, .max = 1e15},
        {0},
    };
    const option rest[] = {
        {"--speedup-from", "HOST DEVICE", "take the speed-up from two results of `bench suite`",
         .words = &asked.results},
        {"--benchmark", "NAME", "their workload, such as 'ecal hlt'", .text = &asked.benchmark},
        SWEEP_OPTION(&asked.sweep),
        {"--top", "N", "algorithms in the ranking; 10 by default", .integer = &asked.top, .max = PTK_MAX_CANDIDATES},
        {"--trace", "FILE", "write the run as a timeline for Perfetto", .text = &asked.trace},
        DESTINATION_OPTIONS(&asked.out),
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    bool helped;
    PTK_TRY(parse_options(c, (const option *[3]){files, sweepable, rest},
                          "--data-flow df.graphml --timing times.json --node perlmutter --mode async --min-share 0.01 "
                          "--sweep speedup=1:64:x2 --out study",
                          &helped));
    if (helped)
        return PTK_OK;
    asked.sweepable = sweepable;
    session own = {.rows = json_array()};
    const ptk_status status = run_request(c, &asked, &own);
    json_decref(own.rows);
    free(own.trace.list);
    free(own.measures.path);
    release_sweep(&own.sweep);
    ptk_workflow_release(&own.workflow);
    return status;
}
