#include "cli/evaluate/publish.h"

#include "base/arithmetic.h"
#include "cli/output.h"
#include "train/history.h"

#include <string.h>

enum { HTML, JSON, CSV, OUTPUTS };
static const char *const OUTPUT_NAMES[OUTPUTS] = {"report.html", "report.json", "report.csv"};

int count_sources(const evaluation_request *asked)
{
    return asked->models.count + asked->predictions.count;
}

const char *path_of_source(const evaluation_request *asked, int index)
{
    return index < asked->models.count ? asked->models.words[index]
                                       : asked->predictions.words[index - asked->models.count];
}

static const char *last_name_of(const char *path)
{
    const char *name = path;
    for (const char *at = path; *at; at++)
        if (at[0] == '/' && at[1] && at[1] != '/')
            name = at + 1;
    return name;
}

json_t *label_source(const evaluation_request *asked, int index, const char *usual)
{
    if (asked->labels.count > 0)
        return ptk_json_name(asked->labels.words[index]);
    if (count_sources(asked) == 1)
        return json_string(usual);
    const char *path = path_of_source(asked, index);
    for (int other = 0; other < count_sources(asked); other++)
        if (other != index && strcmp(last_name_of(path), last_name_of(path_of_source(asked, other))) == 0)
            return ptk_json_name(path + ptk_max(0, (int64_t)strlen(path) - MAX_LABEL_BYTES));
    return ptk_json_name(last_name_of(path));
}

static bool is_toy_run(const json_t *description)
{
    const char *dataset = json_string_value(json_object_get(json_object_get(description, "data"), "name"));
    return dataset && ptk_is_toy_name(dataset);
}

/* Takes over `label`. */
static ptk_status add_history(json_t **training, const char *folder, json_t *label, bool is_required)
{
    json_t *curves, *description = NULL;
    ptk_status status = ptk_read_history(folder, &curves);
    if (status == PTK_OK && curves)
        status = ptk_run_read_description(folder, &description);
    if (status == PTK_OK && curves)
        ptk_json_append(training, json_pack("{s:O, s:b, s:O}", "label", label, "is_toy", is_toy_run(description),
                                            "curves", curves));
    else if (status == PTK_OK && is_required)
        status = ptk_fail(PTK_ERR_INPUT, "%s has no " PTK_RUN_METRICS ". Name a folder that `train` wrote", folder);
    json_decref(description);
    json_decref(curves);
    json_decref(label);
    return status;
}

static bool is_first_of_its_run(const char *const *weights, int model)
{
    for (int other = 0; other < model; other++)
        if (ptk_is_same_file(ptk_run_folder_of(weights[other]).text, ptk_run_folder_of(weights[model]).text))
            return false;
    return true;
}

ptk_status prepare_report(const evaluation_request *asked, const char *const *weights, const char *usual_label,
                          json_t **training)
{
    for (int m = 0; m < asked->models.count; m++)
        if (is_first_of_its_run(weights, m))
            PTK_TRY(
                add_history(training, ptk_run_folder_of(weights[m]).text, label_source(asked, m, usual_label), false));
    for (int r = 0; r < asked->runs.count; r++)
        PTK_TRY(add_history(training, asked->runs.words[r], ptk_json_name(asked->runs.words[r]), true));
    for (int o = 0; o < OUTPUTS; o++) {
        const ptk_path path = ptk_run_path(asked->out, OUTPUT_NAMES[o]);
        PTK_TRY(prepare_output_file(path.text, asked->force, ""));
        PTK_TRY(ptk_check_can_create(path.text));
    }
    return PTK_OK;
}

static ptk_status save_rendered(const char *folder, int output, void (*render)(ptk_byte_buffer *, const json_t *),
                                const json_t *report)
{
    ptk_byte_buffer text = {0};
    render(&text, report);
    const ptk_status status = ptk_byte_buffer_save(&text, ptk_run_path(folder, OUTPUT_NAMES[output]).text);
    ptk_byte_buffer_release(&text);
    return status;
}

static ptk_status write_forms(const context *c, const char *folder, report_forms forms, const json_t *report)
{
    PTK_TRY(ptk_json_save(ptk_run_path(folder, OUTPUT_NAMES[JSON]).text, report));
    PTK_TRY(save_rendered(folder, CSV, forms.render_csv, report));
    PTK_TRY(save_rendered(folder, HTML, forms.render_page, report));
    PTK_TRY(forms.print_summary(report, c->json));
    const json_t *warnings = json_object_get(report, "warnings");
    for (size_t w = 0; w < json_array_size(warnings); w++)
        tell("warning: %s", json_string_value(json_array_get(warnings, w)));
    tell("wrote %s", ptk_run_path(folder, OUTPUT_NAMES[HTML]).text);
    return PTK_OK;
}

ptk_status publish(const context *c, const char *folder, report_forms forms, json_t *report)
{
    const ptk_status status =
        report ? write_forms(c, folder, forms, report) : ptk_fail(PTK_ERR_MEMORY, "cannot hold the report");
    json_decref(report);
    return status;
}
