/* The two kernels of convolutions hand the depthwise ones to these. */
#pragma once

#include "backends/cpu/vector/kernels.h"

#define convolve_depthwise VECTOR_SYMBOL(convolve_depthwise)
ptk_status convolve_depthwise(const ptk_cpu_call *call);
#define correlate_depthwise VECTOR_SYMBOL(correlate_depthwise)
ptk_status correlate_depthwise(const ptk_cpu_call *call);
