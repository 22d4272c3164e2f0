/* A fixed set of benchmarks, and the file that `compare` reads. */
#include "cli/bench/bench.h"
#include "cli/job.h"
#include "cli/output.h"
#include "cli/suite/accuracy.h"
#include "cli/suite/facts.h"
#include "cli/suite/fits.h"
#include "cli/suite/format.h"
#include "cli/suite/rows.h"
#include "collectives/engine/nodes.h"
#include "io/file.h"

#include <stdio.h>
#include <time.h>

typedef struct suite_run {
    const char *out, *label;
    bool force;
    int size;
    time_t started;
    char default_out[64];
    examiner examiner;
    json_t *accuracy, *rows;
} suite_run;

static ptk_status begin(const context *c, suite_run *run)
{
    struct tm now;
    run->started = time(NULL);
    strftime(run->default_out, sizeof run->default_out, "suite-%Y%m%d-%H%M%S.json", gmtime_r(&run->started, &now));
    run->out = run->out ? run->out : run->default_out;
    PTK_TRY(prepare_output_file(run->out, run->force, ""));
    PTK_TRY(ptk_check_can_create(run->out));
    PTK_TRY(begin_timing(c, &suite_sizes[run->size], &run->examiner));
    return measure_accuracy(c, &run->accuracy);
}

/* The other ranks wait, and meet the first often enough to stay within their deadline. */
static ptk_status time_first_rank(context *c, suite_run *run)
{
    const suite_size *size = &suite_sizes[run->size];
    const bool works = is_first_rank(c);
    PTK_TRY(ptk_crew_agree(&c->crew, works ? begin(c, run) : PTK_OK));
    for (const suite_model *model = size->models; model->preset; model++) {
        PTK_TRY(ptk_crew_agree(&c->crew, works ? time_operators(c, &run->examiner, model, NULL, &run->rows) : PTK_OK));
        PTK_TRY(
            ptk_crew_agree(&c->crew, works ? time_workloads(c, model, size->workload_seconds, &run->rows) : PTK_OK));
    }
    return ptk_crew_agree(&c->crew, works ? time_fits(c, size, &run->rows) : PTK_OK);
}

static ptk_status time_all_ranks(context *c, suite_run *run)
{
    const suite_size *size = &suite_sizes[run->size];
    if (is_first_rank(c))
        tell("collectives and training on %d ranks; provider: %s", c->crew.size, read_variable(c, "choice").text);
    PTK_TRY(time_collectives(c, size->message_bytes, 3 * size->operator_seconds, &run->rows));
    return time_shared_training(c, size->models, size->workload_seconds, &run->rows);
}

static json_t *describe_run(const context *c, const suite_run *run)
{
    struct tm then;
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&run->started, &then));
    return json_pack("{s:s, s:i, s:i, s:s, s:s, s:o*, s:s, s:b, s:i, s:i, s:o*, s:o, s:o, s:o, s:O, s:O}", "format",
                     RESULT_FORMAT, "format_version", RESULT_FORMAT_VERSION, "suite_version", SUITE_VERSION, "size",
                     size_names[run->size], "dtype", ptk_mlpf_dtype_names[run->examiner.type], "label",
                     run->label ? ptk_json_name(run->label) : NULL, "date", date, "emulated", is_emulated(c->device),
                     "ranks", c->crew.size, "nodes", c->comm ? ptk_comm_nodes(c->comm) : 1, "provider",
                     c->crew.size > 1 ? ptk_json_name(read_variable(c, "choice").text) : NULL, "device",
                     describe_machine(c->device), "build", describe_toolchain(), "roofs",
                     describe_roofs(&run->examiner.roofs), "accuracy", run->accuracy, "results", run->rows);
}

static ptk_status publish(const context *c, const suite_run *run)
{
    json_t *result = describe_run(c, run);
    const ptk_status status =
        result ? ptk_json_save(run->out, result) : ptk_fail(PTK_ERR_MEMORY, "cannot hold the results");
    json_decref(result);
    PTK_TRY(status);
    if (c->json)
        PTK_TRY(print_rows(c, run->rows, "operator"));
    PTK_TRY(print_rows(c, run->rows, "workload"));
    PTK_TRY(print_rows(c, run->rows, "collective"));
    tell("wrote %s, after %.0f s", run->out, difftime(time(NULL), run->started));
    return PTK_OK;
}

static ptk_status run_suite(context *c, suite_run *run)
{
    json_t *identity = json_pack("{s:s, s:O}", "--size", size_names[run->size], "settings", c->settings);
    PTK_TRY(check_same_command(c, identity, run->out ? run->out : "", run->force));
    PTK_TRY(time_first_rank(c, run));
    if (c->crew.size > 1)
        PTK_TRY(time_all_ranks(c, run));
    return is_first_rank(c) ? publish(c, run) : PTK_OK;
}

ptk_status bench_suite(context *c)
{
    suite_run run = {0};
    const option options[] = {
        {"--out", "FILE", "for the results; suite-DATE-TIME.json by default", .text = &run.out},
        {"--force", NULL, "replace FILE", .flag = &run.force},
        {"--label", "NAME", "what `compare` calls this run", .text = &run.label},
        SIZE_OPTION(&run.size),
        {0},
    };
    PTK_TRY(start_shared_command(c, options, "--dtype bf16 --label 'MI250X, ROCm 6.3' --out lumi.json"));
    if (!c->device)
        return PTK_OK;
    run.rows = json_array();
    const ptk_status status = run_suite(c, &run);
    release_examiner(&run.examiner);
    json_decref(run.accuracy);
    json_decref(run.rows);
    return status;
}
