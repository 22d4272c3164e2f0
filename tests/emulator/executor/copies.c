/* Unlike the rest of the executor this is compiled with sanitizers, since it accesses memory on a thread's behalf. */
#include "emulator/executor/copies.h"

#include "emulator/executor/host_memory.h"
#include "emulator/executor/thread.h"

#include <string.h>

void emu_copy_async(void *to, const void *from, int live)
{
    emu_copies *own = emu_own_copies();
    emu_check_shared("cp.async", to, EMU_COPY_BYTES);
    if ((uintptr_t)from % EMU_COPY_BYTES)
        emu_stop_kernel("gives cp.async a source that is not aligned to %d bytes", EMU_COPY_BYTES);
    if (own->started - own->landed == EMU_MAX_COPIES)
        emu_stop_kernel("has more than the %d copies in flight that the emulator holds", EMU_MAX_COPIES);
    struct emu_copy *copy = &own->ring[own->started++ % EMU_MAX_COPIES];
    *copy = (struct emu_copy){.to = to, .earlier_commits = own->commits};
    if (live)
        memcpy(copy->data, from, EMU_COPY_BYTES);
    memset(to, EMU_POISON, EMU_COPY_BYTES);
}

void emu_copies_commit(void)
{
    emu_own_copies()->commits++;
}

void emu_copies_wait(int pending)
{
    emu_copies *own = emu_own_copies();
    for (; own->landed != own->started; own->landed++) {
        const struct emu_copy *copy = &own->ring[own->landed % EMU_MAX_COPIES];
        if (own->commits - copy->earlier_commits <= (uint32_t)pending)
            break;
        memcpy(copy->to, copy->data, EMU_COPY_BYTES);
    }
}
