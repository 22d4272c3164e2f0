#include "simulate/offload/workflow.h"

#include "base/memory.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static void disconnect(ptk_workflow *w)
{
    ptk_neighbours *all[] = {&w->successors, &w->predecessors, &w->children, &w->parents};
    for (size_t n = 0; n < sizeof all / sizeof(ptk_neighbours *); n++) {
        free(all[n]->begin);
        *all[n] = (ptk_neighbours){0};
    }
    free(w->order);
    w->order = NULL;
}

void ptk_workflow_release(ptk_workflow *workflow)
{
    disconnect(workflow);
    for (int v = 0; v < workflow->count; v++) {
        free(workflow->vertices[v].name);
        free(workflow->vertices[v].event_seconds);
    }
    free(workflow->vertices);
    free(workflow->data.list);
    free(workflow->control.list);
    json_decref(workflow->algorithms);
    json_decref(workflow->notes);
    *workflow = (ptk_workflow){0};
}

int ptk_workflow_find(const ptk_workflow *workflow, const char *name)
{
    const json_t *number = json_object_get(workflow->algorithms, name);
    return number ? (int)json_integer_value(number) : -1;
}

ptk_status ptk_workflow_add(ptk_workflow *workflow, ptk_vertex_kind kind, const char *name, int *number)
{
    *number = workflow->count;
    if (*number == PTK_DIGRAPH_MAX_NODES)
        return ptk_fail(PTK_ERR_INPUT, "the workflow has more than %d parts", PTK_DIGRAPH_MAX_NODES);
    PTK_TRY(PTK_RESERVE(workflow->vertices, workflow->capacity, *number + 1));
    ptk_vertex *vertex = &workflow->vertices[workflow->count++];
    *vertex = (ptk_vertex){.kind = kind, .pass_rate = 1};
    PTK_TRY(ptk_format(&vertex->name, "%s", name));
    if (kind != PTK_VERTEX_ALGORITHM || ptk_workflow_find(workflow, name) >= 0)
        return PTK_OK;
    if (!workflow->algorithms)
        workflow->algorithms = json_object();
    if (json_object_set_new_nocheck(workflow->algorithms, name, json_integer(*number)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate an algorithm");
    return PTK_OK;
}

void ptk_workflow_keep_note(ptk_workflow *workflow, json_t *text)
{
    if (!workflow->notes)
        workflow->notes = json_array();
    json_array_append_new(workflow->notes, text);
}

static ptk_status list_neighbours(const ptk_arrows *arrows, int count, bool is_backward, ptk_neighbours *out)
{
    PTK_TRY(PTK_ALLOCATE(out->begin, (size_t)count + 1 + arrows->count));
    out->list = out->begin + count + 1;
    for (size_t a = 0; a < arrows->count; a++)
        out->begin[is_backward ? arrows->list[a].to : arrows->list[a].from]++;
    for (int v = 0; v < count; v++)
        out->begin[v + 1] += out->begin[v];
    for (size_t a = arrows->count; a-- > 0;) {
        const ptk_arrow arrow = arrows->list[a];
        out->list[--out->begin[is_backward ? arrow.to : arrow.from]] = is_backward ? arrow.from : arrow.to;
    }
    return PTK_OK;
}

/* Each vertex that is left has an earlier one that is left too, so following those leads into a cycle. */
static ptk_status report_cycle(const ptk_workflow *w, ptk_neighbours earlier, const int *left, const char *flow)
{
    enum { MOST_NAMES = 24 };
    int *later, at = 0;
    PTK_TRY(PTK_ALLOCATE(later, w->count)); /* counted from 1 */
    while (!left[at])
        at++;
    for (bool has_closed = false; !has_closed;) {
        const int *next = earlier.list + earlier.begin[at];
        while (!left[*next])
            next++;
        has_closed = later[*next] != 0;
        later[*next] = at + 1;
        at = *next;
    }
    while (w->vertices[at].kind == PTK_VERTEX_OBJECT)
        at = later[at] - 1;
    char names[PTK_MESSAGE_SIZE / 4 * 3] = "";
    int shown = 0, v = at;
    do {
        const size_t length = strlen(names);
        if (w->vertices[v].kind != PTK_VERTEX_OBJECT && shown++ < MOST_NAMES)
            snprintf(names + length, sizeof names - length, "%s -> ", w->vertices[v].name);
        v = later[v] - 1;
    } while (v != at);
    free(later);
    return ptk_fail(PTK_ERR_INPUT, "the %s has a cycle of %d: %s%s%s", flow, shown, names,
                    shown > MOST_NAMES ? "... -> " : "", w->vertices[at].name);
}

static ptk_status sort(ptk_workflow *w, ptk_neighbours earlier, ptk_neighbours later, const char *flow)
{
    int *left, sorted = 0;
    PTK_TRY(PTK_ALLOCATE(left, w->count));
    for (int v = 0; v < w->count; v++) {
        left[v] = ptk_count_neighbours(earlier, v);
        if (left[v] == 0)
            w->order[sorted++] = v;
    }
    for (int done = 0; done < sorted; done++)
        PTK_EACH_NEIGHBOUR (next, later, w->order[done])
            if (--left[*next] == 0)
                w->order[sorted++] = *next;
    const ptk_status status = sorted == w->count ? PTK_OK : report_cycle(w, earlier, left, flow);
    free(left);
    return status;
}

ptk_status ptk_workflow_connect(ptk_workflow *workflow)
{
    ptk_workflow *w = workflow;
    disconnect(w);
    PTK_TRY(list_neighbours(&w->data, w->count, false, &w->successors));
    PTK_TRY(list_neighbours(&w->data, w->count, true, &w->predecessors));
    PTK_TRY(list_neighbours(&w->control, w->count, false, &w->children));
    PTK_TRY(list_neighbours(&w->control, w->count, true, &w->parents));
    PTK_TRY(PTK_ALLOCATE(w->order, w->count));
    PTK_TRY(sort(w, w->parents, w->children, "control flow"));
    return sort(w, w->predecessors, w->successors, "data flow");
}

double ptk_longest_path(const ptk_workflow *workflow, const double *seconds, double *finishes)
{
    double longest = 0;
    for (const int *v = workflow->order; v < workflow->order + workflow->count; v++) {
        double start = 0;
        PTK_EACH_NEIGHBOUR (earlier, workflow->predecessors, *v)
            start = fmax(start, finishes[*earlier]);
        finishes[*v] = start + seconds[*v];
        longest = fmax(longest, finishes[*v]);
    }
    return longest;
}

static int find_latest(const int *begin, const int *end, const double *finishes)
{
    int latest = -1;
    for (const int *v = begin; v < end; v++)
        latest = latest < 0 || finishes[*v] > finishes[latest] ? *v : latest;
    return latest;
}

static void trace_back(const ptk_workflow *w, const double *finishes, ptk_measures *out)
{
    const ptk_neighbours earlier = w->predecessors;
    int *first = out->path + w->count;
    for (int v = find_latest(w->order, w->order + w->count, finishes); v >= 0;
         v = find_latest(earlier.list + earlier.begin[v], earlier.list + earlier.begin[v + 1], finishes))
        if (ptk_is_algorithm(&w->vertices[v]))
            *--first = v;
    out->path_length = (int)(out->path + w->count - first);
    memmove(out->path, first, (size_t)out->path_length * sizeof *first);
}

ptk_status ptk_workflow_measure(const ptk_workflow *workflow, ptk_measures *out)
{
    double *seconds;
    *out = (ptk_measures){0};
    PTK_TRY(PTK_ALLOCATE(out->path, workflow->count));
    PTK_TRY(PTK_ALLOCATE(seconds, 2 * workflow->count));
    for (int v = 0; v < workflow->count; v++) {
        const ptk_vertex *vertex = &workflow->vertices[v];
        seconds[v] = vertex->is_overhead ? 0 : vertex->seconds;
        out->work += seconds[v];
        out->overhead += vertex->seconds - seconds[v];
        out->algorithms += ptk_is_algorithm(vertex);
        out->untimed += ptk_is_algorithm(vertex) && !vertex->has_time;
    }
    out->critical_path = ptk_longest_path(workflow, seconds, seconds + workflow->count);
    trace_back(workflow, seconds + workflow->count, out);
    free(seconds);
    return PTK_OK;
}
