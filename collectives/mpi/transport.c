#include "collectives/mpi/provider.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collectives/launch/environment.h"
#include "collectives/mpi/gate.h"
#include "collectives/mpi/messages.h"
#include "collectives/mpi/offload.h"
#include "collectives/mpi/session.h"

#include <stdio.h>

static ptk_status describe(ptk_transport *transport, int rank, char text[PTK_VALUE_SIZE])
{
    (void)rank; /* MPI does not tell its routes */
    snprintf(text, PTK_VALUE_SIZE, "%s", transport->name);
    return PTK_OK;
}

static ptk_status open_group(ptk_transport *transport, const ptk_group *parent, ptk_group *group, double seconds)
{
    ptk_mpi_handle communicator = 0;
    const ptk_status status = parent ? ptk_mpi_split(((const ptk_mpi_group *)parent->native)->communicator,
                                                     group ? group->members[0] : PTK_MPI_UNDEFINED,
                                                     group ? group->rank : 0, seconds, &communicator)
                                     : ptk_mpi_duplicate_world(seconds, &communicator);
    ((ptk_mpi_transport *)transport)->has_failed |= status != PTK_OK;
    if (status != PTK_OK || !group)
        return status;
    ptk_mpi_group *native;
    PTK_TRY(PTK_ALLOCATE(native, 1));
    *native = (ptk_mpi_group){
        .offload = ptk_mpi_offload, .communicator = communicator, .rank = group->rank, .size = group->size};
    group->native = native;
    group->offload = &native->offload;
    return PTK_OK;
}

static void close_group(ptk_transport *transport, ptk_group *group, bool failed)
{
    ptk_mpi_group *native = group->native;
    if (!native)
        return;
    native->offload.close(&native->offload, failed);
    if (!failed && !((ptk_mpi_transport *)transport)->has_failed)
        ptk_mpi_free(native->communicator);
    free(native);
    group->native = NULL;
    group->offload = NULL;
}

static void close_transport(ptk_transport *transport, bool failed, double seconds)
{
    ptk_mpi_transport *self = (ptk_mpi_transport *)transport;
    const double deadline = ptk_seconds() + seconds;
    self->has_failed |= failed;
    ptk_mpi_end_transfers(self, seconds);
    ptk_mpi_leave(self->has_failed, deadline - ptk_seconds());
    free(self);
}

static void pass_gate(void (*call)(ptk_transport *, ptk_transfer *), ptk_transport *transport, ptk_transfer *transfer)
{
    if (!ptk_mpi_enter_gate()) {
        transfer->outcome = PTK_BROKEN;
        return;
    }
    call(transport, transfer);
    ptk_mpi_leave_gate();
}

static void start(ptk_transport *transport, ptk_transfer *transfer)
{
    pass_gate(ptk_mpi_start_transfer, transport, transfer);
}

static void test(ptk_transport *transport, ptk_transfer *transfer)
{
    pass_gate(ptk_mpi_test_transfer, transport, transfer);
}

static const ptk_transport_calls calls = {
    .start = start,
    .test = test,
    .cancel = ptk_mpi_cancel_transfer,
    .describe = describe,
    .open_group = open_group,
    .close_group = close_group,
    .close = close_transport,
};

static ptk_status check_world(const ptk_mpi_world *world, int rank, int size)
{
    if (world->size != size || world->rank != rank)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s makes this process number %d of %d, but in the job it is %d of %d. Start the job with that "
                        "MPI's launcher, or name the launcher's MPI in PTK_MPI_LIBRARY",
                        ptk_mpi.name, world->rank, world->size, rank, size);
    if (!world->is_thread_safe)
        return ptk_fail(PTK_ERR_UNSUPPORTED,
                        "%s runs without MPI_THREAD_MULTIPLE, which our progress thread needs. Ask MPI_Init_thread for "
                        "it, or set PTK_PROVIDER=ucx",
                        ptk_mpi.name);
    if (world->max_tag < PTK_MPI_FIRST_COLLECTIVE_TAG)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s has too few tags: MPI_TAG_UB is %d. Set PTK_PROVIDER=ucx",
                        ptk_mpi.name, world->max_tag);
    return PTK_OK;
}

ptk_status ptk_mpi_open_transport(int rank, int size, double seconds, ptk_transport **out)
{
    *out = NULL;
    if (size > 1 && ptk_mpi_stage_now() == PTK_MPI_UNSTARTED && !ptk_read_environment().is_launched)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "MPI cannot find the other ranks, since no launcher started them. Use "
                                             "mpirun or srun, or set PTK_PROVIDER=ucx");
    ptk_mpi_world world;
    ptk_mpi_transport *self = NULL;
    PTK_TRY(ptk_mpi_join(seconds, &world));
    ptk_status status = check_world(&world, rank, size);
    if (status == PTK_OK)
        status = ptk_mpi_guard_gate();
    if (status == PTK_OK)
        status = PTK_ALLOCATE(self, 1);
    if (status != PTK_OK) {
        char reason[PTK_MESSAGE_SIZE];
        snprintf(reason, sizeof reason, "%s", ptk_error_message());
        /* Only where all ranks have come to the same end can they meet in MPI_Finalize. */
        ptk_mpi_leave(status == PTK_ERR_MEMORY || (world.size == size && world.rank != rank), seconds);
        return ptk_fail(status, "%s", reason);
    }
    self->max_tag = world.max_tag;
    self->posts_collectives = ptk_mpi.open_mpi_release == 0 && world.is_ours;
    self->transport = (ptk_transport){.calls = &calls, .descriptor = -1};
    snprintf(self->transport.name, sizeof self->transport.name, "MPI (%s)", ptk_mpi.name);
    *out = &self->transport;
    return PTK_OK;
}
