#include "collectives/mpi/abi.h"

#include <dlfcn.h>
#include <string.h>

/* A library that also has an interface of its own answers -1 through that one. */
static bool is_standard(void *library, const char *version)
{
    (void)version;
    int (*get_version)(int *, int *), major = -1, minor;
    const void *address = dlsym(library, "MPI_Abi_get_version");
    memcpy(&get_version, &address, sizeof address);
    return address && get_version(&major, &minor) == 0 && major == 1;
}

static bool is_open_mpi(void *library, const char *version)
{
    (void)version;
    return dlsym(library, "ompi_mpi_comm_world");
}

static bool is_mpich(void *library, const char *version)
{
    (void)library;
    return strstr(version, "MPICH") || strstr(version, "MVAPICH") || strstr(version, "Intel(R) MPI");
}

const ptk_mpi_abi ptk_open_mpi_abi = {
    .files = {"libmpi.so.40"},
    .describes = is_open_mpi,
    .handles =
        {
            [PTK_MPI_COMM_WORLD] = {.symbol = "ompi_mpi_comm_world"},
            [PTK_MPI_COMM_SELF] = {.symbol = "ompi_mpi_comm_self"},
            [PTK_MPI_ERRORS_RETURN] = {.symbol = "ompi_mpi_errors_return"},
            [PTK_MPI_BYTE] = {.symbol = "ompi_mpi_byte"},
            [PTK_MPI_INT16_T] = {.symbol = "ompi_mpi_int16_t"},
            [PTK_MPI_INT32_T] = {.symbol = "ompi_mpi_int32_t"},
            [PTK_MPI_INT64_T] = {.symbol = "ompi_mpi_int64_t"},
            [PTK_MPI_FLOAT] = {.symbol = "ompi_mpi_float"},
            [PTK_MPI_DOUBLE] = {.symbol = "ompi_mpi_double"},
            [PTK_MPI_SUM] = {.symbol = "ompi_mpi_op_sum"},
            [PTK_MPI_MIN] = {.symbol = "ompi_mpi_op_min"},
            [PTK_MPI_MAX] = {.symbol = "ompi_mpi_op_max"},
        },
    .any_source = -1,
    .tag_ub = 0,
    .err_truncate = 15,
    .thread_multiple = 3,
    .source_word = 0,
};

const ptk_mpi_abi ptk_mpich_abi = {
    .files = {"libmpi_cray.so.12", "libmpi.so.12", "libmpi.so.0", "libmpich.so.12"},
    .describes = is_mpich,
    .handles =
        {
            [PTK_MPI_COMM_WORLD] = {.value = 0x44000000},
            [PTK_MPI_COMM_SELF] = {.value = 0x44000001},
            [PTK_MPI_ERRORS_RETURN] = {.value = 0x54000001},
            [PTK_MPI_BYTE] = {.value = 0x4c00010d},
            [PTK_MPI_INT16_T] = {.value = 0x4c000238},
            [PTK_MPI_INT32_T] = {.value = 0x4c000439},
            [PTK_MPI_INT64_T] = {.value = 0x4c00083a},
            [PTK_MPI_FLOAT] = {.value = 0x4c00040a},
            [PTK_MPI_DOUBLE] = {.value = 0x4c00080b},
            [PTK_MPI_SUM] = {.value = 0x58000003},
            [PTK_MPI_MIN] = {.value = 0x58000002},
            [PTK_MPI_MAX] = {.value = 0x58000001},
        },
    .any_source = -2,
    .tag_ub = 0x64400001,
    .err_truncate = 14,
    .thread_multiple = 3,
    .source_word = 2,
};

const ptk_mpi_abi ptk_standard_mpi_abi = {
    .files = {"libmpi_abi.so.1"},
    .describes = is_standard,
    .handles =
        {
            [PTK_MPI_COMM_WORLD] = {.value = 0x101},
            [PTK_MPI_COMM_SELF] = {.value = 0x102},
            [PTK_MPI_ERRORS_RETURN] = {.value = 0x143},
            [PTK_MPI_BYTE] = {.value = 0x247},
            [PTK_MPI_INT16_T] = {.value = 0x248},
            [PTK_MPI_INT32_T] = {.value = 0x250},
            [PTK_MPI_INT64_T] = {.value = 0x258},
            [PTK_MPI_FLOAT] = {.value = 0x210},
            [PTK_MPI_DOUBLE] = {.value = 0x214},
            [PTK_MPI_SUM] = {.value = 0x21},
            [PTK_MPI_MIN] = {.value = 0x22},
            [PTK_MPI_MAX] = {.value = 0x23},
        },
    .any_source = -1,
    .tag_ub = 501,
    .err_truncate = 15,
    .thread_multiple = 4096,
    .source_word = 0,
};

const ptk_mpi_abi *const ptk_mpi_abis[] = {&ptk_standard_mpi_abi, &ptk_open_mpi_abi, &ptk_mpich_abi, NULL};
