#include "cli/simulate/sweep.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_POINTS = 10000 };

/* FIRST:LAST:STEP or FIRST:LAST:xFACTOR */
static bool parse_range(const char *text, double *first, double *last, double *step, bool *multiplies)
{
    char *end;
    *first = strtod(text, &end);
    if (end == text || *end != ':')
        return false;
    *last = strtod(end + 1, &end);
    if (*end != ':')
        return false;
    *multiplies = end[1] == 'x';
    *step = strtod(end + 1 + *multiplies, &end);
    return !*end;
}

static ptk_status expand_item(const char *text, json_t **values)
{
    double first, last, step;
    bool multiplies;
    if (!parse_range(text, &first, &last, &step, &multiplies)) {
        ptk_json_append(values, ptk_json_name(text));
        return PTK_OK;
    }
    const double steps = multiplies ? log(last / first) / log(step) : (last - first) / step;
    if (!(steps >= 0 && steps < MAX_POINTS && step > multiplies))
        return ptk_fail(PTK_ERR_ARGUMENT, "the range '%s' does not rise to its end in fewer than %d steps", text,
                        MAX_POINTS);
    for (int s = 0; s <= (int)(steps + 1e-9); s++)
        ptk_json_append(values, json_sprintf("%.12g", multiplies ? first * pow(step, s) : first + s * step));
    return PTK_OK;
}

ptk_status expand_values(const char *text, json_t **out)
{
    char *copy = strdup(text);
    ptk_status status = PTK_OK;
    *out = json_array();
    for (char *rest = copy; status == PTK_OK && rest;)
        status = expand_item(strsep(&rest, ","), out);
    free(copy);
    return status == PTK_OK && json_array_size(*out) == 0 ? ptk_fail(PTK_ERR_MEMORY, "cannot list the values") : status;
}

static void replace_all(char *text, char from, char to)
{
    while ((text = strchr(text, from)))
        *text = to;
}

static ptk_status set_option(const context *c, const option *table, const char *name, const json_t *value)
{
    const command_line line = {.name = c->name, .tables = {table}, .is_quiet = true};
    const ptk_status status =
        parse_command_line(&line, 2, (char *[]){(char *)name, (char *)json_string_value(value)}, &(bool){false});
    return status == PTK_OK ? PTK_OK : ptk_fail_within(status, "--sweep");
}

bool is_swept(const sweep_plan *plan, const char *name)
{
    for (int a = 0; a < plan->count; a++)
        if (strcmp(plan->options[a], name) == 0)
            return true;
    return false;
}

void rename_swept(sweep_plan *plan, const char *name, const char *key)
{
    for (int a = 0; a < plan->count; a++)
        if (strcmp(plan->options[a], name) == 0)
            snprintf(plan->keys[a], sizeof plan->keys[a], "%s", key);
}

static bool takes_no_value(const option *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->flag || is_help(name);
}

static ptk_status add_axis(const context *c, const char *word, const option *table, sweep_plan *plan)
{
    const char *equals = strchr(word, '=');
    if (!equals)
        return ptk_fail(PTK_ERR_ARGUMENT, "--sweep: '%s' is not KEY=VALUES, such as seed=1,2,3", word);
    char *key = plan->keys[plan->count], *name = plan->options[plan->count];
    snprintf(key, sizeof(column_key), "%.*s", (int)(equals - word), word);
    snprintf(name, sizeof(column_key), "--%.*s", (int)(equals - word), word);
    replace_all(key, '-', '_');
    replace_all(name, '_', '-');
    if (is_swept(plan, name))
        return ptk_fail(PTK_ERR_ARGUMENT, "--sweep has %s twice", key);
    if (takes_no_value(table, name))
        return ptk_fail(PTK_ERR_ARGUMENT, "--sweep cannot vary %s, which takes no value", name);
    json_t **values = &plan->values[plan->count++];
    PTK_TRY(expand_values(equals + 1, values));
    if (json_array_size(*values) > MAX_POINTS || count_points(plan) > MAX_POINTS)
        return ptk_fail(PTK_ERR_ARGUMENT, "--sweep has more than %d points", MAX_POINTS);
    for (size_t v = 0; v < json_array_size(*values); v++)
        PTK_TRY(set_option(c, table, name, json_array_get(*values, v)));
    return PTK_OK;
}

ptk_status plan_sweep(const context *c, const word_list *words, const option *table, sweep_plan *out)
{
    *out = (sweep_plan){0};
    for (int w = 0; w < words->count; w++)
        PTK_TRY(add_axis(c, words->words[w], table, out));
    return PTK_OK;
}

void release_sweep(sweep_plan *plan)
{
    for (int a = 0; a < plan->count; a++)
        json_decref(plan->values[a]);
}

int64_t count_points(const sweep_plan *plan)
{
    int64_t points = 1;
    for (int a = 0; a < plan->count; a++)
        points *= (int64_t)json_array_size(plan->values[a]);
    return points;
}

ptk_status enter_point(const context *c, const sweep_plan *plan, const option *table, int64_t number, json_t **row)
{
    size_t rest = (size_t)number;
    *row = json_pack("{s:s}", "result", "prediction");
    for (int a = 0; a < plan->count; rest /= json_array_size(plan->values[a++])) {
        const json_t *value = json_array_get(plan->values[a], rest % json_array_size(plan->values[a]));
        PTK_TRY(set_option(c, table, plan->options[a], value));
        ptk_json_put(row, plan->keys[a], json_from_text(json_string_value(value)));
    }
    return PTK_OK;
}
