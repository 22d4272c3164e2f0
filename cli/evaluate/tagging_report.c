/* The forms of JEDI-net's report: ROC curves, their areas, and the confusion matrix. */
#include "base/arithmetic.h"
#include "cli/evaluate/chart.h"
#include "cli/evaluate/report.h"
#include "cli/output.h"
#include "jedinet/config.h"
#include "report/csv.h"

#include <stdio.h>
#include <string.h>

/* NULL if that model has no such class. */
static const json_t *find_class(const json_t *result, const char *name)
{
    size_t number;
    const json_t *own;
    json_array_foreach (json_object_get(result, "classes"), number, own)
        if (strcmp(text_in(own, "name"), name) == 0)
            return own;
    return NULL;
}

static json_t *describe_area(const json_t *of_class)
{
    const double area = number_in(of_class, "auc"), error = number_in(of_class, "auc_error");
    return isnan(area)    ? json_string("-")
           : isnan(error) ? json_sprintf("%.4f", area)
                          : json_sprintf("%.4f ± %.4f", area, error);
}

/* The columns are the first model's classes. */
static json_t *summarise(const json_t *results)
{
    const json_t *classes = json_object_get(json_array_get(results, 0), "classes"), *result, *own;
    json_t *heading = json_pack("[s, s, s]", "AUC against the rest", "Jets", "Accuracy");
    size_t r, number;
    json_array_foreach (classes, number, own)
        ptk_json_append(&heading, json_string(text_in(own, "name")));
    json_t *rows = json_pack("[o]", heading);
    json_array_foreach (results, r, result) {
        json_t *row = json_pack("[s, o, o]", text_in(result, "label"), json_sprintf("%.0f", number_in(result, "jets")),
                                json_sprintf("%.4f", number_in(result, "accuracy")));
        json_array_foreach (classes, number, own)
            ptk_json_append(&row, describe_area(find_class(result, text_in(own, "name"))));
        ptk_json_append(&rows, row);
    }
    return rows;
}

static void note_jets(const json_t *result, char note[NAME_SIZE])
{
    snprintf(note, NAME_SIZE, "%s%.0f jets of %s", flag_in(result, "is_toy") ? "TOY DATA: " : "",
             number_in(result, "jets"), text_in(result, "dataset"));
}

static void note_all_jets(const json_t *report, char note[NAME_SIZE])
{
    const json_t *results = json_object_get(report, "results");
    if (flag_in(report, "same_jets"))
        note_jets(json_array_get(results, 0), note);
    else
        snprintf(note, NAME_SIZE, "DIFFERENT JETS for each model%s", has_toy_data(results) ? ", with TOY DATA" : "");
}

static chart start_roc_chart(const char *title, const char *note)
{
    return (chart){.plot = {title,
                            note,
                            {"Tagging efficiency", .is_fixed = true, .max = 1},
                            {"Mistag rate", .is_log = true},
                            .if_empty = "No cut lets another class through"}};
}

static void add_curve(chart *c, const char *name, const json_t *of_class, int look)
{
    const json_t *points = json_object_get(of_class, "roc"), *pair;
    char legend[NAME_SIZE];
    size_t number;
    if (json_array_size(points) == 0)
        return;
    snprintf(legend, sizeof legend, "%s, AUC %.3f", name, number_in(of_class, "auc"));
    add_series(c, legend, json_array_size(points) > 20 ? LINE : LINE_WITH_MARKERS, look);
    json_array_foreach (points, number, pair)
        add_point(c, point_at(number_of(json_array_get(pair, 0)), number_of(json_array_get(pair, 1))));
}

static void put_curves(ptk_byte_buffer *out, const json_t *report)
{
    const json_t *results = json_object_get(report, "results"), *result, *own;
    char title[NAME_SIZE], note[NAME_SIZE];
    size_t r, number;
    begin_section(out, "ROC curves",
                  "Each class against all others, by a cut on its probability. Lower is better. A curve starts where "
                  "the first jet of another class passes.");
    json_array_foreach (results, r, result) {
        note_jets(result, note);
        snprintf(title, sizeof title, "ROC curves: %s", text_in(result, "label"));
        chart c = start_roc_chart(title, note);
        json_array_foreach (json_object_get(result, "classes"), number, own)
            add_curve(&c, text_in(own, "name"), own, (int)number);
        put_chart(out, &c);
    }
    note_all_jets(report, note);
    json_array_foreach (json_array_size(results) > 1 ? json_object_get(json_array_get(results, 0), "classes") : NULL,
                        number, own) {
        snprintf(title, sizeof title, "Tagging %s jets", text_in(own, "name"));
        chart c = start_roc_chart(title, note);
        json_array_foreach (results, r, result)
            add_curve(&c, text_in(result, "label"), find_class(result, text_in(own, "name")), (int)r);
        put_chart(out, &c);
    }
}

static void put_confusion(ptk_byte_buffer *out, const json_t *result)
{
    const json_t *classes = json_object_get(result, "classes"), *own;
    const size_t size = json_array_size(classes);
    const char *names[PTK_MOST_JET_CLASSES] = {0};
    double shares[PTK_MOST_JET_CLASSES * PTK_MOST_JET_CLASSES] = {0};
    char title[NAME_SIZE], note[NAME_SIZE];
    size_t row;
    json_array_foreach (classes, row, own) {
        names[row] = text_in(own, "name");
        for (size_t column = 0; column < size; column++)
            shares[row * size + column] =
                number_of(json_array_get(json_object_get(own, "taken_for"), column)) / number_in(own, "jets");
    }
    note_jets(result, note);
    snprintf(title, sizeof title, "Confusion, in %% of each row: %s", text_in(result, "label"));
    begin_figure(out);
    draw_heat_map(out, &(heat_map){title, note, "Most probable class", "True class", (int)size, names, shares});
    end_figure(out);
}

void render_tagging_page(ptk_byte_buffer *out, const json_t *report)
{
    const json_t *results = json_object_get(report, "results");
    begin_report(out, "Jet classification with JEDI-net", report);
    if (json_array_size(results) > 0) {
        put_table(out, summarise(results));
        put_curves(out, report);
        begin_section(out, "Confusion", NULL);
    }
    for (size_t r = 0; r < json_array_size(results); r++)
        put_confusion(out, json_array_get(results, r));
    end_report(out, report);
}

void render_tagging_csv(ptk_byte_buffer *out, const json_t *report)
{
    const json_t *result, *own, *pair;
    size_t r, number, p;
    ptk_append_text(out, "label,dataset,class,auc,auc_error,efficiency,mistag_rate\n");
    json_array_foreach (json_object_get(report, "results"), r, result) {
        json_array_foreach (json_object_get(result, "classes"), number, own) {
            json_array_foreach (json_object_get(own, "roc"), p, pair) {
                const json_t *const fields[] = {
                    json_object_get(result, "label"), json_object_get(result, "dataset"), json_object_get(own, "name"),
                    json_object_get(own, "auc"),      json_object_get(own, "auc_error"),  json_array_get(pair, 0),
                    json_array_get(pair, 1)};
                put_csv_row(out, fields, PTK_COUNT(fields));
            }
        }
    }
}

ptk_status print_tagging_summary(const json_t *report, bool as_json)
{
    const json_t *results = json_object_get(report, "results");
    for (size_t r = 0; as_json && r < json_array_size(results); r++) {
        json_t *brief = json_copy(json_array_get(results, r));
        if (json_object_del(brief, "classes") != 0)
            return ptk_fail(PTK_ERR_MEMORY, "cannot put the result into JSON");
        print_json_line(brief);
        json_decref(brief);
    }
    if (as_json || json_array_size(results) == 0)
        return PTK_OK;
    char note[NAME_SIZE];
    note_all_jets(report, note);
    return print_table(note, summarise(results));
}
