/* The process's one MPI library. */
#pragma once

#include "base/status.h"
#include "collectives/mpi/abi.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): it is declared
#define PTK_MPI_MEMBER(name, ...) int (*name)(__VA_ARGS__);

typedef struct ptk_mpi_library {
    PTK_MPI_FUNCTIONS(PTK_MPI_MEMBER)
    const ptk_mpi_abi *abi;
    void *loaded; /* from dlopen */
    ptk_mpi_handle handles[PTK_MPI_HANDLE_COUNT];
    int open_mpi_release; /* 4 for those up to 4, 5 for the later ones, and 0 for any other MPI */
    char name[52];
} ptk_mpi_library;

/* Filled by the first ptk_mpi_load that succeeds, and constant from then on. */
extern ptk_mpi_library ptk_mpi;

/* Fails unless `loaded` is an MPI whose interface we know. */
ptk_status ptk_mpi_bind(void *loaded, const char *file, ptk_mpi_library *out);
/* Turns the result of `call` into a status and a message. */
ptk_status ptk_mpi_check(const char *call, int result);
#define PTK_MPI_CALL(name, ...) ptk_mpi_check("MPI_" #name, ptk_mpi.name(__VA_ARGS__))
