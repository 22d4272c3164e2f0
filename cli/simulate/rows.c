#include "cli/simulate/rows.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/output.h"
#include "report/csv.h"
#include "report/page.h"
#include "train/run.h"

#include <math.h>
#include <string.h>

enum { CURVES_IN_A_FIGURE = 6, MAX_REFERENCES = 2, DOTS_IN_A_FIGURE = 40 };

/* By the swept keys, all but `left_out`. */
static json_t *name_row(const json_t *row, const sweep_plan *sweep, const char *left_out)
{
    json_t *name = json_string("");
    for (int a = 0; name && a < sweep->count; a++) {
        if (strcmp(sweep->keys[a], left_out) == 0)
            continue;
        json_t *value = show_value(json_object_get(row, sweep->keys[a]), 0);
        json_t *longer = value
                             ? json_sprintf("%s%s%s %s", json_string_value(name), json_string_length(name) ? ", " : "",
                                            sweep->keys[a], json_string_value(value))
                             : NULL;
        json_decref(value);
        json_decref(name);
        name = longer;
    }
    return name;
}

/* An object of arrays of rows, by their names. */
static json_t *group_rows(const json_t *rows, const sweep_plan *sweep, const char *left_out)
{
    json_t *groups = json_object();
    for (size_t r = 0; groups && r < json_array_size(rows); r++) {
        json_t *name = name_row(json_array_get(rows, r), sweep, left_out);
        if (!json_object_get(groups, json_string_value(name)))
            ptk_json_put(&groups, json_string_value(name), json_array());
        json_array_append(json_object_get(groups, json_string_value(name)), json_array_get(rows, r));
        json_decref(name);
    }
    return groups;
}

static double number_in(const json_t *row, const char *key, double factor)
{
    const json_t *value = json_object_get(row, key);
    return json_is_number(value) ? json_number_value(value) * (factor ? factor : 1) : NAN;
}

static int by_x(const void *left, const void *right)
{
    const point *a = left, *b = right;
    return (a->x > b->x) - (a->x < b->x);
}

static void put_lines(ptk_byte_buffer *out, const curves *wanted, json_t *groups, point *next)
{
    series all[CURVES_IN_A_FIGURE + MAX_REFERENCES];
    size_t count = 0, left = json_object_size(groups), r;
    const char *name;
    json_t *group, *row;
    json_object_foreach (groups, name, group) {
        json_array_foreach (group, r, row) {
            next[r] = point_at(number_in(row, wanted->x_key, 0), number_in(row, wanted->y_key, wanted->y_factor));
            next[r].lower = next[r].upper = next[r].y;
        }
        qsort(next, json_array_size(group), sizeof *next, by_x);
        all[count] = (series){*name ? name : "Predicted", LINE_WITH_MARKERS, (int)count, next, json_array_size(group)};
        next += json_array_size(group);
        if (--left > 0 && count + 1 < CURVES_IN_A_FIGURE) {
            count++;
            continue;
        }
        for (int reference = 0; reference < ptk_min(wanted->reference_count, MAX_REFERENCES); reference++)
            all[++count] = wanted->references[reference];
        begin_figure(out);
        draw_plot(out,
                  &(plot){wanted->title, PREDICTION, wanted->x, wanted->y, all, count + 1, .if_empty = "No value"});
        end_figure(out);
        count = 0;
    }
}

static void put_dots(ptk_byte_buffer *out, const curves *wanted, json_t *groups, point *points)
{
    const char *names[DOTS_IN_A_FIGURE], *name;
    size_t count = 0, left = json_object_size(groups);
    json_t *group;
    json_object_foreach (groups, name, group) {
        points[count] = point_at(number_in(json_array_get(group, 0), wanted->y_key, wanted->y_factor), (double)count);
        points[count].left = points[count].right = points[count].x;
        names[count++] = name;
        if (--left > 0 && count < DOTS_IN_A_FIGURE)
            continue;
        const series dots = {NULL, MARKERS, 0, points, count};
        begin_figure(out);
        draw_dot_plot(out, &(plot){wanted->title, PREDICTION, wanted->y, .series = &dots, .count = 1}, names,
                      (int)count);
        end_figure(out);
        count = 0;
    }
}

ptk_status put_curves(ptk_byte_buffer *out, const json_t *rows, const curves *wanted)
{
    const bool has_x = json_is_number(json_object_get(json_array_get(rows, 0), wanted->x_key));
    point *points;
    PTK_TRY(PTK_ALLOCATE(points, json_array_size(rows)));
    json_t *groups = group_rows(rows, wanted->sweep, has_x ? wanted->x_key : "");
    (has_x ? put_lines : put_dots)(out, wanted, groups, points);
    free(points);
    json_decref(groups);
    return groups ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot sort the results into curves");
}

enum { MAX_FIELDS = 128 };

/* The members of `object` that `first` has, or their keys if there is no object. Returns the new count. */
static int add_fields(json_t **fields, int count, const json_t *first, const json_t *object, const char *prefix)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)first, key, value)
        if (is_plain(value) && count < MAX_FIELDS)
            fields[count++] = object ? json_incref(json_object_get(object, key)) : json_sprintf("%s%s", prefix, key);
    return count;
}

static void put_csv_line(ptk_byte_buffer *out, const json_t *first, const json_t *row)
{
    json_t *fields[MAX_FIELDS];
    int count = add_fields(fields, 0, first, row, "");
    count = add_fields(fields, count, json_object_get(first, "assumptions"), json_object_get(row, "assumptions"),
                       "assumed_");
    put_csv_row(out, (const json_t *const *)fields, count);
    while (count > 0)
        json_decref(fields[--count]);
}

ptk_status prepare_destination(const destination *to)
{
    if (!to->folder)
        return PTK_OK;
    PTK_TRY(prepare_output_file(ptk_run_path(to->folder, "predictions.csv").text, to->force, ""));
    return prepare_output_file(ptk_run_path(to->folder, "report.html").text, to->force, "");
}

ptk_status write_destination(const destination *to, const json_t *rows, const ptk_byte_buffer *page)
{
    ptk_byte_buffer csv = {0};
    put_csv_line(&csv, json_array_get(rows, 0), NULL);
    for (size_t r = 0; r < json_array_size(rows); r++)
        put_csv_line(&csv, json_array_get(rows, 0), json_array_get(rows, r));
    const ptk_status status = ptk_byte_buffer_save(&csv, ptk_run_path(to->folder, "predictions.csv").text);
    ptk_byte_buffer_release(&csv);
    PTK_TRY(status);
    PTK_TRY(ptk_byte_buffer_save(page, ptk_run_path(to->folder, "report.html").text));
    tell("wrote predictions.csv and report.html in %s", to->folder);
    return PTK_OK;
}
