#include "emulator/driver/launch.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/settings.h"
#include "emulator/driver/statistics.h"

#include <stdio.h>
#include <string.h>

/* Both vendors' limits. */
enum { MAX_THREADS = 1024, MAX_PARAMETER_BYTES = 4096 };

typedef struct details {
    const emu_function *function;
    unsigned groups, shared_bytes;
    _Alignas(int64_t) char parameters[MAX_PARAMETER_BYTES];
} details;

static void run_kernel(const emu_work *work, char *const *places)
{
    details launch;
    memcpy(&launch, work->details, work->details_bytes);
    if (!launch.function->object.is_alive) {
        emu_complain(EMU_LAUNCH_FAILED, "the module of %s was unloaded before it ran", work->name);
        return;
    }
    const emu_kernel *kernel = launch.function->kernel;
    const emu_settings *settings = emu_get_settings();
    memcpy(launch.parameters, places, (size_t)kernel->buffer_count * sizeof *places);
    const emu_outcome outcome =
        emu_run_grid(&(emu_grid){kernel->run_thread, launch.parameters, launch.groups, launch.shared_bytes,
                                 kernel->is_item_kernel, settings->chip.flushes_subnormals, settings->host_threads});
    emu_count_launch(kernel->name);
    emu_count_instructions(&outcome);
    if (*outcome.fault)
        emu_complain(EMU_LAUNCH_FAILED, "in %s, %s", kernel->name, outcome.fault);
}

static emu_error check_limits(const emu_launch *launch)
{
    const emu_vendor *vendor = &emu_this_vendor;
    const emu_function *function = launch->function;
    const char *name = function->kernel->name;
    const unsigned groups = launch->groups[0], threads = launch->threads[0];
    const unsigned max_threads = function->max_threads ? (unsigned)function->max_threads : MAX_THREADS;
    if (threads == 0 || threads > max_threads)
        return emu_complain(vendor->beyond_limits, "%s has %u threads in a group, but its image allows 1 to %u", name,
                            threads, max_threads);
    if (groups == 0 || groups > vendor->max_groups || (uint64_t)groups * threads > vendor->max_grid_threads)
        return emu_complain(vendor->beyond_limits, "%s has %u groups, which no grid holds", name, groups);
    if (launch->shared_bytes > (unsigned)function->max_shared_bytes)
        return emu_complain(EMU_INVALID_VALUE, "%s has %u bytes of shared memory, but is allowed %d", name,
                            launch->shared_bytes, function->max_shared_bytes);
    if (launch->parameter_bytes != function->parameter_bytes || launch->parameter_bytes > MAX_PARAMETER_BYTES)
        return emu_complain(EMU_INVALID_VALUE, "%s is given %zu bytes of parameters, but its image takes %zu", name,
                            launch->parameter_bytes, function->parameter_bytes);
    const bool is_flat =
        launch->groups[1] == 1 && launch->groups[2] == 1 && launch->threads[1] == 1 && launch->threads[2] == 1;
    if (!is_flat || threads != EMU_GROUP_SIZE)
        return emu_complain(vendor->beyond_limits, "%s needs one dimension, and groups of %d", name, EMU_GROUP_SIZE);
    return EMU_OK;
}

/* Only the kernel knows how much of a buffer it touches, so to other streams it reads the first byte. */
static emu_error find_buffers(const emu_launch *launch, emu_work *work)
{
    for (int b = 0; b < work->access_count; b++) {
        uintptr_t address;
        memcpy(&address, (const char *)launch->parameters + (size_t)b * sizeof address, sizeof address);
        if (!address)
            continue;
        char what[128];
        snprintf(what, sizeof what, "buffer %d of %s", b, work->name);
        EMU_TRY(emu_find_range(EMU_DEVICE_MEMORY, what, address, 0, &work->accesses[b]));
        work->accesses[b].bytes = 1;
    }
    return EMU_OK;
}

emu_error emu_launch_kernel(const emu_launch *launch, emu_stream *stream)
{
    EMU_TRY(emu_check_handle(launch->function, EMU_FUNCTION));
    EMU_TRY(check_limits(launch));
    details kept = {launch->function, launch->groups[0], launch->shared_bytes, {0}};
    memcpy(kept.parameters, launch->parameters, launch->parameter_bytes);
    emu_work work = {.name = launch->function->kernel->name,
                     .run = run_kernel,
                     .access_count = launch->function->kernel->buffer_count,
                     .details = &kept,
                     .details_bytes = offsetof(details, parameters) + launch->parameter_bytes,
                     .microseconds = EMU_KERNEL_MICROSECONDS};
    EMU_TRY(find_buffers(launch, &work));
    return emu_submit(stream, &work);
}
