#include "cli/table.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

json_t *show_value(const json_t *value, double factor)
{
    const double number = json_number_value(value) * (factor ? factor : 1);
    if (json_is_integer(value) && !factor)
        return json_sprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (json_is_number(value))
        return json_sprintf(fabs(number) >= 1e4 && fabs(number) < 1e9 ? "%.0f" : "%.4g", number);
    if (json_is_boolean(value))
        return json_string(json_is_true(value) ? "yes" : "no");
    return json_is_string(value) ? json_incref((json_t *)value) : json_string("-");
}

static bool is_among(const column_key *leading, int leading_count, const char *key)
{
    for (int a = 0; a < leading_count; a++)
        if (strcmp(leading[a], key) == 0)
            return true;
    return false;
}

/* The headings, if `row` is NULL. */
static json_t *list_cells(const json_t *row, const column_key *leading, int leading_count, const column *columns)
{
    json_t *cells = json_array();
    for (int a = 0; a < leading_count; a++)
        ptk_json_append(&cells, row ? show_value(json_object_get(row, leading[a]), 0) : json_string(leading[a]));
    for (const column *own = columns; own->key; own++)
        if (!is_among(leading, leading_count, own->key))
            ptk_json_append(&cells,
                            row ? show_value(json_object_get(row, own->key), own->factor) : json_string(own->heading));
    return cells;
}

json_t *tabulate_rows(const json_t *rows, const column_key *leading, int leading_count, const column *columns)
{
    json_t *table = json_pack("[o]", list_cells(NULL, leading, leading_count, columns));
    for (size_t r = 0; r < json_array_size(rows); r++)
        ptk_json_append(&table, list_cells(json_array_get(rows, r), leading, leading_count, columns));
    return table;
}

json_t *tabulate_members(const json_t *object)
{
    json_t *table = json_pack("[[ss]]", "key", "value"), *value;
    const char *key;
    json_object_foreach ((json_t *)object, key, value)
        if (is_plain(value))
            ptk_json_append(&table, json_pack("[so]", key, show_value(value, 0)));
    return table;
}
