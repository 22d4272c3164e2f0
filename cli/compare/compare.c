#include "cli/compare/report.h"
#include "cli/output.h"
#include "io/file.h"
#include "train/run.h"

#include <math.h>
#include <stdio.h>

typedef struct request {
    word_list files;
    const char *out;
    bool force;
    double percent; /* negative without a gate */
} request;

static ptk_status write_page(const request *asked, const comparison *runs)
{
    ptk_path path = ptk_run_path(asked->out, "report.html");
    const char *file = ptk_path_ends_with(asked->out, ".html") ? asked->out : path.text;
    for (int f = 0; f < asked->files.count; f++)
        PTK_TRY(prepare_output_file(file, asked->force, asked->files.words[f]));
    ptk_byte_buffer page = {0};
    ptk_status status = render_comparison(&page, runs);
    if (status == PTK_OK)
        status = ptk_byte_buffer_save(&page, file);
    ptk_byte_buffer_release(&page);
    if (status == PTK_OK)
        tell("wrote %s", file);
    return status;
}

static ptk_status print_json_lines(const context *c, const comparison *runs)
{
    for (const line *own = runs->lines; own < runs->lines + runs->line_count; own++) {
        for (int number = 0; number < runs->count; number++) {
            const measurement faster = speed_up(own, number);
            if (!own->status[number])
                continue;
            PTK_TRY(
                print_result(c, json_pack("{s:s, s:o, s:O, s:s, s:o, s:o, s:o, s:b}", "part", part_names[own->part],
                                          "name", ptk_json_name(own->title), "run", runs->results[number].name,
                                          "status", own->status[number], "median_ms",
                                          rounded(own->ms[number].value > 0 ? own->ms[number].value : NAN), "speed_up",
                                          rounded(faster.value), "speed_up_error", rounded(number ? faster.error : 0),
                                          "comparable", json_array_size(runs->warnings) == 0)));
        }
    }
    return PTK_OK;
}

static ptk_status print_tables(const comparison *runs)
{
    for (line_part part = PARTS; part-- > 0;) { /* the workloads last, where they stay on the screen */
        json_t *table = tabulate_lines(runs, part);
        if (json_array_size(table) == 1)
            json_decref(table);
        else
            PTK_TRY(print_table("", table));
    }
    return PTK_OK;
}

static int count_regressions(const comparison *runs, double percent)
{
    int count = 0;
    for (const line *own = runs->lines; own < runs->lines + runs->line_count; own++) {
        for (int number = 1; number < runs->count; number++) {
            if (!has_regressed(runs, own, number, percent))
                continue;
            const char *name = json_string_value(runs->results[number].name);
            if (own->ms[number].value > 0)
                tell("%s: %s is %.1f%% slower", name, own->title, 100 / speed_up(own, number).value - 100);
            else
                tell("%s: %s has no time: %s", name, own->title, own->status[number] ? own->status[number] : "not run");
            count++;
        }
    }
    return count;
}

static ptk_status compare(context *c, const request *asked, comparison *runs)
{
    PTK_TRY(load_comparison(runs, &asked->files));
    if (asked->out)
        PTK_TRY(write_page(asked, runs));
    PTK_TRY(c->json ? print_json_lines(c, runs) : print_tables(runs));
    fflush(stdout);
    for (size_t w = 0; w < json_array_size(runs->warnings); w++)
        tell("warning: %s", json_string_value(json_array_get(runs->warnings, w)));
    if (asked->percent < 0) {
        if (!asked->out)
            tell("--out DIR also writes a report with plots");
        return PTK_OK;
    }
    if (runs->is_other_work)
        return ptk_fail(PTK_ERR_INPUT, "--fail-slower needs runs of the same suite version, precision, size and ranks");
    bool has_baseline = false;
    for (size_t l = 0; l < runs->line_count; l++)
        has_baseline |= runs->lines[l].part != OPERATORS && runs->lines[l].ms[0].value > 0;
    if (!has_baseline)
        return ptk_fail(PTK_ERR_INPUT, "%s has no time of a workload for --fail-slower to go by",
                        runs->results[0].path);
    const int regressions = count_regressions(runs, asked->percent);
    tell("%s: %d slower by more than %g%%", regressions ? "FAILED" : "passed", regressions, asked->percent);
    c->exit_status = regressions ? EXIT_CHECK_FAILED : 0;
    return PTK_OK;
}

ptk_status run_compare(context *c)
{
    request asked = {.percent = -1};
    const option options[] = {
        {"FILE...", NULL, "results of `bench suite`; the first is the baseline", true, .words = &asked.files},
        {"--out", "DIR", "the folder for report.html, or a file that ends in .html", .text = &asked.out},
        {"--force", NULL, "replace that report", .flag = &asked.force},
        {"--fail-slower", "PERCENT", "exit with 1 if a later run is slower than the first by more than that",
         .real = &asked.percent, .max = 1e6},
        {"--json", NULL, "JSON lines on standard output", .flag = &c->json},
        {0},
    };
    bool helped;
    PTK_TRY(parse_options(c, (const option *[3]){options}, "juwels.json lumi.json --out comparison", &helped));
    if (helped)
        return PTK_OK;
    if (asked.percent >= 0 && asked.files.count < 2)
        return ptk_fail(PTK_ERR_ARGUMENT, "--fail-slower needs a baseline and another run");
    comparison runs = {0};
    const ptk_status status = compare(c, &asked, &runs);
    release_comparison(&runs);
    return status;
}
