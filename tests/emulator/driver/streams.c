#include "emulator/driver/streams.h"

#include "base/arithmetic.h"
#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/graphs.h"
#include "emulator/driver/statistics.h"

struct emu_event {
    emu_object object;
    emu_moment moment;         /* with no stream until it is recorded */
    int queries;               /* since then */
    emu_branch_point captured; /* in the place of the moment, if it was recorded in a capture */
};

enum { QUERIES_TOO_EARLY = 2 };

static emu_stream *slots[EMU_MAX_STREAMS];
static int64_t last_ticket;

static bool has_work_up_to(const emu_stream *stream, int64_t ticket)
{
    return stream->pending.first && stream->pending.first->ticket <= ticket;
}

static bool try_up_to(emu_stream *stream, int64_t ticket)
{
    while (has_work_up_to(stream, ticket))
        if (!emu_run_first_work(&stream->pending))
            return false;
    return true;
}

/* The complaint ruins the context, and the rest of the work is then dropped. */
static void run_up_to(emu_stream *stream, int64_t ticket)
{
    while (!try_up_to(stream, ticket))
        emu_complain(EMU_LAUNCH_TIMEOUT, "this waits with no deadline for other processes, in %s",
                     stream->pending.first->name);
}

static int64_t own_ticket(const emu_moment *moment)
{
    return moment->tickets[moment->stream->slot];
}

static emu_error wait_on_host(const emu_moment *moment)
{
    emu_counters.host_waits++;
    if (moment->stream)
        run_up_to(moment->stream, own_ticket(moment));
    return emu_context_error();
}

emu_error emu_create_stream(void **out, bool is_non_blocking)
{
    int slot = 0;
    while (slot < EMU_MAX_STREAMS && slots[slot])
        slot++;
    if (!is_non_blocking || slot == EMU_MAX_STREAMS)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator has only non-blocking streams, up to %d", EMU_MAX_STREAMS);
    emu_stream *stream = *out = slots[slot] = emu_create_object(EMU_STREAM, sizeof *stream);
    stream->slot = slot;
    stream->end.stream = stream;
    return EMU_OK;
}

emu_error emu_destroy_stream(emu_stream *stream)
{
    EMU_TRY(emu_check_stream_not_capturing(stream));
    run_up_to(stream, last_ticket);
    slots[stream->slot] = NULL;
    emu_retire_object(&stream->object);
    return EMU_OK;
}

emu_error emu_sync_stream(emu_stream *stream)
{
    EMU_TRY(emu_check_stream_not_capturing(stream));
    return wait_on_host(&stream->end);
}

/* Work that has run is no danger: the host waited for it, and so orders it before anything new. */
static emu_error check_for_races(const emu_stream *stream, const emu_work *work)
{
    EMU_FOR_EACH (const emu_stream, other, EMU_STREAM) {
        const int64_t ordered = stream->end.tickets[other->slot];
        if (own_ticket(&other->end) <= ordered)
            continue;
        for (const emu_work *rival = other->pending.first; rival; rival = rival->next)
            if (rival->ticket > ordered && emu_work_conflicts(work, rival))
                return emu_complain(EMU_LAUNCH_FAILED, "%s races with %s on another stream: no event orders them",
                                    work->name, rival->name);
    }
    return EMU_OK;
}

emu_error emu_submit(emu_stream *stream, const emu_work *work)
{
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    if (stream->capture)
        return emu_capture_work(stream, work);
    EMU_TRY(check_for_races(stream, work));
    emu_append_work(&stream->pending, work)->ticket = stream->end.tickets[stream->slot] = ++last_ticket;
    stream->end.microseconds += work->microseconds;
    return EMU_OK;
}

void emu_finish_work_on(const emu_allocation *allocation)
{
    EMU_FOR_EACH (emu_stream, stream, EMU_STREAM) {
        int64_t last_use = 0;
        for (const emu_work *work = stream->pending.first; work; work = work->next)
            last_use = emu_work_touches(work, allocation) ? work->ticket : last_use;
        emu_counters.host_waits += last_use > 0;
        run_up_to(stream, last_use);
    }
}

emu_error emu_create_event(void **out, unsigned flags)
{
    if (flags)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator has only default events");
    *out = emu_create_object(EMU_EVENT, sizeof(emu_event));
    return EMU_OK;
}

emu_error emu_record_event(emu_event *event, emu_stream *stream)
{
    EMU_TRY(emu_check_handle(event, EMU_EVENT));
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    event->captured = stream->capture ? emu_find_branch_end(stream) : (emu_branch_point){0};
    event->moment = stream->end;
    event->queries = 0;
    return EMU_OK;
}

static bool run_awaited_work(const emu_work *work, char *const *places)
{
    (void)places;
    const emu_moment *moment = work->details;
    return try_up_to(moment->stream, own_ticket(moment));
}

emu_error emu_wait_for_event(emu_stream *stream, const emu_event *event, unsigned flags)
{
    EMU_TRY(emu_check_handle(event, EMU_EVENT));
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    if (flags)
        return emu_complain(EMU_INVALID_VALUE, "the flags must be 0");
    if (stream->capture || event->captured.capture)
        return emu_wait_in_capture(stream, &event->captured);
    const emu_moment *moment = &event->moment;
    if (!moment->stream)
        return EMU_OK;
    for (int slot = 0; slot < EMU_MAX_STREAMS; slot++)
        stream->end.tickets[slot] = ptk_max(stream->end.tickets[slot], moment->tickets[slot]);
    stream->end.microseconds = ptk_max(stream->end.microseconds, moment->microseconds);
    return emu_submit(stream, &(emu_work){.name = "a wait",
                                          .is_ready = run_awaited_work,
                                          .details = moment,
                                          .details_bytes = sizeof *moment});
}

static emu_error check_not_captured(const emu_event *event)
{
    EMU_TRY(emu_check_handle(event, EMU_EVENT));
    return event->captured.capture ? emu_complain(EMU_ILLEGAL_STATE, "the event was last recorded in a capture")
                                   : EMU_OK;
}

emu_error emu_sync_event(emu_event *event)
{
    EMU_TRY(check_not_captured(event));
    return wait_on_host(&event->moment);
}

emu_error emu_query_event(emu_event *event)
{
    EMU_TRY(check_not_captured(event));
    const emu_moment *moment = &event->moment;
    if (!moment->stream || !has_work_up_to(moment->stream, own_ticket(moment)))
        return EMU_OK;
    if (event->queries < QUERIES_TOO_EARLY) {
        event->queries++;
        return EMU_NOT_READY;
    }
    return try_up_to(moment->stream, own_ticket(moment)) ? emu_context_error() : EMU_NOT_READY;
}

static emu_error check_passed(const emu_event *event)
{
    EMU_TRY(check_not_captured(event));
    if (!event->moment.stream)
        return emu_complain(EMU_INVALID_HANDLE, "the event was never recorded");
    if (has_work_up_to(event->moment.stream, own_ticket(&event->moment)))
        return emu_complain(EMU_NOT_READY, "nothing has waited for the event");
    return EMU_OK;
}

emu_error emu_time_events(float *milliseconds, const emu_event *start, const emu_event *stop)
{
    EMU_TRY(check_passed(start));
    EMU_TRY(check_passed(stop));
    *milliseconds = 1e-3f * (float)(stop->moment.microseconds - start->moment.microseconds);
    return EMU_OK;
}
