/* The OpenCL device, and the images that have been built for it. */
#pragma once

#include "backends/simt/simt.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

typedef struct opencl_device {
    cl_device_id id;
    cl_context context;
    cl_command_queue commands;
    cl_program programs[PTK_IMAGE_COUNT];
} opencl_device;

ptk_status check_opencl(cl_int code, const char *doing);

/* Even a device that failed to open must be closed. */
ptk_status open_opencl_device(opencl_device *device);
void close_opencl_device(opencl_device *device);

/* Builds the image when it is first needed. The caller releases the kernel. */
ptk_status create_opencl_kernel(opencl_device *device, ptk_image image, int kernel, cl_kernel *out);
