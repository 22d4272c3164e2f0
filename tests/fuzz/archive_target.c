#include "io/tar.h"
#include "targets.h"

static ptk_status read_members(ptk_tar *tar)
{
    ptk_tar_member member;
    do {
        char first;
        PTK_TRY(ptk_tar_next(tar, &member));
        if (member.kind == PTK_TAR_FILE && member.bytes > 0)
            PTK_TRY(ptk_tar_read(tar, &first, 1));
    } while (member.kind != PTK_TAR_END);
    return PTK_OK;
}

ptk_status fuzz_archive(ptk_bytes input)
{
    const char *path = fuzz_as_file(input);
    ptk_tar tar = {0};
    ptk_status status = ptk_measure_unpacked(path, &(uint64_t){0});
    if (status == PTK_OK)
        status = ptk_tar_open(&tar, path);
    if (status == PTK_OK)
        status = read_members(&tar);
    ptk_tar_close(&tar);
    return status;
}
