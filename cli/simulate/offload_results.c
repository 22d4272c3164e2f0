#include "cli/simulate/offload_results.h"

#include "base/arithmetic.h"
#include "cli/output.h"
#include "report/page.h"

#include <math.h>
#include <stdio.h>

static void put_integer(json_t **row, const char *key, int64_t value)
{
    ptk_json_put(row, key, json_integer(value));
}

static void put_real(json_t **row, const char *key, double value)
{
    ptk_json_put(row, key, ptk_json_number(value));
}

static void describe_scenario(const ptk_scenario *s, json_t **row)
{
    put_integer(row, "threads", s->threads);
    put_integer(row, "slots", s->slots);
    put_integer(row, "events", s->events);
    put_integer(row, "lanes", s->lanes);
    ptk_json_put(row, "mode", json_string(ptk_offload_mode_names[s->mode]));
    put_real(row, "fraction", s->fraction);
    put_real(row, "speedup", s->speedup);
    put_real(row, "latency", s->latency);
    put_real(row, "bytes", s->bytes);
    put_real(row, "conversion_rate", s->conversion_rate);
    put_real(row, "bandwidth", s->bandwidth);
}

void describe_study(const ptk_study *study, const ptk_measures *measures, json_t **row)
{
    const ptk_scenario *s = &study->scenario;
    const ptk_outcome *outcome = &study->outcome;
    const double makespan = (double)outcome->makespan;
    put_integer(row, "algorithms", measures->algorithms);
    put_integer(row, "algorithms_without_time", measures->untimed);
    put_real(row, "work_s", measures->work);
    put_real(row, "critical_path_s", measures->critical_path);
    put_real(row, "overhead_s", measures->overhead);
    describe_scenario(s, row);
    put_integer(row, "offloaded_algorithms", study->offloaded_count);
    put_real(row, "offloaded_share", study->offloaded_share);
    put_integer(row, "executions", outcome->total.runs);
    put_integer(row, "accepted_events", outcome->accepted_events);
    put_integer(row, "makespan_ns", outcome->makespan);
    put_real(row, "events_per_s", 1e9 * (double)s->events / makespan);
    put_real(row, "gain", (double)study->makespan_on_host / makespan);
    put_real(row, "host_utilisation", (double)outcome->total.host / (double)s->threads / makespan);
    put_real(row, "device_utilisation", s->lanes ? (double)outcome->total.device / (double)s->lanes / makespan : NAN);
    put_real(row, "busy_lanes", (double)outcome->total.device / makespan);
    put_real(row, "least_event_s", study->latency);
    for (int b = 0; b < PTK_BOUNDS; b++) {
        char key[32];
        snprintf(key, sizeof key, "bound_by_%s", ptk_bound_names[b]);
        put_real(row, key, study->bounds[b]);
    }
    const bool is_scarce = study->binding == PTK_BOUND_INSTANCES;
    put_real(row, "bound", study->bounds[study->binding]);
    ptk_json_put(row, "bound_by", json_string(ptk_bound_names[study->binding]));
    ptk_json_put(row, "scarce_algorithm",
                 is_scarce ? ptk_json_name(study->workflow->vertices[study->scarce_algorithm].name) : json_null());
}

static json_t *describe_vertex(const ptk_workflow *workflow, int v, double seconds)
{
    return json_pack("{s:o, s:f}", "algorithm", ptk_json_name(workflow->vertices[v].name), "seconds", seconds);
}

ptk_status describe_algorithms(const ptk_study *study, const ptk_measures *measures, int top, json_t **row)
{
    const ptk_workflow *w = study->workflow;
    ptk_candidate candidates[PTK_MAX_CANDIDATES];
    int count;
    PTK_TRY(ptk_study_rank(study, candidates, &count));
    json_t *offloaded = json_array(), *path = json_array(), *ranking = json_array();
    for (int v = 0; v < w->count; v++)
        if (study->offloaded[v])
            ptk_json_append(&offloaded, describe_vertex(w, v, w->vertices[v].seconds));
    for (const int *v = measures->path; v < measures->path + measures->path_length; v++)
        ptk_json_append(&path, describe_vertex(w, *v, w->vertices[*v].seconds));
    for (const ptk_candidate *own = candidates; own < candidates + ptk_min(count, top); own++) {
        json_t *entry = describe_vertex(w, own->algorithm, own->seconds);
        put_real(&entry, "gain", own->gain);
        put_real(&entry, "gain_if_free", own->gain_if_free);
        ptk_json_append(&ranking, entry);
    }
    ptk_json_put(row, "offloaded", offloaded);
    ptk_json_put(row, "critical_path", path);
    ptk_json_put(row, "ranking", ranking);
    return PTK_OK;
}

static const column RUN_COLUMNS[] = {{"offloaded_algorithms", "offloaded", 0},
                                     {"makespan_ns", "makespan s", 1e-9},
                                     {"events_per_s", "events/s", 0},
                                     {"gain", "gain", 0},
                                     {"host_utilisation", "host %", 100},
                                     {"device_utilisation", "device %", 100},
                                     {"bound", "bound", 0},
                                     {"bound_by", "bound by", 0},
                                     {0}};
static const column WORKFLOW_COLUMNS[] = {{"algorithms", "algorithms", 0},
                                          {"algorithms_without_time", "without time", 0},
                                          {"work_s", "work s", 0},
                                          {"critical_path_s", "critical path s", 0},
                                          {0}};
static const column MACHINE_COLUMNS[] = {
    {"threads", "threads", 0},  {"slots", "slots", 0},       {"events", "events", 0},
    {"lanes", "lanes", 0},      {"mode", "mode", 0},         {"fraction", "fraction", 0},
    {"speedup", "speed-up", 0}, {"latency", "latency s", 0}, {0}};
static const column BOUND_COLUMNS[] = {{"bound_by_threads", "threads", 0}, {"bound_by_lanes", "lanes", 0},
                                       {"bound_by_slots", "slots", 0},     {"bound_by_instances", "instances", 0},
                                       {"scarce_algorithm", "of", 0},      {0}};
static const column RANKING_COLUMNS[] = {{"algorithm", "algorithm", 0},
                                         {"seconds", "s an event", 0},
                                         {"gain", "gain", 0},
                                         {"gain_if_free", "if it took no time", 0},
                                         {0}};
static const column TIME_COLUMNS[] = {{"algorithm", "algorithm", 0}, {"seconds", "s an event", 0}, {0}};

static json_t *tabulate_first(const json_t *rows, const column *columns)
{
    json_t *first = json_pack("[O]", json_array_get(rows, 0)),
           *table = first ? tabulate_rows(first, NULL, 0, columns) : NULL;
    json_decref(first);
    return table;
}

static json_t *tabulate_list(const json_t *rows, const char *key, const column *columns)
{
    return tabulate_rows(json_object_get(json_array_get(rows, 0), key), NULL, 0, columns);
}

static ptk_status print_after_gap(const char *caption, json_t *table)
{
    putchar('\n');
    return print_table(caption, table);
}

/* NULL if some algorithm is worth porting, or if there is no device to tell by. */
static const char *find_caveat(const json_t *rows)
{
    const json_t *gain =
        json_object_get(json_array_get(json_object_get(json_array_get(rows, 0), "ranking"), 0), "gain");
    return json_is_number(gain) && json_number_value(gain) <= 1 + 1e-9
               ? "No further algorithm would gain on this device. It needs more lanes, or faster ones."
               : NULL;
}

ptk_status print_offload(const json_t *rows, const sweep_plan *sweep)
{
    puts(PREDICTION ".");
    PTK_TRY(print_after_gap("The workflow", tabulate_first(rows, WORKFLOW_COLUMNS)));
    if (sweep->count > 0)
        return print_after_gap("The predicted runs", tabulate_rows(rows, sweep->keys, sweep->count, RUN_COLUMNS));
    PTK_TRY(print_after_gap("The machine", tabulate_first(rows, MACHINE_COLUMNS)));
    PTK_TRY(print_after_gap("The predicted run", tabulate_first(rows, RUN_COLUMNS)));
    PTK_TRY(print_after_gap("The most events a second that each allows", tabulate_first(rows, BOUND_COLUMNS)));
    PTK_TRY(print_after_gap("Most worth porting next", tabulate_list(rows, "ranking", RANKING_COLUMNS)));
    if (find_caveat(rows))
        puts(find_caveat(rows));
    return PTK_OK;
}

static const char *choose_x(const json_t *rows, const sweep_plan *sweep)
{
    for (int a = 0; a < sweep->count; a++)
        if (json_is_number(json_object_get(json_array_get(rows, 0), sweep->keys[a])))
            return sweep->keys[a];
    return "";
}

static bool spans_decades(const json_t *rows, const char *key)
{
    double least = INFINITY, most = 0;
    for (size_t r = 0; r < json_array_size(rows); r++) {
        least = fmin(least, json_number_value(json_object_get(json_array_get(rows, r), key)));
        most = fmax(most, json_number_value(json_object_get(json_array_get(rows, r), key)));
    }
    return least > 0 && most >= 16 * least;
}

static ptk_status put_sweep(ptk_byte_buffer *out, const json_t *rows, const sweep_plan *sweep)
{
    static const struct {
        const char *title, *key, *label;
        double factor;
    } PLOTS[] = {{"Throughput", "events_per_s", "Events a second", 1},
                 {"Gain over the same host alone", "gain", "Times the throughput", 1},
                 {"Use of the threads", "host_utilisation", "Host utilisation [%]", 100},
                 {"Use of the device", "busy_lanes", "Busy lanes", 1}};
    const char *x = choose_x(rows, sweep);
    for (int p = 0; p < PTK_COUNT(PLOTS); p++)
        PTK_TRY(put_curves(out, rows,
                           &(curves){PLOTS[p].title,
                                     x,
                                     PLOTS[p].key,
                                     {x, .is_log = spans_decades(rows, x)},
                                     {PLOTS[p].label, .has_zero = true},
                                     PLOTS[p].factor,
                                     .sweep = sweep}));
    return PTK_OK;
}

static ptk_status put_ranking(ptk_byte_buffer *out, const json_t *ranking)
{
    static const sweep_plan BY_NAME = {.count = 1, .keys = {"algorithm"}};
    const bool has_device = json_is_number(json_object_get(json_array_get(ranking, 0), "gain"));
    return put_curves(out, ranking,
                      &(curves){"Most worth porting next", "", has_device ? "gain" : "gain_if_free",
                                .y.label = has_device ? "Gain in the bound" : "Gain in the bound, if it took no time",
                                .sweep = &BY_NAME});
}

ptk_status render_offload(ptk_byte_buffer *out, const char *name, const json_t *notes, const json_t *rows,
                          const sweep_plan *sweep)
{
    begin_page(out, "Predicted gain from offloading");
    put_warning(out, PREDICTION ". The device is described by the parameters below, and nothing ran on one.");
    put_paragraph(out, name);
    for (size_t n = 0; n < json_array_size(notes); n++)
        put_paragraph(out, json_string_value(json_array_get(notes, n)));
    put_table(out, tabulate_first(rows, WORKFLOW_COLUMNS));
    begin_section(out, "Throughput",
                  "The gain is over the same threads and slots without offload. The bound is in events a second.");
    if (sweep->count > 0)
        PTK_TRY(put_sweep(out, rows, sweep));
    put_table(out, tabulate_rows(rows, sweep->keys, sweep->count, RUN_COLUMNS));
    begin_section(out, "What to port", "What each algorithm would gain if it alone moved too, in the first run.");
    if (find_caveat(rows))
        put_warning(out, find_caveat(rows));
    PTK_TRY(put_ranking(out, json_object_get(json_array_get(rows, 0), "ranking")));
    put_table(out, tabulate_list(rows, "ranking", RANKING_COLUMNS));
    begin_section(out, "The first run in full", NULL);
    put_table(out, tabulate_members(json_array_get(rows, 0)));
    begin_section(out, "Offloaded in that run", NULL);
    put_table(out, tabulate_list(rows, "offloaded", TIME_COLUMNS));
    begin_section(out, "A critical path of the data flow", NULL);
    put_table(out, tabulate_list(rows, "critical_path", TIME_COLUMNS));
    end_page(out);
    return out->status;
}
