#include "backends/gpu/device.h"

#include "backends/accelerator.h"
#include "backends/gpu/images.h"
#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

static const ptk_vendor *const vendor = &ptk_gpu_vendor;

ptk_status ptk_gpu_enter(const ptk_device *device)
{
    const ptk_gpu *gpu = device->native;
    return ptk_check_driver(vendor->context_enter(gpu->handle, gpu->context), "become current");
}

static ptk_status read_limits(ptk_gpu *gpu)
{
    const int attributes[] = {vendor->multiprocessors, vendor->shared_per_group, vendor->shared_per_multiprocessor};
    int values[PTK_COUNT(attributes)];
    for (int a = 0; a < PTK_COUNT(attributes); a++)
        PTK_TRY(
            ptk_check_driver(gpu->driver->device_attribute(&values[a], attributes[a], gpu->handle), "give its limits"));
    gpu->limits.lanes = PTK_LANES;
    gpu->limits.multiprocessors = values[0];
    gpu->limits.shared_per_group = (size_t)values[1];
    gpu->limits.shared_per_multiprocessor = (size_t)values[2];
#ifdef PTK_ASYNC_COPIES
    gpu->limits.has_async_copies = true;
#endif
    return PTK_OK;
}

static bool has_other_preset(const ptk_architecture *architecture)
{
    return architecture->preset && strcmp(architecture->preset, PTK_PRESET) != 0;
}

#define MISMATCH "%s is %s, but this program's kernels are for " PTK_ARCHITECTURES ". "

static ptk_status explain_refused_image(int code, const char *name, const ptk_architecture *architecture)
{
    if (code == PTK_DRIVER_OUT_OF_MEMORY)
        return ptk_check_driver(code, "load the kernels");
    if (has_other_preset(architecture))
        return ptk_fail(PTK_ERR_UNSUPPORTED, MISMATCH "Build with the preset %s, or use --device cpu", name,
                        architecture->name, architecture->preset);
    if (!architecture->preset)
        return ptk_fail(PTK_ERR_UNSUPPORTED, MISMATCH "No preset serves that GPU, so use --device cpu", name,
                        architecture->name);
    if (code == PTK_DRIVER_NO_BINARY)
        return ptk_fail(PTK_ERR_UNSUPPORTED, MISMATCH "Configure the preset " PTK_PRESET " with -DPTK_ARCHITECTURES=%s",
                        name, architecture->name, architecture->name);
    return ptk_fail(PTK_ERR_UNSUPPORTED,
                    "the driver of %s refuses this program's kernels: %s (%s error %d). It may be older than their "
                    "compiler, " PTK_DEVICE_COMPILER ". Build with the toolkit that came with the driver",
                    name, vendor->explain(code), vendor->interface, code);
}

static ptk_status find_functions(ptk_gpu *gpu, ptk_image image)
{
    for (int kernel = 0; kernel < ptk_count_entries(image); kernel++) {
        void **function = &gpu->functions[image][kernel];
        PTK_TRY(ptk_check_driver(
            gpu->driver->module_function(function, gpu->modules[image], ptk_name_entry(image, kernel).text),
            "find a kernel"));
        if (vendor->allow_shared && image >= PTK_IMAGE_OF_fp32)
            PTK_TRY(ptk_check_driver(vendor->allow_shared(*function, (int)ptk_min((int64_t)gpu->limits.shared_per_group,
                                                                                  PTK_MOST_SHARED_BYTES)),
                                     "grant a kernel shared memory"));
    }
    return PTK_OK;
}

static ptk_status load_images(ptk_gpu *gpu, ptk_device_info *info)
{
    ptk_architecture architecture;
    PTK_TRY(ptk_check_driver(vendor->find_architecture(gpu->handle, &architecture), "give its architecture"));
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++) {
        if (!ptk_embedded_images[image])
            continue;
        const int code = gpu->driver->module_load(&gpu->modules[image], ptk_embedded_images[image]);
        if (code)
            return explain_refused_image(code, info->name, &architecture);
        gpu->limits.has_image[image] = true;
        PTK_TRY(find_functions(gpu, image));
    }
    info->is_tuned =
        strcmp(architecture.name, "sm_90") == 0 && !has_other_preset(&architecture) && gpu->limits.set == PTK_GROUP_SET;
    if (has_other_preset(&architecture))
        snprintf(info->advice, sizeof info->advice,
                 "this is a build of " PTK_PRESET ", and the preset %s suits an %s better", architecture.preset,
                 architecture.name);
    return PTK_OK;
}

static ptk_status check_graphs(ptk_device_info *info)
{
    const char *why_not = NULL;
    if (vendor->check_graphs)
        PTK_TRY(ptk_check_driver(vendor->check_graphs(&why_not), "give its driver's release"));
    info->lacks_recordings = why_not != NULL;
    if (why_not)
        snprintf(info->advice, sizeof info->advice, "steps are launched kernel by kernel, because %s", why_not);
    return PTK_OK;
}

/* A setting of one digit. `*value` is its default. */
static ptk_status read_setting(const char *name, int least, int most, int *value)
{
    const char *text = getenv(name);
    if (!text || !*text)
        return PTK_OK;
    *value = *text - '0';
    if (text[1] || *value < least || *value > most)
        return ptk_fail(PTK_ERR_ARGUMENT, "%s is '%s', expected %d to %d", name, text, least, most);
    return PTK_OK;
}

static ptk_status choose_overlaps(ptk_gpu *gpu, ptk_device_info *info)
{
    int launches_early = 1;
    info->tracks = vendor->count_tracks ? vendor->count_tracks() : 1;
    PTK_TRY(read_setting("PTK_GPU_STREAMS", 1, PTK_MAX_TRACKS, &info->tracks));
    PTK_TRY(read_setting("PTK_EARLY_LAUNCH", 0, 1, &launches_early));
    if (!launches_early || !vendor->check_early_launch)
        return PTK_OK;
    return ptk_check_driver(vendor->check_early_launch(&gpu->launches_early), "give its driver's release");
}

static ptk_status set_up(ptk_device *device)
{
    ptk_gpu *gpu = device->native;
    ptk_device_info *info = &device->info;
    size_t unused, total;
    PTK_TRY(ptk_gpu_enter(device));
    PTK_TRY(ptk_check_driver(gpu->driver->device_name(info->name, sizeof info->name, gpu->handle), "give its name"));
    PTK_TRY(ptk_check_driver(gpu->driver->memory_info(&unused, &total), "give its memory"));
    PTK_TRY(ptk_check_driver(gpu->driver->device_bus_id(info->bus_id, sizeof info->bus_id - 1, gpu->handle),
                             "give its bus"));
    for (char *digit = info->bus_id; *digit; digit++)
        *digit = (char)tolower((unsigned char)*digit); /* as Linux spells it */
    PTK_TRY(read_limits(gpu));
    PTK_TRY(check_graphs(info));
    PTK_TRY(choose_overlaps(gpu, info));
    PTK_TRY(load_images(gpu, info));
    info->kernels = ptk_kernel_set_names[gpu->limits.set];
    info->threads = 1;
    info->memory_bytes = total;
    info->is_accelerator = info->is_known_to_networks = info->reads_rounded_weights = true;
    info->lacks_bf16 = !gpu->limits.has_image[PTK_IMAGE_OF_bf16];
    return PTK_OK;
}

ptk_status ptk_gpu_open(ptk_device *device, const ptk_device_options *options)
{
    ptk_gpu found = {0};
    int count;
    PTK_TRY(ptk_choose_kernel_set(&found.limits.set));
    PTK_TRY(ptk_start_driver(&found.driver, &count));
    PTK_TRY(ptk_check_gpu_index(options->index, count));
    PTK_TRY(ptk_check_driver(found.driver->device_get(&found.handle, options->index), "open"));
    ptk_gpu *gpu;
    PTK_TRY(PTK_ALLOCATE(gpu, 1));
    *gpu = found;
    ptk_status status = ptk_check_driver(vendor->context_open(gpu->handle, &gpu->context), "open");
    if (status != PTK_OK) {
        free(gpu);
        char cause[PTK_MESSAGE_SIZE];
        snprintf(cause, sizeof cause, "%s", ptk_error_message());
        return ptk_fail(status, "%s. gpu:%d may be in use, and --device gpu:N takes another", cause, options->index);
    }
    device->native = gpu;
    status = set_up(device);
    if (status != PTK_OK)
        ptk_gpu_close(device);
    return status;
}

void ptk_gpu_close(ptk_device *device)
{
    ptk_gpu *gpu = device->native;
    vendor->context_enter(gpu->handle, gpu->context);
    for (ptk_image image = 0; image < PTK_IMAGE_COUNT; image++)
        if (gpu->limits.has_image[image])
            gpu->driver->module_unload(gpu->modules[image]);
    if (vendor->context_close)
        vendor->context_close(gpu->handle);
    free(gpu);
}
