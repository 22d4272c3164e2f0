/* Deadlines. Every rank answers notes at all times, from its progress thread if need be.
 *
 * After a second, and at doubling intervals, a rank whose collective has stalled asks the one it waits for what that
 * has called. If it is something else, or shortly before the deadline, it calls the roll: it asks all ranks where they
 * are. It then alarms the whole job, so that all fail together and name the same rank. Lower ranks make the last call a
 * little sooner, and whoever hears it leaves the rest to the caller, so one rank does the asking as a rule. */
#pragma once

#include "collectives/watch/post.h"

typedef struct ptk_world ptk_world;

/* Of a running request. Zero it whenever that moves. */
typedef struct ptk_stall {
    double since;
    double interval;       /* from then to the next question */
    double broken_since;   /* or 0 */
    bool is_being_handled; /* another rank has made the last roll call */
} ptk_stall;

typedef enum ptk_health { PTK_HEALTHY, PTK_ALARMING, PTK_FAILED } ptk_health;

typedef struct ptk_watch {
    ptk_post post;
    ptk_roll roll;
    ptk_request *subject; /* of this rank's roll call, if it has one going */
    double subject_since;
    double called_at, alarm_until, last_kept;
    uint32_t serial;
    int unanswered;
    ptk_health health;
    ptk_status failure;
    bool is_last_call, asks_all;
    char cause[PTK_CAUSE_SIZE];
    char breakage[PTK_VALUE_SIZE];
} ptk_watch;

/* These need the world's lock. */

/* True if a note came, or the job's health changed. */
bool ptk_keep_watch(ptk_world *world, double now);
/* A transfer of the request has failed, for the reason in the thread's message. That brings its deadline forward. */
void ptk_watch_note_breakage(ptk_world *world, ptk_request *request);
/* This rank has failed, for the reason in the thread's message. The job fails once the others have heard. */
void ptk_watch_raise_own_alarm(ptk_world *world, ptk_status status);
/* The same, but tells nobody: for when the transport itself is lost. */
void ptk_watch_give_up(ptk_world *world, ptk_status status);
