/* Where the processes of a stand-in communicator meet: a file in memory, which vanishes with the last of them. Nothing
 * here waits, and nothing notices a rank that has died. */
#pragma once

#include "backends/gpu/nccl_calls.h"

enum { EMU_MOST_RANKS = 32, EMU_MOST_POSTED_BYTES = 256 << 20 };

/* What the ranks must agree on. It has no padding. */
typedef struct emu_collective {
    size_t count;
    int kind, type, rule, root;
} emu_collective;

typedef struct emu_meeting {
    struct emu_board *board; /* NULL if the identifier's maker has gone */
    int rank, size;
} emu_meeting;

void emu_announce_meeting(ptk_nccl_id *id);
/* False if `id` is no identifier. */
bool emu_join_meeting(emu_meeting *meeting, const ptk_nccl_id *id, int device);
bool emu_all_have_joined(const emu_meeting *meeting);
/* Another rank on this one's device, or -1. */
int emu_find_rival(const emu_meeting *meeting);
void emu_finish_meeting(const emu_meeting *meeting);
bool emu_all_have_finished(const emu_meeting *meeting);
void emu_leave_meeting(emu_meeting *meeting);

/* Posts this rank's input once. True when every rank has posted one for the same collective. */
bool emu_exchange(const emu_meeting *meeting, const emu_collective *collective, const void *input, size_t bytes);
const char *emu_posted_input(const emu_meeting *meeting, int rank);
/* This rank has read the inputs, and goes on to the next collective. */
void emu_end_exchange(const emu_meeting *meeting);
