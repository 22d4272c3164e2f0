/* shfl.sync.idx of PTX and ds_bpermute_b32 of CDNA. Both take the lane's number modulo the width. */
#pragma once

#include "emulator/executor/thread.h"

typedef struct emu_shuffle_operands {
    uint32_t given, lane, taken;
} emu_shuffle_operands;

emu_model emu_model_shuffle;

static inline uint32_t emu_shuffle(const char *site, uint32_t bits, int lane)
{
    emu_shuffle_operands operands = {bits, (uint32_t)lane, 0};
    emu_execute(site, emu_model_shuffle, &operands);
    return operands.taken;
}
