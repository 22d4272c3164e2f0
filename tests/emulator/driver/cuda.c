/* NVIDIA's chips, and the calls that only CUDA has. */
#include "emulator/driver/cuda_api.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/modules.h"
#include "emulator/driver/settings.h"

#include <stdlib.h>
#include <string.h>

/* Shared memory is from the CUDA C++ Programming Guide, "Technical Specifications per Compute Capability". */
static const emu_chip CHIPS[] = {
    {"P100", "sm_60", 56, 16, 48 << 10, 64 << 10, false},      {"V100", "sm_70", 80, 32, 96 << 10, 96 << 10, false},
    {"T4", "sm_75", 40, 16, 64 << 10, 64 << 10, false},        {"A100", "sm_80", 108, 40, 163 << 10, 164 << 10, false},
    {"L4", "sm_89", 58, 24, 99 << 10, 100 << 10, false},       {"H100", "sm_90", 132, 80, 227 << 10, 228 << 10, false},
    {"B200", "sm_100", 148, 180, 227 << 10, 228 << 10, false}, {0},
};

const emu_vendor emu_this_vendor = {
    .maker = "NVIDIA",
    .chips = CHIPS,
    .has_contexts = true,
    .shared_unasked = 48 << 10,
    .max_groups = INT32_MAX,
    .max_grid_threads = UINT64_MAX,
    .beyond_limits = EMU_INVALID_VALUE,
};

static emu_error get_attribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const emu_chip *chip = &emu_get_settings()->chip;
    const int capability = (int)strtol(chip->architecture + strlen("sm_"), NULL, 10);
    if (attribute == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)
        *value = chip->multiprocessors;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
        *value = capability / 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
        *value = capability % 10;
    else if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)
        *value = chip->shared_per_group;
    else if (attribute == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)
        *value = chip->shared_per_multiprocessor;
    else
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator lacks attribute %d", attribute);
    return emu_check_device(device);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are ours */
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    return EMU_CALL(EMU_AFTER_START, get_attribute(value, attribute, device));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    return EMU_CALL(EMU_AFTER_START, emu_retain_context((void **)context, device));
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    return EMU_CALL(EMU_AFTER_START | EMU_RELEASES, emu_release_context(device));
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    return EMU_CALL(EMU_AFTER_START, emu_set_context(context));
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    return EMU_CALL(EMU_IN_CONTEXT,
                    attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
                        ? emu_allow_shared((emu_function *)function, value)
                        : emu_complain(EMU_NOT_SUPPORTED, "the emulator lacks attribute %d", attribute));
}

CUresult cuDriverGetVersion(int *release)
{
    *release = CUDA_VERSION;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    *text = emu_explain((int)error);
    return *text ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
