/* Each thread of a group is a fibre, which runs until it must wait and then hands over to the next. A subgroup goes on
 * to its next barrier before another starts, so a missing barrier gives wrong numbers. Odd groups take their threads in
 * reverse, so that no order is always lucky. */
#include "emulator/executor/group.h"

#include "emulator/executor/copies.h"
#include "emulator/executor/fibre.h"
#include "emulator/executor/host_memory.h"
#include "emulator/executor/thread.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct emu_multiprocessor {
    const emu_grid *grid;
    char *shared;
    int group;
    unsigned turn, reversal;                /* the running thread is turn ^ reversal */
    unsigned barriers;                      /* that the group has passed */
    const char *subgroup_site, *group_site; /* where the first thread of each waits */
    void *operands[PTK_LANES];
    emu_outcome outcome;
    bool has_fibres;
    emu_fibre host, fibres[EMU_GROUP_SIZE]; /* by turn */
    emu_copies copies[EMU_GROUP_SIZE];
    /* What ThreadSanitizer synchronises on. A thread may reach a barrier before the others have left the last one. */
    UNDER_TSAN(char start_tag, end_tag, barrier_tags[2];)
};

static _Thread_local emu_multiprocessor *running __attribute__((tls_model("initial-exec")));

int emu_thread(void)
{
    return (int)(running->turn ^ running->reversal);
}

int emu_group(void)
{
    return running->group;
}

void *emu_shared(void)
{
    return running->shared;
}

const emu_grid *emu_running_grid(void)
{
    return running->grid;
}

emu_copies *emu_own_copies(void)
{
    return &running->copies[running->turn];
}

void emu_stop_kernel(const char *format, ...)
{
    emu_multiprocessor *self = running;
    char *fault = self->outcome.fault;
    const int length = sprintf(fault, "thread %d of group %d ", emu_thread(), self->group);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault + length, sizeof self->outcome.fault - (size_t)length, format, arguments);
    va_end(arguments);
    UNDER_TSAN(__tsan_release(&self->end_tag));
    emu_fibre_switch(&self->fibres[self->turn], &self->host);
    abort();
}

void emu_check_shared(const char *instruction, const void *address, size_t bytes)
{
    const size_t offset = (uintptr_t)address - (uintptr_t)running->shared, size = running->grid->shared_bytes;
    if (offset > size || bytes > size - offset)
        emu_stop_kernel("gives %s an address outside its %zu bytes of shared memory", instruction, size);
    if (offset & (bytes - 1))
        emu_stop_kernel("gives %s the shared address %zu, which is not aligned to %zu bytes", instruction, offset,
                        bytes);
}

/* The first of `size` threads says where they wait, and the others must agree. */
static inline void agree(const emu_multiprocessor *self, const char **agreed, const char *site, unsigned size)
{
    if (self->turn % size == 0)
        *agreed = site;
    else if (*agreed != site && strcmp(*agreed, site) != 0)
        emu_stop_kernel("diverges: it is at %s, and an earlier one at %s", site, *agreed);
}

static inline void hand_over(emu_multiprocessor *self, unsigned turn)
{
    emu_fibre *own = &self->fibres[self->turn];
    self->turn = turn;
    emu_fibre_switch(own, &self->fibres[turn]);
}

__attribute__((noinline)) static void execute_for_subgroup(emu_multiprocessor *self, emu_model *model)
{
    self->outcome.executions[model(self->operands)]++;
    hand_over(self, self->turn + 1 - PTK_LANES);
}

void emu_execute(const char *site, emu_model *model, void *operands)
{
    emu_multiprocessor *self = running;
    agree(self, &self->subgroup_site, site, PTK_LANES);
    self->operands[(self->turn ^ self->reversal) % PTK_LANES] = operands;
    if ((self->turn + 1) % PTK_LANES)
        hand_over(self, self->turn + 1);
    else
        execute_for_subgroup(self, model);
}

/* Says whether the thread is the last to arrive. */
static inline bool arrive_with_group(emu_multiprocessor *self, const char *site)
{
    agree(self, &self->subgroup_site, site, PTK_LANES);
    agree(self, &self->group_site, site, EMU_GROUP_SIZE);
    return self->turn + 1 == EMU_GROUP_SIZE;
}

void emu_barrier(const char *site)
{
    emu_multiprocessor *self = running;
    UNDER_TSAN(char *tag = &self->barrier_tags[self->barriers % 2]; __tsan_release(tag));
    self->barriers += arrive_with_group(self, site);
    hand_over(self, (self->turn + 1) % EMU_GROUP_SIZE);
    UNDER_TSAN(__tsan_acquire(tag));
}

static void run_fibre(void)
{
    emu_multiprocessor *self = running; /* later groups may run on another host thread */
    emu_fibre *own = &self->fibres[self->turn];
    emu_copies *copies = &self->copies[self->turn];
    emu_fibre_arrive(own);
    for (;;) {
        UNDER_TSAN(__tsan_acquire(&self->start_tag));
        copies->landed = copies->started;
        self->grid->run_thread(self->grid->parameters);
        UNDER_TSAN(__tsan_release(&self->end_tag));
        if (arrive_with_group(self, "the kernel's end"))
            emu_fibre_switch(own, &self->host);
        else
            hand_over(self, self->turn + 1);
    }
}

static void run_as_fibres(emu_multiprocessor *self)
{
    for (int turn = 0; turn < EMU_GROUP_SIZE && !self->has_fibres; turn++)
        emu_fibre_create(&self->fibres[turn], turn, run_fibre);
    self->has_fibres = true;
    memset(self->shared, EMU_POISON, self->grid->shared_bytes);
    self->turn = 0;
    UNDER_TSAN(__tsan_release(&self->start_tag));
    emu_fibre_switch(&self->host, &self->fibres[0]);
    UNDER_TSAN(__tsan_acquire(&self->end_tag));
    if (*self->outcome.fault) { /* they are in the middle of the kernel */
        for (int turn = 0; turn < EMU_GROUP_SIZE; turn++)
            emu_fibre_destroy(&self->fibres[turn]);
        self->has_fibres = false;
    } else if (!emu_margins_are_intact(self->shared, self->grid->shared_bytes)) {
        sprintf(self->outcome.fault, "group %d writes outside its %zu bytes of shared memory", self->group,
                self->grid->shared_bytes);
    }
}

static void run_as_loop(emu_multiprocessor *self)
{
    for (self->turn = 0; self->turn < EMU_GROUP_SIZE; self->turn++)
        self->grid->run_thread(self->grid->parameters);
}

emu_multiprocessor *emu_multiprocessor_create(void)
{
    return emu_allocate(sizeof(emu_multiprocessor));
}

emu_outcome emu_run_groups(emu_multiprocessor *self, const emu_grid *grid, int first, int step)
{
    running = self;
    self->grid = grid;
    self->outcome = (emu_outcome){0};
    self->shared = emu_guarded_allocate(grid->shared_bytes);
    if (!self->shared)
        emu_give_up("the host has no memory for a group");
    emu_fibre_adopt(&self->host);
    for (int64_t group = first; group < grid->groups && !*self->outcome.fault; group += step) {
        self->group = (int)group;
        self->reversal = group % 2 ? EMU_GROUP_SIZE - 1 : 0;
        if (grid->is_item_kernel)
            run_as_loop(self);
        else
            run_as_fibres(self);
    }
    emu_guarded_release(self->shared);
    return self->outcome;
}
