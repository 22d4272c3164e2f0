/* Objects of JSON as tables of strings, for print_table and for a page. */
#pragma once

#include "io/json.h"

#include <stdbool.h>

typedef struct column {
    const char *key, *heading;
    double factor; /* on a number; 0 for 1 */
} column;

typedef char column_key[32];

/* A new string: four digits of a number, and "-" for nothing. */
json_t *show_value(const json_t *value, double factor);
/* A row for each object of the array. The `leading` keys come first, as their own headings. The columns end with a NULL
 * key. */
json_t *tabulate_rows(const json_t *rows, const column_key *leading, int leading_count, const column *columns);
/* Of one object, all members that are not arrays or objects. */
json_t *tabulate_members(const json_t *object);

static inline bool is_plain(const json_t *value)
{
    return !json_is_array(value) && !json_is_object(value);
}
