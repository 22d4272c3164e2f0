#include "emulator/driver/modules.h"

#include "base/arithmetic.h"
#include "emulator/driver/calls.h"
#include "emulator/driver/settings.h"

#include <string.h>

struct emu_module {
    emu_object object;
    const char *elf;
};

emu_error emu_load_module(void **module, const void *image)
{
    const char *elf;
    EMU_TRY(emu_choose_code(image, &emu_get_settings()->chip, &elf));
    emu_module *loaded = *module = emu_create_object(EMU_MODULE, sizeof *loaded);
    loaded->elf = elf;
    return EMU_OK;
}

emu_error emu_unload_module(emu_module *module)
{
    EMU_TRY(emu_check_handle(module, EMU_MODULE));
    for (emu_function *function = emu_first_object(EMU_FUNCTION), *next; function; function = next) {
        next = (emu_function *)function->object.next;
        if (function->module == module)
            emu_retire_object(&function->object);
    }
    emu_retire_object(&module->object);
    return EMU_OK;
}

#define LIST_KERNELS(image) emu_kernels_of_##image,

static const emu_kernel *find_host_kernel(const char *name)
{
    static const emu_kernel *const LISTS[] = {PTK_IMAGES(LIST_KERNELS)};
    for (int image = 0; image < PTK_COUNT(LISTS); image++)
        for (const emu_kernel *kernel = LISTS[image]; kernel && kernel->name; kernel++)
            if (strcmp(kernel->name, name) == 0)
                return kernel;
    return NULL;
}

/* Gives the size of the block that holds the parameters. */
static emu_error compare_parameters(const emu_kernel *kernel, const emu_signature *signature, size_t *bytes)
{
    const int count = kernel->buffer_count + (kernel->is_item_kernel ? 3 : 1);
    if (signature->parameter_count != count)
        return emu_complain(EMU_INVALID_IMAGE, "%s has %d parameters in the image, but %d on the host", kernel->name,
                            signature->parameter_count, count);
    *bytes = 0;
    for (int p = 0; p < count; p++) {
        const struct emu_parameter in_image = signature->parameters[p];
        const size_t size = p == kernel->buffer_count ? kernel->args_size : sizeof(int64_t);
        if (in_image.offset != *bytes || in_image.size != size)
            return emu_complain(
                EMU_INVALID_IMAGE,
                "parameter %d of %s has %zu bytes at offset %zu in the image, but %zu at %zu on the host", p,
                kernel->name, in_image.size, in_image.offset, size, *bytes);
        *bytes += size;
    }
    return EMU_OK;
}

emu_error emu_find_function(void **function, const emu_module *module, const char *name)
{
    emu_signature signature;
    size_t parameter_bytes = 0;
    EMU_TRY(emu_check_handle(module, EMU_MODULE));
    if (!emu_read_signature(module->elf, name, &signature))
        return EMU_NOT_FOUND;
    const emu_kernel *kernel = find_host_kernel(name);
    if (!kernel)
        return emu_complain(EMU_NOT_FOUND, "the emulator was built without %s. Build the target ptk_emulator", name);
    EMU_TRY(compare_parameters(kernel, &signature, &parameter_bytes));
    const int unasked = emu_this_vendor.shared_unasked;
    emu_function *found = *function = emu_create_object(EMU_FUNCTION, sizeof *found);
    found->module = module;
    found->kernel = kernel;
    found->parameter_bytes = parameter_bytes;
    found->max_threads = signature.max_threads;
    found->max_shared_bytes = unasked ? unasked : emu_get_settings()->chip.shared_per_group;
    return EMU_OK;
}

emu_error emu_allow_shared(emu_function *function, int bytes)
{
    const int most = emu_get_settings()->chip.shared_per_group;
    EMU_TRY(emu_check_handle(function, EMU_FUNCTION));
    if (bytes < 0 || bytes > most)
        return emu_complain(EMU_INVALID_VALUE, "%s asks for %d bytes of shared memory, but the chip offers %d",
                            function->kernel->name, bytes, most);
    function->max_shared_bytes = bytes;
    return EMU_OK;
}
