/* What a thread of a running kernel can ask of the executor. */
#pragma once

#include "base/status.h"
#include "emulator/executor/grid.h"

/* These stay the same while a thread lives, so the compiler may keep them across a switch of fibres. */
__attribute__((const)) int emu_thread(void);
__attribute__((const)) int emu_group(void);
__attribute__((const)) void *emu_shared(void);
__attribute__((const)) const emu_grid *emu_running_grid(void);
__attribute__((const)) struct emu_copies *emu_own_copies(void);

/* Threads that wait together must name the same site. */
#define EMU_QUOTE(text) #text
#define EMU_SITE_AT(what, line) what " at " __FILE__ ":" EMU_QUOTE(line)
#define EMU_SITE(what) EMU_SITE_AT(what, __LINE__)

void emu_barrier(const char *site);

/* A model of an instruction runs once for a subgroup, on each lane's operands, and says which variant it was. */
typedef emu_instruction emu_model(void *const operands[PTK_LANES]);
void emu_execute(const char *site, emu_model *model, void *operands);

/* Stops the kernel unless `bytes` at `address` lie in the group's shared memory, aligned to their size. */
void emu_check_shared(const char *instruction, const void *address, size_t bytes);
PTK_PRINTF(1) _Noreturn void emu_stop_kernel(const char *format, ...);
