#include "backends/gpu/vendor.h"

#include "backends/cuda/constants.h"
#include "backends/cuda/cublas.h"

#include <stdio.h>

static int (*retain_context)(void **context, int device);
static int (*release_context)(int device);
static int (*set_context)(void *context);
static int (*set_function_attribute)(void *function, int attribute, int value);
static int (*get_error_string)(int code, const char **text);

#ifdef PTK_EARLY_LAUNCH
static int (*get_driver_release)(int *release);
static int (*launch_with_attributes)(const ptk_cuda_launch *launch, void *function, void **parameters, void **extra);

static int check_early_launch(bool *is_allowed)
{
    enum { FIRST_TO_CAPTURE_IT = 12030 };
    int release = 0;
    const int code = get_driver_release(&release);
    *is_allowed = release >= FIRST_TO_CAPTURE_IT;
    return code;
}

static int launch_early(void *function, unsigned groups, unsigned threads, unsigned shared_bytes, void *stream,
                        void **extra)
{
    static const ptk_cuda_launch_attribute EARLY = {PTK_CUDA_MAY_START_EARLY, {1}};
    const ptk_cuda_launch launch = {{groups, 1, 1}, {threads, 1, 1}, shared_bytes, stream, &EARLY, 1};
    return launch_with_attributes(&launch, function, NULL, extra);
}
#endif

#define CUDA_SYMBOL(member, cuda, hip, parameters) {#cuda, &ptk_vendor_driver.member},
static const ptk_symbol SYMBOLS[] = {
    {"cuDevicePrimaryCtxRetain", &retain_context},
    {"cuDevicePrimaryCtxRelease_v2", &release_context},
    {"cuCtxSetCurrent", &set_context},
    {"cuFuncSetAttribute", &set_function_attribute},
    {"cuGetErrorString", &get_error_string},
#ifdef PTK_EARLY_LAUNCH
    {"cuDriverGetVersion", &get_driver_release},
    {"cuLaunchKernelEx", &launch_with_attributes},
#endif
    PTK_DRIVER_CALLS(CUDA_SYMBOL){0},
};

static const char *explain(int code)
{
    const char *text = NULL;
    return get_error_string(code, &text) == 0 && text ? text : "unknown error";
}

static int find_architecture(int device, ptk_architecture *out)
{
    int major = 0, minor = 0;
    int code = ptk_vendor_driver.device_attribute(&major, PTK_CUDA_CAPABILITY_MAJOR, device);
    code = code ? code : ptk_vendor_driver.device_attribute(&minor, PTK_CUDA_CAPABILITY_MINOR, device);
    snprintf(out->name, sizeof out->name, "sm_%d%d", major, minor);
    out->preset = major >= 9 ? "cuda-hopper" : major == 8 ? "cuda-ampere" : major == 7 ? "cuda-volta" : NULL;
    return code;
}

/* The primary context is the one that CUDA's runtime uses, so a framework that embeds us shares its memory. */
static int context_open(int device, void **context)
{
    return retain_context(context, device);
}

static int context_enter(int device, void *context)
{
    (void)device;
    return set_context(context);
}

static void context_close(int device)
{
    release_context(device);
}

/* Each would have a cuBLAS of its own, with its own workspace and its own choices. */
static int count_tracks(void)
{
    return ptk_cublas_is_wanted() ? 1 : 6;
}

static int allow_shared(void *function, int bytes)
{
    return set_function_attribute(function, PTK_CUDA_MAX_DYNAMIC_SHARED, bytes);
}

const char ptk_collectives_name[] = "NCCL";

const ptk_vendor ptk_gpu_vendor = {
    .maker = "NVIDIA",
    .interface = "CUDA",
    .driver_files = (const char *const[]){"libcuda.so.1", NULL},
    .collectives_files = (const char *const[]){"libnccl.so.2", NULL},
    .driver_remedy = "Run on a GPU node where nvidia-smi works; a container needs --nv or --gpus",
    .visibility_variable = "CUDA_VISIBLE_DEVICES",
    .symbols = SYMBOLS,
    .multiprocessors = PTK_CUDA_MULTIPROCESSORS,
    .shared_per_group = PTK_CUDA_SHARED_PER_GROUP,
    .shared_per_multiprocessor = PTK_CUDA_SHARED_PER_MULTIPROCESSOR,
    .extra_end = PTK_CUDA_EXTRA_END,
    .explain = explain,
    .find_architecture = find_architecture,
    .context_open = context_open,
    .context_enter = context_enter,
    .context_close = context_close,
    .count_tracks = count_tracks,
    .allow_shared = allow_shared,
#ifdef PTK_EARLY_LAUNCH
    .check_early_launch = check_early_launch,
    .launch_early = launch_early,
#endif
    .library_open = ptk_cublas_open,
    .library_close = ptk_cublas_close,
};
