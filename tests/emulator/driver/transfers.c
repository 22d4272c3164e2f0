#include "emulator/driver/transfers.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/graphs.h"
#include "emulator/driver/statistics.h"

#include <string.h>

enum { TO, FROM };

static bool is_on_device(emu_access access)
{
    return access.allocation && access.allocation->object.kind == EMU_DEVICE_MEMORY;
}

/* The details are the bytes of a pageable source, or the address of a pageable destination. */
static void run_copy(const emu_work *work, char *const *places)
{
    const emu_access to = work->accesses[TO], from = work->accesses[FROM];
    memcpy(places[TO] ? places[TO] : *(char *const *)work->details, places[FROM] ? places[FROM] : work->details,
           to.bytes);
    int64_t *counter = !is_on_device(to)     ? &emu_counters.bytes_to_host
                       : !is_on_device(from) ? &emu_counters.bytes_to_device
                                             : &emu_counters.bytes_within_device;
    *counter += (int64_t)to.bytes;
}

static void run_fill(const emu_work *work, char *const *places)
{
    memset(places[TO], *(const unsigned char *)work->details, work->accesses[TO].bytes);
}

static emu_error add_side(emu_work *work, int side, emu_kind kind, uintptr_t address, size_t bytes)
{
    EMU_TRY(emu_find_range(kind, side == TO ? "the destination" : "the source", address, bytes, &work->accesses[side]));
    work->accesses[side].writes = side == TO;
    return EMU_OK;
}

/* A pageable side has no allocation. */
static emu_error add_host_side(emu_work *work, int side, const void *address, size_t bytes, const emu_stream *stream)
{
    if (!address || emu_is_memory(EMU_DEVICE_MEMORY, (uintptr_t)address))
        return emu_complain(EMU_INVALID_VALUE, "the host's side, %p, is not host memory", address);
    if (emu_is_memory(EMU_PINNED_MEMORY, (uintptr_t)address))
        return add_side(work, side, EMU_PINNED_MEMORY, (uintptr_t)address, bytes);
    work->accesses[side].bytes = bytes;
    return emu_check_stream_not_capturing(stream);
}

static emu_work describe_copy(const char *name)
{
    return (emu_work){.name = name, .run = run_copy, .access_count = 2, .microseconds = 1};
}

emu_error emu_copy_to_device(uintptr_t to, const void *from, size_t bytes, emu_stream *stream)
{
    emu_work work = describe_copy("a copy to the device");
    EMU_TRY(add_side(&work, TO, EMU_DEVICE_MEMORY, to, bytes));
    EMU_TRY(add_host_side(&work, FROM, from, bytes, stream));
    work.details = from;
    work.details_bytes = work.accesses[FROM].allocation ? 0 : bytes;
    return emu_submit(stream, &work);
}

emu_error emu_copy_to_host(void *to, uintptr_t from, size_t bytes, emu_stream *stream)
{
    emu_work work = describe_copy("a copy to the host");
    EMU_TRY(add_side(&work, FROM, EMU_DEVICE_MEMORY, from, bytes));
    EMU_TRY(add_host_side(&work, TO, to, bytes, stream));
    work.details = &to;
    work.details_bytes = sizeof to;
    EMU_TRY(emu_submit(stream, &work));
    return work.accesses[TO].allocation ? EMU_OK : emu_sync_stream(stream);
}

emu_error emu_copy_within(uintptr_t to, uintptr_t from, size_t bytes, emu_stream *stream)
{
    emu_work work = describe_copy("a copy within the device");
    EMU_TRY(add_side(&work, TO, EMU_DEVICE_MEMORY, to, bytes));
    EMU_TRY(add_side(&work, FROM, EMU_DEVICE_MEMORY, from, bytes));
    if (to < from + bytes && from < to + bytes)
        return emu_complain(EMU_INVALID_VALUE, "the source and the destination overlap");
    return emu_submit(stream, &work);
}

emu_error emu_fill(uintptr_t to, unsigned char value, size_t bytes, emu_stream *stream)
{
    emu_work work = {
        .name = "a fill", .run = run_fill, .access_count = 1, .details = &value, .details_bytes = 1, .microseconds = 1};
    EMU_TRY(add_side(&work, TO, EMU_DEVICE_MEMORY, to, bytes));
    return emu_submit(stream, &work);
}
