/* The language of group kernels on the executor. See backends/simt/language.h. */
#pragma once

#include "emulator/executor/shuffle.h"

#define PTK_ENTRY_POINT static void
#define PTK_SHARED_PARAMETER
#define PTK_DECLARE_SHARED void *const ptk_shared = emu_shared()
#define PTK_LOCAL
#define PTK_UNROLLED
#define PTK_ROLLED

#define ptk_thread emu_thread
#define ptk_group emu_group
#define ptk_barrier() emu_barrier(EMU_SITE("the barrier"))
#define ptk_shuffle_bits(bits, lane) emu_shuffle(EMU_SITE("the shuffle"), bits, lane)
#define ptk_pack ptk_narrow_pair

/* Both vendors' instructions flush subnormal results. */
PTK_FUNCTION float ptk_exp2(float x)
{
    return x < -126.0f ? 0.0f : exp2f(x);
}

#include EMU_INSTRUCTIONS_HEADER
