/* What a vector kernel needs: its own declaration, and the arguments and helpers of the item kernels. */
#pragma once

#include "backends/cpu/vector/list.h"
#include "ops/kernels.h"
