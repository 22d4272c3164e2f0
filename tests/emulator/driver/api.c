/* The calls that CUDA and HIP share. The vendor's own header declares them, and so checks each prototype. */
#include EMU_API_HEADER

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/graphs.h"
#include "emulator/driver/launch.h"
#include "emulator/driver/transfers.h"

typedef EITHER(CUresult, hipError_t) result;
typedef EITHER(CUdeviceptr, hipDeviceptr_t) device_address;
typedef EITHER(CUstream, hipStream_t) stream_handle;
typedef EITHER(CUevent, hipEvent_t) event_handle;
typedef EITHER(CUmodule, hipModule_t) module_handle;
typedef EITHER(CUfunction, hipFunction_t) function_handle;
typedef EITHER(CUgraph, hipGraph_t) graph_handle;
typedef EITHER(CUgraphExec, hipGraphExec_t) executable_handle;
typedef EITHER(CUstreamCaptureMode, hipStreamCaptureMode) capture_mode;
#if EITHER(1, HIP_VERSION_MAJOR >= 7)
typedef const void *host_source;
#else
typedef void *host_source;
#endif

enum {
    BLOCKS = EMU_IN_CONTEXT | EMU_BREAKS_CAPTURE,
    DESTROYS = EMU_IN_CONTEXT | EMU_RELEASES,
};

/* The two headers name the parameters differently. NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
result EITHER(cuInit, hipInit)(unsigned flags)
{
    return EMU_CALL(EMU_STARTS, emu_start(flags));
}

result EITHER(cuDeviceGetCount, hipGetDeviceCount)(int *count)
{
    return EMU_CALL(EMU_AFTER_START, emu_count_devices(count));
}

result EITHER(cuDeviceGet, hipDeviceGet)(int *device, int index)
{
    return EMU_CALL(EMU_AFTER_START, emu_get_device(device, index));
}

result EITHER(cuDeviceGetName, hipDeviceGetName)(char *name, int size, int device)
{
    return EMU_CALL(EMU_AFTER_START, emu_name_device(name, size, device));
}

result EITHER(cuDeviceGetPCIBusId, hipDeviceGetPCIBusId)(char *text, int size, int device)
{
    return EMU_CALL(EMU_AFTER_START, emu_give_bus_id(text, size, device));
}

result EITHER(cuDeviceGetUuid_v2, hipDeviceGetUuid)(EITHER(CUuuid, hipUUID) * uuid, int device)
{
    return EMU_CALL(EMU_AFTER_START, emu_give_uuid(uuid->bytes, sizeof uuid->bytes, device));
}

result EITHER(cuMemGetInfo, hipMemGetInfo)(size_t *unused, size_t *total)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_memory_info(unused, total));
}

result EITHER(cuMemAlloc, hipMalloc)(device_address *address, size_t bytes)
{
    return EMU_CALL(BLOCKS, emu_allocate_memory(EMU_DEVICE_MEMORY, address, bytes));
}

result EITHER(cuMemFree, hipFree)(device_address address)
{
    return EMU_CALL(BLOCKS | DESTROYS, emu_release_memory(EMU_DEVICE_MEMORY, (uintptr_t)address));
}

result EITHER(cuMemHostAlloc, hipHostMalloc)(void **address, size_t bytes, unsigned flags)
{
    return EMU_CALL(BLOCKS, flags ? emu_complain(EMU_NOT_SUPPORTED, "the emulator has only default pinned memory")
                                  : emu_allocate_memory(EMU_PINNED_MEMORY, address, bytes));
}

result EITHER(cuMemFreeHost, hipHostFree)(void *address)
{
    return EMU_CALL(BLOCKS | DESTROYS, emu_release_memory(EMU_PINNED_MEMORY, (uintptr_t)address));
}

result EITHER(cuMemcpyHtoDAsync, hipMemcpyHtoDAsync)(device_address to, host_source from, size_t bytes,
                                                     stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_copy_to_device((uintptr_t)to, from, bytes, (emu_stream *)stream));
}

result EITHER(cuMemcpyDtoHAsync, hipMemcpyDtoHAsync)(void *to, device_address from, size_t bytes, stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_copy_to_host(to, (uintptr_t)from, bytes, (emu_stream *)stream));
}

result EITHER(cuMemcpyDtoDAsync, hipMemcpyDtoDAsync)(device_address to, device_address from, size_t bytes,
                                                     stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_copy_within((uintptr_t)to, (uintptr_t)from, bytes, (emu_stream *)stream));
}

result EITHER(cuMemsetD8Async, hipMemsetD8Async)(device_address to, unsigned char value, size_t bytes,
                                                 stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_fill((uintptr_t)to, value, bytes, (emu_stream *)stream));
}

result EITHER(cuStreamCreate, hipStreamCreateWithFlags)(stream_handle *stream, unsigned flags)
{
    const bool is_non_blocking = flags == EITHER(CU_STREAM_NON_BLOCKING, hipStreamNonBlocking);
    return EMU_CALL(EMU_IN_CONTEXT, emu_create_stream((void **)stream, is_non_blocking));
}

result EITHER(cuStreamDestroy, hipStreamDestroy)(stream_handle stream)
{
    return EMU_CALL(DESTROYS, emu_destroy_stream((emu_stream *)stream));
}

result EITHER(cuStreamSynchronize, hipStreamSynchronize)(stream_handle stream)
{
    return EMU_CALL(BLOCKS, emu_sync_stream((emu_stream *)stream));
}

result EITHER(cuStreamWaitEvent, hipStreamWaitEvent)(stream_handle stream, event_handle event, unsigned flags)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_wait_for_event((emu_stream *)stream, (emu_event *)event, flags));
}

result EITHER(cuEventCreate, hipEventCreateWithFlags)(event_handle *event, unsigned flags)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_create_event((void **)event, flags));
}

result EITHER(cuEventDestroy, hipEventDestroy)(event_handle event)
{
    return EMU_CALL(DESTROYS, emu_destroy_object(event, EMU_EVENT));
}

result EITHER(cuEventRecord, hipEventRecord)(event_handle event, stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_record_event((emu_event *)event, (emu_stream *)stream));
}

result EITHER(cuEventSynchronize, hipEventSynchronize)(event_handle event)
{
    return EMU_CALL(BLOCKS, emu_sync_event((emu_event *)event));
}

result EITHER(cuEventQuery, hipEventQuery)(event_handle event)
{
    return EMU_CALL(EMU_IN_CONTEXT | EMU_BREAKS_CAPTURE, emu_query_event((emu_event *)event));
}

result EITHER(cuEventElapsedTime, hipEventElapsedTime)(float *milliseconds, event_handle start, event_handle stop)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_time_events(milliseconds, (emu_event *)start, (emu_event *)stop));
}

result EITHER(cuModuleLoadData, hipModuleLoadData)(module_handle *module, const void *image)
{
    return EMU_CALL(BLOCKS, emu_load_module((void **)module, image));
}

result EITHER(cuModuleUnload, hipModuleUnload)(module_handle module)
{
    return EMU_CALL(BLOCKS | DESTROYS, emu_unload_module((emu_module *)module));
}

result EITHER(cuModuleGetFunction, hipModuleGetFunction)(function_handle *function, module_handle module,
                                                         const char *name)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_find_function((void **)function, (emu_module *)module, name));
}

/* NOLINTBEGIN(performance-no-int-to-ptr): the drivers define these keys so */
static emu_error launch_with_extras(emu_launch launch, stream_handle stream, void **parameters, void **extra)
{
    if (parameters || !extra || extra[0] != EITHER(CU_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_POINTER) ||
        extra[2] != EITHER(CU_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_BUFFER_SIZE) ||
        extra[4] != EITHER(CU_LAUNCH_PARAM_END, HIP_LAUNCH_PARAM_END))
        return emu_complain(EMU_INVALID_VALUE, "the extras must be a block of parameters, its size, and the end");
    launch.parameters = extra[1];
    launch.parameter_bytes = *(const size_t *)extra[3];
    return emu_launch_kernel(&launch, (emu_stream *)stream);
}
/* NOLINTEND(performance-no-int-to-ptr) */

result EITHER(cuLaunchKernel, hipModuleLaunchKernel)(function_handle function, unsigned groups_x, unsigned groups_y,
                                                     unsigned groups_z, unsigned threads_x, unsigned threads_y,
                                                     unsigned threads_z, unsigned shared_bytes, stream_handle stream,
                                                     void **parameters, void **extra)
{
    const emu_launch launch = {.function = (emu_function *)function,
                               .groups = {groups_x, groups_y, groups_z},
                               .threads = {threads_x, threads_y, threads_z},
                               .shared_bytes = shared_bytes};
    return EMU_CALL(EMU_IN_CONTEXT, launch_with_extras(launch, stream, parameters, extra));
}

#if EITHER(1, 0)
/* The kernel still runs after the one before, as it does when it waits first thing. ci/check-images sees that it does.
 */
static emu_error launch_early(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    if (config->numAttrs != 1 || config->attrs->id != CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION ||
        config->attrs->value.programmaticStreamSerializationAllowed != 1)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator has no attribute of a launch but that of an early start");
    const emu_launch launch = {.function = (emu_function *)function,
                               .groups = {config->gridDimX, config->gridDimY, config->gridDimZ},
                               .threads = {config->blockDimX, config->blockDimY, config->blockDimZ},
                               .shared_bytes = config->sharedMemBytes};
    return launch_with_extras(launch, config->hStream, parameters, extra);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **parameters, void **extra)
{
    return EMU_CALL(EMU_IN_CONTEXT, launch_early(config, function, parameters, extra));
}
#endif

result EITHER(cuStreamBeginCapture, hipStreamBeginCapture)(stream_handle stream, capture_mode mode)
{
    const bool is_thread_local = mode == EITHER(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, hipStreamCaptureModeThreadLocal);
    return EMU_CALL(EMU_IN_CONTEXT, emu_begin_capture((emu_stream *)stream, is_thread_local));
}

result EITHER(cuStreamEndCapture, hipStreamEndCapture)(stream_handle stream, graph_handle *graph)
{
    return EMU_CALL(DESTROYS, emu_end_capture((emu_stream *)stream, (void **)graph));
}

result EITHER(cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags)(executable_handle *executable,
                                                                         graph_handle graph, unsigned long long flags)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_instantiate_graph((void **)executable, (emu_graph *)graph, flags));
}

result EITHER(cuGraphDestroy, hipGraphDestroy)(graph_handle graph)
{
    return EMU_CALL(DESTROYS, emu_destroy_graph((emu_graph *)graph, EMU_GRAPH));
}

result EITHER(cuGraphLaunch, hipGraphLaunch)(executable_handle executable, stream_handle stream)
{
    return EMU_CALL(EMU_IN_CONTEXT, emu_launch_graph((emu_graph *)executable, (emu_stream *)stream));
}

result EITHER(cuGraphExecDestroy, hipGraphExecDestroy)(executable_handle executable)
{
    return EMU_CALL(DESTROYS, emu_destroy_graph((emu_graph *)executable, EMU_EXECUTABLE));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
