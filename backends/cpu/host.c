#include "backends/cpu/host.h"

#include "base/arithmetic.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Respects the binding that a batch system or taskset gave the process. */
static int count_usable_cores(void)
{
    cpu_set_t cores[PTK_MAX_THREADS / CPU_SETSIZE];
    return sched_getaffinity(0, sizeof cores, cores) == 0 ? CPU_COUNT_S(sizeof cores, cores) : 1;
}

/* Linux gives an Arm processor only the numbers of its maker and its part. */
static void name_arm_part(char *name, size_t size, unsigned long maker, unsigned long part)
{
    static const struct {
        unsigned long maker, part;
        const char *name;
    } PARTS[] = {{0x41, 0xd0c, "Arm Neoverse N1"},
                 {0x41, 0xd40, "Arm Neoverse V1"},
                 {0x41, 0xd49, "Arm Neoverse N2"},
                 {0x41, 0xd4f, "Arm Neoverse V2"},
                 {0x46, 0x001, "Fujitsu A64FX"}};
    snprintf(name, size, "Arm processor %#lx:%#lx", maker, part);
    for (int p = 0; p < PTK_COUNT(PARTS); p++)
        if (PARTS[p].maker == maker && PARTS[p].part == part)
            snprintf(name, size, "%s", PARTS[p].name);
}

static void read_processor_name(char *name, size_t size)
{
    snprintf(name, size, "host processor");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    char line[256], value[96];
    unsigned long maker = 0;
    while (fgets(line, sizeof line, file)) {
        if (sscanf(line, "model name : %95[^\n]", value) == 1 || sscanf(line, "cpu : %95[^,\n]", value) == 1) {
            snprintf(name, size, "%s", value);
            break;
        }
        if (sscanf(line, "CPU implementer : %95s", value) == 1)
            maker = strtoul(value, NULL, 16);
        if (sscanf(line, "CPU part : %95s", value) == 1) {
            name_arm_part(name, size, maker, strtoul(value, NULL, 16));
            break;
        }
    }
    fclose(file);
}

void ptk_describe_host(ptk_device_info *info, int threads)
{
    read_processor_name(info->name, sizeof info->name);
    info->is_on_host = true;
    info->threads = threads ? threads : count_usable_cores();
    info->memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
}
