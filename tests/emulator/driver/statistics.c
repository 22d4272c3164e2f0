#include "emulator/driver/statistics.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/settings.h"
#include "emulator/executor/host_memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct emu_counters emu_counters;
static int64_t executions[EMU_INSTRUCTION_COUNT];

static struct launches {
    const char *name;
    int64_t count;
    struct launches *next;
} * launches;

void emu_count_launch(const char *name)
{
    struct launches **link = &launches;
    while (*link && (*link)->name != name)
        link = &(*link)->next;
    if (!*link)
        *link = emu_allocate(sizeof **link);
    (*link)->name = name;
    (*link)->count++;
}

void emu_count_instructions(const emu_outcome *outcome)
{
    for (int i = 0; i < EMU_INSTRUCTION_COUNT; i++)
        executions[i] += outcome->executions[i];
}

#define INSTRUCTION_NAME(identifier, name) name,
#define PRINT_COUNTER(name) fprintf(file, "  \"" #name "\": %" PRId64 ",\n", emu_counters.name);

static void print_statistics(FILE *file)
{
    static const char *const INSTRUCTION_NAMES[] = {EMU_INSTRUCTIONS(INSTRUCTION_NAME)};
    fputs("{\n", file);
    EMU_COUNTERS(PRINT_COUNTER)
    fputs("  \"instructions\": {", file);
    for (int i = 0; i < EMU_INSTRUCTION_COUNT; i++)
        fprintf(file, "%s\n    \"%s\": %" PRId64, i ? "," : "", INSTRUCTION_NAMES[i], executions[i]);
    fputs("\n  },\n  \"launches\": {", file);
    for (const struct launches *entry = launches; entry; entry = entry->next)
        fprintf(file, "\n    \"%s\": %" PRId64 "%s", entry->name, entry->count, entry->next ? "," : "");
    fputs("\n  }\n}\n", file);
}

void emu_write_statistics(void)
{
    const char *path = emu_get_settings()->statistics_file;
    if (!path)
        return;
    FILE *file = fopen(path, "w");
    if (file)
        print_statistics(file);
    if (!file || fclose(file) != 0)
        emu_give_up("PTK_EMULATOR_STATISTICS is '%s', which cannot be written: %s", path, strerror(errno));
}
