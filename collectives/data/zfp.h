/* ZFP at a fixed rate, on the host. A block that holds an infinity or a NaN decodes as NaN throughout. */
#pragma once

#include "collectives/data/space.h"

enum { PTK_ZFP_BLOCK = 64 };

static inline size_t ptk_zfp_block_bytes(int bits)
{
    return (size_t)bits * PTK_ZFP_BLOCK / 8;
}

/* The other two need it to have succeeded. */
ptk_status ptk_zfp_load(void);
ptk_status ptk_zfp_encode(int bits, void *coded, ptk_values plain, int64_t count);
ptk_status ptk_zfp_decode(int bits, ptk_values plain, const void *coded, int64_t count);
