/* Device and pinned memory. Both are PoCL's shared virtual memory, and start as NaN. */
#include "stand_in.h"

#include <stdlib.h>
#include <string.h>

typedef struct allocation {
    char *begin;
    size_t bytes, device_bytes;
    struct allocation *next;
} allocation;

static allocation *allocations;
static size_t used_bytes;

bool is_allocated(const void *address, size_t bytes)
{
    for (const allocation *own = allocations; own; own = own->next)
        if ((uintptr_t)address - (uintptr_t)own->begin + bytes <= own->bytes && (const char *)address >= own->begin)
            return true;
    return false;
}

static ze_result_t allocate(size_t bytes, size_t device_bytes, void **out)
{
    if (bytes == 0)
        return ZE_RESULT_ERROR_UNSUPPORTED_SIZE;
    lock_driver();
    *out = device_bytes > the.memory_bytes - used_bytes ? NULL : clSVMAlloc(the.context, CL_MEM_READ_WRITE, bytes, 0);
    if (*out) {
        allocation *own = allocate_or_die(sizeof *own);
        *own = (allocation){memset(*out, 0xff, bytes), bytes, device_bytes, allocations};
        allocations = own;
        used_bytes += device_bytes;
    }
    unlock_driver();
    return *out           ? ZE_RESULT_SUCCESS
           : device_bytes ? ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY
                          : ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY;
}

static ze_result_t allocate_on_device(ze_context_handle_t context, const ze_device_mem_alloc_desc_t *wanted,
                                      size_t bytes, size_t alignment, ze_device_handle_t device, void **out)
{
    (void)context, (void)wanted, (void)alignment, (void)device;
    return allocate(bytes, bytes, out);
}

static ze_result_t allocate_pinned(ze_context_handle_t context, const ze_host_mem_alloc_desc_t *wanted, size_t bytes,
                                   size_t alignment, void **out)
{
    (void)context, (void)wanted, (void)alignment;
    return allocate(bytes, 0, out);
}

static ze_result_t release(ze_context_handle_t context, void *address)
{
    (void)context;
    lock_driver();
    allocation **link = &allocations;
    while (*link && (*link)->begin != address)
        link = &(*link)->next;
    allocation *own = *link;
    if (!own)
        broken_rule("zeMemFree was given no allocation");
    if (is_pending(own->begin, own->bytes))
        broken_rule("memory was freed while work that uses it was pending");
    *link = own->next;
    used_bytes -= own->device_bytes;
    clSVMFree(the.context, address);
    free(own);
    unlock_driver();
    return ZE_RESULT_SUCCESS;
}

FILL_TABLE(Mem, mem, .pfnAllocDevice = allocate_on_device, .pfnAllocHost = allocate_pinned, .pfnFree = release)
