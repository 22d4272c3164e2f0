#include "device.h"

#include <stdio.h>

ptk_status check_opencl(cl_int code, const char *doing)
{
    return code == CL_SUCCESS ? PTK_OK : ptk_fail(PTK_ERR_DEVICE, "OpenCL cannot %s: error %d", doing, (int)code);
}

ptk_status open_opencl_device(opencl_device *device)
{
    *device = (opencl_device){0};
    cl_platform_id platform;
    PTK_TRY(check_opencl(clGetPlatformIDs(1, &platform, NULL), "find a platform"));
    PTK_TRY(check_opencl(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device->id, NULL), "find a device"));
    cl_int code;
    device->context = clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
    PTK_TRY(check_opencl(code, "create a context"));
    device->commands = clCreateCommandQueue(device->context, device->id, 0, &code);
    return check_opencl(code, "create a queue");
}

void close_opencl_device(opencl_device *device)
{
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        if (device->programs[image])
            clReleaseProgram(device->programs[image]);
    if (device->commands)
        clReleaseCommandQueue(device->commands);
    if (device->context)
        clReleaseContext(device->context);
}

static ptk_status build_image(opencl_device *device, ptk_image image)
{
    static const char *source = "#include \"backends/simt/image.c\"\n";
    cl_int code;
    cl_program program = clCreateProgramWithSource(device->context, 1, &source, NULL, &code);
    PTK_TRY(check_opencl(code, "create a program"));
    const char *name = ptk_image_name(image);
    char options[sizeof OPENCL_OPTIONS + 64];
    snprintf(options, sizeof options, "%s -DPTK_IMAGE=%s -DPTK_IMAGE_%s", OPENCL_OPTIONS, name, name);
    if (clBuildProgram(program, 1, &device->id, options, NULL, NULL) == CL_SUCCESS) {
        device->programs[image] = program;
        return PTK_OK;
    }
    static char log[1 << 20];
    clGetProgramBuildInfo(program, device->id, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
    clReleaseProgram(program);
    return ptk_fail(PTK_ERR_DEVICE, "the image %s does not build as OpenCL C", name);
}

ptk_status create_opencl_kernel(opencl_device *device, ptk_image image, int kernel, cl_kernel *out)
{
    if (!device->programs[image])
        PTK_TRY(build_image(device, image));
    cl_int code;
    *out = clCreateKernel(device->programs[image], ptk_name_entry(image, kernel).text, &code);
    return check_opencl(code, "create a kernel");
}
