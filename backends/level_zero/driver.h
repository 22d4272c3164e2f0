/* Level Zero's loader, loaded at run time so that the program also starts where there is none. */
#pragma once

#include "base/library.h"

#include <level_zero/ze_api.h>

#define PTK_ZE_CALLS(X)                        \
    X(zeCommandListAppendBarrier)              \
    X(zeCommandListAppendLaunchKernel)         \
    X(zeCommandListAppendMemoryCopy)           \
    X(zeCommandListAppendMemoryFill)           \
    X(zeCommandListAppendWriteGlobalTimestamp) \
    X(zeCommandListCreateImmediate)            \
    X(zeCommandListDestroy)                    \
    X(zeContextCreate)                         \
    X(zeContextDestroy)                        \
    X(zeDeviceGet)                             \
    X(zeDeviceGetCommandQueueGroupProperties)  \
    X(zeDeviceGetComputeProperties)            \
    X(zeDeviceGetMemoryProperties)             \
    X(zeDeviceGetProperties)                   \
    X(zeDevicePciGetPropertiesExt)             \
    X(zeDriverGet)                             \
    X(zeDriverGetProperties)                   \
    X(zeEventCreate)                           \
    X(zeEventDestroy)                          \
    X(zeEventHostReset)                        \
    X(zeEventHostSynchronize)                  \
    X(zeEventPoolCreate)                       \
    X(zeEventPoolDestroy)                      \
    X(zeEventQueryStatus)                      \
    X(zeInit)                                  \
    X(zeKernelCreate)                          \
    X(zeKernelDestroy)                         \
    X(zeKernelSetArgumentValue)                \
    X(zeKernelSetGroupSize)                    \
    X(zeMemAllocDevice)                        \
    X(zeMemAllocHost)                          \
    X(zeMemFree)                               \
    X(zeModuleBuildLogDestroy)                 \
    X(zeModuleBuildLogGetString)               \
    X(zeModuleCreate)                          \
    X(zeModuleDestroy)

typedef struct ptk_ze_calls {
    PTK_ZE_CALLS(PTK_FUNCTION_MEMBER)
} ptk_ze_calls;

/* Filled once a GPU has been found. */
extern ptk_ze_calls ptk_ze;

/* Fails with the reason and the remedy unless there is such a GPU. */
ptk_status ptk_ze_find_gpu(int index, ze_driver_handle_t *driver, ze_device_handle_t *device);
/* Turns a call's result into a status. `doing` completes "failed to". */
ptk_status ptk_ze_check(ze_result_t result, const char *doing);
#define PTK_ZE_TRY(doing, call) PTK_TRY(ptk_ze_check(ptk_ze.call, doing))
