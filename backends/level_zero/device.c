#include "backends/level_zero/device.h"

#include "backends/accelerator.h"
#include "backends/level_zero/marks.h"
#include "base/memory.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LISTED = 16, INTEL = 0x8086 };

/* Other generations have the instruction on 8 lanes, or not at all. */
static bool is_ponte_vecchio(const ze_device_properties_t *p)
{
    return p->vendorId == INTEL && ((p->deviceId & 0xfff0) == 0x0bd0 || p->deviceId == 0x0b69 || p->deviceId == 0x0b6e);
}

static ptk_status read_properties(ptk_ze_gpu *gpu, ptk_device_info *info)
{
    ze_device_properties_t p = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    PTK_ZE_TRY("describe itself", zeDeviceGetProperties(gpu->handle, &p));
    snprintf(info->name, sizeof info->name, "%.*s", (int)sizeof info->name - 1, p.name);
    gpu->seconds_per_tick = 1e-9 * (double)p.timerResolution;
    gpu->tick_mask = p.timestampValidBits < 64 ? (UINT64_C(1) << p.timestampValidBits) - 1 : UINT64_MAX;
    gpu->limits.multiprocessors = (int)(p.numSlices * p.numSubslicesPerSlice);
    const char *wanted = getenv("PTK_GPU_MATRIX_UNITS");
    gpu->has_matrix_engines = is_ponte_vecchio(&p) && !(wanted && strcmp(wanted, "0") == 0);
    if (!gpu->has_matrix_engines)
        snprintf(info->advice, sizeof info->advice, "products use no matrix engines, %s",
                 is_ponte_vecchio(&p) ? "as PTK_GPU_MATRIX_UNITS asks" : "since only Ponte Vecchio's are supported");
    return PTK_OK;
}

static ptk_status read_limits(ptk_ze_gpu *gpu, const char *name)
{
    ze_device_compute_properties_t p = {.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    PTK_ZE_TRY("give its limits", zeDeviceGetComputeProperties(gpu->handle, &p));
    bool has_width = false;
    for (uint32_t s = 0; s < p.numSubGroupSizes; s++)
        has_width |= p.subGroupSizes[s] == PTK_LANES;
    if (!has_width)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has no subgroups of %d lanes. Use --device cpu", name, PTK_LANES);
    gpu->limits.lanes = PTK_LANES;
    gpu->limits.shared_per_group = gpu->limits.shared_per_multiprocessor = p.maxSharedLocalMemory;
    gpu->limits.has_few_registers = true;
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        gpu->limits.has_image[image] = true;
    return PTK_OK;
}

static ptk_status read_memory(const ptk_ze_gpu *gpu, ptk_device_info *info)
{
    ze_device_memory_properties_t memories[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    for (int m = 0; m < MAX_LISTED; m++)
        memories[m] = (ze_device_memory_properties_t){.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
    PTK_ZE_TRY("give its memory", zeDeviceGetMemoryProperties(gpu->handle, &count, memories));
    for (uint32_t m = 0; m < count; m++)
        info->memory_bytes += memories[m].totalSize;
    return PTK_OK;
}

static ptk_status find_compute_engines(ptk_ze_gpu *gpu)
{
    ze_command_queue_group_properties_t groups[MAX_LISTED];
    uint32_t count = MAX_LISTED;
    for (int g = 0; g < MAX_LISTED; g++)
        groups[g] = (ze_command_queue_group_properties_t){.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES};
    PTK_ZE_TRY("list its engines", zeDeviceGetCommandQueueGroupProperties(gpu->handle, &count, groups));
    for (gpu->compute_engines = 0; gpu->compute_engines < count; gpu->compute_engines++)
        if (groups[gpu->compute_engines].flags & ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE)
            return PTK_OK;
    return ptk_fail(PTK_ERR_UNSUPPORTED, "the GPU has no engine that computes. Use --device cpu");
}

static ptk_status set_up(ptk_ze_gpu *gpu, int index, ptk_device_info *info)
{
    ze_driver_handle_t driver;
    ze_driver_properties_t about = {.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    ptk_device_identity identity;
    PTK_TRY(ptk_choose_kernel_set(&gpu->limits.set));
    PTK_TRY(ptk_ze_find_gpu(index, &driver, &gpu->handle));
    PTK_TRY(ptk_identify_gpu(index, &identity));
    PTK_TRY(read_properties(gpu, info));
    PTK_TRY(read_limits(gpu, info->name));
    PTK_TRY(read_memory(gpu, info));
    PTK_TRY(find_compute_engines(gpu));
    PTK_ZE_TRY("describe its driver", zeDriverGetProperties(driver, &about));
    snprintf(info->driver, sizeof info->driver, "Level Zero driver %u.%u.%u", about.driverVersion >> 24,
             about.driverVersion >> 16 & 0xff, about.driverVersion & 0xffff);
    memcpy(info->bus_id, identity.bus_id, sizeof info->bus_id);
    info->kernels = ptk_kernel_set_names[gpu->limits.set];
    info->threads = 1;
    info->is_accelerator = info->reads_rounded_weights = true;
    const ze_context_desc_t plain = {.stype = ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    return ptk_ze_check(ptk_ze.zeContextCreate(driver, &plain, &gpu->context), "open");
}

ptk_status ptk_ze_open(ptk_device *device, const ptk_device_options *options)
{
    ptk_ze_gpu *gpu;
    PTK_TRY(PTK_ALLOCATE(gpu, 1));
    const ptk_status status = set_up(gpu, options->index, &device->info);
    if (status != PTK_OK) {
        free(gpu);
        return status;
    }
    pthread_mutex_init(&gpu->lock, NULL);
    device->native = gpu;
    return PTK_OK;
}

void ptk_ze_close(ptk_device *device)
{
    ptk_ze_gpu *gpu = device->native;
    ptk_ze_destroy_spare_marks(gpu, INT32_MAX);
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        if (gpu->modules[image])
            ptk_ze.zeModuleDestroy(gpu->modules[image]);
    ptk_ze.zeContextDestroy(gpu->context);
    pthread_mutex_destroy(&gpu->lock);
    free(gpu);
}

static ptk_status explain_failed_build(ze_module_build_log_handle_t log, ptk_image image, bool uses_engines)
{
    size_t size = 0;
    if (log)
        ptk_ze.zeModuleBuildLogGetString(log, &size, NULL);
    char *text;
    PTK_TRY(PTK_ALLOCATE(text, size + 1));
    if (size)
        ptk_ze.zeModuleBuildLogGetString(log, &size, text);
    const ptk_status status =
        ptk_fail(PTK_ERR_DEVICE, "the GPU's driver cannot compile the kernels of %s. %s. It says: %.300s",
                 ptk_image_name(image), uses_engines ? "Try PTK_GPU_MATRIX_UNITS=0" : "Try a newer one", text);
    free(text);
    return status;
}

static ptk_status load_image(ptk_ze_gpu *gpu, ptk_image image)
{
    const bool uses_engines = gpu->has_matrix_engines && ptk_xmx_images[image].begin;
    const ptk_spirv code = (uses_engines ? ptk_xmx_images : ptk_spirv_images)[image];
    const ze_module_desc_t module = {.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                     .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                     .inputSize = (uintptr_t)code.end - (uintptr_t)code.begin,
                                     .pInputModule = code.begin,
                                     .pBuildFlags =
                                         image >= PTK_IMAGE_OF_fp32 ? PTK_TILE_BUILD_FLAGS : PTK_BUILD_FLAGS};
    ze_module_build_log_handle_t log = NULL;
    const ze_result_t result = ptk_ze.zeModuleCreate(gpu->context, gpu->handle, &module, &gpu->modules[image], &log);
    if (result != ZE_RESULT_SUCCESS)
        gpu->modules[image] = NULL;
    const ptk_status status = result == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE
                                  ? explain_failed_build(log, image, uses_engines)
                                  : ptk_ze_check(result, "load its kernels");
    if (log)
        ptk_ze.zeModuleBuildLogDestroy(log);
    return status;
}

ptk_status ptk_ze_create_kernel(ptk_ze_gpu *gpu, ptk_image image, int kernel, ze_kernel_handle_t *out)
{
    pthread_mutex_lock(&gpu->lock);
    const ptk_status status = gpu->modules[image] ? PTK_OK : load_image(gpu, image);
    pthread_mutex_unlock(&gpu->lock);
    PTK_TRY(status);
    const ptk_entry_name name = ptk_name_entry(image, kernel);
    const ze_kernel_desc_t wanted = {.stype = ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = name.text};
    PTK_ZE_TRY("find a kernel", zeKernelCreate(gpu->modules[image], &wanted, out));
    return ptk_ze_check(ptk_ze.zeKernelSetGroupSize(*out, PTK_SUBGROUPS * PTK_LANES, 1, 1), "size a kernel's groups");
}
