/* AMD's chips, and the calls that only HIP has. */
#include "emulator/driver/hip_api.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/settings.h"

#include <stdio.h>

/* An MI250X appears as two devices, and this is one of them. */
static const emu_chip CHIPS[] = {
    {"MI100", "gfx908", 120, 32, 64 << 10, 64 << 10, false},
    {"MI250X", "gfx90a", 110, 64, 64 << 10, 64 << 10, true},
    {"MI300X", "gfx942", 304, 192, 64 << 10, 64 << 10, false},
    {"MI355X", "gfx950", 256, 288, 160 << 10, 160 << 10, false},
    {0},
};

const emu_vendor emu_this_vendor = {
    .maker = "AMD Instinct",
    .chips = CHIPS,
    .max_groups = INT32_MAX,
    .max_grid_threads = UINT32_MAX,
    .beyond_limits = (emu_error)hipErrorInvalidConfiguration,
};

static emu_error get_attribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    const emu_chip *chip = &emu_get_settings()->chip;
    if (attribute == hipDeviceAttributeMultiprocessorCount)
        *value = chip->multiprocessors;
    else if (attribute == hipDeviceAttributeMaxSharedMemoryPerBlock)
        *value = chip->shared_per_group;
    else
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator lacks attribute %d", attribute);
    return emu_check_device(device);
}

static emu_error get_properties(hipDeviceProp_t *properties, int device)
{
    *properties = (hipDeviceProp_t){0};
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
             emu_get_settings()->chip.architecture);
    return emu_name_device(properties->name, sizeof properties->name, device);
}

static emu_error get_version(int *version)
{
    *version = emu_get_settings()->rocm_release * 10000000;
    return EMU_OK;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the names are ours */
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    return EMU_CALL(EMU_AFTER_START, get_attribute(value, attribute, device));
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    return EMU_CALL(EMU_AFTER_START, get_properties(properties, device));
}

hipError_t hipRuntimeGetVersion(int *version)
{
    return EMU_CALL(EMU_AFTER_START, get_version(version));
}

hipError_t hipSetDevice(int device)
{
    return EMU_CALL(EMU_AFTER_START, emu_set_device(device));
}

const char *hipGetErrorString(hipError_t error)
{
    const char *text = emu_explain((int)error);
    return text ? text : "unknown error";
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
