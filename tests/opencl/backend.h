/* A backend for tests alone. It plans launches as the GPU backends do, and runs their kernels from source on the first
 * OpenCL device. Every call waits for its work, and there are no events. */
#pragma once

#include "backends/simt/simt.h"

extern const ptk_backend opencl_backend;

ptk_simt *opencl_simt(const ptk_queue *queue);
/* For the queue's whole device, which opens with PTK_GROUP_SET. */
void choose_opencl_kernels(ptk_queue *queue, ptk_kernel_set set);
