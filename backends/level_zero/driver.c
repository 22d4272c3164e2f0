#include "backends/level_zero/driver.h"

#include "backends/accelerator.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum { MAX_DRIVERS = 8, MAX_GPUS = 64 };

ptk_ze_calls ptk_ze;
const struct ptk_device_library *const ptk_gpu_collectives = NULL;

static struct {
    char failure[PTK_MESSAGE_SIZE];
    int count;
    ze_driver_handle_t drivers[MAX_GPUS];
    ze_device_handle_t devices[MAX_GPUS];
} found;

ptk_status ptk_ze_check(ze_result_t result, const char *doing)
{
    if (result == ZE_RESULT_SUCCESS)
        return PTK_OK;
    const bool is_full = result == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY ||
                         result == ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY || result == ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    const char *cause = is_full                                 ? ": there is not enough memory"
                        : result == ZE_RESULT_ERROR_DEVICE_LOST ? ": it hung, was reset or was removed"
                                                                : "";
    return ptk_fail(is_full ? PTK_ERR_MEMORY : PTK_ERR_DEVICE, "the GPU failed to %s%s (Level Zero error %#x)", doing,
                    cause, (unsigned)result);
}

static ptk_status list_gpus(void)
{
#define SYMBOL(name) PTK_FUNCTION_SYMBOL(ptk_ze, name)
    static const ptk_symbol SYMBOLS[] = {PTK_ZE_CALLS(SYMBOL){0}};
    if (ptk_load_library((const char *[]){"libze_loader.so.1", NULL}, SYMBOLS) != PTK_OK)
        return ptk_fail_within(PTK_ERR_UNSUPPORTED, "Level Zero's loader is missing (Debian: libze1)");
    const ze_result_t started = ptk_ze.zeInit(ZE_INIT_FLAG_GPU_ONLY);
    ze_driver_handle_t drivers[MAX_DRIVERS];
    uint32_t driver_count = started == ZE_RESULT_SUCCESS ? MAX_DRIVERS : 0;
    if (driver_count)
        PTK_ZE_TRY("list its drivers", zeDriverGet(&driver_count, drivers));
    for (uint32_t d = 0; d < driver_count && found.count < MAX_GPUS; d++) {
        uint32_t count = (uint32_t)(MAX_GPUS - found.count);
        PTK_ZE_TRY("be listed", zeDeviceGet(drivers[d], &count, found.devices + found.count));
        while (count-- > 0)
            found.drivers[found.count++] = drivers[d];
    }
    if (found.count == 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "Level Zero finds no GPU. Check Intel's compute runtime, your access to "
                                             "/dev/dri, and ZE_AFFINITY_MASK");
    return PTK_OK;
}

static void start(void)
{
    if (list_gpus() != PTK_OK)
        snprintf(found.failure, sizeof found.failure, "%s", ptk_error_message());
}

ptk_status ptk_count_gpus(int *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    *count = *found.failure ? 0 : found.count;
    return *found.failure ? ptk_fail(PTK_ERR_UNSUPPORTED, "%s", found.failure) : PTK_OK;
}

ptk_status ptk_ze_find_gpu(int index, ze_driver_handle_t *driver, ze_device_handle_t *device)
{
    int count;
    PTK_TRY(ptk_count_gpus(&count));
    PTK_TRY(ptk_check_gpu_index(index, count));
    *driver = found.drivers[index];
    *device = found.devices[index];
    return PTK_OK;
}

ptk_status ptk_identify_gpu(int index, ptk_device_identity *out)
{
    ze_driver_handle_t driver;
    ze_device_handle_t device;
    ze_device_properties_t properties = {.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ze_pci_ext_properties_t pci = {.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
    *out = (ptk_device_identity){0};
    PTK_TRY(ptk_ze_find_gpu(index, &driver, &device));
    PTK_ZE_TRY("describe itself", zeDeviceGetProperties(device, &properties));
    memcpy(out->uuid, properties.uuid.id, sizeof out->uuid);
    if (ptk_ze.zeDevicePciGetPropertiesExt(device, &pci) == ZE_RESULT_SUCCESS) /* an extension */
        snprintf(out->bus_id, sizeof out->bus_id, "%04x:%02x:%02x.%x", pci.address.domain & 0xffff,
                 pci.address.bus & 0xff, pci.address.device & 0x1f, pci.address.function & 7);
    return PTK_OK;
}
