/* A collective of the stand-in NCCL, as work for a stream. */
#pragma once

#include "emulator/driver/nccl_meeting.h"
#include "emulator/driver/work.h"

/* It is the work's details. */
typedef struct emu_collective_call {
    const emu_meeting *meeting; /* once that has been left, the work does nothing */
    emu_collective collective;
} emu_collective_call;

/* Checks the call and its buffers. */
emu_error emu_describe_collective(const emu_collective_call *call, const void *input, void *output, emu_work *out);
