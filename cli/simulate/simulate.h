#pragma once

#include "cli/context.h"

ptk_status simulate_offload(context *c);
ptk_status simulate_scaling(context *c);
ptk_status simulate_platform(context *c);
