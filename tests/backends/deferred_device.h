/* What the files of the deferred backend share. */
#pragma once

#include "backlog.h"
#include "deferred_backend.h"
#include "hal/backend.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Backlogs and stamps stay until the device closes, since pending work may refer to them after they are destroyed. */
typedef struct deferred {
    ptk_device *cpu;
    ptk_queue *cpu_queue;
    pthread_mutex_t lock; /* guards every backlog and stamp: waiting for one queue runs the work of others */
    backlog *backlogs;
    stamp *stamps;
    deferred_controls controls;
    bool is_broken;
} deferred;

static inline deferred *lock(const ptk_device *device)
{
    deferred *self = device->native;
    pthread_mutex_lock(&self->lock);
    return self;
}

static inline void unlock(deferred *self)
{
    pthread_mutex_unlock(&self->lock);
}

static inline void abort_if(bool is_in_use, const char *what)
{
    if (!is_in_use)
        return;
    fprintf(stderr, "a %s was released while pending work uses it. Wait for its queue first\n", what);
    abort();
}

static inline ptk_status refuse_while_recording(void)
{
    return ptk_fail(PTK_ERR_ARGUMENT, "a queue that records takes only launches, fills and copies within the device");
}

/* To a queue that the caller has locked, or to its recording. */
ptk_status deferred_append(backlog *queue, const command *wanted);

ptk_status deferred_recording_begin(ptk_queue *queue);
ptk_status deferred_recording_end(ptk_recording *recording);
ptk_status deferred_recording_replay(ptk_recording *recording);
void deferred_recording_destroy(ptk_recording *recording);
