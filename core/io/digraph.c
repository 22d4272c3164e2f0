#include "io/digraph.h"

#include "base/memory.h"

ptk_status ptk_add_arrow(ptk_arrows *arrows, int from, int to)
{
    if (arrows->count == PTK_DIGRAPH_MAX_ARROWS)
        return ptk_fail(PTK_ERR_INPUT, "it has more than %d edges", PTK_DIGRAPH_MAX_ARROWS);
    PTK_TRY(PTK_RESERVE(arrows->list, arrows->capacity, arrows->count + 1));
    arrows->list[arrows->count++] = (ptk_arrow){from, to};
    return PTK_OK;
}

void ptk_digraph_release(ptk_digraph *graph)
{
    json_decref(graph->nodes);
    json_decref(graph->numbers);
    free(graph->arrows.list);
    *graph = (ptk_digraph){0};
}

int ptk_digraph_find(const ptk_digraph *graph, const char *id)
{
    const json_t *number = json_object_get(graph->numbers, id);
    return number ? (int)json_integer_value(number) : -1;
}

ptk_status ptk_digraph_declare(ptk_digraph *graph, const char *id, int *number)
{
    *number = ptk_digraph_find(graph, id);
    if (*number >= 0)
        return PTK_OK;
    *number = ptk_digraph_size(graph);
    if (*number == PTK_DIGRAPH_MAX_NODES)
        return ptk_fail(PTK_ERR_INPUT, "it has more than %d nodes", PTK_DIGRAPH_MAX_NODES);
    if (!graph->nodes) {
        graph->nodes = json_array();
        graph->numbers = json_object();
    }
    if (json_array_append_new(graph->nodes, json_pack("{s:o}", "", ptk_json_name(id))) != 0 ||
        json_object_set_new_nocheck(graph->numbers, id, json_integer(*number)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate a node");
    return PTK_OK;
}

ptk_status ptk_digraph_set(ptk_digraph *graph, int number, const char *attribute, const char *value)
{
    json_t *node = json_array_get(graph->nodes, (size_t)number);
    if (*attribute && json_object_set_new_nocheck(node, attribute, ptk_json_name(value)) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate an attribute");
    return PTK_OK;
}

const char *ptk_digraph_get(const ptk_digraph *graph, int number, const char *attribute)
{
    return json_string_value(json_object_get(json_array_get(graph->nodes, (size_t)number), attribute));
}
