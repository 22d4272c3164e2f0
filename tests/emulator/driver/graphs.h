/* The capture of streams by one thread, and the replay of what it captured. */
#pragma once

#include "emulator/driver/streams.h"

typedef struct emu_capture emu_capture;
typedef struct emu_graph emu_graph;

emu_error emu_begin_capture(emu_stream *stream, bool is_thread_local);
emu_error emu_end_capture(emu_stream *stream, void **graph);
emu_error emu_capture_work(const emu_stream *stream, const emu_work *work);

/* A capture has a branch for each stream that has joined it, by waiting for one of its events. */
enum { EMU_MAX_BRANCHES = 8 };

typedef struct emu_branch_point {
    int64_t capture; /* its number, from 1 */
    int branch;
    int counts[EMU_MAX_BRANCHES]; /* of the work before this point */
} emu_branch_point;

emu_branch_point emu_find_branch_end(const emu_stream *stream);
emu_error emu_wait_in_capture(emu_stream *stream, const emu_branch_point *point);

/* A failure of these invalidates the capture. The second also checks the handle. */
emu_error emu_check_thread_not_capturing(void);
emu_error emu_check_stream_not_capturing(const emu_stream *stream);

emu_error emu_instantiate_graph(void **executable, const emu_graph *graph, unsigned long long flags);
emu_error emu_launch_graph(const emu_graph *executable, emu_stream *stream);
/* `kind` is EMU_GRAPH or EMU_EXECUTABLE. */
emu_error emu_destroy_graph(emu_graph *graph, emu_kind kind);
