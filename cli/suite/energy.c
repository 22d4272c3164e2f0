#include "cli/suite/energy.h"

#include "base/library.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct {
    int (*init)(void);
    int (*find)(const char *bus_id, void **device);
    int (*energy)(void *device, unsigned long long *millijoules);
} nvml;

/* Empty if it cannot be read. Many systems keep these files for root. */
static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = 0;
    if (file)
        fclose(file);
}

static double read_number(const char *path)
{
    char line[64], *end;
    read_line(path, line, sizeof line);
    const double value = strtod(line, &end);
    return end == line ? NAN : value;
}

static void read_beside(const char *path, const char *name, char *line, int size)
{
    char other[512];
    snprintf(other, sizeof other, "%.*s/%s", (int)(strrchr(path, '/') - path), path, name);
    read_line(other, line, size);
}

/* Adds the readable files that match. RAPL's zones overlap, so of those only whole packages count. */
static void add_counters(energy_meters *m, const char *root, const char *pattern, energy_counter kind)
{
    char whole[512], line[64];
    glob_t found;
    snprintf(whole, sizeof whole, "%s/sys/%s", root, pattern);
    if (glob(whole, 0, NULL, &found) != 0)
        return;
    for (size_t f = 0; f < found.gl_pathc && m->count < MAX_COUNTERS; f++) {
        snprintf(kind.path, sizeof kind.path, "%s", found.gl_pathv[f]);
        read_beside(kind.path, "max_energy_range_uj", line, sizeof line);
        kind.range = strtod(line, NULL);
        read_beside(kind.path, "name", line, sizeof line);
        kind.start = read_number(kind.path);
        if (!isnan(kind.start) && (kind.range == 0 || strncmp(line, "package", strlen("package")) == 0))
            m->counters[m->count++] = kind;
    }
    globfree(&found);
}

static double read_nvml(void *device)
{
    unsigned long long millijoules;
    return device && nvml.energy(device, &millijoules) == 0 ? 1e-3 * (double)millijoules : NAN;
}

static void *find_in_nvml(const char *bus_id)
{
    static const ptk_symbol SYMBOLS[] = {{"nvmlInit_v2", &nvml.init},
                                         {"nvmlDeviceGetHandleByPciBusId_v2", &nvml.find},
                                         {"nvmlDeviceGetTotalEnergyConsumption", &nvml.energy},
                                         {0}};
    void *device;
    const bool has_library = ptk_load_library((const char *[]){"libnvidia-ml.so.1", NULL}, SYMBOLS) == PTK_OK;
    return has_library && nvml.init() == 0 && nvml.find(bus_id, &device) == 0 ? device : NULL;
}

void start_meters(energy_meters *m, const char *root, const ptk_device *device)
{
    *m = (energy_meters){0};
    add_counters(m, root, "cray/pm_counters/energy", (energy_counter){.joules_per_unit = 1});
    if (m->count == 0)
        add_counters(m, root, "class/powercap/intel-rapl:*/energy_uj", (energy_counter){.joules_per_unit = 1e-6});
    const ptk_device_info *info = device ? ptk_device_describe(device) : NULL;
    if (info && *info->bus_id) {
        char pattern[128];
        snprintf(pattern, sizeof pattern, "bus/pci/devices/%s/hwmon/hwmon*/energy1_input", info->bus_id);
        const int before = m->count;
        add_counters(m, root, pattern, (energy_counter){.joules_per_unit = 1e-6, .is_of_device = true});
        m->count = m->count > before ? before + 1 : before; /* further ones are its tiles' */
        if (m->count == before && strcmp(info->backend, "cuda") == 0)
            m->nvml_device = find_in_nvml(info->bus_id);
    }
    m->nvml_start = read_nvml(m->nvml_device);
}

energy_use read_meters(const energy_meters *m)
{
    energy_use use = {NAN, read_nvml(m->nvml_device) - m->nvml_start};
    for (const energy_counter *counter = m->counters; counter < m->counters + m->count; counter++) {
        const double change = read_number(counter->path) - counter->start;
        double *total = counter->is_of_device ? &use.device_joules : &use.host_joules;
        *total =
            (isnan(*total) ? 0 : *total) + counter->joules_per_unit * (change < 0 ? change + counter->range : change);
    }
    return use;
}
