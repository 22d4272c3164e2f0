#include "backlog.h"

#include "base/memory.h"

#include <string.h>

ptk_status backlog_append(backlog *queue, const command *wanted)
{
    const size_t args_size = wanted->launch.args_size;
    command *kept = ptk_allocate(1, sizeof *kept + args_size);
    if (!kept)
        return PTK_ERR_MEMORY;
    *kept = *wanted;
    kept->next = NULL;
    kept->launch.buffers = kept->views;
    for (int v = 0; v < PTK_MAX_KERNEL_BUFFERS; v++)
        if (kept->views[v].buffer && kept->views[v].buffer->is_wrapped)
            kept->views[v].buffer = memcpy(&kept->wrapped[v], kept->views[v].buffer, sizeof(ptk_buffer));
    if (args_size)
        kept->launch.args = memcpy(kept->args, wanted->launch.args, args_size);
    *(queue->first ? &queue->last->next : &queue->first) = kept;
    queue->last = kept;
    queue->enqueued++;
    return PTK_OK;
}

void backlog_pop(backlog *queue)
{
    command *done = queue->first;
    queue->first = done->next;
    queue->finished++;
    free(done);
}

milestone backlog_end(backlog *queue)
{
    return (milestone){queue, queue->enqueued};
}

bool milestone_has_passed(milestone point)
{
    return !point.backlog || point.backlog->finished >= point.count;
}

backlog *milestone_blocker(milestone goal)
{
    backlog *queue = goal.backlog;
    /* A wait refers to work that was enqueued before it, so this chain ends. */
    while (!milestone_has_passed(queue->first->awaited))
        queue = queue->first->awaited.backlog;
    return queue;
}

bool backlogs_use(const backlog *newest, const ptk_buffer *buffer)
{
    for (const backlog *queue = newest; queue; queue = queue->older)
        for (const command *pending = queue->first; pending; pending = pending->next)
            for (int v = 0; v < PTK_MAX_KERNEL_BUFFERS; v++)
                if (pending->views[v].buffer == buffer)
                    return true;
    return false;
}

int64_t backlogs_count_launches(const backlog *newest)
{
    int64_t count = 0;
    for (const backlog *queue = newest; queue; queue = queue->older)
        for (const command *pending = queue->first; pending; pending = pending->next)
            count += pending->kind == LAUNCH;
    return count;
}
