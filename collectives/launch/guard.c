#include "collectives/launch/guard.h"

#include "base/clock.h"
#include "base/memory.h"
#include "base/thread.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

typedef enum stage { IDLE, RUNNING, ABANDONED, ENDED } stage;

struct ptk_guard {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t thread;
    ptk_status (*call)(void *);
    void *arguments;
    stage stage;
    ptk_status status;
    char message[PTK_MESSAGE_SIZE];
    bool is_closing, is_orphan;
};

static void release(ptk_guard *guard)
{
    pthread_cond_destroy(&guard->changed);
    pthread_mutex_destroy(&guard->lock);
    free(guard);
}

static void enter(ptk_guard *guard, stage next)
{
    if (next == IDLE) {
        free(guard->arguments);
        guard->arguments = NULL;
    }
    guard->stage = next;
    pthread_cond_broadcast(&guard->changed);
}

static void *serve(void *argument)
{
    ptk_guard *guard = argument;
    pthread_mutex_lock(&guard->lock);
    for (;;) {
        if (guard->stage == RUNNING) {
            pthread_mutex_unlock(&guard->lock);
            guard->status = guard->call(guard->arguments);
            snprintf(guard->message, sizeof guard->message, "%s", ptk_error_message());
            pthread_mutex_lock(&guard->lock);
            enter(guard, guard->stage == RUNNING ? ENDED : IDLE);
        } else if (guard->stage == ABANDONED) {
            enter(guard, IDLE); /* before it began */
        } else if (guard->is_closing) {
            break;
        } else {
            pthread_cond_wait(&guard->changed, &guard->lock);
        }
    }
    const bool is_orphan = guard->is_orphan;
    pthread_mutex_unlock(&guard->lock);
    if (is_orphan)
        release(guard);
    return NULL;
}

ptk_status ptk_guard_create(ptk_guard **out)
{
    ptk_guard *guard;
    *out = NULL;
    PTK_TRY(PTK_ALLOCATE(guard, 1));
    pthread_mutex_init(&guard->lock, NULL);
    ptk_condition_init(&guard->changed);
    const ptk_status status = ptk_start_quiet_thread(&guard->thread, "ptk-guard", serve, guard);
    if (status == PTK_OK)
        *out = guard;
    else
        release(guard);
    return status;
}

static bool reaches(ptk_guard *guard, stage wanted, double deadline)
{
    while (guard->stage != wanted && ptk_seconds() < deadline)
        ptk_condition_wait_until(&guard->changed, &guard->lock, fmin(deadline, ptk_seconds() + 3600));
    return guard->stage == wanted;
}

static ptk_status run_locked(ptk_guard *guard, const char *what, ptk_status (*call)(void *), void *arguments,
                             size_t size, double seconds)
{
    const double deadline = ptk_seconds() + seconds;
    if (!reaches(guard, IDLE, deadline))
        return ptk_fail_late(what, seconds);
    if (size > 0) {
        if (!(guard->arguments = ptk_allocate(1, size)))
            return PTK_ERR_MEMORY;
        memcpy(guard->arguments, arguments, size);
    }
    guard->call = call;
    enter(guard, RUNNING);
    if (!reaches(guard, ENDED, deadline)) {
        enter(guard, ABANDONED);
        return ptk_fail_late(what, seconds);
    }
    if (size > 0)
        memcpy(arguments, guard->arguments, size);
    enter(guard, IDLE);
    return guard->status == PTK_OK ? PTK_OK : ptk_fail(guard->status, "%s", guard->message);
}

ptk_status ptk_guard_run(ptk_guard *guard, const char *what, ptk_status (*call)(void *), void *arguments, size_t size,
                         double seconds)
{
    pthread_mutex_lock(&guard->lock);
    const ptk_status status = run_locked(guard, what, call, arguments, size, seconds);
    pthread_mutex_unlock(&guard->lock);
    return status;
}

void ptk_guard_destroy(ptk_guard *guard)
{
    if (!guard)
        return;
    pthread_mutex_lock(&guard->lock);
    const pthread_t thread = guard->thread;
    const bool is_stuck = guard->stage != IDLE;
    guard->is_closing = true;
    guard->is_orphan = is_stuck;
    pthread_cond_broadcast(&guard->changed);
    pthread_mutex_unlock(&guard->lock);
    if (is_stuck) {
        pthread_detach(thread);
    } else {
        pthread_join(thread, NULL);
        release(guard);
    }
}
