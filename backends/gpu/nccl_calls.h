/* What we use of nccl.h, which RCCL has under the same names. It is part of the ABI, and a test compares it. */
#pragma once

#include "collectives/provider.h"

enum {
    PTK_NCCL_SUCCESS = 0,
    PTK_NCCL_DEVICE_ERROR = 1,
    PTK_NCCL_SYSTEM_ERROR = 2,
    PTK_NCCL_INVALID_ARGUMENT = 4,
    PTK_NCCL_INVALID_USAGE = 5,
    PTK_NCCL_REMOTE_ERROR = 6,
    PTK_NCCL_IN_PROGRESS = 7,
};
enum { PTK_NCCL_UINT8 = 1, PTK_NCCL_INT32 = 2, PTK_NCCL_INT64 = 4, PTK_NCCL_FLOAT32 = 7, PTK_NCCL_FLOAT64 = 8 };
enum { PTK_NCCL_SUM = 0, PTK_NCCL_MAX = 2, PTK_NCCL_MIN = 3 };

/* 2.14 is the first release whose calls need not block. */
enum { PTK_NCCL_LEAST_VERSION = 21400 };
#define PTK_NCCL_MAGIC 0xcafebeefu

typedef struct ptk_nccl_id {
    char bytes[PTK_OFFLOAD_ID_SIZE];
} ptk_nccl_id;

/* As that release has it. Later ones go by `size` and `version`, and give their new fields the defaults. */
typedef struct ptk_nccl_config {
    size_t size;
    unsigned magic, version;
    int blocking;
} ptk_nccl_config;

/* X(result, member, name, parameters) */
#define PTK_NCCL_CALLS(X)                                                                                            \
    X(int, get_version, ncclGetVersion, (int *version))                                                              \
    X(const char *, explain, ncclGetErrorString, (int code))                                                         \
    X(const char *, last_warning, ncclGetLastError, (void *comm))                                                    \
    X(int, make_id, ncclGetUniqueId, (ptk_nccl_id * id))                                                             \
    X(int, init, ncclCommInitRankConfig, (void **comm, int size, ptk_nccl_id id, int rank, ptk_nccl_config *config)) \
    X(int, get_state, ncclCommGetAsyncError, (void *comm, int *state))                                               \
    X(int, finalize, ncclCommFinalize, (void *comm))                                                                 \
    X(int, destroy, ncclCommDestroy, (void *comm))                                                                   \
    X(int, abort, ncclCommAbort, (void *comm))                                                                       \
    X(int, allreduce, ncclAllReduce,                                                                                 \
      (const void *input, void *output, size_t count, int type, int rule, void *comm, void *stream))                 \
    X(int, reduce_scatter, ncclReduceScatter,                                                                        \
      (const void *input, void *output, size_t count, int type, int rule, void *comm, void *stream))                 \
    X(int, allgather, ncclAllGather,                                                                                 \
      (const void *input, void *output, size_t count, int type, void *comm, void *stream))                           \
    X(int, broadcast, ncclBroadcast,                                                                                 \
      (const void *input, void *output, size_t count, int type, int root, void *comm, void *stream))

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declaration */
#define PTK_NCCL_MEMBER(result, member, name, parameters) result(*member) parameters;

typedef struct ptk_nccl_calls {
    PTK_NCCL_CALLS(PTK_NCCL_MEMBER)
} ptk_nccl_calls;
