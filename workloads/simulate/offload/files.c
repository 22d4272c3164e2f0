#include "simulate/offload/files.h"

#include "io/stream.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FILE_BYTES = 256 << 20 };

/* One of the two is filled. */
typedef struct document {
    json_t *json;
    ptk_digraph graph;
    bool is_dot;
} document;

ptk_status ptk_read_seconds(const json_t *value, const char *name, double *seconds)
{
    const char *text = json_string_value(value);
    char *end = NULL;
    *seconds = text ? strtod(text, &end) : json_is_number(value) ? json_number_value(value) : NAN;
    if (text && (end == text || *end))
        return ptk_fail(PTK_ERR_INPUT, "the time of %s is '%s', expected a number", name, text);
    if (!(*seconds >= 0 && *seconds <= PTK_MAX_ALGORITHM_SECONDS))
        return ptk_fail(PTK_ERR_INPUT, "the time of %s is not a number of seconds from 0 to %g", name,
                        PTK_MAX_ALGORITHM_SECONDS);
    return PTK_OK;
}

void ptk_note_unmatched(ptk_workflow *workflow, int count, const char *example, const char *consequence)
{
    if (count > 0)
        ptk_workflow_note(workflow, "%d name%s in the timing file match%s no algorithm, such as %s; %s", count,
                          count == 1 ? "" : "s", count == 1 ? "es" : "", example, consequence);
}

static ptk_status parse(const char *path, char *text, size_t size, document *out)
{
    const size_t mark = strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    const char first = text[mark + strspn(text + mark, " \t\r\n")];
    if (first == '<')
        return ptk_read_graphml(path, text, size, &out->graph);
    if (first == '{' || first == '[' || first == '\xff' || first == '\xfe')
        return ptk_json_parse(path, text, size, &out->json);
    out->is_dot = true;
    return ptk_read_dot(path, text + mark, size - mark, &out->graph);
}

static ptk_status take_data_flow(ptk_workflow *w, const document *d, const ptk_workflow_files *files)
{
    (void)files;
    if (d->json)
        PTK_TRY(ptk_take_cms_process(w, json_object_get(d->json, "process")));
    else
        PTK_TRY(d->is_dot ? ptk_take_cmssw_graph(w, &d->graph) : ptk_take_gaudi_data_flow(w, &d->graph));
    return w->algorithms ? ptk_workflow_connect(w) : ptk_fail(PTK_ERR_INPUT, "it has no algorithm");
}

static ptk_status take_control_flow(ptk_workflow *w, const document *d, const ptk_workflow_files *files)
{
    if (d->json || d->is_dot)
        return ptk_fail(PTK_ERR_INPUT, "a control flow must be GraphML");
    if (w->has_root)
        return ptk_fail(PTK_ERR_INPUT, "%s has paths of its own, and takes no other control flow", files->data_flow);
    return ptk_take_gaudi_control_flow(w, &d->graph, files->root);
}

static ptk_status take_timing(ptk_workflow *w, const document *d, const ptk_workflow_files *files)
{
    (void)files;
    if (!json_is_object(d->json))
        return ptk_fail(PTK_ERR_INPUT, "a timing file must be a JSON object");
    const bool is_fast_timer = json_is_array(json_object_get(d->json, "modules"));
    PTK_TRY(is_fast_timer ? ptk_take_fast_timer(w, d->json) : ptk_take_gaudi_timing(w, d->json));
    return ptk_workflow_connect(w);
}

static ptk_status read_file(const char *path, const ptk_workflow_files *files, ptk_workflow *w,
                            ptk_status (*take)(ptk_workflow *, const document *, const ptk_workflow_files *))
{
    if (!path)
        return PTK_OK;
    ptk_byte_buffer text = {0};
    document d = {0};
    ptk_status status = ptk_stream_whole(path, "a workflow", MAX_FILE_BYTES, &text);
    if (status == PTK_OK)
        status = parse(path, (char *)text.data, text.size, &d);
    if (d.graph.dropped_arrows > 0)
        ptk_workflow_note(w, "%s: edges with an end that is not declared are dropped: %d", path,
                          d.graph.dropped_arrows);
    if (status == PTK_OK && (status = take(w, &d, files)) != PTK_OK)
        ptk_prefix_message("%s", path);
    ptk_digraph_release(&d.graph);
    json_decref(d.json);
    ptk_byte_buffer_release(&text);
    return status;
}

ptk_status ptk_workflow_read(const ptk_workflow_files *files, ptk_workflow *out)
{
    *out = (ptk_workflow){0};
    PTK_TRY(read_file(files->data_flow, files, out, take_data_flow));
    PTK_TRY(read_file(files->control_flow, files, out, take_control_flow));
    return read_file(files->timing, files, out, take_timing);
}
