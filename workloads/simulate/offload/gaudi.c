/* Gaudi's files, in the dialects of GaudiHive and of key4hep. */
#include "simulate/offload/files.h"

#include "base/memory.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

static bool has_value(const ptk_digraph *graph, int node, const char *attribute, const char *value)
{
    const char *own = ptk_digraph_get(graph, node, attribute);
    return own && strcasecmp(own, value) == 0;
}

static bool has_type(const ptk_digraph *graph, int node, const char *type)
{
    return has_value(graph, node, "type", type) || has_value(graph, node, "_type", type);
}

static bool is_set(const ptk_digraph *graph, int node, const char *flag)
{
    return has_value(graph, node, flag, "true") || has_value(graph, node, flag, "1");
}

static bool is_hub(const ptk_digraph *graph, int node)
{
    return has_type(graph, node, "DecisionHub") || has_type(graph, node, "AthSequencer") ||
           has_type(graph, node, "GaudiSequencer") || has_type(graph, node, "ProcessPhase") ||
           has_value(graph, node, "class", "DecisionHub");
}

static const char *name_of(const ptk_digraph *graph, int node)
{
    const char *name = ptk_digraph_get(graph, node, "node_id");
    return name ? name : ptk_digraph_id(graph, node);
}

ptk_status ptk_take_gaudi_data_flow(ptk_workflow *workflow, const ptk_digraph *graph)
{
    for (int node = 0, v; node < ptk_digraph_size(graph); node++) {
        if (is_hub(graph, node))
            return ptk_fail(PTK_ERR_INPUT, "%s is a hub, so this is a control flow and not a data flow",
                            name_of(graph, node));
        const bool is_object = has_type(graph, node, "DataObject");
        PTK_TRY(
            ptk_workflow_add(workflow, is_object ? PTK_VERTEX_OBJECT : PTK_VERTEX_ALGORITHM, name_of(graph, node), &v));
        ptk_vertex *vertex = &workflow->vertices[v];
        const json_t *time = json_object_get(json_array_get(graph->nodes, (size_t)node), "runtime_average_s");
        vertex->has_time = !is_object && json_string_length(time) > 0;
        if (vertex->has_time)
            PTK_TRY(ptk_read_seconds(time, vertex->name, &vertex->seconds));
    }
    for (size_t a = 0; a < graph->arrows.count; a++) {
        const ptk_arrow arrow = graph->arrows.list[a];
        const ptk_vertex *from = &workflow->vertices[arrow.from], *to = &workflow->vertices[arrow.to];
        if (from->kind == PTK_VERTEX_OBJECT && to->kind == PTK_VERTEX_OBJECT)
            return ptk_fail(PTK_ERR_INPUT, "an edge joins two data objects, %s and %s", from->name, to->name);
        PTK_TRY(ptk_add_arrow(&workflow->data, arrow.from, arrow.to));
    }
    return PTK_OK;
}

/* GaudiHive's control flow says Class/Name. */
static const char *without_class(const char *name)
{
    const char *slash = strchr(name, '/');
    return slash ? slash + 1 : name;
}

static ptk_status add_hub(ptk_workflow *w, const ptk_digraph *graph, int node, int *v)
{
    PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_HUB, without_class(name_of(graph, node)), v));
    ptk_vertex *hub = &w->vertices[*v];
    hub->is_or = is_set(graph, node, "modeOR") || is_set(graph, node, "ModeOR");
    hub->is_sequential = is_set(graph, node, "sequential");
    hub->inverts = is_set(graph, node, "invert");
    hub->always_passes = is_set(graph, node, "ignoreFilterPassed");
    hub->short_circuits = !hub->always_passes && (is_set(graph, node, "shortCircuit") || is_set(graph, node, "Lazy"));
    return PTK_OK;
}

static ptk_status find_or_add_algorithm(ptk_workflow *w, const char *name, int *v)
{
    *v = ptk_workflow_find(w, name);
    *v = *v >= 0 ? *v : ptk_workflow_find(w, without_class(name));
    return *v >= 0 ? PTK_OK : ptk_workflow_add(w, PTK_VERTEX_ALGORITHM, without_class(name), v);
}

/* `vertex_of` has room for the graph's nodes. */
static ptk_status add_control(ptk_workflow *w, const ptk_digraph *graph, int *vertex_of)
{
    for (int node = 0; node < ptk_digraph_size(graph); node++) {
        if (has_type(graph, node, "DataObject"))
            return ptk_fail(PTK_ERR_INPUT, "%s is a data object, so this is a data flow and not a control flow",
                            name_of(graph, node));
        PTK_TRY(is_hub(graph, node) ? add_hub(w, graph, node, &vertex_of[node])
                                    : find_or_add_algorithm(w, name_of(graph, node), &vertex_of[node]));
    }
    for (size_t a = 0; a < graph->arrows.count; a++) {
        const ptk_arrow arrow = graph->arrows.list[a];
        if (!is_hub(graph, arrow.from))
            return ptk_fail(PTK_ERR_INPUT, "%s has children, but its type is not that of a hub",
                            name_of(graph, arrow.from));
        PTK_TRY(ptk_add_arrow(&w->control, vertex_of[arrow.from], vertex_of[arrow.to]));
    }
    return ptk_workflow_connect(w);
}

/* Lists the hub and all below it, and returns how many. `marks` are left with `mark`. */
static int list_below(const ptk_workflow *w, int hub, int *below, int *marks, int mark)
{
    int count = 1;
    below[0] = hub;
    for (int done = 0; done < count; done++) {
        PTK_EACH_NEIGHBOUR (child, w->children, below[done]) {
            if (marks[*child] != mark)
                below[count++] = *child;
            marks[*child] = mark;
        }
    }
    return count;
}

static ptk_status choose_root(ptk_workflow *w, const char *name, int *below, int *marks)
{
    for (int v = 0, most = 0; v < w->count; v++) {
        const ptk_vertex *hub = &w->vertices[v];
        const bool is_named = name && (strcmp(hub->name, name) == 0 || strcmp(hub->name, without_class(name)) == 0);
        if (hub->kind != PTK_VERTEX_HUB || (name ? !is_named : ptk_count_neighbours(w->parents, v) > 0))
            continue;
        const int count = list_below(w, v, below, marks, v + 1);
        w->root = count > most ? v : w->root;
        most = count > most ? count : most;
        w->has_root = true;
    }
    return w->has_root ? PTK_OK
                       : ptk_fail(PTK_ERR_INPUT, "it has no hub%s%s", name ? " called " : "", name ? name : "");
}

static ptk_status root_control(ptk_workflow *w, const char *name, int *below, int *marks)
{
    enum { UNDER_ROOT = -1 };
    PTK_TRY(choose_root(w, name, below, marks));
    list_below(w, w->root, below, marks, UNDER_ROOT);
    int outside = 0, example = 0;
    for (int v = 0; v < w->count; v++) {
        if (w->vertices[v].kind != PTK_VERTEX_ALGORITHM)
            continue;
        w->vertices[v].demand = marks[v] == UNDER_ROOT ? PTK_RUNS_WHEN_REACHED : PTK_RUNS_FOR_CONDITIONS;
        if (marks[v] != UNDER_ROOT && outside++ == 0)
            example = v;
    }
    if (outside > 0)
        ptk_workflow_note(w,
                          "algorithms outside the root %s count as conditions, and run only if needed: %d, such as %s",
                          w->vertices[w->root].name, outside, w->vertices[example].name);
    w->needs_one_producer = true;
    return PTK_OK;
}

ptk_status ptk_take_gaudi_control_flow(ptk_workflow *workflow, const ptk_digraph *graph, const char *root)
{
    const int most = workflow->count + ptk_digraph_size(graph);
    int *scratch;
    PTK_TRY(PTK_ALLOCATE(scratch, 2 * most));
    ptk_status status = add_control(workflow, graph, scratch);
    if (status == PTK_OK)
        status = root_control(workflow, root, scratch, scratch + most);
    free(scratch);
    return status;
}

/* Gaudi also tries the name with a capital first letter. Returns the key. */
static const char *find_entry(const json_t *timing, char *name)
{
    void *entry = json_object_iter_at((json_t *)timing, name);
    const char first = name[0];
    name[0] = (char)toupper((unsigned char)first);
    entry = entry ? entry : json_object_iter_at((json_t *)timing, name);
    name[0] = first;
    return json_object_iter_key(entry);
}

static ptk_status assign_times(ptk_workflow *w, const json_t *timing, json_t *unmatched)
{
    for (ptk_vertex *vertex = w->vertices; vertex < w->vertices + w->count; vertex++) {
        const char *key = vertex->kind == PTK_VERTEX_ALGORITHM ? find_entry(timing, vertex->name) : NULL;
        if (!key)
            continue;
        PTK_TRY(ptk_read_seconds(json_object_get(timing, key), key, &vertex->seconds));
        vertex->has_time = true;
        vertex->event_count = 0;
        json_object_del(unmatched, key);
    }
    ptk_note_unmatched(w, (int)json_object_size(unmatched), json_object_iter_key(json_object_iter(unmatched)),
                       "their times are left out");
    return PTK_OK;
}

ptk_status ptk_take_gaudi_timing(ptk_workflow *workflow, const json_t *timing)
{
    json_t *unmatched = json_copy((json_t *)timing);
    const ptk_status status =
        unmatched ? assign_times(workflow, timing, unmatched) : ptk_fail(PTK_ERR_MEMORY, "cannot copy the times");
    json_decref(unmatched);
    return status;
}
