/* The counters of energy that a machine lets a user read. */
#pragma once

#include "hal/hal.h"

enum { MAX_COUNTERS = 16 };

typedef struct energy_counter {
    char path[256];
    double joules_per_unit, start, range; /* it starts again from 0 at the range, if that is not 0 */
    bool is_of_device;
} energy_counter;

typedef struct energy_meters {
    energy_counter counters[MAX_COUNTERS];
    int count;
    void *nvml_device;
    double nvml_start;
} energy_meters;

/* NaN where there is no counter. The host's is that of all its processors, or of the whole node on a Cray. */
typedef struct energy_use {
    double host_joules, device_joules;
} energy_use;

/* `root` stands before /sys. The device may be NULL. */
void start_meters(energy_meters *m, const char *root, const ptk_device *device);
energy_use read_meters(const energy_meters *m);
