/* The sets of CPU kernels: item kernels as loops, and vector kernels built once for each instruction set. */
#pragma once

#include "backends/cpu/team.h"
#include "ops/kernels.h"

#include <stdbool.h>

typedef struct ptk_cpu_isa {
    const char *name;
    bool (*runs_here)(void);
    const ptk_cpu_kernel *kernels; /* by kernel; where it has none, the item kernel runs */
    bool is_tuned, has_int8_products;
} ptk_cpu_isa;

/* From slowest to fastest, ended by a NULL name. */
extern const ptk_cpu_isa ptk_cpu_isas[];
extern const ptk_cpu_kernel ptk_item_kernels[PTK_KERNEL_COUNT];
/* The same loops, over some items on the calling thread. Their job is a ptk_cpu_call. */
extern const ptk_range_task ptk_item_ranges[PTK_KERNEL_COUNT];

/* Those for collectives and callers' events stay on the calling thread, since the team's flush subnormal numbers. */
static inline bool ptk_uses_team(int kernel)
{
    return kernel < PTK_KERNEL_combine;
}

/* The one that PTK_CPU_ISA names, unless it `is_fastest`, and else the fastest that runs here. */
ptk_status ptk_cpu_choose_isa(bool is_fastest, const ptk_cpu_isa **out);
