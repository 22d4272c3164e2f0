/* What the parts of the page share: reading the report's JSON, naming its lines, and gathering a plot's points. */
#pragma once

#include "io/json.h"
#include "report/page.h"
#include "report/plot.h"

#include <math.h>

static inline const char *text_in(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static inline double number_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static inline double number_in(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

static inline bool flag_in(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

/* The bins of one of a result's curves, or NULL. `particle` may be NULL. */
const json_t *find_bins(const json_t *result, const char *quantity, const char *of, const char *particle);

enum { MAX_SUBJECTS = 24, NAME_SIZE = 512 };

/* One list of particles of one result: what a line of a plot or of a table stands for. */
typedef struct subject {
    const json_t *result;
    const char *list; /* pred, cand, target, or for jets alone pred_nopu */
    char name[NAME_SIZE];
    int look;
} subject;

typedef struct subjects {
    int count;
    subject items[MAX_SUBJECTS];
    char note[NAME_SIZE]; /* on the events, for the head of each plot */
} subjects;

/* The models, the baseline and the target. The last two come once if all results have the same events. */
void list_subjects(const json_t *report, subjects *out);
bool is_target(const subject *own);
/* A model or the baseline, with all its particles. */
bool is_reconstruction(const subject *own);
/* Also for an array of runs. */
bool has_toy_data(const json_t *results);
/* What a plot of that result alone should say of its events. */
void note_events(const json_t *result, char note[NAME_SIZE]);

/* A plot that owns its series. Start with `plot` alone. A lack of memory sticks until it is drawn. */
typedef struct chart {
    plot plot;
    series *series;
    size_t capacity, point_capacity;
    ptk_status status;
} chart;

/* Copies `name`, which may be NULL. */
void add_series(chart *own, const char *name, series_style style, int look);
/* To the last series. */
void add_point(chart *own, point added);
/* Draws it as a figure of the page, and releases it. */
void put_chart(ptk_byte_buffer *out, chart *own);

/* The parts of the page. */
void put_summary_table(ptk_byte_buffer *out, const subjects *all);
void put_physics(ptk_byte_buffer *out, const subjects *all);
void put_event_display(ptk_byte_buffer *out, const subjects *all);
void put_training(ptk_byte_buffer *out, const json_t *runs, const char *workload);
