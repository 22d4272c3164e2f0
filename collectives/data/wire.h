/* How values travel: as a plain type, or compressed at a fixed rate. */
#pragma once

#include "collectives/data/space.h"

typedef enum ptk_coding {
    PTK_PLAIN,
    PTK_SCALED, /* fp16, with a scale for each block */
    PTK_ZFP,    /* on the host only */
} ptk_coding;

typedef struct ptk_wire {
    ptk_coding coding;
    ptk_type type; /* if plain */
    int bits;      /* for each value, of ZFP */
} ptk_wire;

static inline ptk_wire ptk_plain_wire(ptk_type type)
{
    return (ptk_wire){PTK_PLAIN, type, 0};
}

/* `name` is bf16, fp16, zfp or zfp:BITS. */
ptk_status ptk_parse_compression(const char *name, ptk_wire *out);
void ptk_name_compression(ptk_wire wire, char *text, size_t size);

/* Also where that value starts, for a multiple of PTK_GRANULE. */
size_t ptk_wire_bytes(ptk_wire wire, int64_t count);
ptk_status ptk_wire_encode(const ptk_space *space, ptk_wire wire, void *coded, ptk_values plain, int64_t count);
ptk_status ptk_wire_decode(const ptk_space *space, ptk_wire wire, ptk_values plain, const void *coded, int64_t count);
