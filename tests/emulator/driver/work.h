/* A piece of work for a stream or a graph. */
#pragma once

#include "emulator/driver/memory.h"

enum { EMU_MAX_ACCESSES = 16 };

typedef struct emu_work {
    const char *name;
    /* `places` has the storage behind each access. */
    void (*run)(const struct emu_work *work, char *const *places);
    /* Optional, for work that depends on others. It is asked until it says yes, and never waits. */
    bool (*is_ready)(const struct emu_work *work, char *const *places);
    int access_count;
    emu_access accesses[EMU_MAX_ACCESSES];
    const void *details; /* copied with the work */
    size_t details_bytes;
    int microseconds; /* on the clock that events read, which is no estimate of a real one */

    struct emu_work *next;
    int64_t ticket; /* later work has a higher one, on any stream */
} emu_work;

typedef struct emu_work_list {
    emu_work *first, *last;
} emu_work_list;

/* Appends a copy, and returns it. */
emu_work *emu_append_work(emu_work_list *list, const emu_work *work);
/* Takes the first off the list and runs it, unless the context is ruined. False if it is not ready. */
bool emu_run_first_work(emu_work_list *list);
void emu_clear_work(emu_work_list *list);

bool emu_work_touches(const emu_work *work, const emu_allocation *allocation);
/* Whether one writes what the other touches. */
bool emu_work_conflicts(const emu_work *one, const emu_work *other);
