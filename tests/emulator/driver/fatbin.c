/* nvcc's fat binaries. NVIDIA does not document them; `cuobjdump -elf` prints the same facts. */
#include "emulator/driver/image.h"

#include "emulator/driver/calls.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define FATBIN_MAGIC 0xba55ed50u
enum { PTX = 1, CUBIN = 2, FOR_ONE_CHIP = 1 << 20 /* as sm_90a */ };

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t content_bytes;
} fatbin_header;

typedef struct entry_header {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t content_bytes;
    uint32_t unused[3], capability, more_unused[2];
    uint64_t flags;
} entry_header;

typedef struct entry {
    int capability;
    const char *content; /* NULL if there is none */
} entry;

/* The newest of its kind that can serve a chip. Machine code serves later minor versions, and PTX all later chips. */
static entry find_entry(const char *image, const fatbin_header *header, int kind, int chip)
{
    entry best = {0, NULL};
    const char *at = image + header->header_bytes, *end = at + header->content_bytes;
    for (entry_header next; at < end; at += next.header_bytes + next.content_bytes) {
        memcpy(&next, at, sizeof next);
        const int capability = (int)next.capability;
        const bool serves = next.flags & FOR_ONE_CHIP
                                ? capability == chip
                                : capability <= chip && (kind == PTX || capability / 10 == chip / 10);
        if (next.kind == kind && serves && capability > best.capability)
            best = (entry){capability, at + next.header_bytes};
    }
    return best;
}

emu_error emu_choose_code(const void *image, const emu_chip *chip, const char **elf)
{
    fatbin_header header;
    memcpy(&header, image, sizeof header);
    if (header.magic != FATBIN_MAGIC)
        return emu_complain(EMU_INVALID_IMAGE, "the image is not a fat binary");
    const int capability = (int)strtol(chip->architecture + strlen("sm_"), NULL, 10);
    *elf = find_entry(image, &header, CUBIN, capability).content;
    const entry ptx = find_entry(image, &header, PTX, capability);
    if (!*elf && !ptx.content)
        return EMU_NO_BINARY;
    if (!*elf) /* PTX is compressed, but the machine code that came from it has the same signatures */
        *elf = find_entry(image, &header, CUBIN, ptx.capability).content;
    if (!*elf || memcmp(*elf, ELFMAG, SELFMAG) != 0)
        return emu_complain(EMU_NOT_SUPPORTED, "the emulator needs uncompressed machine code in the image");
    return EMU_OK;
}

/* A kernel's section .nv.info.<name> is a list of these. */
typedef struct attribute {
    uint8_t format, name;
    uint16_t value; /* in the sized format, the number of bytes that follow */
} attribute;

enum { EIFMT_SVAL = 4, EIATTR_MAX_THREADS = 0x05, EIATTR_KPARAM_INFO = 0x17 };

static void read_parameter(const char *value, emu_signature *signature)
{
    enum { SIZE_SHIFT = 18 };
    struct {
        uint32_t index;
        uint16_t ordinal, offset;
        uint32_t flags_and_size;
    } info;
    memcpy(&info, value, sizeof info);
    if (info.ordinal < EMU_MAX_PARAMETERS)
        signature->parameters[info.ordinal] = (struct emu_parameter){info.offset, info.flags_and_size >> SIZE_SHIFT};
    signature->parameter_count++;
}

bool emu_read_signature(const char *elf, const char *kernel, emu_signature *out)
{
    const emu_bytes section = emu_find_section(elf, ".nv.info.", kernel);
    *out = (emu_signature){0};
    for (const char *at = section.begin; at != section.end;) {
        attribute next;
        memcpy(&next, at, sizeof next);
        at += sizeof next;
        if (next.name == EIATTR_KPARAM_INFO)
            read_parameter(at, out);
        if (next.name == EIATTR_MAX_THREADS)
            memcpy(&out->max_threads, at, sizeof out->max_threads);
        at += next.format == EIFMT_SVAL ? next.value : 0;
    }
    return section.begin != NULL;
}
