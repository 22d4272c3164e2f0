#include "collectives/launch/launcher.h"

#include "collectives/launch/environment.h"
#include "collectives/launch/protocols.h"
#include "collectives/mpi/provider.h"

#include <stdio.h>

/* Adds who they are and the remedy to the reason in the thread's message. */
static ptk_status fail_apart(const ptk_environment *environment)
{
    char tasks[128] = "the tasks of this job";
    if (environment->tasks > 0)
        snprintf(tasks, sizeof tasks, "the %d tasks of this job (%s)", environment->tasks, environment->tasks_variable);
    return ptk_fail(PTK_ERR_UNSUPPORTED,
                    "%s cannot find each other. Start them with `srun --mpi=pmix`, `srun --mpi=pmi2` or mpirun, or "
                    "name the launcher's MPI in PTK_MPI_LIBRARY. Tried: %s",
                    tasks, ptk_error_message());
}

/* An MPI that does not understand the launcher makes each task a job of its own. */
static ptk_status open_mpi(const ptk_environment *environment, double seconds, ptk_launcher **out)
{
    ptk_launcher *launcher;
    PTK_TRY(ptk_mpi_open_launcher(seconds, &launcher));
    if (launcher->size == 1 && environment->tasks > 1) {
        launcher->close(launcher, false, seconds);
        return ptk_fail(PTK_ERR_UNSUPPORTED, "%s does not know this launcher, and started alone", ptk_mpi_name());
    }
    *out = launcher;
    return PTK_OK;
}

static ptk_status open_launched(const ptk_environment *environment, double seconds, ptk_launcher **out)
{
    char no_pmix[PTK_MESSAGE_SIZE] = "the launcher offers neither PMIx nor PMI-1";
    if (environment->has_pmix) {
#ifdef PTK_HAS_PMIX
        if (ptk_pmix_load() == PTK_OK)
            return ptk_pmix_open(seconds, out);
        snprintf(no_pmix, sizeof no_pmix, "%s", ptk_error_message());
#else
        snprintf(no_pmix, sizeof no_pmix, "this build has no PMIx");
#endif
    }
    if (environment->has_pmi_socket)
        return ptk_pmi1_open(seconds, out);
    if (environment->tasks == 1)
        return ptk_alone_open(out);
    const ptk_status status = open_mpi(environment, seconds, out);
    if (status != PTK_ERR_UNSUPPORTED)
        return status;
    ptk_set_message("%s; %s", no_pmix, ptk_error_message());
    return fail_apart(environment);
}

ptk_status ptk_launcher_open(const ptk_comm_options *options, bool wants_mpi, double seconds, ptk_launcher **out)
{
    *out = NULL;
    if (options && options->allgather)
        return ptk_embedded_open(options, out);
    const ptk_environment environment = ptk_read_environment();
    if (wants_mpi || ptk_mpi_stage_now() == PTK_MPI_RUNNING) {
        const ptk_status status = open_mpi(&environment, seconds, out);
        return status == PTK_ERR_UNSUPPORTED && environment.tasks > 1 ? fail_apart(&environment) : status;
    }
    return environment.is_launched ? open_launched(&environment, seconds, out) : ptk_alone_open(out);
}
