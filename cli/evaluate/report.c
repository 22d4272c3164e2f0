#include "cli/evaluate/report.h"

#include "cli/evaluate/chart.h"

static void add_warnings_of(json_t **warnings, const json_t *result)
{
    const char *source = text_in(result, "source");
    const double non_finite = number_in(json_object_get(result, "non_finite_particles"), "pred");
    if (number_in(result, "events") == 0) {
        ptk_json_append(warnings, json_sprintf("%s has no events.", source));
        return;
    }
    if (flag_in(result, "has_other_datasets"))
        ptk_json_append(warnings, json_sprintf("%s pools the predictions for several datasets.", source));
    if (!flag_in(result, "has_elements"))
        ptk_json_append(warnings, json_sprintf("%s has the generator's particles, which stand for the targets too. It "
                                               "has no elements, and so no confusion matrix.",
                                               source));
    if (!flag_in(result, "has_baseline"))
        ptk_json_append(warnings, json_sprintf("The events of %s have no rule-based baseline.", source));
    if (number_in(json_object_get(result, "particles"), "target") == 0)
        ptk_json_append(warnings, json_sprintf("The events of %s have no target particles.", source));
    if (number_in(json_object_get(result, "particles"), "pred") == 0)
        ptk_json_append(warnings, json_sprintf("%s predicts no particle at all.", source));
    if (non_finite > 0)
        ptk_json_append(warnings, json_sprintf("%.0f particles of %s have NaN or infinity in their momentum. They are "
                                               "left out of jets and matches, and their events out of MET.",
                                               non_finite, source));
}

json_t *list_warnings(const json_t *results, bool same_events)
{
    json_t *warnings = json_array();
    if (!same_events)
        ptk_json_append(&warnings, json_string("These results come from different events, so they do not compare the "
                                               "models alone. Each has its own baseline. To join the files of one "
                                               "sample, name their folder."));
    for (size_t r = 0; r < json_array_size(results); r++)
        add_warnings_of(&warnings, json_array_get(results, r));
    return warnings;
}

static json_t *list_sources(const json_t *results)
{
    json_t *rows = json_pack("[[s, s, s, s]]", "Label", "Source", "Step", "Events");
    for (size_t r = 0; r < json_array_size(results); r++) {
        const json_t *own = json_array_get(results, r);
        const double step = number_in(own, "step");
        char note[NAME_SIZE];
        note_events(own, note);
        ptk_json_append(&rows,
                        json_pack("[s, s+, o, o]", text_in(own, "label"), text_in(own, "source"),
                                  json_object_get(own, "int8") ? ", in int8" : "",
                                  isnan(step) ? json_string("-") : json_sprintf("%.0f", step), ptk_json_name(note)));
    }
    return rows;
}

void begin_report(ptk_byte_buffer *out, const char *title, const json_t *report)
{
    const json_t *results = json_object_get(report, "results"), *runs = json_object_get(report, "training");
    const json_t *warnings = json_object_get(report, "warnings");
    begin_page(out, title);
    if (has_toy_data(results))
        put_warning(out,
                    "Toy data: these events come from Partikern's own simple generator, not from a simulation of a "
                    "real detector. They are for trying things, and say nothing of how a model does there.");
    else if (has_toy_data(runs))
        put_warning(out, "A run below was trained on toy data, and is of no use on real events.");
    for (size_t w = 0; w < json_array_size(warnings); w++)
        put_warning(out, json_string_value(json_array_get(warnings, w)));
}

void end_report(ptk_byte_buffer *out, const json_t *report)
{
    const json_t *runs = json_object_get(report, "training");
    if (json_array_size(runs) > 0)
        put_training(out, runs, json_object_get(report, "workload") ? text_in(report, "workload") : "mlpf");
    begin_section(out, "About",
                  "Made by Partikern " PTK_VERSION ". The figures behind the plots are in report.json and report.csv.");
    end_page(out);
}

void render_page(ptk_byte_buffer *out, const json_t *report)
{
    const json_t *results = json_object_get(report, "results");
    subjects all;
    list_subjects(report, &all);
    begin_report(out, "Particle flow: physics validation", report);
    if (all.count > 0) {
        put_table(out, list_sources(results));
        put_summary_table(out, &all);
        put_physics(out, &all);
        put_event_display(out, &all);
    }
    end_report(out, report);
}
