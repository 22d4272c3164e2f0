#include "collectives/launch/environment.h"

#include <limits.h>
#include <stdlib.h>

_Atomic ptk_pmi_socket_state ptk_pmi_socket;

bool ptk_environment_number(const char *name, int *out)
{
    const char *text = getenv(name);
    if (!text)
        return false;
    char *end;
    const long long value = strtoll(text, &end, 10);
    if (end == text || *end || value < 0 || value > INT_MAX)
        return false;
    *out = (int)value;
    return true;
}

static void count_tasks(ptk_environment *found, const char *variable)
{
    if (found->tasks == 0 && ptk_environment_number(variable, &found->tasks))
        found->tasks_variable = variable;
}

ptk_environment ptk_read_environment(void)
{
    ptk_environment found = {0};
    /* The steps of a batch script and of salloc's shell have no number, or one just under 2^32. */
    int step;
    const bool is_step =
        ptk_environment_number("SLURM_STEP_ID", &step) || ptk_environment_number("SLURM_STEPID", &step);
    const bool has_pmi_port = getenv("PMI_PORT"), is_pals = getenv("PALS_RANKID") || getenv("ALPS_APP_PE");
    found.has_pmi_socket = getenv("PMI_FD");
    found.is_hydra = (found.has_pmi_socket || has_pmi_port) && getenv("MPI_LOCALNRANKS");
    found.is_cray = is_pals || getenv("PMI_CONTROL_PORT");
    found.is_prrte = getenv("PRTE_LAUNCHED");
    /* Hydra starts its proxies with srun, whose variables then describe the proxy. */
    found.has_pmix = getenv("PMIX_RANK") && !found.is_hydra;

    if (!found.is_hydra)
        count_tasks(&found, "OMPI_COMM_WORLD_SIZE");
    count_tasks(&found, "PMI_SIZE");
    if (is_step && !found.is_hydra && !is_pals) {
        count_tasks(&found, "SLURM_STEP_NUM_TASKS");
        count_tasks(&found, "SLURM_NTASKS");
    }
    int number;
    if (ptk_environment_number(found.is_hydra ? "MPI_LOCALNRANKS" : "OMPI_COMM_WORLD_LOCAL_SIZE", &number))
        found.has_several_nodes = number < found.tasks;
    else
        found.has_several_nodes = is_step && ptk_environment_number("SLURM_STEP_NUM_NODES", &number) && number > 1;
    found.is_launched = found.tasks > 0 || found.has_pmix || found.has_pmi_socket || has_pmi_port || is_pals;
    return found;
}
