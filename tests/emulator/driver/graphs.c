#include "emulator/driver/graphs.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/statistics.h"
#include "emulator/executor/host_memory.h"

#include <pthread.h>
#include <stdlib.h>

struct emu_capture {
    pthread_t thread;
    bool is_invalid;
    emu_work_list work;
};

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
    stream->capture = emu_allocate(sizeof *stream->capture);
    stream->capture->thread = pthread_self();
    return EMU_OK;
}

emu_error emu_capture_work(emu_capture *capture, const emu_work *work)
{
    if (capture->is_invalid)
        return EMU_CAPTURE_INVALIDATED;
    emu_append_work(&capture->work, work);
    return EMU_OK;
}

static emu_graph *create_graph(emu_kind kind, const emu_work_list *list)
{
    emu_graph *graph = emu_create_object(kind, sizeof *graph);
    for (const emu_work *work = list->first; work; work = work->next)
        emu_append_work(&graph->work, work);
    return graph;
}

emu_error emu_end_capture(emu_stream *stream, void **graph)
{
    EMU_TRY(emu_check_handle(stream, EMU_STREAM));
    emu_capture *capture = stream->capture;
    if (!capture)
        return emu_complain(EMU_ILLEGAL_STATE, "the stream is not capturing");
    if (!pthread_equal(capture->thread, pthread_self()))
        return emu_complain(EMU_CAPTURE_WRONG_THREAD, "another thread began the capture");
    *graph = capture->is_invalid || emu_call_is_doomed() ? NULL : create_graph(EMU_GRAPH, &capture->work);
    emu_clear_work(&capture->work);
    free(capture);
    stream->capture = NULL;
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
