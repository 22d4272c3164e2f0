/* The two kernels of convolutions hand the special ones to these. */
#pragma once

#include "backends/cpu/vector/kernels.h"

#define convolve_depthwise VECTOR_SYMBOL(convolve_depthwise)
ptk_status convolve_depthwise(const ptk_cpu_call *call);
#define correlate_depthwise VECTOR_SYMBOL(correlate_depthwise)
ptk_status correlate_depthwise(const ptk_cpu_call *call);
#define suits_runs VECTOR_SYMBOL(suits_runs)
bool suits_runs(const ptk_convolution_args *a);
#define convolve_in_runs VECTOR_SYMBOL(convolve_in_runs)
ptk_status convolve_in_runs(const ptk_cpu_call *call);
#define correlate_in_runs VECTOR_SYMBOL(correlate_in_runs)
ptk_status correlate_in_runs(const ptk_cpu_call *call);
#define convolve_pooled VECTOR_SYMBOL(convolve_pooled)
ptk_status convolve_pooled(const ptk_cpu_call *call);
#define correlate_pooled VECTOR_SYMBOL(correlate_pooled)
ptk_status correlate_pooled(const ptk_cpu_call *call);
#define convolve_by_winograd VECTOR_SYMBOL(convolve_by_winograd)
ptk_status convolve_by_winograd(const ptk_cpu_call *call);
#define correlate_by_winograd VECTOR_SYMBOL(correlate_by_winograd)
ptk_status correlate_by_winograd(const ptk_cpu_call *call);
#define has_few_results VECTOR_SYMBOL(has_few_results)
bool has_few_results(const ptk_convolution_args *a);
#define convolve_to_few_results VECTOR_SYMBOL(convolve_to_few_results)
ptk_status convolve_to_few_results(const ptk_cpu_call *call);
