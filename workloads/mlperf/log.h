/* MLPerf's logs, in which a line with ":::MLLOG" and a JSON object is an event. */
#pragma once

#include "io/json.h"

typedef struct ptk_mllog {
    json_t *events; /* an array for each key, in the file's order; each has its `line` added */
    int lines, event_count;
} ptk_mllog;

/* The file may be packed. A broken event is refused with the number of its line. Release the log also then. */
ptk_status ptk_mllog_read(const char *path, ptk_mllog *out);
void ptk_mllog_release(ptk_mllog *log);

/* These accept what is absent, and give NULL or NaN for it. */

static inline json_t *ptk_mllog_events(const ptk_mllog *log, const char *key)
{
    return json_object_get(log->events, key);
}

json_t *ptk_mllog_first(const ptk_mllog *log, const char *key);
json_t *ptk_mllog_last(const ptk_mllog *log, const char *key);
/* Of the first event with that key. */
json_t *ptk_mllog_value(const ptk_mllog *log, const char *key);
/* Several ranks may log one event, in any order. */
double ptk_first_time(const ptk_mllog *log, const char *key);
double ptk_last_time(const ptk_mllog *log, const char *key);
/* `member` is time_ms, line or value. */
double ptk_event_number(const json_t *event, const char *member);
json_t *ptk_event_metadata(const json_t *event, const char *name);
