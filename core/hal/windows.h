/* Runs several kernels on a few rows at a time, so that what one leaves for the next stays in a core's cache. */
#pragma once

#include "hal/hal.h"

/* Some consecutive live rows, and what a thread needs to work on them. */
typedef struct ptk_window {
    ptk_queue *queue; /* runs its launches at once, on this thread */
    int64_t first_row, rows;
    ptk_view offsets; /* they count from the first row */
    int64_t segments;
    ptk_view scratch;
} ptk_window;

typedef struct ptk_windowed_work {
    ptk_view offsets; /* int32 [segments + 1] */
    int64_t segments;
    /* If it is 0, windows may cut a segment, and each has all segments, most of them empty. Otherwise each has some
     * whole ones, of which none is longer than this. */
    int64_t longest_segment;
    size_t scratch_bytes;
    /* Several threads call it at once. It is first called with one dead row, and must not fail unless that does. */
    ptk_status (*enqueue)(const void *context, const ptk_window *window);
    const void *context;
} ptk_windowed_work;

/* The most rows that a window will have. 0 if the device has no windows. */
int64_t ptk_count_window_rows(const ptk_device *device, int64_t longest_segment);
/* Each live row lies in exactly one window. Where they are cut differs from run to run. */
ptk_status ptk_run_windows(ptk_queue *queue, const ptk_windowed_work *work);
