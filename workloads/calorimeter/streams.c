#include "calorimeter/streams.h"

#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdio.h>

typedef struct event_source {
    const ptk_digis *digis;
    int64_t first, end;
    ptk_calorimeter_hit *hits;
    _Atomic int64_t next;
} event_source;

typedef struct ptk_stream {
    ptk_stream_group *group;
    ptk_calorimeter_hit *dropped;
    size_t room;

    pthread_t thread;
    event_source *source;
    int64_t first_event, events, digis;
    ptk_status status;
    char message[PTK_MESSAGE_SIZE];
} stream;

ptk_status ptk_streams_add(ptk_streams *streams, const ptk_digis *digis, const ptk_calorimeter_options *options,
                           int count)
{
    size_t capacity = (size_t)streams->count;
    PTK_TRY(PTK_RESERVE(streams->each, capacity, streams->count + count));
    ptk_stream_group *group = &streams->groups[streams->group_count];
    PTK_TRY(ptk_calorimeter_create(digis->kind, &digis->conditions, options, &group->calorimeter));
    streams->digis = digis;
    streams->group_count++;
    for (group->streams = 0; group->streams < count; group->streams++)
        streams->each[streams->count++] = (stream){.group = group};
    return PTK_OK;
}

void ptk_streams_release(ptk_streams *streams)
{
    for (int s = 0; s < streams->count; s++)
        free(streams->each[s].dropped);
    for (int g = 0; g < streams->group_count; g++)
        ptk_calorimeter_destroy(streams->groups[g].calorimeter);
    free(streams->each);
}

static ptk_status fit_event(stream *self, int64_t event)
{
    const event_source *source = self->source;
    const ptk_digis *d = source->digis;
    const int64_t begin = ptk_event_start(d, event), count = ptk_event_start(d, event + 1) - begin;
    if (!source->hits)
        PTK_TRY(PTK_RESERVE(self->dropped, self->room, count));
    self->events++;
    self->digis += count;
    return ptk_calorimeter_fit(self->group->calorimeter, count, d->words + begin * d->kind->samples,
                               d->channels + begin,
                               source->hits ? source->hits + begin - ptk_event_start(d, source->first) : self->dropped);
}

static void *take_events(void *argument)
{
    stream *self = argument;
    event_source *source = self->source;
    for (int64_t event = self->first_event; self->status == PTK_OK && event < source->end;
         event = atomic_fetch_add(&source->next, 1))
        self->status = fit_event(self, event % source->digis->events);
    if (self->status != PTK_OK) {
        snprintf(self->message, sizeof self->message, "%s", ptk_error_message());
        atomic_store(&source->next, source->end);
    }
    return NULL;
}

static ptk_status sum_up(ptk_streams *streams, int64_t *digis)
{
    *digis = 0;
    for (int g = 0; g < streams->group_count; g++)
        streams->groups[g].events = 0;
    for (const stream *own = streams->each; own < streams->each + streams->count; own++) {
        if (own->status != PTK_OK)
            return ptk_fail(own->status, "%s", own->message);
        own->group->events += own->events;
        *digis += own->digis;
    }
    return PTK_OK;
}

ptk_status ptk_streams_run(ptk_streams *streams, int64_t first, int64_t events, ptk_calorimeter_hit *hits,
                           int64_t *digis)
{
    event_source source = {streams->digis, first, first + events, hits, first + streams->count};
    for (stream *own = streams->each; own < streams->each + streams->count; own++) {
        own->source = &source;
        own->first_event = first + (own - streams->each);
        own->events = own->digis = 0;
        own->status = PTK_OK;
    }
    ptk_status status = PTK_OK;
    int running = 1;
    while (running < streams->count && status == PTK_OK) {
        stream *own = &streams->each[running];
        status = ptk_start_quiet_thread(&own->thread, "ptk-stream", take_events, own);
        running += status == PTK_OK;
    }
    if (status == PTK_OK)
        take_events(streams->each);
    else
        atomic_store(&source.next, source.end);
    while (--running > 0)
        pthread_join(streams->each[running].thread, NULL);
    return status == PTK_OK ? sum_up(streams, digis) : status;
}
