#include "collectives/mpi/session.h"

#include "base/clock.h"
#include "base/memory.h"
#include "collectives/launch/environment.h"
#include "collectives/launch/guard.h"
#include "collectives/launch/protocols.h"
#include "collectives/mpi/provider.h"

#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static const double free_seconds = 5; /* MPI_Comm_free may wait for other ranks, though no known one does */
static const double finalise_seconds = 30;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    ptk_guard *guard; /* MPI wants MPI_Finalize on the thread of MPI_Init_thread */
    ptk_mpi_world world;
    double farewell_seconds;
    pid_t process; /* that is to finalise; not its children */
    int users;
    bool has_failed;
} session;

static ptk_status return_errors(ptk_mpi_handle communicator)
{
    return PTK_MPI_CALL(Comm_set_errhandler, communicator, ptk_mpi.handles[PTK_MPI_ERRORS_RETURN]);
}

static ptk_status initialise(void *unused)
{
    (void)unused;
    int provided;
    const int result = ptk_mpi.Init_thread(NULL, NULL, ptk_mpi.abi->thread_multiple, &provided);
    if (result != 0)
        return ptk_fail(PTK_ERR_UNSUPPORTED, "MPI_Init_thread of %s failed with code %d", ptk_mpi.name, result);
    PTK_TRY(return_errors(ptk_mpi.handles[PTK_MPI_COMM_WORLD]));
    return return_errors(ptk_mpi.handles[PTK_MPI_COMM_SELF]);
}

static ptk_status describe_world(ptk_mpi_world *out)
{
    const ptk_mpi_handle world = ptk_mpi.handles[PTK_MPI_COMM_WORLD];
    int level, has_bound;
    const int *bound;
    PTK_TRY(PTK_MPI_CALL(Query_thread, &level));
    PTK_TRY(PTK_MPI_CALL(Comm_rank, world, &out->rank));
    PTK_TRY(PTK_MPI_CALL(Comm_size, world, &out->size));
    PTK_TRY(PTK_MPI_CALL(Comm_get_attr, world, ptk_mpi.abi->tag_ub, &bound, &has_bound));
    out->max_tag = has_bound ? *bound : 0;
    out->is_thread_safe = level == ptk_mpi.abi->thread_multiple;
    return PTK_OK;
}

static ptk_status start(double seconds)
{
    if (ptk_mpi_stage_now() == PTK_MPI_UNSTARTED) {
        /* Else Open MPI 4 starts a daemon for a lone process, and aborts where it has none or finds no ssh. */
        if (ptk_mpi.open_mpi_release == 4 && !ptk_read_environment().is_launched)
            setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        session.world.is_ours = true;
        PTK_TRY(ptk_guard_run(session.guard, "MPI_Init_thread", initialise, NULL, 0, seconds));
    }
    return describe_world(&session.world);
}

static ptk_status join(double seconds)
{
    /* Its requests cannot all be withdrawn, and any further call could move them into memory that is gone. */
    if (session.has_failed && session.world.is_ours)
        return ptk_fail(PTK_ERR_PEER, "an earlier communicator of this process failed, and MPI cannot start twice. "
                                      "Start the job again");
    PTK_TRY(ptk_mpi_load());
#ifdef PTK_HAS_PMIX
    /* It would skip PMIx_Init, so never learn its own name, and abort. */
    if (ptk_mpi.open_mpi_release >= 5 && ptk_mpi_stage_now() == PTK_MPI_UNSTARTED && ptk_pmix_is_connected())
        return ptk_fail(PTK_ERR_UNSUPPORTED, "this Open MPI cannot start once PMIx has been used. Set "
                                             "PTK_PROVIDER=mpi, which starts MPI first");
#endif
    if (!session.guard) {
        PTK_TRY(ptk_guard_create(&session.guard));
        const ptk_status status = start(seconds);
        if (status != PTK_OK) {
            session.has_failed = true;
            ptk_guard_destroy(session.guard);
            session.guard = NULL;
            return status;
        }
    }
    session.users++;
    return PTK_OK;
}

ptk_status ptk_mpi_join(double seconds, ptk_mpi_world *out)
{
    pthread_mutex_lock(&lock);
    const ptk_status status = join(seconds);
    *out = session.world;
    pthread_mutex_unlock(&lock);
    return status;
}

static ptk_status finalise(void *unused)
{
    (void)unused;
    return ptk_mpi.Finalize() == 0 ? PTK_OK : ptk_fail(PTK_ERR_PEER, "MPI_Finalize failed");
}

/* Ranks that have work left get all of the time, and MPI_Finalize less. That of MPICH 4.0 hangs on UCX's TCP if a rank
 * answers another's farewell before it has sent its own, so all first stop calling MPI for a moment. */
static ptk_status stop(double seconds)
{
    ptk_mpi_handle request = 0;
    PTK_TRY(PTK_MPI_CALL(Ibarrier, ptk_mpi.handles[PTK_MPI_COMM_WORLD], &request));
    /* The launcher will now kill the others, Hydra without a word or a status, and there is no caller left to tell. */
    if (ptk_mpi_wait("the barrier before MPI_Finalize", request, seconds) != PTK_OK) {
        fprintf(stderr,
                "partikern: other ranks have not ended within %g s of this one, and MPI cannot end without them. "
                "If they have work left, raise PTK_TIMEOUT or set PTK_PROVIDER=ucx\n",
                seconds);
        fflush(NULL);
        _exit(EXIT_FAILURE);
    }
    nanosleep(&(struct timespec){.tv_nsec = 30000000}, NULL);
    return ptk_guard_run(session.guard, "MPI_Finalize", finalise, NULL, 0, fmin(finalise_seconds, seconds));
}

/* Not with the last communicator, whose end must need no other rank. A process that fails waits for nobody. */
static void stop_at_exit(int exit_status, void *unused)
{
    (void)unused;
    if (exit_status != 0 || getpid() != session.process || pthread_mutex_trylock(&lock) != 0)
        return;
    if (session.users == 0 && !session.has_failed && ptk_mpi_stage_now() == PTK_MPI_RUNNING)
        stop(session.farewell_seconds);
    pthread_mutex_unlock(&lock);
}

void ptk_mpi_leave(bool failed, double seconds)
{
    pthread_mutex_lock(&lock);
    session.has_failed |= failed;
    session.farewell_seconds = seconds;
    if (--session.users == 0 && !session.world.is_ours) {
        ptk_guard_destroy(session.guard);
        session.guard = NULL;
    } else if (session.world.is_ours && !session.process) {
        session.process = getpid();
        on_exit(stop_at_exit, NULL);
    }
    pthread_mutex_unlock(&lock);
}

ptk_status ptk_mpi_wait(const char *what, ptk_mpi_handle request, double seconds)
{
    for (const double start = ptk_seconds();;) {
        int has_ended = 0;
        ptk_mpi_status status;
        PTK_TRY(ptk_mpi_check(what, ptk_mpi.Test(&request, &has_ended, &status)));
        const double waited = ptk_seconds() - start;
        if (has_ended)
            return PTK_OK;
        if (waited >= seconds)
            return ptk_fail_late(what, seconds);
        nanosleep((struct timespec[]){ptk_timespec(fmin(waited / 100, 1e-3))}, NULL);
    }
}

/* Not on the helper thread, which an MPI without MPI_THREAD_MULTIPLE would not allow. */
ptk_status ptk_mpi_duplicate_world(double seconds, ptk_mpi_handle *out)
{
    ptk_mpi_handle request = 0, *copy;
    PTK_TRY(PTK_ALLOCATE(copy, 1));
    ptk_status status = PTK_MPI_CALL(Comm_idup, ptk_mpi.handles[PTK_MPI_COMM_WORLD], copy, &request);
    if (status == PTK_OK)
        PTK_TRY(ptk_mpi_wait("MPI_Comm_idup", request, seconds));
    *out = *copy;
    free(copy);
    return status == PTK_OK ? return_errors(*out) : status;
}

typedef struct split_arguments {
    ptk_mpi_handle parent, child;
    int colour, key;
} split_arguments;

static ptk_status split(void *arguments)
{
    split_arguments *a = arguments;
    return PTK_MPI_CALL(Comm_split, a->parent, a->colour, a->key, &a->child);
}

ptk_status ptk_mpi_split(ptk_mpi_handle parent, int colour, int key, double seconds, ptk_mpi_handle *out)
{
    split_arguments arguments = {parent, 0, colour, key};
    PTK_TRY(ptk_guard_run(session.guard, "MPI_Comm_split", split, &arguments, sizeof arguments, seconds));
    *out = arguments.child;
    return PTK_OK;
}

static ptk_status free_communicator(void *communicator)
{
    return PTK_MPI_CALL(Comm_free, communicator);
}

void ptk_mpi_free(ptk_mpi_handle communicator)
{
    if (ptk_mpi_stage_now() != PTK_MPI_RUNNING)
        return;
    if (session.world.is_thread_safe)
        ptk_guard_run(session.guard, "MPI_Comm_free", free_communicator, &communicator, sizeof communicator,
                      free_seconds);
    else
        free_communicator(&communicator);
}
