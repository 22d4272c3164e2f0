/* The training curves. */
#include "base/arithmetic.h"
#include "base/memory.h"
#include "cli/evaluate/chart.h"

#include <stdio.h>
#include <string.h>

/* Past this, lines could not be told apart, and the page would grow without a bound. The JSON has them all. */
enum { MAX_LINES = 24 };
#define CUT_NOTE "24 curves at most; report.json has all"

/* The curves whose name is `prefix`, something, and `suffix`. */
typedef struct family {
    const char *prefix, *suffix, *legend;
    series_style style;
} family;

typedef struct training_plot {
    const char *workload, *title; /* the first is NULL for all */
    axis y;
    family families[4];
} training_plot;

static const training_plot PLOTS[] = {
    {NULL,
     "Loss",
     {"Loss", .is_log = true},
     {{"val_loss", NULL, "validation", LINE_WITH_MARKERS},
      {"val_groups/", "", "validation ", LINE_WITH_MARKERS},
      {"loss", NULL, "training", LINE},
      {"loss/", "", "training ", LINE}}},
    {NULL, "Learning rate", {"Learning rate", .has_zero = true}, {{"lr", NULL, "rate", LINE}}},
    {"mlpf",
     "Jet response in validation",
     {.label = "Median response"},
     {{"val_jets/", "/med", "", LINE_WITH_MARKERS}}},
    {"mlpf",
     "Jet IQR in validation",
     {"Response IQR", .has_zero = true},
     {{"val_jets/", "/iqr", "", LINE_WITH_MARKERS}}},
    {"mlpf",
     "Matched jets in validation",
     {.label = "Matched fraction"},
     {{"val_jets/", "/match_frac", "", LINE_WITH_MARKERS}}},
    {"jedinet",
     "Accuracy in validation",
     {.label = "Accuracy"},
     {{"val_accuracy", NULL, "validation", LINE_WITH_MARKERS}}},
};

/* The length of the something, or -1. A family without a suffix is one curve. */
static int match(const family *own, const char *name)
{
    if (!own->suffix)
        return strcmp(name, own->prefix) == 0 ? 0 : -1;
    const size_t length = strlen(name), before = strlen(own->prefix), after = strlen(own->suffix);
    const bool fits = length >= before + after && strncmp(name, own->prefix, before) == 0 &&
                      strcmp(name + length - after, own->suffix) == 0;
    return fits ? (int)(length - before - after) : -1;
}

/* The log has upstream's 0 for a median or a range without jets, which is no measurement. */
static bool lacks_jets(const json_t *curves, const family *own, const char *name, size_t index)
{
    if (strcmp(own->prefix, "val_jets/") != 0 || strcmp(own->suffix, "/match_frac") == 0)
        return false;
    char sibling[NAME_SIZE];
    snprintf(sibling, sizeof sibling, "%.*s/match_frac", (int)(strlen(name) - strlen(own->suffix)), name);
    return number_of(json_array_get(json_array_get(json_object_get(curves, sibling), index), 1)) == 0;
}

static void add_family(chart *c, const json_t *run, const family *own, bool names_run)
{
    const char *name;
    json_t *curves = json_object_get(run, "curves"), *points;
    json_object_foreach (curves, name, points) {
        const int length = match(own, name);
        if (length < 0 || c->plot.count == MAX_LINES)
            continue;
        char *legend;
        if ((c->status = ptk_format(&legend, "%s%s%s%.*s", names_run ? text_in(run, "label") : "",
                                    names_run ? ": " : "", own->legend, length, name + strlen(own->prefix))) != PTK_OK)
            return;
        add_series(c, legend, json_array_size(points) > 50 ? LINE : own->style, (int)c->plot.count);
        free(legend);
        for (size_t p = 0; p < json_array_size(points); p++) {
            const json_t *pair = json_array_get(points, p);
            add_point(c, point_at(number_of(json_array_get(pair, 0)),
                                  lacks_jets(curves, own, name, p) ? NAN : number_of(json_array_get(pair, 1))));
        }
    }
}

void put_training(ptk_byte_buffer *out, const json_t *runs, const char *workload)
{
#define INTRODUCTION "As far as each run has got. A long curve shows means over stretches of steps."
    begin_section(out, "Training",
                  strcmp(workload, "mlpf") == 0 ? INTRODUCTION " Jets are matched to the target's." : INTRODUCTION);
    for (const training_plot *own = PLOTS; own < PLOTS + PTK_COUNT(PLOTS); own++) {
        if (own->workload && strcmp(own->workload, workload) != 0)
            continue;
        chart c = {.plot = {.title = own->title,
                            .note = has_toy_data(runs) ? "Training on TOY DATA" : NULL,
                            .x = {"Step", .has_zero = true},
                            .y = own->y,
                            .if_empty = "Nothing logged yet"}};
        for (size_t r = 0; r < json_array_size(runs); r++)
            for (int f = 0; f < PTK_COUNT(own->families) && own->families[f].prefix; f++)
                add_family(&c, json_array_get(runs, r), &own->families[f], json_array_size(runs) > 1);
        if (c.plot.count == MAX_LINES)
            c.plot.note = has_toy_data(runs) ? "Training on TOY DATA; " CUT_NOTE : CUT_NOTE;
        put_chart(out, &c);
    }
}
