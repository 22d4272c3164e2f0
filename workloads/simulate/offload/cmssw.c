/* CMS's files: a process with the times of single events, and the output of DependencyGraph and FastTimerService. */
#include "simulate/offload/files.h"

#include "base/memory.h"

#include <string.h>

static const char *string_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

/* It may be absent. */
static ptk_status expect_array(const json_t *value, const char *what, const char *owner)
{
    return !value || json_is_array(value) ? PTK_OK
                                          : ptk_fail(PTK_ERR_INPUT, "expected an array for the %s of %s", what, owner);
}

static ptk_status read_event_times(const json_t *times, ptk_vertex *module)
{
    PTK_TRY(expect_array(times, "eventTimes", module->name));
    module->event_count = (int)json_array_size(times);
    module->has_time = module->event_count > 0;
    PTK_TRY(PTK_ALLOCATE(module->event_seconds, module->event_count));
    for (int e = 0; e < module->event_count; e++) {
        PTK_TRY(ptk_read_seconds(json_array_get(times, (size_t)e), module->name, &module->event_seconds[e]));
        module->seconds += module->event_seconds[e];
    }
    module->seconds /= module->has_time ? module->event_count : 1;
    return PTK_OK;
}

static ptk_status read_thread_type(const char *type, ptk_vertex *module)
{
    module->instances = type && strcmp(type, "ThreadSafeBetweenModules") == 0;
    module->is_exclusive = type && strcmp(type, "ThreadUnsafe") == 0;
    if (type && !module->instances && !module->is_exclusive && strcmp(type, "ThreadSafeBetweenInstances") != 0)
        return ptk_fail(PTK_ERR_INPUT,
                        "the threadType of %s is '%s', expected ThreadSafeBetweenInstances, ThreadSafeBetweenModules "
                        "or ThreadUnsafe",
                        module->name, type);
    return PTK_OK;
}

static ptk_status add_modules(ptk_workflow *w, const json_t *modules, ptk_demand demand)
{
    for (size_t m = 0; m < json_array_size(modules); m++) {
        const json_t *module = json_array_get(modules, m);
        const char *label = string_at(module, "@label");
        int v;
        if (!label)
            return ptk_fail(PTK_ERR_INPUT, "a module has no @label");
        if (ptk_workflow_find(w, label) >= 0)
            return ptk_fail(PTK_ERR_INPUT, "two modules are called %s", label);
        PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_ALGORITHM, label, &v));
        w->vertices[v].demand = demand;
        PTK_TRY(read_event_times(json_object_get(module, "eventTimes"), &w->vertices[v]));
        PTK_TRY(read_thread_type(string_at(module, "threadType"), &w->vertices[v]));
    }
    return PTK_OK;
}

static ptk_status find_module(const ptk_workflow *w, const char *label, const char *user, int *v)
{
    *v = label ? ptk_workflow_find(w, label) : -1;
    return *v >= 0 ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "%s names '%s', which is no module", user, label ? label : "");
}

static ptk_status add_inputs(ptk_workflow *w, const json_t *modules)
{
    for (size_t m = 0; m < json_array_size(modules); m++) {
        const json_t *module = json_array_get(modules, m), *inputs = json_object_get(module, "toGet");
        const char *label = string_at(module, "@label");
        PTK_TRY(expect_array(inputs, "toGet", label));
        for (size_t i = 0; i < json_array_size(inputs); i++) {
            int producer;
            PTK_TRY(find_module(w, string_at(json_array_get(inputs, i), "label"), label, &producer));
            PTK_TRY(ptk_add_arrow(&w->data, producer, ptk_workflow_find(w, label)));
        }
    }
    return PTK_OK;
}

static ptk_status add_paths(ptk_workflow *w, json_t *paths)
{
    const char *name;
    json_t *labels;
    PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_HUB, "paths", &w->root));
    w->vertices[w->root].is_or = w->has_root = true;
    json_object_foreach (paths, name, labels) {
        int path, module;
        PTK_TRY(expect_array(labels, "modules", name));
        PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_HUB, name, &path));
        w->vertices[path].is_sequential = w->vertices[path].short_circuits = true;
        PTK_TRY(ptk_add_arrow(&w->control, w->root, path));
        for (size_t m = 0; m < json_array_size(labels); m++) {
            PTK_TRY(find_module(w, json_string_value(json_array_get(labels, m)), name, &module));
            PTK_TRY(ptk_add_arrow(&w->control, path, module));
        }
    }
    return PTK_OK;
}

ptk_status ptk_take_cms_process(ptk_workflow *workflow, const json_t *process)
{
    const json_t *producers = json_object_get(process, "producers"), *filters = json_object_get(process, "filters");
    json_t *paths = json_object_get(process, "paths");
    if (!json_is_array(producers) && !json_is_array(filters))
        return ptk_fail(PTK_ERR_INPUT, "it has no process with producers or filters. Is it a timing file?");
    PTK_TRY(expect_array(producers, "producers", "the process"));
    PTK_TRY(expect_array(filters, "filters", "the process"));
    if (paths && !json_is_object(paths))
        return ptk_fail(PTK_ERR_INPUT, "expected an object for the paths of the process");
    const bool has_paths = json_object_size(paths) > 0;
    PTK_TRY(add_modules(workflow, producers, has_paths ? PTK_RUNS_ON_DEMAND : PTK_RUNS_ALWAYS));
    PTK_TRY(add_modules(workflow, filters, has_paths ? PTK_RUNS_WHEN_REACHED : PTK_RUNS_ALWAYS));
    PTK_TRY(add_inputs(workflow, producers));
    PTK_TRY(add_inputs(workflow, filters));
    return has_paths ? add_paths(workflow, paths) : PTK_OK;
}

/* Where CMSSW has removed a module, its number stands alone. */
static ptk_status add_graph(ptk_workflow *w, const ptk_digraph *graph, int *vertex_of)
{
    for (size_t a = 0; a < graph->arrows.count; a++)
        vertex_of[graph->arrows.list[a].from] = vertex_of[graph->arrows.list[a].to] = 1;
    for (int node = 0; node < ptk_digraph_size(graph); node++) {
        const char *label = ptk_digraph_get(graph, node, "label");
        if (label || vertex_of[node])
            PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_ALGORITHM, label ? label : ptk_digraph_id(graph, node),
                                     &vertex_of[node]));
    }
    for (size_t a = 0; a < graph->arrows.count; a++) /* each points to the producer */
        PTK_TRY(ptk_add_arrow(&w->data, vertex_of[graph->arrows.list[a].to], vertex_of[graph->arrows.list[a].from]));
    return PTK_OK;
}

ptk_status ptk_take_cmssw_graph(ptk_workflow *workflow, const ptk_digraph *graph)
{
    int *vertex_of;
    PTK_TRY(PTK_ALLOCATE(vertex_of, ptk_digraph_size(graph)));
    const ptk_status status = add_graph(workflow, graph, vertex_of);
    free(vertex_of);
    return status;
}

static ptk_status read_mean(const json_t *module, const char *label, double events, double *seconds)
{
    const json_t *milliseconds = json_object_get(module, "time_real");
    json_t *mean = json_is_number(milliseconds) ? json_real(json_number_value(milliseconds) / 1e3 / events) : NULL;
    const ptk_status status = ptk_read_seconds(mean, label, seconds);
    json_decref(mean);
    return status;
}

static ptk_status add_overhead(ptk_workflow *w, double seconds)
{
    int v;
    if (seconds > PTK_MAX_ALGORITHM_SECONDS)
        return ptk_fail(PTK_ERR_INPUT, "the entries without a module take %g s an event", seconds);
    PTK_TRY(ptk_workflow_add(w, PTK_VERTEX_ALGORITHM, "(overhead)", &v));
    w->vertices[v].seconds = seconds;
    w->vertices[v].is_overhead = true;
    return PTK_OK;
}

ptk_status ptk_take_fast_timer(ptk_workflow *workflow, const json_t *timing)
{
    const json_t *modules = json_object_get(timing, "modules");
    const double events = json_number_value(json_object_get(json_object_get(timing, "total"), "events"));
    if (!(events >= 1))
        return ptk_fail(PTK_ERR_INPUT, "total.events is missing, or less than 1");
    for (ptk_vertex *vertex = workflow->vertices; vertex < workflow->vertices + workflow->count; vertex++) {
        vertex->seconds = vertex->event_count = 0;
        vertex->has_time = false;
    }
    const char *example = NULL;
    double overhead = 0, seconds;
    int unmatched = 0;
    for (size_t m = 0; m < json_array_size(modules); m++) {
        const json_t *module = json_array_get(modules, m);
        const char *label = string_at(module, "label"), *type = string_at(module, "type");
        if (!label)
            return ptk_fail(PTK_ERR_INPUT, "a module has no label");
        if (type && strcmp(type, "idle") == 0) /* threads that had no work, which the simulation finds by itself */
            continue;
        PTK_TRY(read_mean(module, label, events, &seconds));
        const int v = ptk_workflow_find(workflow, label);
        *(v >= 0 ? &workflow->vertices[v].seconds : &overhead) += seconds;
        if (v >= 0)
            workflow->vertices[v].has_time = true;
        else if (unmatched++ == 0)
            example = label;
    }
    ptk_note_unmatched(workflow, unmatched, example, "their times count as overhead");
    return overhead > 0 ? add_overhead(workflow, overhead) : PTK_OK;
}
