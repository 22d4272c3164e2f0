/* Runs a command at every combination of some options' values, and gathers a table. */
#pragma once

#include "cli/context.h"
#include "cli/table.h"

#define SWEEP_OPTION(list)                                                                                          \
    {                                                                                                               \
        "--sweep", "KEY=VALUES...", "options to vary, such as threads=4,8 or speedup=1:64:x2 or fraction=0:1:0.25", \
            .words = (list)                                                                                         \
    }

typedef struct sweep_plan {
    int count;
    column_key options[MAX_WORDS], keys[MAX_WORDS]; /* the second as in a row */
    json_t *values[MAX_WORDS];                      /* arrays of strings */
} sweep_plan;

/* Checks every value against `table`, whose targets it overwrites. Release the plan also if this fails. */
ptk_status plan_sweep(const context *c, const word_list *words, const option *table, sweep_plan *out);
bool is_swept(const sweep_plan *plan, const char *name);
/* For an option whose key the results have for something else. */
void rename_swept(sweep_plan *plan, const char *name, const char *key);
void release_sweep(sweep_plan *plan);
int64_t count_points(const sweep_plan *plan);
/* Sets the targets of the table to a point's values, the first key varying fastest. *row is a new object of them. */
ptk_status enter_point(const context *c, const sweep_plan *plan, const option *table, int64_t number, json_t **row);
/* Reads a list or a range into a new array of strings. */
ptk_status expand_values(const char *text, json_t **out);
