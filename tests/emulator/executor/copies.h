/* cp.async.cg with 16 bytes, cp.async.commit_group and cp.async.wait_group (PTX ISA, "Data Movement and Conversion
 * Instructions: Non-bulk copy"). A copy lands as late as it may, and its destination is poisoned until then. */
#pragma once

#include <stdint.h>

enum { EMU_COPY_BYTES = 16, EMU_MAX_COPIES = 64 };

/* One thread's, as a ring. */
typedef struct emu_copies {
    uint32_t started, landed, commits;
    struct emu_copy {
        void *to;
        uint32_t earlier_commits;
        char data[EMU_COPY_BYTES];
    } ring[EMU_MAX_COPIES];
} emu_copies;

void emu_copy_async(void *to, const void *from, int live);
void emu_copies_commit(void);
void emu_copies_wait(int pending);
