#include "backend.h"

#include "base/memory.h"
#include "device.h"
#include "hal/backend.h"

/* Those of an AMD GPU, which has the least shared memory, but with few multiprocessors. */
enum { SHARED_BYTES = 64 << 10, MULTIPROCESSORS = 2 };

typedef struct device_state {
    opencl_device opencl;
    ptk_simt_device limits;
} device_state;

static opencl_device *opencl_of(const ptk_device *device)
{
    return &((device_state *)device->native)->opencl;
}

ptk_simt *opencl_simt(const ptk_queue *queue)
{
    return queue->native;
}

void choose_opencl_kernels(ptk_queue *queue, ptk_kernel_set set)
{
    ((device_state *)queue->device->native)->limits.set = set;
    queue->device->info.kernels = ptk_kernel_set_names[set];
}

static void device_close(ptk_device *device)
{
    close_opencl_device(opencl_of(device));
    free(device->native);
}

static ptk_status set_up(device_state *state, ptk_device_info *info)
{
    PTK_TRY(open_opencl_device(&state->opencl));
    cl_device_fp_config doubles = 0;
    clGetDeviceInfo(state->opencl.id, CL_DEVICE_DOUBLE_FP_CONFIG, sizeof doubles, &doubles, NULL);
    state->limits = (ptk_simt_device){.lanes = 1,
                                      .lacks_fp64 = !doubles,
                                      .multiprocessors = MULTIPROCESSORS,
                                      .shared_per_group = SHARED_BYTES,
                                      .shared_per_multiprocessor = SHARED_BYTES};
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        state->limits.has_image[image] = true;
    info->kernels = ptk_kernel_set_names[state->limits.set];
    info->threads = 1;
    info->is_accelerator = info->reads_rounded_weights = true;
    return check_opencl(clGetDeviceInfo(state->opencl.id, CL_DEVICE_NAME, sizeof info->name, info->name, NULL),
                        "name its device");
}

static ptk_status device_open(ptk_device *device, const ptk_device_options *options)
{
    (void)options;
    device_state *state;
    PTK_TRY(PTK_ALLOCATE(state, 1));
    device->native = state;
    const ptk_status status = set_up(state, &device->info);
    if (status != PTK_OK)
        device_close(device);
    return status;
}

static ptk_status allocate(ptk_buffer *buffer)
{
    if (buffer->kind != PTK_MEMORY_DEVICE)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the OpenCL backend has only device memory");
    cl_int code;
    const size_t bytes = buffer->bytes ? buffer->bytes : 1; /* OpenCL refuses 0 */
    buffer->native = clCreateBuffer(opencl_of(buffer->device)->context, CL_MEM_READ_WRITE, bytes, NULL, &code);
    return check_opencl(code, "allocate");
}

/* Oclgrind gives a released buffer's number to the next one, but keeps its record of what was written, at the old size.
 */
static void release(ptk_buffer *buffer)
{
    if (!getenv("OCLGRIND_UNINITIALIZED"))
        clReleaseMemObject(buffer->native);
}

static ptk_status queue_sync(ptk_queue *queue)
{
    return check_opencl(clFinish(opencl_of(queue->device)->commands), "finish its work");
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    cl_command_queue commands = opencl_of(queue->device)->commands;
    void *target = to.buffer->native, *source = from.buffer->native;
    cl_int code;
    if (to.buffer->kind != PTK_MEMORY_DEVICE)
        code = clEnqueueReadBuffer(commands, source, true, from.offset, bytes, (char *)target + to.offset, 0, 0, 0);
    else if (from.buffer->kind != PTK_MEMORY_DEVICE)
        code = clEnqueueWriteBuffer(commands, target, true, to.offset, bytes, (char *)source + from.offset, 0, 0, 0);
    else
        code = clEnqueueCopyBuffer(commands, source, target, from.offset, to.offset, bytes, 0, 0, 0);
    PTK_TRY(check_opencl(code, "copy"));
    return queue_sync(queue);
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    cl_command_queue commands = opencl_of(queue->device)->commands;
    PTK_TRY(check_opencl(clEnqueueFillBuffer(commands, to.buffer->native, "", 1, to.offset, bytes, 0, 0, 0), "fill"));
    return queue_sync(queue);
}

/* The rest of the view's buffer, or NULL for one that was left out. Oclgrind takes any offset. */
static ptk_status create_sub_buffer(ptk_view view, cl_mem *out)
{
    cl_int code = CL_SUCCESS;
    if (view.buffer) {
        const cl_buffer_region rest = {view.offset, view.buffer->bytes ? view.buffer->bytes - view.offset : 1};
        *out = clCreateSubBuffer(view.buffer->native, 0, CL_BUFFER_CREATE_TYPE_REGION, &rest, &code);
    }
    return check_opencl(code, "create a sub-buffer");
}

static ptk_status pass(cl_kernel kernel, cl_uint *index, size_t size, const void *value)
{
    return check_opencl(clSetKernelArg(kernel, (*index)++, size, value), "set a kernel's argument");
}

static ptk_status run_kernel(ptk_queue *queue, cl_kernel kernel, const ptk_grid *grid, cl_mem *sub_buffers)
{
    cl_uint index = 0;
    for (int b = 0; b < grid->buffer_count; b++) {
        PTK_TRY(create_sub_buffer(grid->buffers[b], &sub_buffers[b]));
        PTK_TRY(pass(kernel, &index, sizeof(cl_mem), &sub_buffers[b]));
    }
    PTK_TRY(pass(kernel, &index, grid->args_size, grid->args));
    if (grid->image == PTK_IMAGE_OF_items) {
        PTK_TRY(pass(kernel, &index, sizeof grid->items, &grid->items));
        PTK_TRY(pass(kernel, &index, sizeof grid->item_step, &grid->item_step));
    } else {
        PTK_TRY(pass(kernel, &index, grid->shared_bytes ? grid->shared_bytes : 1, NULL));
    }
    const size_t group = PTK_SUBGROUPS, all = (size_t)grid->groups * group;
    cl_command_queue commands = opencl_of(queue->device)->commands;
    PTK_TRY(check_opencl(clEnqueueNDRangeKernel(commands, kernel, 1, NULL, &all, &group, 0, 0, 0), "launch"));
    return queue_sync(queue);
}

static ptk_status start(ptk_queue *queue, const ptk_grid *grid)
{
    cl_kernel kernel;
    cl_mem sub_buffers[PTK_MAX_KERNEL_BUFFERS] = {0};
    PTK_TRY(create_opencl_kernel(opencl_of(queue->device), grid->image, grid->kernel, &kernel));
    const ptk_status status = run_kernel(queue, kernel, grid, sub_buffers);
    clReleaseKernel(kernel);
    for (int b = 0; b < grid->buffer_count; b++)
        if (sub_buffers[b])
            clReleaseMemObject(sub_buffers[b]);
    return status;
}

static ptk_status launch(ptk_queue *queue, const ptk_kernel_launch *request)
{
    return ptk_simt_launch(opencl_simt(queue), request);
}

static ptk_status queue_create(ptk_queue *queue)
{
    ptk_simt *simt;
    PTK_TRY(PTK_ALLOCATE(simt, 1));
    *simt = (ptk_simt){.device = &((device_state *)queue->device->native)->limits, .queue = queue, .start = start};
    queue->native = simt;
    return PTK_OK;
}

static void queue_destroy(ptk_queue *queue)
{
    ptk_simt_release(queue->native);
    free(queue->native);
}

const ptk_backend opencl_backend = {
    .name = "opencl",
    .device_open = device_open,
    .device_close = device_close,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill_zero = fill_zero,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .queue_sync = queue_sync,
    .launch = launch,
};
