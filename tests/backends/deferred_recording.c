#include "base/memory.h"
#include "deferred_device.h"

ptk_status deferred_append(backlog *queue, const command *wanted)
{
    if (!queue->recorded)
        return backlog_append(queue, wanted);
    bool stays_on_device = wanted->kind != RECORD && wanted->kind != WAIT;
    for (int v = 0; v < PTK_MAX_KERNEL_BUFFERS; v++)
        stays_on_device &= !wanted->views[v].buffer || wanted->views[v].buffer->kind == PTK_MEMORY_DEVICE;
    return stays_on_device ? backlog_append(queue->recorded, wanted) : refuse_while_recording();
}

typedef struct tape {
    backlog commands; /* first, so that the queue can point at it */
    milestone last_replay;
} tape;

ptk_status deferred_recording_begin(ptk_queue *queue)
{
    backlog *own = queue->native;
    tape *blank;
    if (own->recorded)
        return refuse_while_recording();
    PTK_TRY(PTK_ALLOCATE(blank, 1));
    own->recorded = &blank->commands;
    return PTK_OK;
}

ptk_status deferred_recording_end(ptk_recording *recording)
{
    deferred *self = lock(recording->queue->device);
    backlog *own = recording->queue->native;
    recording->native = own->recorded;
    own->recorded = NULL;
    self->controls.recordings++;
    unlock(self);
    return PTK_OK;
}

ptk_status deferred_recording_replay(ptk_recording *recording)
{
    deferred *self = lock(recording->queue->device);
    tape *played = recording->native;
    ptk_status status = PTK_OK;
    for (const command *next = played->commands.first; next && status == PTK_OK; next = next->next)
        status = deferred_append(recording->queue->native, next);
    played->last_replay = backlog_end(recording->queue->native);
    self->controls.replays++;
    unlock(self);
    return status;
}

void deferred_recording_destroy(ptk_recording *recording)
{
    deferred *self = lock(recording->queue->device);
    tape *spent = recording->native;
    abort_if(!milestone_has_passed(spent->last_replay), "recording");
    unlock(self);
    while (spent->commands.first)
        backlog_pop(&spent->commands);
    free(spent);
}
