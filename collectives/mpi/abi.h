/* What mpi.h would say, for each binary interface. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An int or a pointer. Either is passed in a word, and is written to the low end of one that was zeroed. */
typedef uintptr_t ptk_mpi_handle;
_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "an int is the low end of a word");

typedef union ptk_mpi_status {
    int words[8];
    int64_t alignment;
} ptk_mpi_status;

/* Without their prefix MPI_. */
#define PTK_MPI_HANDLES(X) \
    X(COMM_WORLD)          \
    X(COMM_SELF) X(ERRORS_RETURN) X(BYTE) X(INT16_T) X(INT32_T) X(INT64_T) X(FLOAT) X(DOUBLE) X(SUM) X(MIN) X(MAX)

#define PTK_MPI_HANDLE_INDEX(name) PTK_MPI_##name,
typedef enum ptk_mpi_constant { PTK_MPI_HANDLES(PTK_MPI_HANDLE_INDEX) PTK_MPI_HANDLE_COUNT } ptk_mpi_constant;

enum { PTK_MPI_UNDEFINED = -32766, PTK_MPI_TEXT_SIZE = 8192 }; /* the size holds any version or error */

typedef struct ptk_mpi_abi {
    const char *files[5]; /* sonames, the likeliest first */
    /* Of a library from dlopen, and the text of its MPI_Get_library_version. */
    bool (*describes)(void *library, const char *version);
    struct {
        const char *symbol; /* whose address it is, or NULL */
        ptk_mpi_handle value;
    } handles[PTK_MPI_HANDLE_COUNT];
    int any_source, tag_ub, err_truncate, thread_multiple;
    int source_word; /* of a status */
} ptk_mpi_abi;

extern const ptk_mpi_abi ptk_open_mpi_abi, ptk_mpich_abi, ptk_standard_mpi_abi;
/* Ends with NULL. A library has the first that describes it. */
extern const ptk_mpi_abi *const ptk_mpi_abis[];

/* Of an attribute. */
typedef int (*ptk_mpi_copier)(ptk_mpi_handle communicator, int key, void *state, void *from, void *to, int *is_copied);
typedef int (*ptk_mpi_deleter)(ptk_mpi_handle communicator, int key, void *value, void *state);

/* Without their prefix. Each returns an int, which is 0 on success. */
#define PTK_MPI_FUNCTIONS(X)                                                                                        \
    X(Get_library_version, char *, int *)                                                                           \
    X(Initialized, int *)                                                                                           \
    X(Finalized, int *)                                                                                             \
    X(Init_thread, int *, char ***, int, int *)                                                                     \
    X(Query_thread, int *)                                                                                          \
    X(Finalize, void)                                                                                               \
    X(Error_class, int, int *)                                                                                      \
    X(Error_string, int, char *, int *)                                                                             \
    X(Comm_rank, ptk_mpi_handle, int *)                                                                             \
    X(Comm_size, ptk_mpi_handle, int *)                                                                             \
    X(Comm_get_attr, ptk_mpi_handle, int, void *, int *)                                                            \
    X(Comm_set_attr, ptk_mpi_handle, int, void *)                                                                   \
    X(Comm_create_keyval, ptk_mpi_copier, ptk_mpi_deleter, int *, void *)                                           \
    X(Comm_set_errhandler, ptk_mpi_handle, ptk_mpi_handle)                                                          \
    X(Comm_idup, ptk_mpi_handle, ptk_mpi_handle *, ptk_mpi_handle *)                                                \
    X(Comm_split, ptk_mpi_handle, int, int, ptk_mpi_handle *)                                                       \
    X(Comm_free, ptk_mpi_handle *)                                                                                  \
    X(Type_create_hindexed, int, const int *, const intptr_t *, ptk_mpi_handle, ptk_mpi_handle *)                   \
    X(Type_commit, ptk_mpi_handle *)                                                                                \
    X(Type_free, ptk_mpi_handle *)                                                                                  \
    X(Isend, const void *, int, ptk_mpi_handle, int, int, ptk_mpi_handle, ptk_mpi_handle *)                         \
    X(Irecv, void *, int, ptk_mpi_handle, int, int, ptk_mpi_handle, ptk_mpi_handle *)                               \
    X(Improbe, int, int, ptk_mpi_handle, int *, ptk_mpi_handle *, ptk_mpi_status *)                                 \
    X(Imrecv, void *, int, ptk_mpi_handle, ptk_mpi_handle *, ptk_mpi_handle *)                                      \
    X(Test, ptk_mpi_handle *, int *, ptk_mpi_status *)                                                              \
    X(Cancel, ptk_mpi_handle *)                                                                                     \
    X(Test_cancelled, const ptk_mpi_status *, int *)                                                                \
    X(Get_elements_x, const ptk_mpi_status *, ptk_mpi_handle, int64_t *)                                            \
    X(Ibarrier, ptk_mpi_handle, ptk_mpi_handle *)                                                                   \
    X(Iallreduce, const void *, void *, int, ptk_mpi_handle, ptk_mpi_handle, ptk_mpi_handle, ptk_mpi_handle *)      \
    X(Ireduce_scatter_block, const void *, void *, int, ptk_mpi_handle, ptk_mpi_handle, ptk_mpi_handle,             \
      ptk_mpi_handle *)                                                                                             \
    X(Iallgather, const void *, int, ptk_mpi_handle, void *, int, ptk_mpi_handle, ptk_mpi_handle, ptk_mpi_handle *) \
    X(Ibcast, void *, int, ptk_mpi_handle, int, ptk_mpi_handle, ptk_mpi_handle *)
