#include "emulator/driver/image.h"

#include <elf.h>
#include <string.h>

static Elf64_Shdr read_section_header(const char *elf, const Elf64_Ehdr *header, size_t index)
{
    Elf64_Shdr section;
    memcpy(&section, elf + header->e_shoff + index * header->e_shentsize, sizeof section);
    return section;
}

emu_bytes emu_find_section(const char *elf, const char *prefix, const char *suffix)
{
    Elf64_Ehdr header;
    memcpy(&header, elf, sizeof header);
    const char *names = elf + read_section_header(elf, &header, header.e_shstrndx).sh_offset;
    for (size_t index = 0; index < header.e_shnum; index++) {
        const Elf64_Shdr section = read_section_header(elf, &header, index);
        const char *name = names + section.sh_name;
        if (strncmp(name, prefix, strlen(prefix)) == 0 && strcmp(name + strlen(prefix), suffix) == 0)
            return (emu_bytes){elf + section.sh_offset, elf + section.sh_offset + section.sh_size};
    }
    return (emu_bytes){NULL, NULL};
}
