#include "backends/gpu/vendor.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

ptk_driver ptk_vendor_driver;

static ptk_status load_status;
static char load_failure[PTK_MESSAGE_SIZE / 2];

static void load_driver(void)
{
    load_status = ptk_load_library(ptk_gpu_vendor.driver_files, ptk_gpu_vendor.symbols);
    if (load_status != PTK_OK)
        snprintf(load_failure, sizeof load_failure, "%s", ptk_error_message());
}

static ptk_status explain_absence(const ptk_vendor *vendor)
{
    const char *visible = getenv(vendor->visibility_variable);
    if (visible)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s's driver finds no GPU, and %s is '%s'. Correct that, or ask the batch system for a GPU",
                        vendor->maker, vendor->visibility_variable, visible);
    return ptk_fail(PTK_ERR_UNSUPPORTED,
                    "%s's driver finds no GPU. Run on a node that has one, as with `srun --gpus 1`", vendor->maker);
}

ptk_status ptk_start_driver(const ptk_driver **out, int *device_count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const ptk_vendor *vendor = &ptk_gpu_vendor;
    const ptk_driver *driver = *out = &ptk_vendor_driver;
    *device_count = 0;
    pthread_once(&once, load_driver);
    if (load_status != PTK_OK)
        return ptk_fail(load_status, "%s's driver cannot be loaded (%s). %s", vendor->maker, load_failure,
                        vendor->driver_remedy);
    /* With no GPU, only the second call says so in every release of HIP. */
    const int started = driver->init(0), counted = driver->device_count(device_count);
    if (started == PTK_DRIVER_NO_DEVICE || counted == PTK_DRIVER_NO_DEVICE || (!started && !counted && !*device_count))
        return explain_absence(vendor);
    if (started || counted)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s's driver does not start: %s (error %d). %s", vendor->maker,
                        vendor->explain(started ? started : counted), started ? started : counted,
                        vendor->driver_remedy);
    return PTK_OK;
}

ptk_status ptk_check_driver(int code, const char *doing)
{
    if (code == 0)
        return PTK_OK;
    return ptk_fail(code == PTK_DRIVER_OUT_OF_MEMORY ? PTK_ERR_MEMORY : PTK_ERR_DEVICE,
                    "the GPU failed to %s: %s (%s error %d)", doing, ptk_gpu_vendor.explain(code),
                    ptk_gpu_vendor.interface, code);
}
