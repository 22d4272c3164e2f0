/* Runs groups one after another on the calling host thread. */
#pragma once

#include "emulator/executor/grid.h"

typedef struct emu_multiprocessor emu_multiprocessor;

emu_multiprocessor *emu_multiprocessor_create(void);
/* Takes the groups first, first + step and so on, up to the first fault. */
emu_outcome emu_run_groups(emu_multiprocessor *self, const emu_grid *grid, int first, int step);
