#include "cli/simulate/scaling_results.h"

#include "base/arithmetic.h"
#include "cli/output.h"
#include "report/page.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *heading;
} SCALINGS[] = {{"weak", "Weak scaling: the batch grows with the nodes"},
                {"strong", "Strong scaling: the batch stays"}};

static json_t *tabulate_curve(const json_t *rows, const sweep_plan *sweep)
{
    const column columns[] = {{"nodes", "nodes", 0},
                              {"batch", "batch", 0},
                              {"step_ms", "step ms", 0},
                              {"compute_ms", "compute", 0},
                              {"waiting_ms", "waiting", 0},
                              {"transfer_ms", "transfer", 0},
                              {"serial_ms", "serial", 0},
                              {"input_ms", "input", 0},
                              {"epoch_s", "epoch s", 0},
                              {"speedup", "speed-up", 0},
                              {"efficiency", "efficiency %", 100},
                              {sweep->count ? "over_first" : NULL, "over first", 0},
                              {0}};
    return tabulate_rows(rows, sweep->keys, sweep->count, columns);
}

static json_t *select_rows(const json_t *rows, const char *scaling)
{
    json_t *selected = json_array();
    for (size_t r = 0; r < json_array_size(rows); r++)
        if (strcmp(json_string_value(json_object_get(json_array_get(rows, r), "scaling")), scaling) == 0)
            json_array_append(selected, json_array_get(rows, r));
    return selected;
}

ptk_status print_scaling(const json_t *rows, const sweep_plan *sweep)
{
    ptk_status status = PTK_OK;
    puts(PREDICTION ". The speed-up is over one node, and the efficiency against GPUs that each train alone.");
    for (int s = 0; status == PTK_OK && s < PTK_COUNT(SCALINGS); s++) {
        json_t *selected = select_rows(rows, SCALINGS[s].name);
        if (json_array_size(selected) > 0) {
            putchar('\n');
            status = print_table(SCALINGS[s].heading, tabulate_curve(selected, sweep));
        }
        json_decref(selected);
    }
    return status;
}

/* Of the first curve, with a row for each part of its steps. */
static ptk_status put_parts(ptk_byte_buffer *out, const json_t *rows, const sweep_plan *sweep)
{
    static const char *const PARTS[] = {"waiting", "transfer", "serial", "input"};
    static const sweep_plan BY_PART = {.count = 1, .keys = {"part"}};
    json_t *parts = json_array();
    for (size_t r = 0; r < json_array_size(rows) / (size_t)count_points(sweep); r++) {
        const json_t *row = json_array_get(rows, r);
        for (int p = 0; p < PTK_COUNT(PARTS); p++) {
            char key[16];
            snprintf(key, sizeof key, "%s_ms", PARTS[p]);
            const double share =
                json_number_value(json_object_get(row, key)) / json_number_value(json_object_get(row, "step_ms"));
            ptk_json_append(&parts, json_pack("{s:s, s:O, s:o}", "part", PARTS[p], "nodes",
                                              json_object_get(row, "nodes"), "share", ptk_json_number(share)));
        }
    }
    const ptk_status status = put_curves(out, parts,
                                         &(curves){"What is not compute, in the first curve",
                                                   "nodes",
                                                   "share",
                                                   {"Nodes", .is_log = true},
                                                   {"Share of a step [%]", .has_zero = true},
                                                   100,
                                                   .sweep = &BY_PART});
    json_decref(parts);
    return status;
}

static point exactly_at(double x, double y)
{
    point own = point_at(x, y);
    own.lower = own.upper = y;
    return own;
}

/* L. Sørlie, NTNU, 2022, trained an older MLPF on JUWELS with a batch that grew with the nodes. */
static ptk_status put_scaling(ptk_byte_buffer *out, const json_t *rows, const sweep_plan *sweep, bool is_weak)
{
    static const char PUBLISHED[] = "Horovod, measured on an older model (Sørlie 2022)";
    const double most = json_number_value(json_object_get(json_array_get(rows, json_array_size(rows) - 1), "nodes"));
    const point ideal[] = {point_at(1, 1), point_at(most, most)},
                speed_ups[] = {exactly_at(24, 20), exactly_at(100, 50)},
                efficiencies[] = {exactly_at(24, 100 * 20 / 24.0), exactly_at(100, 50)};
    const series of_speed_up[] = {{"Ideal", LINE, LOOK_GREY, ideal, 2}, {PUBLISHED, MARKERS, LOOK_BLACK, speed_ups, 2}},
                 of_efficiency = {PUBLISHED, MARKERS, LOOK_BLACK, efficiencies, 2};
    const bool shows_published = is_weak && most >= 24;
    const axis nodes = {"Nodes", .is_log = true};
    PTK_TRY(put_curves(out, rows,
                       &(curves){is_weak ? "Speed-up in weak scaling" : "Speed-up in strong scaling",
                                 "nodes",
                                 "speedup",
                                 nodes,
                                 {"Times one node", .is_log = true},
                                 1,
                                 sweep,
                                 of_speed_up,
                                 1 + shows_published}));
    PTK_TRY(put_curves(out, rows,
                       &(curves){is_weak ? "Efficiency in weak scaling" : "Efficiency in strong scaling",
                                 "nodes",
                                 "efficiency",
                                 nodes,
                                 {"Efficiency [%]", .is_fixed = true, .max = 105},
                                 100,
                                 sweep,
                                 &of_efficiency,
                                 shows_published}));
    PTK_TRY(put_curves(
        out, rows,
        &(curves){"Time of an epoch", "nodes", "epoch_s", nodes, {"Epoch [s]", .is_log = true}, .sweep = sweep}));
    PTK_TRY(put_parts(out, rows, sweep));
    put_table(out, tabulate_curve(rows, sweep));
    return PTK_OK;
}

ptk_status render_scaling(ptk_byte_buffer *out, const json_t *rows, const sweep_plan *sweep)
{
    ptk_status status = PTK_OK;
    begin_page(out, "Predicted scaling of training");
    put_warning(out, PREDICTION ". It is only as good as the assumptions at the end of this page.");
    put_paragraph(out,
                  "The speed-up is over one node, and the efficiency against GPUs that each train alone. The parts "
                  "of a step are in ms: the mean rank's compute, its waiting for the slowest, the transfer that is "
                  "left after that, serial work such as the optimiser, and waiting for input.");
    for (int s = 0; status == PTK_OK && s < PTK_COUNT(SCALINGS); s++) {
        json_t *selected = select_rows(rows, SCALINGS[s].name);
        if (json_array_size(selected) > 0) {
            begin_section(out, SCALINGS[s].heading, NULL);
            status = put_scaling(out, selected, sweep, s == 0);
        }
        json_decref(selected);
    }
    begin_section(out, "Assumptions of the first curve", "Times are in seconds, and rates in bytes a second.");
    put_table(out, tabulate_members(json_object_get(json_array_get(rows, 0), "assumptions")));
    end_page(out);
    return status == PTK_OK ? out->status : status;
}
