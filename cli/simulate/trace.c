#include "cli/simulate/trace.h"

#include "base/memory.h"
#include "cli/output.h"
#include "report/markup.h"
#include "simulate/offload/tasks.h"

#include <inttypes.h>

enum { MAX_SPANS = 1000000 };

static ptk_status keep(void *self, const ptk_occupation *occupation)
{
    trace *own = self;
    own->dropped += own->count == MAX_SPANS;
    if (own->count == MAX_SPANS)
        return PTK_OK;
    PTK_TRY(PTK_RESERVE(own->list, own->capacity, own->count + 1));
    own->list[own->count++] = *occupation;
    return PTK_OK;
}

ptk_watcher watch_into(trace *own)
{
    return (ptk_watcher){keep, own};
}

static int in_order(const void *left, const void *right)
{
    const ptk_occupation *a = left, *b = right;
    const int64_t keys[][2] = {{a->place, b->place}, {a->begin, b->begin}, {a->end, b->end}, {a->event, b->event}};
    for (size_t k = 0; k < sizeof keys / sizeof keys[0]; k++)
        if (keys[k][0] != keys[k][1])
            return keys[k][0] < keys[k][1] ? -1 : 1;
    return a->algorithm - b->algorithm;
}

static int append_json(const char *text, size_t size, void *out)
{
    ptk_append(out, text, size);
    return 0;
}

static ptk_status put_span(ptk_byte_buffer *out, const ptk_workflow *workflow, const ptk_occupation *span, int row)
{
    json_t *name = span->algorithm < 0 ? json_sprintf("event %" PRId64, span->event)
                                       : ptk_json_name(workflow->vertices[span->algorithm].name);
    const int64_t length = span->end - span->begin;
    put_markup(out,
               ",\n{\"ph\":\"X\",\"pid\":%d,\"tid\":%d,\"ts\":%" PRId64 ".%03d,\"dur\":%" PRId64 ".%03d,"
               "\"args\":{\"event\":%" PRId64 "},\"name\":",
               (int)span->place + 1, row + 1, span->begin / 1000, (int)(span->begin % 1000), length / 1000,
               (int)(length % 1000), span->event);
    const int failed = json_dump_callback(name, append_json, out, JSON_ENCODE_ANY);
    ptk_append_byte(out, '}');
    json_decref(name);
    return failed ? ptk_fail(PTK_ERR_MEMORY, "cannot name a span") : PTK_OK;
}

/* The scheduler only counts its threads. Each span takes the row that has been free longest, or else a new one. */
static ptk_status put_spans(ptk_byte_buffer *out, const trace *own, const ptk_workflow *workflow, ptk_tasks *rows)
{
    for (const ptk_occupation *span = own->list; span < own->list + own->count; span++) {
        if (span > own->list && span->place != span[-1].place)
            rows->count = 0;
        const bool has_free_row = rows->count > 0 && rows->list[0].time <= span->begin;
        const int row = has_free_row ? ptk_tasks_pop(rows).algorithm : (int)rows->count;
        PTK_TRY(ptk_tasks_push(rows, (ptk_task){.time = span->end, .algorithm = row}));
        PTK_TRY(put_span(out, workflow, span, row));
    }
    return PTK_OK;
}

ptk_status write_trace(trace *own, const ptk_workflow *workflow, const char *path)
{
    static const char *const NAMES[PTK_SPAN_PLACES] = {"Threads", "Device lanes", "Event slots"};
    ptk_byte_buffer out = {0};
    ptk_tasks rows = {0};
    if (own->count > 0)
        qsort(own->list, own->count, sizeof *own->list, in_order);
    ptk_append_text(&out, "{\"otherData\":{\"result\":\"prediction\",\"format\":1},\"traceEvents\":[");
    for (int place = 0; place < PTK_SPAN_PLACES; place++)
        put_markup(&out,
                   "%s\n{\"ph\":\"M\",\"pid\":%d,\"name\":\"process_name\",\"args\":{\"name\":\"%s (predicted)\"}}",
                   place ? "," : "", place + 1, NAMES[place]);
    ptk_status status = put_spans(&out, own, workflow, &rows);
    ptk_append_text(&out, "\n]}\n");
    if (status == PTK_OK)
        status = ptk_byte_buffer_save(&out, path);
    if (status == PTK_OK)
        tell("wrote %s, for https://ui.perfetto.dev", path);
    if (status == PTK_OK && own->dropped > 0)
        tell("warning: it has the first %d spans, and lacks %" PRId64 ". Lower --events", MAX_SPANS, own->dropped);
    free(rows.list);
    ptk_byte_buffer_release(&out);
    return status;
}
