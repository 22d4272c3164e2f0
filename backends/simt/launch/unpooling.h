/* The backward pass of a pooled convolution. Its gradient is spread out to a whole image, since the matrix units are
 * faster with those zeros than any other way is without. */
#pragma once

#include "backends/simt/launch/launch.h"

typedef ptk_status (*ptk_convolution_plan)(ptk_simt *simt, const ptk_view *views, const ptk_convolution_args *a);

/* For a launch of convolve or correlate that has corners. The plan gets a few samples at a time, which bounds the
 * scratch and the length of each sum. */
ptk_status ptk_run_unpooled(ptk_simt *simt, const ptk_kernel_launch *launch, ptk_convolution_plan plan);
