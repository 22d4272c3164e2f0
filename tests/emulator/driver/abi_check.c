/* The product has its own copy of what it needs from the vendor's header. This file compiles only if they agree. */
#include EMU_API_HEADER

#include "backends/cuda/constants.h"
#include "backends/gpu/driver.h"
#include "backends/hip/constants.h"
#include "emulator/driver/errors.h"

#define SAME_ERROR(name, code, cuda, hip, sticks, text) EMU_SAME(EMU_##name, EITHER(cuda, hip))
EMU_ERRORS(SAME_ERROR)

EMU_SAME(PTK_DRIVER_OUT_OF_MEMORY, EMU_OUT_OF_MEMORY)
EMU_SAME(PTK_DRIVER_NO_DEVICE, EMU_NO_DEVICE)
EMU_SAME(PTK_DRIVER_NO_BINARY, EMU_NO_BINARY)
EMU_SAME(PTK_DRIVER_NOT_READY, EMU_NOT_READY)
EMU_SAME(PTK_DRIVER_STREAM_NON_BLOCKING, EITHER(CU_STREAM_NON_BLOCKING, hipStreamNonBlocking))
EMU_SAME(PTK_DRIVER_CAPTURE_THREAD_LOCAL, EITHER(CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, hipStreamCaptureModeThreadLocal))
/* The keys of a launch's extras are pointers, and so not constants to C. Each launch checks them. */

#if EITHER(1, 0)
EMU_SAME(PTK_CUDA_MULTIPROCESSORS, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
EMU_SAME(PTK_CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
EMU_SAME(PTK_CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
EMU_SAME(PTK_CUDA_SHARED_PER_MULTIPROCESSOR, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
EMU_SAME(PTK_CUDA_SHARED_PER_GROUP, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
EMU_SAME(PTK_CUDA_MAX_DYNAMIC_SHARED, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
EMU_SAME(PTK_CUDA_MAY_START_EARLY, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
EMU_SAME(sizeof(void *), sizeof(CUdeviceptr))
EMU_SAME(sizeof(ptk_cuda_launch_attribute), sizeof(CUlaunchAttribute))
EMU_SAME(offsetof(ptk_cuda_launch_attribute, value), offsetof(CUlaunchAttribute, value))
EMU_SAME(sizeof(ptk_cuda_launch), sizeof(CUlaunchConfig))

/* CUDA's device addresses are integers, which are passed as pointers are. */
#define WITH_POINTERS(function)                                                                                      \
    _Generic(function, CUresult(*)(CUdeviceptr)                                                                      \
             : (int (*)(void *))0, CUresult(*)(CUdeviceptr, const void *, size_t, CUstream)                          \
             : (int (*)(void *, void *, size_t, void *))0, CUresult(*)(void *, CUdeviceptr, size_t, CUstream)        \
             : (int (*)(void *, void *, size_t, void *))0, CUresult(*)(CUdeviceptr, CUdeviceptr, size_t, CUstream)   \
             : (int (*)(void *, void *, size_t, void *))0, CUresult(*)(CUdeviceptr, unsigned char, size_t, CUstream) \
             : (int (*)(void *, unsigned char, size_t, void *))0, default                                            \
             : (function))
#else
EMU_SAME(PTK_HIP_MULTIPROCESSORS, hipDeviceAttributeMultiprocessorCount)
EMU_SAME(PTK_HIP_SHARED_PER_GROUP, hipDeviceAttributeMaxSharedMemoryPerBlock)
_Static_assert(PTK_HIP_PROPERTIES_BYTES >= sizeof(hipDeviceProp_t), "the properties fit");
#define WITH_POINTERS(function) function
#endif

#include "emulator/driver/compare_casts.h"
/* NOLINTNEXTLINE(bugprone-macro-parentheses): a type */
#define CAST_CALL(member, cuda, hip, parameters) .member = (int(*) parameters)WITH_POINTERS(&EITHER(cuda, hip)),
__attribute__((unused)) static const ptk_driver CALLS = {PTK_DRIVER_CALLS(CAST_CALL)};
