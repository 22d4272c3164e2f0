/* Several results side by side. The first is the baseline. */
#pragma once

#include "cli/bench/figures.h"
#include "cli/compare/result.h"
#include "cli/options.h"

typedef enum line_part { WORKLOADS, COLLECTIVES, OPERATORS, PARTS } line_part;

/* A row of the results. The rows of one pass of one operator in one model are added up, by their calls in a step. */
typedef struct line {
    line_part part;
    char title[160], model[48];
    measurement ms[MAX_WORDS];     /* by result; 0 where it has no time */
    const char *status[MAX_WORDS]; /* NULL where it has no such row */
} line;

typedef struct comparison {
    result results[MAX_WORDS];
    int count;
    line *lines;
    size_t line_count, line_capacity;
    json_t *warnings;
    bool is_other_work; /* some results did not time the same things */
} comparison;

/* Start from all zeros, and release it also if this fails. */
ptk_status load_comparison(comparison *c, const word_list *paths);
void release_comparison(comparison *c);
/* How many times faster than the baseline; NaN unless both have a time. */
measurement speed_up(const line *own, int number);
/* Whether a line has fallen behind the baseline by more than `percent`, beyond twice its error, or has no time left.
 * Operators that take less than a twentieth of their model's step are too noisy to count. */
bool has_regressed(const comparison *c, const line *own, int number, double percent);

/* As rows of strings, with a heading. */
json_t *tabulate_lines(const comparison *c, line_part part);
json_t *tabulate_runs(const comparison *c);
extern const char *const part_names[PARTS];
