/* Stacks that take turns on one host thread. A switch orders no memory for ThreadSanitizer. */
#pragma once

#include "emulator/executor/sanitizers.h"

#include <stddef.h>

/* ucontext makes a system call in every switch, so it is only the fallback. */
#if defined(__x86_64__) && !defined(EMU_PORTABLE_FIBRES)
#define EMU_OWN_SWITCH
typedef void *emu_registers; /* the stack pointer; the others are on the stack */
void emu_swap_registers(emu_registers *save, const emu_registers *restore);
#else
#include <ucontext.h>
typedef ucontext_t emu_registers;
#define emu_swap_registers swapcontext
#endif

typedef struct emu_fibre {
    emu_registers registers;
    void *mapping;
    UNDER_ASAN(const void *stack; size_t stack_bytes; void *fake_stack; struct emu_fibre * previous;)
    UNDER_TSAN(void *identity;)
} emu_fibre;

/* `entry` starts with emu_fibre_arrive, and never returns. Fibres with other numbers use other cache lines. */
void emu_fibre_create(emu_fibre *fibre, int number, void (*entry)(void));
void emu_fibre_destroy(emu_fibre *fibre);
/* Makes the caller a fibre that others can switch back to. It needs no destruction. */
void emu_fibre_adopt(emu_fibre *fibre);

static inline void emu_fibre_arrive(emu_fibre *self)
{
    (void)self;
    UNDER_ASAN(__sanitizer_finish_switch_fiber(self->fake_stack, &self->previous->stack, &self->previous->stack_bytes));
}

static inline void emu_fibre_switch(emu_fibre *self, emu_fibre *next)
{
    UNDER_ASAN(next->previous = self;
               __sanitizer_start_switch_fiber(&self->fake_stack, next->stack, next->stack_bytes));
    UNDER_TSAN(__tsan_switch_to_fiber(next->identity, __tsan_switch_to_fiber_no_sync));
    emu_swap_registers(&self->registers, &next->registers);
    emu_fibre_arrive(self);
}
