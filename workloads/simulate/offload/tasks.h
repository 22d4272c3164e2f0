/* A queue of tasks that gives the least (time, event, algorithm) first. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct ptk_task {
    int64_t time; /* what that means is up to the queue's owner */
    int32_t event, algorithm, slot;
    bool is_on_device;
    int64_t began; /* on the host */
} ptk_task;

/* A binary heap. Start from all zeros, and free the list. */
typedef struct ptk_tasks {
    ptk_task *list;
    size_t count, capacity;
} ptk_tasks;

static inline bool ptk_task_precedes(const ptk_task *a, const ptk_task *b)
{
    if (a->time != b->time)
        return a->time < b->time;
    return a->event != b->event ? a->event < b->event : a->algorithm < b->algorithm;
}

static inline ptk_status ptk_tasks_push(ptk_tasks *tasks, ptk_task task)
{
    if (tasks->count == tasks->capacity)
        PTK_TRY(PTK_RESERVE(tasks->list, tasks->capacity, tasks->count + 1));
    size_t at = tasks->count++;
    for (; at > 0 && ptk_task_precedes(&task, &tasks->list[(at - 1) / 2]); at = (at - 1) / 2)
        tasks->list[at] = tasks->list[(at - 1) / 2];
    tasks->list[at] = task;
    return PTK_OK;
}

static inline ptk_task ptk_tasks_pop(ptk_tasks *tasks)
{
    ptk_task *list = tasks->list;
    const ptk_task first = list[0], last = list[--tasks->count];
    size_t at = 0;
    for (size_t child = 1; child < tasks->count; at = child, child = 2 * at + 1) {
        child += child + 1 < tasks->count && ptk_task_precedes(&list[child + 1], &list[child]);
        if (ptk_task_precedes(&last, &list[child]))
            break;
        list[at] = list[child];
    }
    list[at] = last;
    return first;
}
