/* Streams and events. Work runs only when the host waits, and then only what that wait depends on. */
#pragma once

#include "emulator/driver/work.h"

enum { EMU_MAX_STREAMS = 128 };

/* A point in a stream, and all that is ordered before it. */
typedef struct emu_moment {
    struct emu_stream *stream;
    int64_t tickets[EMU_MAX_STREAMS]; /* of the latest work that precedes it, by the slot of that work's stream */
    int64_t microseconds;
} emu_moment;

typedef struct emu_stream {
    emu_object object;
    int slot;
    emu_work_list pending;
    emu_moment end;
    struct emu_capture *capture; /* while it captures */
} emu_stream;

typedef struct emu_event emu_event;

emu_error emu_create_stream(void **out, bool is_non_blocking);
emu_error emu_destroy_stream(emu_stream *stream);
emu_error emu_sync_stream(emu_stream *stream);
/* Into the stream, or into the graph that it captures. */
emu_error emu_submit(emu_stream *stream, const emu_work *work);
void emu_finish_work_on(const emu_allocation *allocation);

emu_error emu_create_event(void **out, unsigned flags);
emu_error emu_record_event(emu_event *event, emu_stream *stream);
emu_error emu_wait_for_event(emu_stream *stream, const emu_event *event, unsigned flags);
emu_error emu_sync_event(emu_event *event);
/* Pending work is not ready for a few queries, and then runs. */
emu_error emu_query_event(emu_event *event);
emu_error emu_time_events(float *milliseconds, const emu_event *start, const emu_event *stop);
