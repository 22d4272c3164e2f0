#include "collectives/node/segment.h"

#include "base/arithmetic.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct file_name {
    char text[48];
} file_name;

static file_name name_of(uint64_t id)
{
    file_name name;
    snprintf(name.text, sizeof name.text, "/dev/shm/partikern-%016" PRIx64, id);
    return name;
}

uint64_t ptk_shared_memory_left(void)
{
    struct statvfs space;
    return statvfs("/dev/shm", &space) == 0 && space.f_blocks > 0 ? space.f_bavail * space.f_frsize : UINT64_MAX;
}

/* Gives an errno. */
static int reserve(int file, size_t offset, size_t bytes)
{
    int error;
    do
        error = posix_fallocate(file, (off_t)offset, (off_t)bytes);
    while (error == EINTR);
    return error;
}

/* Pages lie in the memory nearest to the rank that reserves them. */
static int map_file(ptk_segment *segment, size_t header_bytes, bool reserves_all)
{
    const int file = open(name_of(segment->id).text, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (file < 0)
        return errno;
    segment->is_named = true;
    int error = reserve(file, header_bytes + (size_t)segment->own_part * segment->part_bytes, segment->part_bytes);
    if (!error)
        error = reserve(file, 0, reserves_all ? segment->mapped_bytes : header_bytes);
    if (!error) {
        segment->mapping = mmap(NULL, segment->mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
        error = segment->mapping == MAP_FAILED ? errno : 0;
    }
    close(file);
    return error;
}

static ptk_status map_shared(ptk_segment *segment, int parts, size_t header_bytes, bool reserves_all)
{
    const int error = map_file(segment, header_bytes, reserves_all);
    if (error)
        return ptk_fail(
            PTK_ERR_MEMORY,
            "/dev/shm cannot give %.1f MB to the %d ranks of this node (%s; %.1f MB are free). " PTK_SHM_REMEDY
            ", or set PTK_SHARED_MEMORY=no",
            (double)segment->mapped_bytes / 1e6, parts, strerror(error), (double)ptk_shared_memory_left() / 1e6);
    /* The last to come removes the name, so that nothing is left however the job ends. */
    if (atomic_fetch_add((atomic_int *)segment->mapping, 1) == parts - 1)
        unlink(name_of(segment->id).text);
    return PTK_OK;
}

static ptk_status map_private(ptk_segment *segment)
{
    segment->mapping = mmap(NULL, segment->mapped_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (segment->mapping == MAP_FAILED)
        return ptk_fail(PTK_ERR_MEMORY, "cannot allocate %.1f MB: %s", (double)segment->part_bytes / 1e6,
                        strerror(errno));
    return PTK_OK;
}

ptk_status ptk_segment_open(uint64_t id, int own_part, int parts, size_t part_bytes, bool reserves_all,
                            ptk_segment **out)
{
    const int64_t page = sysconf(_SC_PAGESIZE), installed = page * sysconf(_SC_PHYS_PAGES);
    *out = NULL;
    /* Linux would grant more than it has, and kill the process later without a word. */
    if (part_bytes > (size_t)(installed / parts))
        return ptk_fail(PTK_ERR_MEMORY, "%d times %.1f GB is more than this node's %.1f GB", parts,
                        (double)part_bytes / 1e9, (double)installed / 1e9);
    ptk_segment *segment;
    PTK_TRY(PTK_ALLOCATE(segment, 1));
    part_bytes = (size_t)ptk_round_up(ptk_max((int64_t)part_bytes, 1), page);
    *segment = (ptk_segment){.mapping = MAP_FAILED,
                             .mapped_bytes = (size_t)page + (size_t)parts * part_bytes,
                             .part_bytes = part_bytes,
                             .id = id | 1,
                             .own_part = own_part};
    const ptk_status status = parts > 1 ? map_shared(segment, parts, (size_t)page, reserves_all) : map_private(segment);
    if (status != PTK_OK) {
        ptk_segment_close(segment);
        return status;
    }
    madvise(segment->mapping, segment->mapped_bytes, MADV_HUGEPAGE); /* only a hint */
    segment->parts = segment->mapping + page;
    *out = segment;
    return PTK_OK;
}

void ptk_segment_close(ptk_segment *segment)
{
    if (!segment)
        return;
    if (segment->is_named)
        unlink(name_of(segment->id).text);
    if (segment->mapping != MAP_FAILED)
        munmap(segment->mapping, segment->mapped_bytes);
    free(segment);
}

ptk_segment *ptk_segment_find(ptk_segment *list, const void *address, size_t bytes)
{
    for (; list; list = list->next) {
        const uintptr_t offset = (uintptr_t)address - (uintptr_t)ptk_segment_part(list, list->own_part);
        if (offset <= list->part_bytes && bytes <= list->part_bytes - offset)
            return list;
    }
    return NULL;
}
