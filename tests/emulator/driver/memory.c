#include "emulator/driver/memory.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/driver/settings.h"
#include "emulator/driver/streams.h"
#include "emulator/executor/host_memory.h"

#include <inttypes.h>
#include <string.h>

/* Beyond the 48 or 57 bits that a host maps. Allocations lie far apart, so that a wrong offset hits none. */
static uintptr_t next_device_address = (uintptr_t)0x0ade << 48;
enum { ADDRESS_GAP = 1 << 30 };

static size_t unused_bytes(void)
{
    size_t unused = emu_get_settings()->memory_bytes;
    EMU_FOR_EACH (const emu_allocation, allocation, EMU_DEVICE_MEMORY)
        unused -= allocation->object.device == emu_current_device() ? allocation->bytes : 0;
    return unused;
}

emu_error emu_memory_info(size_t *unused, size_t *total)
{
    *unused = unused_bytes();
    *total = emu_get_settings()->memory_bytes;
    return EMU_OK;
}

emu_error emu_allocate_memory(emu_kind kind, void *address_out, size_t bytes)
{
    if (bytes == 0)
        return emu_complain(EMU_INVALID_VALUE, "the size is 0");
    const size_t most = kind == EMU_DEVICE_MEMORY ? unused_bytes() : (size_t)1 << 40;
    char *storage = bytes <= most ? emu_guarded_allocate(bytes) : NULL;
    if (!storage)
        return EMU_OUT_OF_MEMORY;
    emu_allocation *allocation = emu_create_object(kind, sizeof *allocation);
    allocation->bytes = bytes;
    allocation->storage = storage;
    allocation->address = kind == EMU_DEVICE_MEMORY ? next_device_address : (uintptr_t)storage;
    next_device_address += (bytes / ADDRESS_GAP + 2) * ADDRESS_GAP;
    memcpy(address_out, &allocation->address, sizeof allocation->address);
    return EMU_OK;
}

/* The address may be that of its end. */
static emu_allocation *find_allocation(emu_kind kind, uintptr_t address)
{
    EMU_FOR_EACH (emu_allocation, allocation, kind)
        if (address - allocation->address <= allocation->bytes)
            return allocation;
    return NULL;
}

emu_error emu_release_memory(emu_kind kind, uintptr_t address)
{
    emu_allocation *allocation = find_allocation(kind, address);
    if (!allocation || allocation->address != address)
        return emu_complain(EMU_INVALID_VALUE, "no allocation of that kind starts at %#" PRIxPTR, address);
    emu_finish_work_on(allocation); /* both drivers wait before they free */
    if (!emu_margins_are_intact(allocation->storage, allocation->bytes))
        emu_complain(EMU_ILLEGAL_ADDRESS, "something wrote just outside this allocation of %zu bytes",
                     allocation->bytes);
    emu_guarded_release(allocation->storage);
    emu_retire_object(&allocation->object);
    return emu_context_error();
}

bool emu_is_memory(emu_kind kind, uintptr_t address)
{
    return find_allocation(kind, address) != NULL;
}

emu_error emu_find_range(emu_kind kind, const char *what, uintptr_t address, size_t bytes, emu_access *out)
{
    const emu_allocation *allocation = find_allocation(kind, address);
    if (!allocation)
        return emu_complain(EMU_INVALID_VALUE, "%s, %#" PRIxPTR ", is not in device memory: it is the host's, or freed",
                            what, address);
    if (kind == EMU_DEVICE_MEMORY && allocation->object.device != emu_current_device())
        return emu_complain(EMU_INVALID_VALUE, "%s is on device %d, but device %d is current", what,
                            allocation->object.device, emu_current_device());
    *out = (emu_access){allocation, address - allocation->address, bytes, false};
    if (bytes > allocation->bytes - out->offset)
        return emu_complain(EMU_INVALID_VALUE, "%s, %zu bytes at offset %zu, overruns its allocation of %zu", what,
                            bytes, out->offset, allocation->bytes);
    return EMU_OK;
}
