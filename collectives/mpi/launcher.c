/* Start-up through MPI. */
#include "collectives/mpi/provider.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collectives/launch/cards.h"
#include "collectives/launch/guard.h"
#include "collectives/mpi/session.h"

#include <string.h>

typedef struct mpi_launcher {
    ptk_launcher launcher;
    ptk_mpi_handle communicator;
    double deadline;
    bool has_failed;
} mpi_launcher;

static const char what[] = "MPI: the exchange at start-up";

/* Through a buffer that can be left to MPI if the wait runs out. */
static ptk_status allgather(ptk_launcher *launcher, const void *mine, void *all, size_t bytes)
{
    const mpi_launcher *self = (const mpi_launcher *)launcher;
    const ptk_mpi_handle byte = ptk_mpi.handles[PTK_MPI_BYTE];
    ptk_mpi_handle request = 0;
    char *buffer = ptk_allocate((size_t)launcher->size + 1, bytes);
    if (!buffer)
        return PTK_ERR_MEMORY;
    memcpy(buffer, mine, bytes);
    const ptk_status status = PTK_MPI_CALL(Iallgather, buffer, (int)bytes, byte, buffer + bytes, (int)bytes, byte,
                                           self->communicator, &request);
    if (status == PTK_OK) {
        PTK_TRY(ptk_mpi_wait(what, request, self->deadline - ptk_seconds()));
        memcpy(all, buffer + bytes, (size_t)launcher->size * bytes);
    }
    free(buffer);
    return status;
}

static ptk_status exchange(ptk_launcher *launcher, const void *mine, size_t bytes, double seconds, ptk_cards *all)
{
    mpi_launcher *self = (mpi_launcher *)launcher;
    *all = (ptk_cards){0};
    self->deadline = ptk_seconds() + seconds;
    ptk_status status = ptk_mpi_duplicate_world(seconds, &self->communicator);
    if (status == PTK_OK)
        status = ptk_cards_gather(launcher, allgather, mine, bytes, all);
    if (status == PTK_OK)
        ptk_mpi_free(self->communicator);
    self->has_failed = status != PTK_OK;
    return self->has_failed && ptk_seconds() >= self->deadline ? ptk_fail_late(what, seconds) : status;
}

static void close_launcher(ptk_launcher *launcher, bool failed, double seconds)
{
    ptk_mpi_leave(failed || ((mpi_launcher *)launcher)->has_failed, seconds);
    free(launcher);
}

ptk_status ptk_mpi_open_launcher(double seconds, ptk_launcher **out)
{
    mpi_launcher *self;
    ptk_mpi_world world;
    *out = NULL;
    PTK_TRY(PTK_ALLOCATE(self, 1));
    const ptk_status status = ptk_mpi_join(seconds, &world);
    if (status != PTK_OK) {
        free(self);
        return status;
    }
    self->launcher = (ptk_launcher){"MPI", world.rank, world.size, exchange, close_launcher};
    *out = &self->launcher;
    return PTK_OK;
}
