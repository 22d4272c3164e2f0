#include "emulator/driver/objects.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/devices.h"
#include "emulator/executor/host_memory.h"

#define KIND_NAME(identifier, name) name,
static const char *const KIND_NAMES[] = {EMU_KINDS(KIND_NAME)};

static emu_object *living[EMU_KIND_COUNT];
static emu_object *retired __attribute__((used)); /* so that LeakSanitizer finds them */

void *emu_create_object(emu_kind kind, size_t bytes)
{
    emu_object *object = emu_allocate(bytes);
    *object = (emu_object){living[kind], kind, emu_current_device(), true};
    return living[kind] = object;
}

void emu_retire_object(emu_object *object)
{
    emu_object **link = &living[object->kind];
    while (*link != object)
        link = &(*link)->next;
    *link = object->next;
    object->is_alive = false;
    object->next = retired;
    retired = object;
}

emu_error emu_check_handle(const void *handle, emu_kind kind)
{
    const emu_object *object = living[kind];
    while (object && object != handle)
        object = object->next;
    if (!object)
        return emu_complain(EMU_INVALID_HANDLE, "the %s does not exist, or no longer", KIND_NAMES[kind]);
    if (object->device != emu_current_device())
        return emu_complain(EMU_INVALID_HANDLE, "the %s belongs to device %d, but device %d is current",
                            KIND_NAMES[kind], object->device, emu_current_device());
    return EMU_OK;
}

void *emu_first_object(emu_kind kind)
{
    return living[kind];
}

void emu_report_leaks(void)
{
    for (emu_kind kind = 0; kind < EMU_KIND_COUNT; kind++) {
        int count = 0;
        for (const emu_object *object = living[kind]; object; object = object->next)
            count++;
        if (count && kind != EMU_FUNCTION) /* those go with their module */
            emu_complain(EMU_OK, "leaked %d %s%s", count, KIND_NAMES[kind], count == 1 ? "" : "s");
    }
}
