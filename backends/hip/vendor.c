#include "backends/gpu/vendor.h"

#include "backends/hip/constants.h"

#include <stdio.h>
#include <string.h>

static int (*set_device)(int device);
static int (*get_properties)(void *properties, int device);
static int (*get_version)(int *version);
static const char *(*get_error_string)(int code);

#define HIP_SYMBOL(member, cuda, hip, parameters) {#hip, &ptk_vendor_driver.member},
static const ptk_symbol SYMBOLS[] = {
    {"hipSetDevice", &set_device},          {"hipGetDeviceProperties", &get_properties},
    {"hipRuntimeGetVersion", &get_version}, {"hipGetErrorString", &get_error_string},
    PTK_DRIVER_CALLS(HIP_SYMBOL){0},
};

static const char *explain(int code)
{
    return get_error_string(code);
}

/* The layout of the properties depends on ROCm's release, so the name is found by how it starts. */
static int find_architecture(int device, ptk_architecture *out)
{
    _Alignas(max_align_t) char properties[PTK_HIP_PROPERTIES_BYTES + 1] = {0};
    const int code = get_properties(properties, device);
    const char *name = memmem(properties, PTK_HIP_PROPERTIES_BYTES, "gfx", strlen("gfx"));
    name = name ? name : "unknown";
    snprintf(out->name, sizeof out->name, "%.*s", (int)strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789"), name);
    const bool is_cdna3_or_later =
        strncmp(name, "gfx94", strlen("gfx94")) == 0 || strncmp(name, "gfx95", strlen("gfx95")) == 0;
    out->preset = strcmp(out->name, "gfx90a") == 0 ? "hip-gfx90a" : is_cdna3_or_later ? "hip-gfx942" : NULL;
    return code;
}

static int context_enter(int device, void *context)
{
    (void)context;
    return set_device(device);
}

static int context_open(int device, void **context)
{
    *context = NULL;
    return set_device(device);
}

/* ROCm 5.2 runs a module's kernel at once instead of capturing it, and reports no error. */
static int check_graphs(const char **why_not)
{
    enum { ROCM_6 = 60000000 };
    int version = 0;
    const int code = get_version(&version);
    *why_not = version < ROCM_6 ? "graphs need ROCm 6 or later" : NULL;
    return code;
}

const char ptk_collectives_name[] = "RCCL";

const ptk_vendor ptk_gpu_vendor = {
    .maker = "AMD",
    .interface = "HIP",
    .driver_files = (const char *const[]){"libamdhip64.so", "libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                                          (PTK_ROCM_PATH "/lib/libamdhip64.so"), NULL},
    .collectives_files = (const char *const[]){"librccl.so.1", (PTK_ROCM_PATH "/lib/librccl.so.1"), NULL},
    .driver_remedy = "Run on a GPU node, with ROCm's lib folder on LD_LIBRARY_PATH, as after `module load rocm`",
    .visibility_variable = "ROCR_VISIBLE_DEVICES",
    .symbols = SYMBOLS,
    .multiprocessors = PTK_HIP_MULTIPROCESSORS,
    .shared_per_group = PTK_HIP_SHARED_PER_GROUP,
    .shared_per_multiprocessor = PTK_HIP_SHARED_PER_GROUP, /* one group may have all of it */
    .extra_end = PTK_HIP_EXTRA_END,
    .explain = explain,
    .find_architecture = find_architecture,
    .context_open = context_open,
    .context_enter = context_enter,
    .check_graphs = check_graphs,
};
