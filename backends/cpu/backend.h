#pragma once

#include "hal/hal.h"

/* The host processor. The environment's PTK_CPU_ISA, read when a device opens, forces a set of kernels. */
extern const ptk_backend ptk_backend_cpu;
