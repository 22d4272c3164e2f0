#include "emulator/driver/nccl_meeting.h"

#include "emulator/executor/host_memory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum progress { JOINED, POSTED, READ, FINISHED, PROGRESS_COUNT } progress;

/* The file is sparse, so only what is posted takes memory. */
typedef struct emu_board {
    atomic_long counts[PROGRESS_COUNT];
    emu_collective collective;
    long device;
    char input[EMU_MOST_POSTED_BYTES];
} emu_board;

static const char ID_PREFIX[] = "/proc/";

static size_t bytes_for(int ranks)
{
    return (size_t)ranks * sizeof(emu_board);
}

/* The others reach the file through this process, as they reach the real library's root, so it stays open. */
void emu_announce_meeting(ptk_nccl_id *id)
{
    const int file = memfd_create("stand-in-nccl", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, (off_t)bytes_for(EMU_MOST_RANKS)) != 0)
        emu_give_up("cannot create the ranks' shared memory: %s", strerror(errno));
    *id = (ptk_nccl_id){""};
    snprintf(id->bytes, sizeof id->bytes, "%s%d/fd/%d", ID_PREFIX, (int)getpid(), file);
}

static long count_of(const emu_meeting *meeting, progress what)
{
    return atomic_load(&meeting->board[meeting->rank].counts[what]);
}

static void count_one(const emu_meeting *meeting, progress what)
{
    atomic_fetch_add(&meeting->board[meeting->rank].counts[what], 1);
}

static bool all_have(const emu_meeting *meeting, progress what, long count)
{
    for (int rank = 0; rank < meeting->size; rank++)
        if (!meeting->board || atomic_load(&meeting->board[rank].counts[what]) < count)
            return false;
    return true;
}

bool emu_join_meeting(emu_meeting *meeting, const ptk_nccl_id *id, int device)
{
    if (strncmp(id->bytes, ID_PREFIX, strlen(ID_PREFIX)) != 0 || id->bytes[sizeof id->bytes - 1])
        return false;
    const int file = open(id->bytes, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return true;
    meeting->board = mmap(NULL, bytes_for(meeting->size), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (meeting->board == MAP_FAILED)
        emu_give_up("cannot map the ranks' shared memory: %s", strerror(errno));
    close(file);
    meeting->board[meeting->rank].device = device;
    count_one(meeting, JOINED);
    return true;
}

bool emu_all_have_joined(const emu_meeting *meeting)
{
    return all_have(meeting, JOINED, 1);
}

int emu_find_rival(const emu_meeting *meeting)
{
    for (int rank = 0; rank < meeting->size; rank++)
        if (rank != meeting->rank && meeting->board[rank].device == meeting->board[meeting->rank].device)
            return rank;
    return -1;
}

void emu_finish_meeting(const emu_meeting *meeting)
{
    count_one(meeting, FINISHED);
}

bool emu_all_have_finished(const emu_meeting *meeting)
{
    return all_have(meeting, FINISHED, 1);
}

void emu_leave_meeting(emu_meeting *meeting)
{
    if (meeting->board)
        munmap(meeting->board, bytes_for(meeting->size));
    meeting->board = NULL;
}

bool emu_exchange(const emu_meeting *meeting, const emu_collective *collective, const void *input, size_t bytes)
{
    emu_board *own = &meeting->board[meeting->rank];
    const long earlier = count_of(meeting, READ);
    if (count_of(meeting, POSTED) == earlier && all_have(meeting, READ, earlier)) {
        own->collective = *collective;
        if (bytes)
            memcpy(own->input, input, bytes);
        count_one(meeting, POSTED);
    }
    if (!all_have(meeting, POSTED, earlier + 1))
        return false;
    for (int rank = 0; rank < meeting->size; rank++)
        if (memcmp(&meeting->board[rank].collective, collective, sizeof *collective) != 0)
            return false;
    return true;
}

const char *emu_posted_input(const emu_meeting *meeting, int rank)
{
    return meeting->board[rank].input;
}

void emu_end_exchange(const emu_meeting *meeting)
{
    count_one(meeting, READ);
}
