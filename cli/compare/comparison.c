#include "cli/compare/comparison.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *const part_names[PARTS] = {"workload", "collective", "operator"};

static const char *name_of(const comparison *c, int number)
{
    return json_string_value(c->results[number].name);
}

static ptk_status find_line(comparison *c, const line *wanted, line **out)
{
    for (*out = c->lines; *out && *out < c->lines + c->line_count; ++*out)
        if ((*out)->part == wanted->part && strcmp((*out)->title, wanted->title) == 0)
            return PTK_OK;
    PTK_TRY(PTK_RESERVE(c->lines, c->line_capacity, c->line_count + 1));
    *out = &c->lines[c->line_count++];
    **out = *wanted;
    return PTK_OK;
}

/* A part that a later suite has added is left out. */
static ptk_status add_row(comparison *c, int number, const json_t *row)
{
    line wanted = {0}, *own;
    while (wanted.part < PARTS && strcmp(part_names[wanted.part], text_of(row, "part")) != 0)
        wanted.part++;
    if (wanted.part == PARTS)
        return PTK_OK;
    snprintf(wanted.model, sizeof wanted.model, "%s", text_of(row, "model"));
    if (wanted.part == OPERATORS)
        snprintf(wanted.title, sizeof wanted.title, "%s %s %s", wanted.model, text_of(row, "operator"),
                 text_of(row, "pass"));
    else
        snprintf(wanted.title, sizeof wanted.title, "%s, %s", text_of(row, "name"), text_of(row, "size"));
    PTK_TRY(find_line(c, &wanted, &own));
    own->status[number] = text_of(row, "status");
    if (strcmp(own->status[number], "ok") == 0) {
        const double calls = wanted.part == OPERATORS ? number_of(row, "calls") : 1;
        own->ms[number].value += calls * number_of(row, "median_ms");
        own->ms[number].error = hypot(own->ms[number].error, calls * number_of(row, "error_ms"));
    }
    return PTK_OK;
}

static json_t *as_text(const json_t *value)
{
    if (json_is_boolean(value))
        return json_string(json_is_true(value) ? "yes" : "no");
    if (json_is_number(value))
        return json_sprintf("%.10g", json_number_value(value));
    return json_is_string(value) ? json_incref((json_t *)value) : json_string("-");
}

/* Returns whether the two differ. */
static bool note_difference(comparison *c, int number, const char *key, const char *what, const char *consequence)
{
    const json_t *own = json_object_get(c->results[number].all, key), *first = json_object_get(c->results[0].all, key);
    if (json_equal(own, first))
        return false;
    json_t *texts[] = {as_text(own), as_text(first)};
    if (texts[0] && texts[1])
        ptk_json_append(&c->warnings, json_sprintf("%s has the %s %s, and %s has %s. %s", name_of(c, number), what,
                                                   json_string_value(texts[0]), name_of(c, 0),
                                                   json_string_value(texts[1]), consequence));
    json_decref(texts[0]);
    json_decref(texts[1]);
    return true;
}

static bool is_tuned(const result *r)
{
    return json_is_true(json_object_get(r->device, "tuned"));
}

static void note_differences(comparison *c, int number)
{
    static const char *const KEYS[][2] = {{"suite_version", "suite version"}, {"dtype", "precision"}, {"size", "size"}};
    for (int k = 0; k < PTK_COUNT(KEYS); k++)
        c->is_other_work |= note_difference(c, number, KEYS[k][0], KEYS[k][1], "They are not comparable.");
    c->is_other_work |= note_difference(c, number, "ranks", "number of ranks",
                                        "They are not comparable: the first "
                                        "rank has only its share of the machine.");
    if (json_object_get(c->results[number].all, "nodes") && json_object_get(c->results[0].all, "nodes"))
        note_difference(c, number, "nodes", "number of nodes", "Their collectives take other paths.");
    const double threads[] = {number_of(c->results[number].device, "threads"),
                              number_of(c->results[0].device, "threads")};
    if (threads[0] != threads[1] &&
        strcmp(text_of(c->results[number].device, "name"), text_of(c->results[0].device, "name")) == 0)
        ptk_json_append(&c->warnings, json_sprintf("%s has %g threads of the same processor, and %s has %g.",
                                                   name_of(c, number), threads[0], name_of(c, 0), threads[1]));
    if (is_tuned(&c->results[number]) != is_tuned(&c->results[0])) {
        const int tuned = is_tuned(&c->results[0]) ? 0 : number;
        ptk_json_append(
            &c->warnings,
            json_sprintf("The kernels of %s were tuned on such hardware, and those of %s were not. They are "
                         "not comparable as a verdict on the hardware.",
                         name_of(c, tuned), name_of(c, number - tuned)));
    }
}

/* Two runs with one label would share a legend. */
static void make_name_unique(comparison *c, int number)
{
    for (int earlier = 0; earlier < number; earlier++) {
        json_t *unique = json_equal(c->results[earlier].name, c->results[number].name)
                             ? json_sprintf("%s (%d)", name_of(c, number), number + 1)
                             : NULL;
        if (unique) {
            json_decref(c->results[number].name);
            c->results[number].name = unique;
        }
    }
}

ptk_status load_comparison(comparison *c, const word_list *paths)
{
    c->warnings = json_array();
    for (int number = 0; number < paths->count; number++) {
        result *r = &c->results[c->count++];
        PTK_TRY(load_result(paths->words[number], r));
        make_name_unique(c, number);
        note_differences(c, number);
        for (size_t row = 0; row < json_array_size(r->rows); row++)
            PTK_TRY(add_row(c, number, json_array_get(r->rows, row)));
    }
    return c->warnings ? PTK_OK : ptk_fail(PTK_ERR_MEMORY, "cannot hold the comparison");
}

void release_comparison(comparison *c)
{
    for (int number = 0; number < c->count; number++)
        release_result(&c->results[number]);
    free(c->lines);
    json_decref(c->warnings);
}

measurement speed_up(const line *own, int number)
{
    const measurement base = own->ms[0], other = own->ms[number];
    if (base.value == 0 || other.value == 0)
        return (measurement){NAN, NAN};
    const double ratio = base.value / other.value;
    return (measurement){ratio, ratio * hypot(base.error / base.value, other.error / other.value)};
}

static bool matters(const comparison *c, const line *own, int number)
{
    double step = 0;
    for (const line *other = c->lines; other < c->lines + c->line_count; other++)
        if (other->part == OPERATORS && strcmp(other->model, own->model) == 0)
            step += other->ms[number].value;
    return own->part != OPERATORS || 20 * own->ms[number].value >= step;
}

bool has_regressed(const comparison *c, const line *own, int number, double percent)
{
    if (own->ms[0].value == 0)
        return false;
    if (own->ms[number].value == 0) /* operators come and go as they are fused */
        return own->part != OPERATORS;
    const measurement faster = speed_up(own, number);
    return (faster.value + 2 * faster.error) * (1 + percent / 100) < 1 && matters(c, own, number);
}

static json_t *format_time(const line *own, int number)
{
    const double ms = own->ms[number].value;
    if (ms == 0)
        return json_string(own->status[number] ? own->status[number] : "-");
    return json_sprintf("%.*f", ms >= 100 ? 0 : 2 - (int)floor(log10(ms)), ms);
}

static json_t *format_speed_up(measurement faster)
{
    const int digits = faster.value < 0.1 || (faster.error > 0 && faster.error < 0.01) ? 3 : 2;
    return isnan(faster.value) ? json_string("-")
                               : json_sprintf("%.*f ± %.*f", digits, faster.value, digits, faster.error);
}

json_t *tabulate_lines(const comparison *c, line_part part)
{
    json_t *table = json_array(), *heading = json_pack("[s]", part_names[part]);
    for (int number = 0; number < c->count; number++) {
        ptk_json_append(&heading, json_sprintf("%s, ms", name_of(c, number)));
        if (number > 0)
            ptk_json_append(&heading, json_string("speed-up"));
    }
    ptk_json_append(&table, heading);
    for (const line *own = c->lines; own < c->lines + c->line_count; own++) {
        if (own->part != part)
            continue;
        json_t *cells = json_pack("[o]", ptk_json_name(own->title));
        for (int number = 0; number < c->count; number++) {
            ptk_json_append(&cells, format_time(own, number));
            if (number > 0)
                ptk_json_append(&cells, format_speed_up(speed_up(own, number)));
        }
        ptk_json_append(&table, cells);
    }
    return table;
}

json_t *tabulate_runs(const comparison *c)
{
    static const char *const FACTS[][3] = {
        {"Device", "device", "name"},
        {"Backend", "device", "backend"},
        {"Kernels", "device", "kernels"},
        {"Tuned on hardware", "device", "tuned"},
        {"Host threads", "device", "threads"},
        {"Driver", "device", "driver"},
        {"Compiler", "build", "compiler"},
        {"Device compiler", "build", "device_compiler"},
        {"Flags", "build", "flags"},
        {"Device flags", "build", "device_flags"},
        {"Note", "device", "note"},
        {"Commit", "build", "commit"},
        {"Precision", NULL, "dtype"},
        {"Size", NULL, "size"},
        {"Suite version", NULL, "suite_version"},
        {"Ranks", NULL, "ranks"},
        {"Nodes", NULL, "nodes"},
        {"Date", NULL, "date"},
        {"Compute roof, GFLOP/s", "roofs", "gflop_per_s"},
    };
    json_t *table = json_array();
    for (int f = -1; f < PTK_COUNT(FACTS); f++) {
        json_t *cells = json_pack("[s]", f < 0 ? "Run" : FACTS[f][0]);
        for (const result *r = c->results; r < c->results + c->count; r++) {
            const json_t *within = f >= 0 && FACTS[f][1] ? json_object_get(r->all, FACTS[f][1]) : r->all;
            ptk_json_append(&cells, as_text(f < 0 ? r->name : json_object_get(within, FACTS[f][2])));
        }
        ptk_json_append(&table, cells);
    }
    return table;
}
