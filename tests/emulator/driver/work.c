#include "emulator/driver/work.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/executor/host_memory.h"

#include <stdlib.h>
#include <string.h>

emu_work *emu_append_work(emu_work_list *list, const emu_work *work)
{
    emu_work *copy = emu_allocate(sizeof *copy + work->details_bytes);
    *copy = *work;
    copy->next = NULL;
    if (work->details_bytes)
        copy->details = memcpy(copy + 1, work->details, work->details_bytes);
    *(list->first ? &list->last->next : &list->first) = copy;
    return list->last = copy;
}

static emu_work *take_first(emu_work_list *list)
{
    emu_work *work = list->first;
    list->first = work->next;
    return work;
}

bool emu_run_first_work(emu_work_list *list)
{
    emu_work *work = list->first;
    char *places[EMU_MAX_ACCESSES] = {NULL};
    for (int a = 0; a < work->access_count; a++) {
        const emu_allocation *allocation = work->accesses[a].allocation;
        if (allocation && allocation->object.is_alive)
            places[a] = allocation->storage + work->accesses[a].offset;
        else if (allocation && !emu_context_error())
            emu_complain(EMU_ILLEGAL_ADDRESS, "%s uses memory that was freed", work->name);
    }
    if (!emu_context_error() && work->is_ready && !work->is_ready(work, places))
        return false;
    take_first(list);
    if (!emu_context_error() && work->run)
        work->run(work, places);
    free(work);
    return true;
}

void emu_clear_work(emu_work_list *list)
{
    while (list->first)
        free(take_first(list));
}

bool emu_work_touches(const emu_work *work, const emu_allocation *allocation)
{
    for (int a = 0; a < work->access_count; a++)
        if (work->accesses[a].allocation == allocation)
            return true;
    return false;
}

bool emu_work_conflicts(const emu_work *one, const emu_work *other)
{
    for (const emu_access *a = one->accesses; a < one->accesses + one->access_count; a++)
        for (const emu_access *b = other->accesses; b < other->accesses + other->access_count; b++)
            if (a->allocation == b->allocation && (a->writes || b->writes) && a->offset < b->offset + b->bytes &&
                b->offset < a->offset + a->bytes)
                return true;
    return false;
}
