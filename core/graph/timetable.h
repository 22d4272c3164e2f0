/* Spreads steps over several queues, its tracks, so that those which need nothing of each other run at the same time.
 * A short kernel spends most of its time waiting for memory, and leaves room for another. Whatever touches the same
 * bytes keeps its order, so no result changes. */
#pragma once

#include "graph/layout.h"

/* The caller's queue is the first. */
typedef struct ptk_tracks {
    ptk_queue *queues[PTK_MAX_TRACKS];
    int count;
} ptk_tracks;

/* Close them also if this fails. Closing waits for the work of all but the first. */
ptk_status ptk_tracks_open(ptk_tracks *tracks, ptk_queue *queue, int count);
void ptk_tracks_close(ptk_tracks *tracks);

/* A step, or the part of one that gives the gradients of either its parameters or its other inputs. */
typedef struct ptk_leg {
    const ptk_op *op;
    ptk_call call;
    bool backward;
    int track;
    int latest[PTK_MAX_TRACKS]; /* the last leg of each track that has ended when this one does, or -1 */
    unsigned awaits;            /* a bit for each track that it must wait for */
    int end;                    /* if every leg took one unit of time */
    ptk_queue_event *ended;     /* if anything waits for it */
} ptk_leg;

typedef struct ptk_timetable {
    const ptk_tracks *tracks;
    ptk_leg *legs;
    int count;
    int last[PTK_MAX_TRACKS]; /* leg of each track, or -1 */
    ptk_queue_event *opened;
} ptk_timetable;

/* The steps have their views. Release it also if this fails. */
ptk_status ptk_timetable_build(ptk_timetable *table, const ptk_tracks *tracks, const ptk_step *steps, int count);
void ptk_timetable_release(ptk_timetable *table);

/* All of the work follows what the first track has, and precedes what it gets later. */
ptk_status ptk_timetable_run(const ptk_timetable *table);

/* One pass of an operator, with the gradient of its addend. */
ptk_status ptk_run_pass(ptk_queue *queue, const ptk_op *op, const ptk_call *call, bool backward);
