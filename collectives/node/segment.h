/* Memory that the ranks of a node all map. Each asks for it by the same number, in any order and without a message. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ptk_segment {
    struct ptk_segment *next;
    char *mapping;
    char *parts; /* one for each rank, zeroed and aligned to a page */
    size_t mapped_bytes, part_bytes;
    uint64_t id; /* not 0 */
    int own_part;
    bool is_named; /* a file in /dev/shm may still have its name */
} ptk_segment;

/* Pages are reserved now, so that a full /dev/shm is an error here and not a bus error later. Unless it `reserves_all`,
 * touch no other part before its rank has succeeded too. With one part the memory is the process's own. */
ptk_status ptk_segment_open(uint64_t id, int own_part, int parts, size_t part_bytes, bool reserves_all,
                            ptk_segment **out);
/* Accepts NULL. */
void ptk_segment_close(ptk_segment *segment);

static inline char *ptk_segment_part(const ptk_segment *segment, int part)
{
    return segment->parts + (size_t)part * segment->part_bytes;
}

/* The one in the list whose own part holds all these bytes, or NULL. */
ptk_segment *ptk_segment_find(ptk_segment *list, const void *address, size_t bytes);
/* What /dev/shm can still give, or UINT64_MAX if that is unknown. */
uint64_t ptk_shared_memory_left(void);

#define PTK_SHM_REMEDY "Enlarge it (docker run --shm-size=1g, or mount -o remount,size=1g /dev/shm)"
