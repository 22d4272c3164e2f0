#include "cli/suite/rows.h"

#include "base/arithmetic.h"
#include "cli/output.h"
#include "cli/suite/facts.h"

#include <string.h>

ptk_status begin_timing(const context *c, const suite_size *size, examiner *e)
{
    model_task task;
    *e = (examiner){0};
    PTK_TRY(describe_task(c, size->models, false, &task));
    tell_device(c->device);
    if (is_emulated(c->device))
        tell("warning: this is an emulation, so the times mean nothing");
    else if (!ptk_device_describe(c->device)->is_tuned)
        tell("note: these kernels were never tuned on such hardware");
    PTK_TRY(start_examiner(e, c->device, task.config.dtype, size->roof_scale, size->operator_seconds));
    tell("roofs: %.4g GFLOP/s; %.4g GB/s on little data, %.4g GB/s on %.0f MB", e->roofs.gflops, e->roofs.gbps[0],
         e->roofs.gbps[e->roofs.footprints - 1], e->roofs.bytes[e->roofs.footprints - 1] / 1e6);
    return PTK_OK;
}

typedef struct column {
    const char *heading, *key;
    double factor;
    int digits;
} column;

static json_t *format_cell(const json_t *row, const column *own)
{
    json_t *value = json_object_get(row, own->key);
    if (json_is_string(value))
        return json_incref(value);
    if (!json_is_number(value))
        return json_string(strcmp(own->key, "median_ms") == 0 ? json_string_value(json_object_get(row, "status"))
                                                              : "-");
    const double number = own->factor * json_number_value(value);
    return own->digits < 0 ? json_sprintf("%.0e", number) : json_sprintf("%.*f", own->digits, number);
}

ptk_status print_rows(const context *c, const json_t *rows, const char *part)
{
    static const column COLUMNS[] = {
        {"", .key = "name"},
        {"size", .key = "size"},
        {"kernels", .key = "kernels"},
        {"ms", "median_ms", 1, 3},
        {"+-", "error_ms", 1, 3},
        {"events/s", "events_per_s", 1, 1},
        {"bus GB/s", "bus_gb_per_s", 1, 2},
        {"calls", "calls", 1, 0},
        {"roof", .key = "roof"},
        {"% of it", "roof_share", 100, 0},
        {"error", "error", 1, -1},
    };
    size_t r;
    json_t *row, *chosen = json_array(), *used = json_object();
    json_array_foreach (rows, r, row) {
        if (strcmp(json_string_value(json_object_get(row, "part")), part) != 0)
            continue;
        json_array_append(chosen, row);
        json_object_update(used, row);
        if (c->json)
            print_json_line(row);
    }
    json_t *table = json_array();
    for (size_t line = 0; line <= json_array_size(chosen); line++) {
        json_t *cells = json_array();
        for (const column *own = COLUMNS; own < COLUMNS + PTK_COUNT(COLUMNS); own++)
            if (json_object_get(used, own->key) || strcmp(own->key, "median_ms") == 0)
                ptk_json_append(&cells, line ? format_cell(json_array_get(chosen, line - 1), own)
                                             : json_string(*own->heading ? own->heading : part));
        ptk_json_append(&table, cells);
    }
    const bool is_shown = !c->json && json_array_size(chosen) > 0;
    json_decref(chosen);
    json_decref(used);
    if (is_shown)
        return print_table("", table);
    json_decref(table);
    return PTK_OK;
}
