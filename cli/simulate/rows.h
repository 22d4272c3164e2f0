/* Results as an array of objects with the same keys, and the CSV and plots that are made of them. */
#pragma once

#include "cli/simulate/sweep.h"
#include "cli/table.h"
#include "report/plot.h"

#define PREDICTION "A prediction by simulation, not a measurement"

typedef struct curves {
    const char *title;
    const char *x_key, *y_key;
    axis x, y;
    double y_factor;          /* 0 for 1 */
    const sweep_plan *sweep;  /* its other keys tell the curves apart */
    const series *references; /* optional; they are in every picture */
    int reference_count;
} curves;

/* As many figures as it takes. If x is no number, each row is a dot. */
ptk_status put_curves(ptk_byte_buffer *out, const json_t *rows, const curves *wanted);

typedef struct destination {
    const char *folder; /* NULL for none */
    bool force;
} destination;

#define DESTINATION_OPTIONS(to)                                                                \
    {"--out", "DIR", "the folder for predictions.csv and report.html", .text = &(to)->folder}, \
    {                                                                                          \
        "--force", NULL, "replace the outputs", .flag = &(to)->force                           \
    }

/* Before the work. */
ptk_status prepare_destination(const destination *to);
ptk_status write_destination(const destination *to, const json_t *rows, const ptk_byte_buffer *page);
