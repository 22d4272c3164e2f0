/* What a result file says of the machine and the build. */
#pragma once

#include "cli/context.h"

/* Whether the device or the processor is an emulation, whose times mean nothing. */
bool is_emulated(const ptk_device *device);
json_t *describe_machine(const ptk_device *device);
json_t *describe_toolchain(void);
