/* A simulated run as a timeline for Perfetto, with a row for each thread, lane and slot. */
#pragma once

#include "simulate/offload/scheduler.h"

/* Start from all zeros, and free the list. A long run keeps only the spans that end first. */
typedef struct trace {
    ptk_occupation *list;
    size_t count, capacity;
    int64_t dropped;
} trace;

ptk_watcher watch_into(trace *own);
ptk_status write_trace(trace *own, const ptk_workflow *workflow, const char *path);
