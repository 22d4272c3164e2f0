/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF. */
#include "collectives/mpi/gate.h"

#include "collectives/mpi/library.h"

#include <pthread.h>

static pthread_rwlock_t gate = PTHREAD_RWLOCK_INITIALIZER;
static bool is_shut;

static int never_copy(ptk_mpi_handle communicator, int key, void *state, void *from, void *to, int *is_copied)
{
    (void)communicator, (void)key, (void)state, (void)from, (void)to;
    *is_copied = 0;
    return 0;
}

static int shut(ptk_mpi_handle communicator, int key, void *value, void *state)
{
    (void)communicator, (void)key, (void)value, (void)state;
    pthread_rwlock_wrlock(&gate);
    is_shut = true;
    pthread_rwlock_unlock(&gate);
    return 0;
}

ptk_status ptk_mpi_guard_gate(void)
{
    int key;
    PTK_TRY(PTK_MPI_CALL(Comm_create_keyval, never_copy, shut, &key, NULL));
    return PTK_MPI_CALL(Comm_set_attr, ptk_mpi.handles[PTK_MPI_COMM_SELF], key, NULL);
}

bool ptk_mpi_enter_gate(void)
{
    pthread_rwlock_rdlock(&gate);
    if (!is_shut)
        return true;
    pthread_rwlock_unlock(&gate);
    ptk_set_message("the program has called MPI_Finalize, but the communicator needs MPI");
    return false;
}

void ptk_mpi_leave_gate(void)
{
    pthread_rwlock_unlock(&gate);
}
