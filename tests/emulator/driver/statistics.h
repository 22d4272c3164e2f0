/* What the program had the device do. Work counts when it runs, so each replay of a graph does. */
#pragma once

#include "emulator/executor/grid.h"

#define EMU_COUNTERS(X) \
    X(calls) X(host_waits) X(graph_launches) X(bytes_to_device) X(bytes_to_host) X(bytes_within_device)

#define EMU_COUNTER_MEMBER(name) int64_t name;
extern struct emu_counters {
    EMU_COUNTERS(EMU_COUNTER_MEMBER)
} emu_counters;

/* `name` must last until the program ends. */
void emu_count_launch(const char *name);
void emu_count_instructions(const emu_outcome *outcome);
/* As JSON, if the settings name a file. */
void emu_write_statistics(void);
