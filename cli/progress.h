/* Progress on standard error: a bar on a terminal, and an occasional plain line elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct progress {
    const char *unit;
    int64_t total, events_per_unit;
    bool on_terminal, bar_is_drawn;
    int64_t first, done;
    double started, shown; /* seconds */
    double loss_sum;       /* since it was last shown */
    int64_t loss_count;
} progress;

progress start_progress(const char *unit, int64_t total, int64_t events_per_unit);
/* After each unit. `loss` is NaN if there is none. */
void update_progress(progress *p, int64_t done, double loss);
/* Makes room for other output. */
void clear_progress(progress *p);
