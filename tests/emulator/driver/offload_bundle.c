/* Clang's bundles of AMD code objects. See "Clang Offload Bundler" and "User Guide for AMDGPU Backend", section "Code
 * Object V3 and Above Note Records", in LLVM's documentation. */
#include "emulator/driver/image.h"

#include "base/arithmetic.h"
#include "emulator/driver/calls.h"
#include "emulator/driver/message_pack.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
enum { NT_AMDGPU_METADATA = 32 };

/* An identifier is like hipv4-amdgcn-amd-amdhsa--gfx90a, and may go on with features, as in :xnack-. */
static bool is_for_chip(const char *identifier, size_t length, const emu_chip *chip)
{
    char text[128], wanted[64];
    snprintf(text, sizeof text, "%.*s:", (int)length, identifier);
    snprintf(wanted, sizeof wanted, "-amdgcn-amd-amdhsa--%s:", chip->architecture);
    return strstr(text, wanted) != NULL;
}

emu_error emu_choose_code(const void *image, const emu_chip *chip, const char **elf)
{
    if (strncmp(image, BUNDLE_MAGIC, strlen(BUNDLE_MAGIC)) != 0)
        return emu_complain(EMU_INVALID_IMAGE, "the image is not an uncompressed offload bundle");
    const char *at = (const char *)image + strlen(BUNDLE_MAGIC);
    uint64_t count;
    memcpy(&count, at, sizeof count);
    for (at += sizeof count; count > 0; count--) {
        struct {
            uint64_t offset, bytes, identifier_length;
        } entry;
        memcpy(&entry, at, sizeof entry);
        *elf = (const char *)image + entry.offset;
        if (is_for_chip(at + sizeof entry, entry.identifier_length, chip))
            return EMU_OK;
        at += sizeof entry + entry.identifier_length;
    }
    return EMU_NO_BINARY;
}

static emu_packed find_metadata(const char *elf)
{
    const emu_bytes notes = emu_find_section(elf, ".note", "");
    for (const char *at = notes.begin; at != notes.end;) {
        Elf64_Nhdr note;
        memcpy(&note, at, sizeof note);
        at += sizeof note + (size_t)ptk_round_up(note.n_namesz, 4);
        if (note.n_type == NT_AMDGPU_METADATA)
            return (emu_packed)at;
        at += ptk_round_up(note.n_descsz, 4);
    }
    return NULL;
}

static emu_signature read_kernel(emu_packed kernel)
{
    emu_signature signature = {.max_threads =
                                   (int)emu_packed_number(emu_packed_member(kernel, ".max_flat_workgroup_size"))};
    const emu_packed list = emu_packed_member(kernel, ".args");
    emu_packed argument = emu_packed_first(list);
    for (uint64_t left = emu_packed_number(list); left > 0; left--, argument = emu_packed_next(argument)) {
        if (emu_packed_text_starts(emu_packed_member(argument, ".value_kind"), "hidden_")) /* the runtime's own */
            continue;
        if (signature.parameter_count < EMU_MAX_PARAMETERS)
            signature.parameters[signature.parameter_count] =
                (struct emu_parameter){emu_packed_number(emu_packed_member(argument, ".offset")),
                                       emu_packed_number(emu_packed_member(argument, ".size"))};
        signature.parameter_count++;
    }
    return signature;
}

bool emu_read_signature(const char *elf, const char *kernel, emu_signature *out)
{
    const emu_packed metadata = find_metadata(elf);
    const emu_packed list = metadata ? emu_packed_member(metadata, "amdhsa.kernels") : NULL;
    if (!list)
        return false;
    emu_packed next = emu_packed_first(list);
    for (uint64_t left = emu_packed_number(list); left > 0; left--, next = emu_packed_next(next))
        if (emu_packed_text_is(emu_packed_member(next, ".name"), kernel)) {
            *out = read_kernel(next);
            return true;
        }
    return false;
}
