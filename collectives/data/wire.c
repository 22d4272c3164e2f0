#include "collectives/data/wire.h"

#include "base/arithmetic.h"
#include "collectives/data/zfp.h"
#include "ops/reduce/kernels.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)PTK_SCALED_BLOCK == PTK_GRANULE && (int)PTK_ZFP_BLOCK == PTK_GRANULE, "cuts fall between blocks");

enum { MIN_ZFP_BITS = 4, DEFAULT_ZFP_BITS = 16, MAX_ZFP_BITS = 32 };

/* 0 unless `name` is one of ZFP's. */
static int parse_zfp_bits(const char *name)
{
    if (strncmp(name, "zfp:", 4) != 0)
        return strcmp(name, "zfp") == 0 ? DEFAULT_ZFP_BITS : 0;
    char *end;
    const long bits = strtol(name + 4, &end, 10);
    return !*end && bits >= MIN_ZFP_BITS && bits <= MAX_ZFP_BITS ? (int)bits : 0;
}

ptk_status ptk_parse_compression(const char *name, ptk_wire *out)
{
    if (strcmp(name, "bf16") == 0) {
        *out = ptk_plain_wire(PTK_BFLOAT16);
        return PTK_OK;
    }
    if (strcmp(name, "fp16") == 0) {
        *out = (ptk_wire){.coding = PTK_SCALED};
        return PTK_OK;
    }
    *out = (ptk_wire){.coding = PTK_ZFP, .bits = parse_zfp_bits(name)};
    if (out->bits)
        return ptk_zfp_load();
    return ptk_fail(PTK_ERR_ARGUMENT, "the compression is '%s', expected none, bf16, fp16, zfp, or zfp:%d to zfp:%d",
                    name, MIN_ZFP_BITS, MAX_ZFP_BITS);
}

void ptk_name_compression(ptk_wire wire, char *text, size_t size)
{
    if (wire.coding == PTK_ZFP)
        snprintf(text, size, "zfp:%d", wire.bits);
    else
        snprintf(text, size, "%s", wire.coding == PTK_SCALED ? "fp16" : "bf16");
}

size_t ptk_wire_bytes(ptk_wire wire, int64_t count)
{
    if (wire.coding == PTK_PLAIN)
        return (size_t)count * ptk_type_size(wire.type);
    const size_t block_bytes =
        wire.coding == PTK_SCALED ? PTK_SCALED_STRIDE * sizeof(uint16_t) : ptk_zfp_block_bytes(wire.bits);
    return (size_t)ptk_ceil_div(count, PTK_GRANULE) * block_bytes;
}

ptk_status ptk_wire_encode(const ptk_space *space, ptk_wire wire, void *coded, ptk_values plain, int64_t count)
{
    if (wire.coding == PTK_PLAIN)
        return ptk_space_convert(space, (ptk_values){coded, wire.type}, plain, count, 1);
    if (wire.coding == PTK_SCALED)
        return ptk_space_encode_scaled(space, coded, plain, count);
    return ptk_zfp_encode(wire.bits, coded, plain, count);
}

ptk_status ptk_wire_decode(const ptk_space *space, ptk_wire wire, ptk_values plain, const void *coded, int64_t count)
{
    if (wire.coding == PTK_PLAIN)
        return ptk_space_convert(space, plain, (ptk_values){(char *)coded, wire.type}, count, 1);
    if (wire.coding == PTK_SCALED)
        return ptk_space_decode_scaled(space, plain, coded, count);
    return ptk_zfp_decode(wire.bits, plain, coded, count);
}
