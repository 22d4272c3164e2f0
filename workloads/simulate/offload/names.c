#include "simulate/offload/names.h"

#include "base/memory.h"
#include "base/spelling.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

typedef struct assignment {
    const char *expected; /* NULL if entries have no value */
    double least, most;
    bool is_whole;
    void (*apply)(void *target, int vertex, double value);
    void *target;
} assignment;

static ptk_status cut_off_value(char *entry, const assignment *a, double *value)
{
    char *equals = strrchr(entry, '='), *end = NULL;
    *value = equals ? strtod(equals + 1, &end) : NAN;
    if (!(*value >= a->least && *value <= a->most) || end == equals + 1 || *end ||
        (a->is_whole && *value != floor(*value)))
        return ptk_fail(PTK_ERR_ARGUMENT, "'%s' is not NAME=%s", entry, a->expected);
    *equals = 0;
    return PTK_OK;
}

static ptk_status apply_entry(const ptk_workflow *w, char *entry, const assignment *a)
{
    double value = 0;
    if (a->expected)
        PTK_TRY(cut_off_value(entry, a, &value));
    ptk_spelling spelling = {.typed = entry};
    bool has_matched = false;
    for (int v = 0; v < w->count; v++) {
        const char *name = w->vertices[v].name;
        if (!ptk_is_algorithm(&w->vertices[v]))
            continue;
        if (strcmp(entry, name) == 0 || fnmatch(entry, name, 0) == 0) {
            a->apply(a->target, v, value);
            has_matched = true;
        } else if (!has_matched) {
            ptk_spelling_consider(&spelling, name);
        }
    }
    if (!has_matched && spelling.best)
        return ptk_fail(PTK_ERR_ARGUMENT, "no algorithm matches '%s'. Did you mean %s?", entry, spelling.best);
    return has_matched ? PTK_OK : ptk_fail(PTK_ERR_ARGUMENT, "no algorithm matches '%s'", entry);
}

static ptk_status apply_list(const ptk_workflow *w, const char *list, const assignment *a)
{
    char *copy;
    ptk_status status = ptk_format(&copy, "%s", list);
    for (char *rest = copy; status == PTK_OK && rest;)
        status = apply_entry(w, strsep(&rest, ","), a);
    free(copy);
    return status;
}

static void mark(void *matches, int vertex, double value)
{
    (void)value;
    ((bool *)matches)[vertex] = true;
}

ptk_status ptk_mark_algorithms(const ptk_workflow *workflow, const char *list, bool *matches)
{
    return apply_list(workflow, list, &(assignment){.apply = mark, .target = matches});
}

static void limit(void *vertices, int vertex, double value)
{
    ptk_vertex *own = (ptk_vertex *)vertices + vertex;
    own->instances = (int)value;
    own->is_exclusive = false;
}

ptk_status ptk_limit_instances(ptk_workflow *workflow, const char *list)
{
    const assignment a = {
        "COUNT, with a whole number up to a million, or 0 for no limit", 0, 1e6, true, limit, workflow->vertices};
    return apply_list(workflow, list, &a);
}

static void set_pass_rate(void *vertices, int vertex, double value)
{
    ((ptk_vertex *)vertices)[vertex].pass_rate = value;
}

ptk_status ptk_set_pass_rates(ptk_workflow *workflow, const char *list)
{
    const assignment a = {"SHARE, with a share from 0 to 1", 0, 1, false, set_pass_rate, workflow->vertices};
    return apply_list(workflow, list, &a);
}
