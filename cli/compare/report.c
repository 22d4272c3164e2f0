#include "cli/compare/report.h"

#include "base/memory.h"
#include "report/page.h"
#include "report/plot.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A picture has room for so many rows. The tables have all. */
enum { MAX_DOT_ROWS = 48 };

/* A dot plot that is being filled, with a series for each result. */
typedef struct dots {
    const comparison *of;
    char names[MAX_DOT_ROWS][160];
    point points[MAX_WORDS][MAX_DOT_ROWS];
    int rows;
} dots;

static void set_dot(dots *d, const char *name, int number, measurement value)
{
    int row = 0;
    while (row < d->rows && strncmp(d->names[row], name, sizeof d->names[row] - 1) != 0)
        row++;
    if (row == MAX_DOT_ROWS || !(value.value > 0))
        return;
    if (row == d->rows) {
        snprintf(d->names[d->rows++], sizeof d->names[row], "%s", name);
        for (int other = 0; other < MAX_WORDS; other++)
            d->points[other][row] = point_at(NAN, row);
    }
    point *own = &d->points[number][row];
    own->x = value.value;
    own->left = value.value - value.error;
    own->right = value.value + value.error;
}

/* Draws what has been set, if anything, and starts again. */
static void put_dots(ptk_byte_buffer *out, dots *d, plot frame, int first_series)
{
    const char *names[MAX_DOT_ROWS];
    series all[MAX_WORDS];
    for (int row = 0; row < d->rows; row++)
        names[row] = d->names[row];
    for (int number = first_series; number < d->of->count; number++)
        all[frame.count++] = (series){json_string_value(d->of->results[number].name), MARKERS, number,
                                      d->points[number], (size_t)d->rows};
    frame.series = all;
    frame.x.is_log = true;
    if (d->rows > 0) {
        begin_figure(out);
        draw_dot_plot(out, &frame, names, d->rows);
        end_figure(out);
    }
    d->rows = 0;
}

static const char *warning_of(const comparison *c)
{
    return json_array_size(c->warnings) ? "Not all of these runs are comparable" : NULL;
}

static void put_speed_ups(ptk_byte_buffer *out, dots *d, line_part part, const char *model)
{
    const comparison *c = d->of;
    char title[96];
    for (const line *own = c->lines; own < c->lines + c->line_count; own++)
        for (int number = 1; number < c->count && own->part == part && strcmp(own->model, model) == 0; number++)
            set_dot(d, own->title + (*model ? strlen(model) + 1 : 0), number, speed_up(own, number));
    snprintf(title, sizeof title, "Speed-up of each %s%s%s", part_names[part], *model ? " of " : "", model);
    put_dots(out, d, (plot){title, warning_of(c), .x.label = "Times faster than the first run", .marks_one = true}, 1);
}

static void put_operator_speed_ups(ptk_byte_buffer *out, dots *d)
{
    const line *lines = d->of->lines;
    for (const line *own = lines; own < lines + d->of->line_count; own++) {
        const line *first = lines;
        while (first->part != own->part || strcmp(first->model, own->model) != 0)
            first++;
        if (own->part == OPERATORS && first == own)
            put_speed_ups(out, d, OPERATORS, own->model);
    }
}

/* The first row with that name, which has the least batch. */
static const json_t *find_row(const result *r, const char *name)
{
    for (size_t row = 0; row < json_array_size(r->rows); row++)
        if (strcmp(text_of(json_array_get(r->rows, row), "name"), name) == 0)
            return json_array_get(r->rows, row);
    return NULL;
}

static void put_steps(ptk_byte_buffer *out, dots *d)
{
    const comparison *c = d->of;
    size_t r;
    const json_t *row;
    json_array_foreach (c->results[0].rows, r, row) {
        const char *name = text_of(row, "name"), *op;
        if (!json_object_get(row, "ms_by_operator") || find_row(&c->results[0], name) != row)
            continue;
        for (int number = 0; number < c->count; number++) {
            json_t *ms, *parts = json_object_get(find_row(&c->results[number], name), "ms_by_operator");
            json_object_foreach (parts, op, ms)
                set_dot(d, op, number, (measurement){json_number_value(ms), NAN});
        }
        put_dots(out, d, (plot){name, warning_of(c), .x.label = "Time in one step [ms]"}, 0);
    }
}

static ptk_status put_roofline(ptk_byte_buffer *out, const result *r, int look)
{
    const json_t *roofs = json_object_get(r->all, "roofs"), *bandwidths = json_object_get(roofs, "bandwidths"), *row;
    const double peak = number_of(roofs, "gflop_per_s"), least = 0.25, most = 4096;
    point *operators, limits[2][3];
    size_t count = 0, index;
    PTK_TRY(PTK_ALLOCATE(operators, json_array_size(r->rows)));
    json_array_foreach (r->rows, index, row) {
        const double flops = number_of(row, "flops");
        if (flops > 0)
            operators[count++] = point_at(flops / number_of(row, "bytes"), 1e-6 * flops / number_of(row, "median_ms"));
    }
    for (size_t o = 0; o < count; o++)
        operators[o].radius = 4;
    for (int is_cache = 0; is_cache < 2; is_cache++) {
        const double gbps =
            number_of(json_array_get(bandwidths, is_cache ? 0 : json_array_size(bandwidths) - 1), "gb_per_s");
        limits[is_cache][0] = point_at(least, fmin(peak, least * gbps));
        limits[is_cache][1] = point_at(fmin(most, fmax(least, peak / gbps)), peak);
        limits[is_cache][2] = point_at(most, peak);
    }
    const series all[] = {{"Operators with products", BUBBLES, look, operators, count},
                          {"Roof from memory", LINE, LOOK_BLACK, limits[0], 3},
                          {"From cache", LINE, LOOK_GREY, limits[1], 3}};
    begin_figure(out);
    draw_plot(out, &(plot){"Roofline",
                           json_string_value(r->name),
                           {"Intensity [FLOP/byte]", .is_log = true},
                           {"Speed [GFLOP/s]", .is_log = true},
                           all,
                           3,
                           .marks_one = false});
    end_figure(out);
    free(operators);
    return PTK_OK;
}

static void put_errors(ptk_byte_buffer *out, dots *d)
{
    const comparison *c = d->of;
    char name[160];
    size_t index;
    const json_t *entry;
    for (int number = 0; number < c->count; number++) {
        json_array_foreach (json_object_get(c->results[number].all, "accuracy"), index, entry) {
            snprintf(name, sizeof name, "%s: %s", text_of(entry, "case"), text_of(entry, "group"));
            set_dot(d, name, number, (measurement){number_of(entry, "error"), NAN});
        }
    }
    put_dots(out, d,
             (plot){"Error of whole networks", "Against float64", .x.label = "Largest error over largest value"}, 0);
}

static void put_lines(ptk_byte_buffer *out, const comparison *c, line_part part)
{
    json_t *table = tabulate_lines(c, part);
    if (json_array_size(table) == 1)
        json_decref(table);
    else
        put_table(out, table);
}

static void put_energy(ptk_byte_buffer *out, dots *d)
{
    static const char *const KEYS[][2] = {{"host_joules", "Energy of the host"},
                                          {"device_joules", "Energy of the device"}};
    char name[160];
    size_t index;
    const json_t *row;
    for (int k = 0; k < 2; k++) {
        for (int number = 0; number < d->of->count; number++) {
            json_array_foreach (d->of->results[number].rows, index, row) {
                snprintf(name, sizeof name, "%s, %s", text_of(row, "name"), text_of(row, "size"));
                set_dot(d, name, number, (measurement){number_of(row, KEYS[k][0]), NAN});
            }
        }
        put_dots(out, d, (plot){KEYS[k][1], warning_of(d->of), .x.label = "In one step [J]"}, 0);
    }
}

static ptk_status put_sections(ptk_byte_buffer *out, dots *d)
{
    const comparison *c = d->of;
    for (size_t w = 0; w < json_array_size(c->warnings); w++)
        put_warning(out, json_string_value(json_array_get(c->warnings, w)));
    begin_section(out, "Workloads and collectives",
                  "Median times, and speed-ups over the first run. An error is one standard deviation, from the spread "
                  "within each run. It does not cover a machine's drift from one run to the next.");
    for (line_part part = WORKLOADS; part < OPERATORS; part++)
        put_lines(out, c, part);
    for (line_part part = WORKLOADS; part < OPERATORS; part++)
        put_speed_ups(out, d, part, "");
    put_energy(out, d);
    begin_section(out, "Rooflines",
                  "Each operator at each of its shapes, below the roofs that were measured in that run.");
    for (int number = 0; number < c->count; number++)
        PTK_TRY(put_roofline(out, &c->results[number], number));
    begin_section(out, "The time of a step by operator", "From one step that waits for each operator.");
    put_steps(out, d);
    begin_section(out, "Numerical error", "Two small networks, forward, backward and through their optimisers.");
    put_errors(out, d);
    begin_section(out, "Operators", "Each alone, added up over its calls in a step of training.");
    put_operator_speed_ups(out, d);
    put_lines(out, c, OPERATORS);
    begin_section(out, "The runs", NULL);
    put_table(out, tabulate_runs(c));
    return PTK_OK;
}

ptk_status render_comparison(ptk_byte_buffer *out, const comparison *c)
{
    dots *d;
    PTK_TRY(PTK_ALLOCATE(d, 1));
    d->of = c;
    begin_page(out, "Partikern: a comparison of runs");
    const ptk_status status = put_sections(out, d);
    end_page(out);
    free(d);
    return status;
}
