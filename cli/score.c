#include "mlperf/score.h"

#include "base/memory.h"
#include "cli/output.h"
#include "cli/table.h"
#include "io/file.h"
#include "mlperf/compliance.h"
#include "train/run.h"

#include <dirent.h>
#include <fnmatch.h>
#include <math.h>
#include <stdio.h>

typedef struct session {
    json_t *paths, *rows, *faults;
    ptk_logged_run *runs;
    int count;
} session;

/* The first of these that a folder has are its logs. Submissions also keep the checker's *.log there. */
static const char *const PATTERNS[] = {"result_*.txt*", PTK_RUN_MLLOG, "*.log", NULL};

static ptk_status add_logs(const char *path, json_t **paths)
{
    if (!ptk_is_folder(path)) {
        ptk_json_append(paths, json_string_nocheck(path));
        return PTK_OK;
    }
    struct dirent **entries;
    const int count = scandir(path, &entries, NULL, versionsort);
    if (count < 0)
        return ptk_fail_errno(PTK_ERR_INPUT, "list", path);
    bool has_any = false;
    for (const char *const *pattern = PATTERNS; *pattern && !has_any; pattern++) {
        for (int e = 0; e < count; e++) {
            if (fnmatch(*pattern, entries[e]->d_name, 0) != 0)
                continue;
            ptk_json_append(paths, json_string_nocheck(ptk_run_path(path, entries[e]->d_name).text));
            has_any = true;
        }
    }
    for (int e = 0; e < count; e++)
        free(entries[e]);
    free((void *)entries);
    return has_any ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "%s has no result_*.txt, " PTK_RUN_MLLOG " or *.log", path);
}

static json_t *whole_number(double value)
{
    return fabs(value) < 1e18 ? json_integer(llround(value)) : json_null();
}

static json_t *describe_run(const ptk_mllog *log, const ptk_logged_run *run)
{
    json_t *unmet = ptk_list_unmet_demands(log, run->benchmark);
    return json_pack("{s:o, s:s, s:o, s:i, s:i, s:o, s:o, s:o, s:i, s:o, s:b, s:b, s:o}", "log",
                     ptk_json_name(run->name), "benchmark", run->benchmark->name, "division",
                     ptk_json_name(run->division), "lines", log->lines, "events", log->event_count, "global_batch",
                     whole_number(run->batch), "run_ms", whole_number(run->stop_ms - run->start_ms), "staging_ms",
                     whole_number(run->staging_ms), "epochs", run->epochs, "last_quality",
                     ptk_json_number(run->quality), "converged", run->has_converged, "compliant",
                     json_array_size(unmet) == 0, "unmet_demands", unmet);
}

static ptk_status read_run(session *s, const char *path)
{
    ptk_mllog log;
    ptk_status status = ptk_mllog_read(path, &log);
    if (status == PTK_OK)
        status = ptk_summarise_log(&log, path, &s->runs[s->count]);
    if (status == PTK_OK && json_array_append_new(s->rows, describe_run(&log, &s->runs[s->count++])) != 0)
        status = ptk_fail(PTK_ERR_MEMORY, "cannot describe %s", path);
    ptk_mllog_release(&log);
    return status;
}

static json_t *score_time(const session *s)
{
    const ptk_time_to_train result = ptk_score_time(s->runs, s->count, s->faults);
    for (int r = 0; r < s->count; r++)
        json_object_set_new(json_array_get(s->rows, (size_t)r), "counts",
                            json_boolean(result.fastest >= 0 && r != result.fastest && r != result.slowest));
    return json_pack("{s:s, s:o, s:o, s:o, s:o}", "metric", "time to train", "minutes", ptk_json_number(result.minutes),
                     "staging_minutes", ptk_json_number(result.staging_minutes), "staging_share",
                     ptk_json_number(result.staging_minutes / result.minutes), "epochs",
                     ptk_json_number(result.epochs));
}

static json_t *score_throughput(const session *s)
{
    const ptk_throughput result = ptk_score_throughput(s->runs, s->count, s->faults);
    for (int r = 0; r < s->count; r++)
        json_object_set_new(json_array_get(s->rows, (size_t)r), "counts", json_boolean(s->runs[r].has_converged));
    if (result.are_apart)
        tell("warning: some runs start after others have stopped, so not all of the units were needed at once");
    return json_pack("{s:s, s:o, s:o, s:i, s:o, s:o}", "metric", "throughput", "units", whole_number(result.units),
                     "scale", whole_number(result.scale), "models", result.models, "minutes",
                     ptk_json_number(result.minutes), "models_per_minute",
                     ptk_json_number(result.models / result.minutes));
}

static ptk_status print_runs(const context *c, const json_t *rows)
{
    static const column COLUMNS[] = {{"log", "log", 0},
                                     {"global_batch", "batch", 0},
                                     {"run_ms", "run ms", 0},
                                     {"staging_ms", "staging ms", 0},
                                     {"epochs", "epochs", 0},
                                     {"last_quality", "quality", 0},
                                     {"converged", "converged", 0},
                                     {"compliant", "compliant", 0},
                                     {"counts", "counts", 0},
                                     {0}};
    for (size_t r = 0; c->json && r < json_array_size(rows); r++)
        print_json_line(json_array_get(rows, r));
    if (c->json)
        return PTK_OK;
    PTK_TRY(print_table("Runs", tabulate_rows(rows, NULL, 0, COLUMNS)));
    putchar('\n');
    return PTK_OK;
}

static void tell_unmet_demands(const session *s)
{
    for (int r = 0; r < s->count; r++) {
        const json_t *unmet = json_object_get(json_array_get(s->rows, (size_t)r), "unmet_demands");
        for (size_t u = 0; u < json_array_size(unmet); u++)
            tell("warning: %s: by the rules 3.0.0, %s", s->runs[r].name, json_string_value(json_array_get(unmet, u)));
    }
}

static ptk_status score(context *c, const json_t *given, bool is_throughput, session *s)
{
    for (size_t g = 0; g < json_array_size(given); g++)
        PTK_TRY(add_logs(json_string_value(json_array_get(given, g)), &s->paths));
    if (json_array_size(s->paths) == 0 || !s->faults)
        return ptk_fail(PTK_ERR_MEMORY, "cannot list the logs");
    PTK_TRY(PTK_ALLOCATE(s->runs, json_array_size(s->paths)));
    for (size_t p = 0; p < json_array_size(s->paths); p++)
        PTK_TRY(read_run(s, json_string_value(json_array_get(s->paths, p))));
    tell_unmet_demands(s);
    json_t *figures = is_throughput ? score_throughput(s) : score_time(s);
    const bool is_valid = json_array_size(s->faults) == 0;
    json_t *result = json_pack("{s:s, s:i, s:b, s:O*}", "benchmark", s->runs->benchmark->name, "runs", s->count,
                               "valid", is_valid, "faults", c->json ? s->faults : NULL);
    if (is_valid || c->json)
        json_object_update(result, figures);
    json_decref(figures);
    const ptk_status status = print_runs(c, s->rows);
    PTK_TRY(print_result(c, result));
    fflush(stdout);
    for (size_t f = 0; f < json_array_size(s->faults); f++)
        tell("invalid: %s", json_string_value(json_array_get(s->faults, f)));
    c->exit_status = is_valid ? 0 : EXIT_CHECK_FAILED;
    return status;
}

ptk_status run_score(context *c)
{
    word_list logs = {.all = json_array()};
    bool is_throughput = false, helped;
    const option options[] = {
        {"LOG...", NULL, "logs of one benchmark, folders of result_*.txt or *.log, or runs of `train`", true,
         .words = &logs},
        {"--throughput", NULL, "the models trained at the same time; by default, the time to train one",
         .flag = &is_throughput},
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    session s = {json_array(), json_array(), json_array(), .count = 0};
    ptk_status status = parse_options(c, (const option *[3]){options}, "results/cosmoflow", &helped);
    if (status == PTK_OK && !helped)
        status = score(c, logs.all, is_throughput, &s);
    free(s.runs);
    json_decref(s.faults);
    json_decref(s.rows);
    json_decref(s.paths);
    json_decref(logs.all);
    return status;
}
