/* What the environment says of the launcher that started this process. */
#pragma once

#include "base/status.h"

#include <stdbool.h>

typedef struct ptk_environment {
    const char *tasks_variable; /* the one that gave `tasks` */
    int tasks;                  /* 0 if nothing says */
    bool has_pmix, has_pmi_socket;
    bool has_several_nodes;
    bool is_hydra, is_cray;
    bool is_prrte;    /* the mpirun of Open MPI 5 */
    bool is_launched; /* by any launcher that we know, unlike the shell of sbatch or salloc */
} ptk_environment;

ptk_environment ptk_read_environment(void);
/* False unless the variable holds a number from 0 to INT_MAX. */
bool ptk_environment_number(const char *name, int *out);

/* The process has one PMI socket, which our client and an MPI of the MPICH family would both use. */
typedef enum ptk_pmi_socket_state { PTK_PMI_UNUSED, PTK_PMI_OPEN, PTK_PMI_BROKEN } ptk_pmi_socket_state;
extern _Atomic ptk_pmi_socket_state ptk_pmi_socket;
