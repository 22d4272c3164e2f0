/* The HAL on an OpenMP device. Work has run when the call that enqueues it returns. */
#include "backends/accelerator.h"
#include "backends/cpu/host.h"
#include "backends/openmp/launch.h"
#include "backends/synchronous.h"
#include "base/arithmetic.h"
#include "base/memory.h"
#include "base/random.h"
#include "hal/address.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

const struct ptk_device_library *const ptk_gpu_collectives = NULL;

ptk_status ptk_count_gpus(int *count)
{
    *count = 0;
#if defined(PTK_OFFLOADS_TO_HOST) && defined(__x86_64__)
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return ptk_fail(PTK_ERR_UNSUPPORTED, "the kernels of " PTK_PRESET " need AVX2, which this processor lacks");
#endif
    /* LLVM's runtime would still count its devices, and then skip every region. */
    const char *policy = getenv("OMP_TARGET_OFFLOAD");
    if (policy && strcasecmp(policy, "disabled") == 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "OMP_TARGET_OFFLOAD is DISABLED");
    *count = ptk_count_offload_devices();
    if (*count == 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "OpenMP finds no device that runs kernels for " PTK_ARCHITECTURES ". Check the driver");
    return PTK_OK;
}

/* OpenMP tells neither a bus nor a UUID. Ranks that are shown the same devices number them alike. */
ptk_status ptk_identify_gpu(int index, ptk_device_identity *out)
{
    static const char *const MASKS[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "SLURM_STEP_GPUS"};
    uint64_t hash = (uint64_t)index;
    for (int m = 0; m < PTK_COUNT(MASKS); m++) {
        const char *mask = getenv(MASKS[m]);
        hash = ptk_mix_text(hash, mask ? mask : "");
    }
    *out = (ptk_device_identity){0};
    memcpy(out->uuid, &hash, sizeof hash);
    return PTK_OK;
}

static ptk_status choose_kernels(bool *has_tiles)
{
    const char *wanted = getenv("PTK_GPU_KERNELS");
    *has_tiles = !wanted || !*wanted || strcmp(wanted, "tiled") == 0;
    if (*has_tiles || strcmp(wanted, "item") == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_ARGUMENT, "PTK_GPU_KERNELS is '%s'. Unset it, or choose from: tiled, item", wanted);
}

static void describe(ptk_device_info *info, const ptk_device_options *options)
{
#ifdef PTK_OFFLOADS_TO_HOST
    ptk_describe_host(info, options->threads);
#else
    snprintf(info->name, sizeof info->name, "device %d, for " PTK_ARCHITECTURES, options->index);
    info->threads = 1;
#endif
    snprintf(info->driver, sizeof info->driver, "the OpenMP runtime of " PTK_DEVICE_COMPILER);
    info->is_accelerator = true;
}

/* A region that the runtime does not start leaves no other trace. */
static ptk_status check_regions_run(int device)
{
    char byte = 1, *place = ptk_offload_allocate(device, sizeof byte);
    if (place && ptk_offload_copy(device, place, PTK_NO_OFFLOAD_DEVICE, &byte, sizeof byte)) {
        ptk_offload_clear(device, place, sizeof byte);
        ptk_offload_copy(PTK_NO_OFFLOAD_DEVICE, &byte, device, place, sizeof byte);
    }
    if (place)
        ptk_offload_release(device, place);
    if (byte == 0)
        return PTK_OK;
    return ptk_fail(PTK_ERR_DEVICE, "OpenMP's device %d runs no kernel. LIBOMPTARGET_INFO=-1 may say why", device);
}

/* The device holds what each of its queues starts from. */
static ptk_status device_open(ptk_device *device, const ptk_device_options *options)
{
    int count;
    ptk_offloader settings = {.device = options->index}, *kept;
    PTK_TRY(choose_kernels(&settings.has_tiles));
    PTK_TRY(ptk_count_gpus(&count));
    PTK_TRY(ptk_check_gpu_index(options->index, count));
    PTK_TRY(check_regions_run(options->index));
    describe(&device->info, options);
    device->info.kernels = settings.has_tiles ? "tiled" : "item";
    settings.threads = device->info.threads;
    PTK_TRY(PTK_ALLOCATE(kept, 1));
    *kept = settings;
    device->native = kept;
    return PTK_OK;
}

static void device_close(ptk_device *device)
{
    free(device->native);
}

static int device_of(const ptk_buffer *buffer)
{
    const ptk_offloader *settings = buffer->device->native;
    return buffer->kind == PTK_MEMORY_DEVICE ? settings->device : PTK_NO_OFFLOAD_DEVICE;
}

static ptk_status allocate(ptk_buffer *buffer)
{
    /* On the host, Linux would grant more than it has. A GPU's size is not known. */
    const uint64_t size = buffer->device->info.memory_bytes;
    if (size && buffer->bytes > size)
        buffer->native = NULL;
    else if (buffer->kind == PTK_MEMORY_DEVICE)
        buffer->native = ptk_offload_allocate(device_of(buffer), buffer->bytes);
    else
        buffer->native = malloc(buffer->bytes ? buffer->bytes : 1);
    if (buffer->native)
        return PTK_OK;
    return ptk_fail(PTK_ERR_MEMORY, "%s cannot give %.3g MB more. Use a smaller batch or model",
                    buffer->kind == PTK_MEMORY_DEVICE ? "the OpenMP device" : "the host", (double)buffer->bytes / 1e6);
}

static void release(ptk_buffer *buffer)
{
    if (buffer->kind == PTK_MEMORY_DEVICE)
        ptk_offload_release(device_of(buffer), buffer->native);
    else
        free(buffer->native);
}

static ptk_status copy(ptk_queue *queue, ptk_view to, ptk_view from, size_t bytes)
{
    (void)queue;
    if (ptk_offload_copy(device_of(to.buffer), ptk_view_address(to), device_of(from.buffer), ptk_view_address(from),
                         bytes))
        return PTK_OK;
    return ptk_fail(PTK_ERR_DEVICE, "the OpenMP device failed to copy %zu bytes", bytes);
}

static ptk_status fill_zero(ptk_queue *queue, ptk_view to, size_t bytes)
{
    (void)queue;
    if (to.buffer->kind == PTK_MEMORY_DEVICE)
        ptk_offload_clear(device_of(to.buffer), ptk_view_address(to), bytes);
    else
        memset(ptk_view_address(to), 0, bytes);
    return PTK_OK;
}

static ptk_status queue_create(ptk_queue *queue)
{
    ptk_offloader *own;
    PTK_TRY(PTK_ALLOCATE(own, 1));
    *own = *(const ptk_offloader *)queue->device->native;
    queue->native = own;
    return PTK_OK;
}

static void queue_destroy(ptk_queue *queue)
{
    ptk_offloader_release(queue->native);
    free(queue->native);
}

const ptk_backend ptk_backend_gpu = {
    .name = "openmp",
    .device_open = device_open,
    .device_close = device_close,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .fill_zero = fill_zero,
    .queue_create = queue_create,
    .queue_destroy = queue_destroy,
    .launch = ptk_offload,
    PTK_SYNCHRONOUS_CALLS,
};
