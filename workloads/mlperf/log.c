#include "mlperf/log.h"

#include "io/stream.h"

#include <math.h>
#include <string.h>

enum { MAX_LOG_BYTES = 256 << 20 };
static const char TOKEN[] = ":::MLLOG";

/* Python writes a loss that has diverged as a word that JSON lacks. It becomes {}, which is no number. */
static void blank_out_non_finite(char *text, const char *end)
{
    static const char *const WORDS[] = {"NaN", "Infinity", "-Infinity", NULL};
    for (bool is_quoted = false; text < end; text++) {
        const size_t left = (size_t)(end - text);
        size_t length = 0;
        for (const char *const *word = WORDS; *word && !length; word++)
            length = left >= strlen(*word) && memcmp(text, *word, strlen(*word)) == 0 ? strlen(*word) : 0;
        if (is_quoted && *text == '\\') {
            text++;
        } else if (*text == '"') {
            is_quoted = !is_quoted;
        } else if (!is_quoted && length) {
            memset(text, ' ', length);
            text[0] = '{';
            text[1] = '}';
        }
    }
}

static ptk_status add_event(ptk_mllog *log, json_t *event)
{
    const char *key = json_string_value(json_object_get(event, "key"));
    const double time = ptk_event_number(event, "time_ms");
    if (!key || !(time >= 0 && time < 1e15))
        return ptk_fail(PTK_ERR_INPUT, "the event lacks its %s", key ? "time_ms" : "key");
    if (!ptk_mllog_events(log, key))
        json_object_set_new(log->events, key, json_array());
    if (json_object_set_new(event, "line", json_integer(log->lines)) != 0 ||
        json_array_append(ptk_mllog_events(log, key), event) != 0)
        return ptk_fail(PTK_ERR_MEMORY, "cannot keep the event");
    log->event_count++;
    return PTK_OK;
}

/* A launcher may put its own text before the token, and even another rank's broken line. */
static ptk_status take_line(ptk_mllog *log, char *line, const char *end)
{
    char *text = NULL;
    for (char *found; (found = memmem(line, (size_t)(end - line), TOKEN, strlen(TOKEN)));)
        text = line = found + strlen(TOKEN);
    if (!text)
        return PTK_OK;
    json_error_t error;
    blank_out_non_finite(text, end);
    json_t *event = json_loadb(text, (size_t)(end - text), JSON_DECODE_INT_AS_REAL, &error);
    const ptk_status status =
        event ? add_event(log, event) : ptk_fail(PTK_ERR_INPUT, "the event is not JSON: %s", error.text);
    json_decref(event);
    return status;
}

static ptk_status take_lines(const char *path, char *text, const char *end, ptk_mllog *log)
{
    for (char *stop; text < end; text = stop + 1) {
        stop = memchr(text, '\n', (size_t)(end - text));
        stop = stop ? stop : text + (end - text);
        log->lines++;
        const ptk_status status = take_line(log, text, stop);
        if (status != PTK_OK)
            return ptk_fail_within(status, "%s, line %d", path, log->lines);
    }
    return log->event_count > 0 ? PTK_OK : ptk_fail(PTK_ERR_INPUT, "%s has no line with %s", path, TOKEN);
}

ptk_status ptk_mllog_read(const char *path, ptk_mllog *out)
{
    ptk_byte_buffer text = {0};
    *out = (ptk_mllog){.events = json_object()};
    ptk_status status = ptk_stream_whole(path, "a log", MAX_LOG_BYTES, &text);
    if (status == PTK_OK)
        status = take_lines(path, (char *)text.data, (const char *)text.data + text.size, out);
    ptk_byte_buffer_release(&text);
    return status;
}

void ptk_mllog_release(ptk_mllog *log)
{
    json_decref(log->events);
    *log = (ptk_mllog){0};
}

json_t *ptk_mllog_first(const ptk_mllog *log, const char *key)
{
    return json_array_get(ptk_mllog_events(log, key), 0);
}

json_t *ptk_mllog_last(const ptk_mllog *log, const char *key)
{
    return json_array_get(ptk_mllog_events(log, key), json_array_size(ptk_mllog_events(log, key)) - 1);
}

json_t *ptk_mllog_value(const ptk_mllog *log, const char *key)
{
    return json_object_get(ptk_mllog_first(log, key), "value");
}

double ptk_event_number(const json_t *event, const char *member)
{
    const json_t *value = json_object_get(event, member);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static double pick_time(const json_t *events, double (*pick)(double, double))
{
    double time = NAN;
    for (size_t e = 0; e < json_array_size(events); e++)
        time = pick(time, ptk_event_number(json_array_get(events, e), "time_ms"));
    return time;
}

double ptk_first_time(const ptk_mllog *log, const char *key)
{
    return pick_time(ptk_mllog_events(log, key), fmin);
}

double ptk_last_time(const ptk_mllog *log, const char *key)
{
    return pick_time(ptk_mllog_events(log, key), fmax);
}

json_t *ptk_event_metadata(const json_t *event, const char *name)
{
    return json_object_get(json_object_get(event, "metadata"), name);
}
