/* Modules and kernels. PoCL compiles the SPIR-V that the program gives. */
#include "stand_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUILD_OPTIONS "-cl-kernel-arg-info"

/* Unrolled, a kernel has so many shuffles that PoCL takes half a minute over it. Only the loops' hints change. */
static void forbid_unrolling(uint32_t *words, size_t count)
{
    enum { HEADER_WORDS = 5, PLAIN_LOOP_MERGE = 4 << 16 | 246, DONT_UNROLL = 2 };
    for (size_t at = HEADER_WORDS; at < count && words[at] >> 16; at += words[at] >> 16)
        if (words[at] == PLAIN_LOOP_MERGE)
            words[at + 3] = DONT_UNROLL;
}

static cl_program read_spirv(const void *spirv, size_t bytes)
{
    cl_int code;
    uint32_t *words = memcpy(allocate_or_die(bytes), spirv, bytes);
    forbid_unrolling(words, bytes / sizeof *words);
    cl_program program = clCreateProgramWithIL(the.context, words, bytes, &code);
    check_opencl(code, "read SPIR-V");
    free(words);
    return program;
}

static cl_program read_model(void)
{
    static char spirv[1 << 16];
    FILE *file = fopen(XMX_MODEL, "rbe");
    if (!file)
        broken_rule("cannot open " XMX_MODEL);
    const size_t bytes = fread(spirv, 1, sizeof spirv, file);
    fclose(file);
    return read_spirv(spirv, bytes);
}

/* PoCL lacks the matrix instruction, so an image that calls it is linked with a model of it. */
static cl_int link_with_model(cl_program *program)
{
    cl_program parts[] = {*program, read_model()};
    cl_int code;
    for (int p = 0; p < 2; p++)
        check_opencl(clCompileProgram(parts[p], 1, &the.device, BUILD_OPTIONS, 0, NULL, NULL, NULL, NULL), "compile");
    *program = clLinkProgram(the.context, 1, &the.device, NULL, 2, parts, NULL, NULL, &code);
    for (int p = 0; p < 2; p++)
        clReleaseProgram(parts[p]);
    return code;
}

static ze_result_t create_module(ze_context_handle_t context, ze_device_handle_t device, const ze_module_desc_t *wanted,
                                 ze_module_handle_t *out, ze_module_build_log_handle_t *log)
{
    static const char INSTRUCTION[] = "matrix_mad_k16";
    (void)context, (void)device;
    const bool needs_engines = memmem(wanted->pInputModule, wanted->inputSize, INSTRUCTION, sizeof INSTRUCTION - 1);
    if (needs_engines && !the.is_ponte_vecchio)
        broken_rule("this GPU has no matrix engines");
    lock_driver();
    cl_program program = read_spirv(wanted->pInputModule, wanted->inputSize);
    const cl_int code =
        needs_engines ? link_with_model(&program) : clBuildProgram(program, 1, &the.device, BUILD_OPTIONS, NULL, NULL);
    unlock_driver();
    enum { LOG_BYTES = 4096 };
    char *text = allocate_or_die(LOG_BYTES);
    if (program)
        clGetProgramBuildInfo(program, the.device, CL_PROGRAM_BUILD_LOG, LOG_BYTES - 1, text, NULL);
    if (log)
        *log = (ze_module_build_log_handle_t)text;
    else
        free(text);
    *out = (ze_module_handle_t)program;
    return code == CL_SUCCESS ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_MODULE_BUILD_FAILURE;
}

static ze_result_t destroy_module(ze_module_handle_t module)
{
    clReleaseProgram((cl_program)module);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t read_log(ze_module_build_log_handle_t log, size_t *size, char *text)
{
    if (text)
        snprintf(text, *size, "%s", (const char *)log);
    *size = strlen((const char *)log) + 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_log(ze_module_build_log_handle_t log)
{
    free(log);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_kernel(ze_module_handle_t module, const ze_kernel_desc_t *wanted, ze_kernel_handle_t *out)
{
    cl_int code;
    cl_kernel compiled = clCreateKernel((cl_program)module, wanted->pKernelName, &code);
    if (code != CL_SUCCESS)
        return ZE_RESULT_ERROR_INVALID_KERNEL_NAME;
    ze_kernel_handle_t kernel = *out = allocate_or_die(sizeof *kernel);
    kernel->code = compiled;
    /* PoCL 7.1 has two ways to turn a group into loops, and each gets some kernels wrong: "loops" a branch after the
     * last barrier, and "cbs" these. */
    const bool multiplies_on_model = the.is_ponte_vecchio && (strstr(wanted->pKernelName, "16_product") ||
                                                              strstr(wanted->pKernelName, "16_patches"));
    const bool differentiates_attention =
        strstr(wanted->pKernelName, "attention_keys") || strstr(wanted->pKernelName, "attention_queries");
    kernel->method = multiplies_on_model || differentiates_attention ? "loops" : "cbs";
    check_opencl(clGetKernelInfo(compiled, CL_KERNEL_NUM_ARGS, sizeof(cl_uint), &kernel->argument_count, NULL),
                 "count arguments");
    for (cl_uint a = 0; a < kernel->argument_count; a++) {
        cl_kernel_arg_address_qualifier space;
        check_opencl(clGetKernelArgInfo(compiled, a, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space, &space, NULL),
                     "describe an argument");
        kernel->arguments[a].is_pointer = space == CL_KERNEL_ARG_ADDRESS_GLOBAL;
        kernel->arguments[a].is_local = space == CL_KERNEL_ARG_ADDRESS_LOCAL;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_kernel(ze_kernel_handle_t kernel)
{
    clReleaseKernel(kernel->code);
    free(kernel);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t set_group_size(ze_kernel_handle_t kernel, uint32_t x, uint32_t y, uint32_t z)
{
    kernel->group_size = x;
    return y == 1 && z == 1 ? ZE_RESULT_SUCCESS : ZE_RESULT_ERROR_INVALID_GROUP_SIZE_DIMENSION;
}

static ze_result_t set_argument(ze_kernel_handle_t kernel, uint32_t index, size_t size, const void *value)
{
    if (index >= kernel->argument_count)
        return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_INDEX;
    struct argument *own = &kernel->arguments[index];
    if (size == 0 || (own->is_pointer && size != sizeof(void *)) || (!own->is_local && size > MAX_ARGUMENT_BYTES))
        return ZE_RESULT_ERROR_INVALID_KERNEL_ARGUMENT_SIZE;
    own->is_set = true;
    own->size = size;
    own->value.address = NULL;
    if (value && !own->is_local)
        memcpy(own->value.bytes, value, size);
    return ZE_RESULT_SUCCESS;
}

void run_kernel(const struct _ze_kernel_handle_t *kernel, uint32_t groups)
{
    for (cl_uint a = 0; a < kernel->argument_count; a++) {
        const struct argument *own = &kernel->arguments[a];
        if (!own->is_set)
            broken_rule("a kernel was launched without one of its arguments");
        if (own->is_pointer && own->value.address && !is_allocated(own->value.address, 0))
            broken_rule("a kernel was given memory that the driver did not allocate");
        check_opencl(own->is_pointer
                         ? clSetKernelArgSVMPointer(kernel->code, a, own->value.address)
                         : clSetKernelArg(kernel->code, a, own->size, own->is_local ? NULL : own->value.bytes),
                     "take an argument");
    }
    setenv("POCL_WORK_GROUP_METHOD", kernel->method, true); /* it compiles at the first launch */
    const size_t threads = groups * kernel->group_size;
    check_opencl(
        clEnqueueNDRangeKernel(the.commands, kernel->code, 1, NULL, &threads, &kernel->group_size, 0, NULL, NULL),
        "launch");
    check_opencl(clFinish(the.commands), "finish");
}

FILL_TABLE(Module, module, .pfnCreate = create_module, .pfnDestroy = destroy_module)
FILL_TABLE(ModuleBuildLog, module_build_log, .pfnGetString = read_log, .pfnDestroy = destroy_log)
FILL_TABLE(Kernel, kernel, .pfnCreate = create_kernel, .pfnDestroy = destroy_kernel, .pfnSetGroupSize = set_group_size,
           .pfnSetArgumentValue = set_argument)
