/* The driver, its devices and their contexts. All devices are one of PoCL's. */
#include "stand_in.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 16 };

stand_in the;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char devices[MAX_DEVICES]; /* their addresses are the handles */

void broken_rule(const char *what)
{
    fprintf(stderr, "Level Zero stand-in: %s\n", what);
    abort();
}

void check_opencl(cl_int code, const char *doing)
{
    if (code != CL_SUCCESS) {
        fprintf(stderr, "Level Zero stand-in: PoCL failed to %s (error %d)\n", doing, code);
        abort();
    }
}

void *allocate_or_die(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        broken_rule("out of memory");
    return memory;
}

void lock_driver(void)
{
    pthread_mutex_lock(&lock);
}

void unlock_driver(void)
{
    pthread_mutex_unlock(&lock);
}

static long setting(const char *name, long otherwise)
{
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

static ze_result_t start(ze_init_flags_t flags)
{
    (void)flags;
    cl_platform_id platform;
    cl_int code;
    if (the.context)
        return ZE_RESULT_SUCCESS;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &the.device, NULL))
        return ZE_RESULT_ERROR_UNINITIALIZED;
    the.context = clCreateContext(NULL, 1, &the.device, NULL, NULL, &code);
    check_opencl(code, "create a context");
    the.commands = clCreateCommandQueueWithProperties(the.context, the.device, NULL, &code);
    check_opencl(code, "create a queue");
    const char *chip = getenv("PTK_EMULATOR_DEVICE");
    the.is_ponte_vecchio = chip && strcmp(chip, "pvc") == 0;
    the.memory_bytes = (size_t)setting("PTK_EMULATOR_MEMORY", 2000000000);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t list_drivers(uint32_t *count, ze_driver_handle_t *drivers)
{
    *count = 1;
    if (drivers)
        *drivers = (ze_driver_handle_t)&the;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t describe_driver(ze_driver_handle_t driver, ze_driver_properties_t *properties)
{
    (void)driver;
    properties->driverVersion = 1;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t list_devices(ze_driver_handle_t driver, uint32_t *count, ze_device_handle_t *handles)
{
    (void)driver;
    const uint32_t all = (uint32_t)setting("PTK_EMULATOR_DEVICE_COUNT", 1) % (MAX_DEVICES + 1);
    *count = *count == 0 || *count > all ? all : *count;
    for (uint32_t d = 0; handles && d < *count; d++)
        handles[d] = (ze_device_handle_t)&devices[d];
    return ZE_RESULT_SUCCESS;
}

static uint8_t number_of(ze_device_handle_t device)
{
    return (uint8_t)((char *)device - devices);
}

static ze_result_t describe_device(ze_device_handle_t device, ze_device_properties_t *p)
{
    *p = (ze_device_properties_t){.stype = p->stype,
                                  .type = ZE_DEVICE_TYPE_GPU,
                                  .vendorId = 0x8086,
                                  .deviceId = the.is_ponte_vecchio ? 0x0bd5 : 0,
                                  .numSlices = 1,
                                  .numSubslicesPerSlice = 2,
                                  .timerResolution = 80,
                                  .timestampValidBits = 36,
                                  .uuid.id = {1, number_of(device)}};
    snprintf(p->name, sizeof p->name, "Intel %s (emulated)", the.is_ponte_vecchio ? "Ponte Vecchio" : "GPU");
    return ZE_RESULT_SUCCESS;
}

static ze_result_t give_limits(ze_device_handle_t device, ze_device_compute_properties_t *p)
{
    (void)device;
    *p = (ze_device_compute_properties_t){
        .stype = p->stype, .maxSharedLocalMemory = 64 << 10, .numSubGroupSizes = 2, .subGroupSizes = {16, 32}};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t list_memories(ze_device_handle_t device, uint32_t *count, ze_device_memory_properties_t *memories)
{
    (void)device;
    *count = 1;
    if (memories)
        memories->totalSize = the.memory_bytes;
    return ZE_RESULT_SUCCESS;
}

/* The engines that only copy come first, so that a caller who takes the first is found out. */
static ze_result_t list_engines(ze_device_handle_t device, uint32_t *count, ze_command_queue_group_properties_t *groups)
{
    (void)device;
    if (groups && *count >= 2) {
        groups[0].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY;
        groups[1].flags = ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COPY | ZE_COMMAND_QUEUE_GROUP_PROPERTY_FLAG_COMPUTE;
    }
    *count = 2;
    return ZE_RESULT_SUCCESS;
}

static ze_result_t give_bus(ze_device_handle_t device, ze_pci_ext_properties_t *pci)
{
    pci->address = (ze_pci_address_ext_t){.domain = 0xfffe, .bus = number_of(device)};
    return ZE_RESULT_SUCCESS;
}

static ze_result_t create_context(ze_driver_handle_t driver, const ze_context_desc_t *wanted, ze_context_handle_t *out)
{
    (void)driver, (void)wanted;
    *out = allocate_or_die(1);
    return ZE_RESULT_SUCCESS;
}

static ze_result_t destroy_context(ze_context_handle_t context)
{
    free(context);
    return ZE_RESULT_SUCCESS;
}

FILL_TABLE(Global, global, .pfnInit = start)
FILL_TABLE(Driver, driver, .pfnGet = list_drivers, .pfnGetProperties = describe_driver)
FILL_TABLE(Device, device, .pfnGet = list_devices, .pfnGetProperties = describe_device,
           .pfnGetComputeProperties = give_limits, .pfnGetMemoryProperties = list_memories,
           .pfnGetCommandQueueGroupProperties = list_engines, .pfnPciGetPropertiesExt = give_bus)
FILL_TABLE(Context, context, .pfnCreate = create_context, .pfnDestroy = destroy_context)
