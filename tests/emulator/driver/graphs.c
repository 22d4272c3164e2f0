#include "emulator/driver/graphs.h"

#include "base/arithmetic.h"
#include "emulator/driver/calls.h"
#include "emulator/driver/statistics.h"
#include "emulator/executor/host_memory.h"

#include <pthread.h>
#include <stdlib.h>

/* Work in a capture, and how much of each branch precedes it. */
typedef struct node {
    const emu_work *work;
    emu_branch_point after;
} node;

struct emu_capture {
    pthread_t thread;
    bool is_invalid;
    int64_t number;
    emu_work_list work;
    node *nodes;
    int node_count, branch_count;
    struct branch {
        emu_stream *stream; /* the first began the capture */
        emu_branch_point end;
    } branches[EMU_MAX_BRANCHES];
};

static int64_t captures_begun;

struct emu_graph {
    emu_object object;
    emu_work_list work;
};

static emu_error invalidate(emu_capture *capture)
{
    capture->is_invalid = true;
    return emu_complain(EMU_CAPTURE_UNSUPPORTED, "this is not allowed during a capture");
}

emu_error emu_check_thread_not_capturing(void)
{
    EMU_FOR_EACH (const emu_stream, stream, EMU_STREAM)
        if (stream->capture && pthread_equal(stream->capture->thread, pthread_self()))
            return invalidate(stream->capture);
    return EMU_OK;
}

emu_error emu_check_stream_not_capturing(const emu_stream *stream)
{
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    return stream->capture ? invalidate(stream->capture) : EMU_OK;
}

emu_error emu_begin_capture(emu_stream *stream, bool is_thread_local)
{
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    if (!is_thread_local)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator has only thread-local captures");
    if (stream->capture)
        return emu_complain(EMU_ILLEGAL_STATE, "the stream is already capturing");
    emu_capture *capture = stream->capture = emu_allocate(sizeof *stream->capture);
    *capture = (emu_capture){.thread = pthread_self(), .number = ++captures_begun, .branch_count = 1};
    capture->branches[0] = (struct branch){stream, {.capture = capture->number}};
    return EMU_OK;
}

static struct branch *find_branch(const emu_stream *stream)
{
    struct branch *own = stream->capture->branches;
    while (own->stream != stream)
        own++;
    return own;
}

emu_error emu_capture_work(const emu_stream *stream, const emu_work *work)
{
    emu_capture *capture = stream->capture;
    if (capture->is_invalid)
        return EMU_CAPTURE_INVALIDATED;
    node *nodes = emu_allocate(sizeof *nodes * (size_t)(capture->node_count + 1));
    for (int n = 0; n < capture->node_count; n++)
        nodes[n] = capture->nodes[n];
    free(capture->nodes);
    capture->nodes = nodes;
    emu_branch_point *end = &find_branch(stream)->end;
    nodes[capture->node_count++] = (node){emu_append_work(&capture->work, work), *end};
    end->counts[end->branch]++;
    return EMU_OK;
}

emu_branch_point emu_find_branch_end(const emu_stream *stream)
{
    return find_branch(stream)->end;
}

static emu_capture *find_capture(int64_t number)
{
    EMU_FOR_EACH (const emu_stream, stream, EMU_STREAM)
        if (stream->capture && stream->capture->number == number)
            return stream->capture;
    return NULL;
}

emu_error emu_wait_in_capture(emu_stream *stream, const emu_branch_point *point)
{
    emu_capture *capture = find_capture(point->capture);
    if (stream->capture && stream->capture != capture)
        return invalidate(stream->capture);
    if (!capture)
        return emu_complain(EMU_ILLEGAL_STATE, "the event was last recorded in a capture that has ended");
    if (!stream->capture) {
        if (capture->branch_count == EMU_MAX_BRANCHES)
            return emu_complain(EMU_NOT_SUPPORTED, "the emulator captures up to %d streams", EMU_MAX_BRANCHES);
        capture->branches[capture->branch_count] =
            (struct branch){stream, {capture->number, capture->branch_count, {0}}};
        capture->branch_count++;
        stream->capture = capture;
    }
    int *counts = find_branch(stream)->end.counts;
    for (int b = 0; b < capture->branch_count; b++)
        counts[b] = (int)ptk_max(counts[b], point->counts[b]);
    return EMU_OK;
}

static emu_graph *create_graph(emu_kind kind, const emu_work_list *list)
{
    emu_graph *graph = emu_create_object(kind, sizeof *graph);
    for (const emu_work *work = list->first; work; work = work->next)
        emu_append_work(&graph->work, work);
    return graph;
}

static bool is_next(const emu_branch_point *after, const int *done)
{
    for (int b = 0; b < EMU_MAX_BRANCHES; b++)
        if (b == after->branch ? after->counts[b] != done[b] : after->counts[b] > done[b])
            return false;
    return true;
}

/* Of the work that may run, the latest always does, so that a missing wait gives wrong numbers. */
static emu_graph *put_in_order(const emu_capture *capture)
{
    emu_graph *graph = emu_create_object(EMU_GRAPH, sizeof *graph);
    int done[EMU_MAX_BRANCHES] = {0};
    for (int placed = 0; placed < capture->node_count; placed++) {
        const node *next = &capture->nodes[capture->node_count - 1];
        while (!is_next(&next->after, done))
            next--;
        done[next->after.branch]++;
        emu_append_work(&graph->work, next->work);
    }
    return graph;
}

emu_error emu_end_capture(emu_stream *stream, void **graph)
{
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    emu_capture *capture = stream->capture;
    if (!capture || capture->branches[0].stream != stream)
        return emu_complain(EMU_ILLEGAL_STATE, "the stream is not capturing, or did not begin the capture");
    if (!pthread_equal(capture->thread, pthread_self()))
        return emu_complain(EMU_CAPTURE_WRONG_THREAD, "another thread began the capture");
    for (int b = 0; b < capture->branch_count; b++) {
        const bool has_joined = capture->branches[0].end.counts[b] == capture->branches[b].end.counts[b];
        capture->is_invalid |= !has_joined;
        capture->branches[b].stream->capture = NULL;
    }
    *graph = capture->is_invalid || emu_call_is_doomed() ? NULL : put_in_order(capture);
    emu_clear_work(&capture->work);
    free(capture->nodes);
    free(capture);
    return *graph ? EMU_OK : EMU_CAPTURE_INVALIDATED;
}

emu_error emu_instantiate_graph(void **executable, const emu_graph *graph, unsigned long long flags)
{
    EMU_TRY(emu_check_handle(graph, EMU_GRAPH));
    if (flags)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator has only default graphs");
    *executable = create_graph(EMU_EXECUTABLE, &graph->work);
    return EMU_OK;
}

emu_error emu_launch_graph(const emu_graph *executable, emu_stream *stream)
{
    EMU_TRY(emu_check_handle(executable, EMU_EXECUTABLE));
    EMU_TRY(emu_check_stream_not_capturing(stream));
    emu_counters.graph_launches++;
    for (const emu_work *work = executable->work.first; work; work = work->next)
        EMU_TRY(emu_submit(stream, work));
    return EMU_OK;
}

emu_error emu_destroy_graph(emu_graph *graph, emu_kind kind)
{
    EMU_TRY(emu_check_handle(graph, kind));
    emu_clear_work(&graph->work);
    emu_retire_object(&graph->object);
    return EMU_OK;
}
