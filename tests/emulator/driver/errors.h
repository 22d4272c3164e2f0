/* The error codes that CUDA and HIP share, as X(name, code, in CUDA, in HIP, whether it sticks, text). A sticky error
 * ruins the context: every later call gives it. */
#pragma once

#define EMU_ERRORS(X)                                                                                                 \
    X(OK, 0, CUDA_SUCCESS, hipSuccess, false, "no error")                                                             \
    X(INVALID_VALUE, 1, CUDA_ERROR_INVALID_VALUE, hipErrorInvalidValue, false, "invalid argument")                    \
    X(OUT_OF_MEMORY, 2, CUDA_ERROR_OUT_OF_MEMORY, hipErrorOutOfMemory, false, "out of memory")                        \
    X(NOT_INITIALISED, 3, CUDA_ERROR_NOT_INITIALIZED, hipErrorNotInitialized, false, "initialization error")          \
    X(NO_DEVICE, 100, CUDA_ERROR_NO_DEVICE, hipErrorNoDevice, false, "no device is detected")                         \
    X(INVALID_DEVICE, 101, CUDA_ERROR_INVALID_DEVICE, hipErrorInvalidDevice, false, "invalid device ordinal")         \
    X(INVALID_IMAGE, 200, CUDA_ERROR_INVALID_IMAGE, hipErrorInvalidImage, false, "device kernel image is invalid")    \
    X(INVALID_CONTEXT, 201, CUDA_ERROR_INVALID_CONTEXT, hipErrorInvalidContext, false, "invalid device context")      \
    X(NO_BINARY, 209, CUDA_ERROR_NO_BINARY_FOR_GPU, hipErrorNoBinaryForGpu, false,                                    \
      "no kernel image is available for execution on the device")                                                     \
    X(ECC, 214, CUDA_ERROR_ECC_UNCORRECTABLE, hipErrorECCNotCorrectable, true, "uncorrectable ECC error encountered") \
    X(INVALID_HANDLE, 400, CUDA_ERROR_INVALID_HANDLE, hipErrorInvalidHandle, false, "invalid resource handle")        \
    X(ILLEGAL_STATE, 401, CUDA_ERROR_ILLEGAL_STATE, hipErrorIllegalState, false,                                      \
      "the operation cannot be performed in the present state")                                                       \
    X(NOT_FOUND, 500, CUDA_ERROR_NOT_FOUND, hipErrorNotFound, false, "named symbol not found")                        \
    X(NOT_READY, 600, CUDA_ERROR_NOT_READY, hipErrorNotReady, false, "device not ready")                              \
    X(ILLEGAL_ADDRESS, 700, CUDA_ERROR_ILLEGAL_ADDRESS, hipErrorIllegalAddress, true,                                 \
      "an illegal memory access was encountered")                                                                     \
    X(LAUNCH_TIMEOUT, 702, CUDA_ERROR_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut, true,                                    \
      "the launch timed out and was terminated")                                                                      \
    X(LAUNCH_FAILED, 719, CUDA_ERROR_LAUNCH_FAILED, hipErrorLaunchFailure, true, "unspecified launch failure")        \
    X(NOT_SUPPORTED, 801, CUDA_ERROR_NOT_SUPPORTED, hipErrorNotSupported, false, "operation not supported")           \
    X(CAPTURE_UNSUPPORTED, 900, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED, hipErrorStreamCaptureUnsupported, false,       \
      "operation not permitted when stream is capturing")                                                             \
    X(CAPTURE_INVALIDATED, 901, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, hipErrorStreamCaptureInvalidated, false,       \
      "operation failed due to a previous error during capture")                                                      \
    X(CAPTURE_WRONG_THREAD, 908, CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD, hipErrorStreamCaptureWrongThread, false,     \
      "attempt to terminate a thread-local capture sequence from another thread")                                     \
    X(UNKNOWN, 999, CUDA_ERROR_UNKNOWN, hipErrorUnknown, false, "unknown error")

#define EMU_ERROR_CODE(name, code, cuda, hip, sticks, text) EMU_##name = (code),
typedef enum emu_error { EMU_ERRORS(EMU_ERROR_CODE) } emu_error;

#define EMU_TRY(call)                    \
    do {                                 \
        const emu_error error_ = (call); \
        if (error_)                      \
            return error_;               \
    } while (0)
