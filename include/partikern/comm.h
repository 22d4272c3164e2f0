/* Communicators: collectives and messages between the ranks of a job. docs/collectives.md is the manual.
 *
 * All ranks of a communicator start the same collectives in the same order, and they run in that order. Any thread
 * may call, but one at a time for a request, and one at a time for a split. A call that is refused for its arguments
 * changes nothing. Once an operation that had started has failed, the job's communicators are all lost: every later
 * operation gives the same error, and only destroying and freeing are left to do. Keep its buffers out of use
 * until the process ends: a network adapter may still write to them. */
#pragma once

#include <partikern/device.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

PTK_BEGIN_DECLS

typedef struct ptk_comm ptk_comm;
typedef struct ptk_request ptk_request;

/** Puts the `bytes` bytes of each rank's `mine` into `all`, in rank order. Returns 0 on success. */
typedef int (*ptk_allgather_function)(void *context, const void *mine, void *all, size_t bytes);

typedef struct ptk_comm_options {
    size_t struct_size;   /* sizeof(ptk_comm_options); new fields go last, and zero means the default */
    ptk_device *device;   /* for operations on device memory; it must outlive the communicator */
    const char *settings; /* such as "timeout=30,provider=ucx"; these override the environment */

    /* A program that has its own way between ranks may pass it, in the place of the launcher's. */
    ptk_allgather_function allgather;
    void *allgather_context;
    int rank, size;
} ptk_comm_options;

/** Joins all ranks of the job. `options` may be NULL. On failure *out is NULL. */
PTK_API ptk_status ptk_comm_create(const ptk_comm_options *options, ptk_comm **out);
/** A collective. Ranks of one colour form a communicator, ordered by `key` and then by their rank in `parent`.
 *  A negative colour joins none, and gives NULL. */
PTK_API ptk_status ptk_comm_split(ptk_comm *parent, int colour, int key, ptk_comm **out);
/** Needs no other rank. Destroy its requests first; communicators may go in any order. Accepts NULL. */
PTK_API void ptk_comm_destroy(ptk_comm *comm);
/** Makes the calls of all ranks of the job fail, with a message that has this rank's number and `reason`. */
PTK_API void ptk_comm_abort(ptk_comm *comm, const char *reason);

PTK_API int ptk_comm_rank(const ptk_comm *comm);
PTK_API int ptk_comm_size(const ptk_comm *comm);
/** The same, among the communicator's ranks on this node. */
PTK_API int ptk_comm_local_rank(const ptk_comm *comm);
PTK_API int ptk_comm_local_size(const ptk_comm *comm);

/** A collective, with the same size on every rank. Gives zeroed host memory that the node's other ranks can reach, so
 *  that collectives on it need no copies. It lasts until it is freed, or the job's last communicator is destroyed. */
PTK_API ptk_status ptk_comm_allocate(ptk_comm *comm, size_t bytes, void **out);
/** Needs no other rank. Accepts NULL. */
PTK_API void ptk_comm_free(ptk_comm *comm, void *memory);

typedef enum ptk_type {
    PTK_FLOAT32 = 0,
    PTK_BFLOAT16 = 1,
    PTK_FLOAT16 = 2,
    PTK_INT32 = 3,
    PTK_FLOAT64 = 4,
    PTK_INT64 = 5,
    PTK_BYTE = 6, /* cannot be reduced */
} ptk_type;

/* 16-bit types are added in float32. Integer sums wrap round, and their means round toward zero. NaN spreads. */
typedef enum ptk_reduction { PTK_SUM = 0, PTK_MEAN = 1, PTK_MINIMUM = 2, PTK_MAXIMUM = 3 } ptk_reduction;

typedef enum ptk_operation_kind {
    PTK_BARRIER = 0,
    PTK_ALLREDUCE = 1,      /* `count` in and out */
    PTK_REDUCE_SCATTER = 2, /* `count` for each rank in, `count` out */
    PTK_ALLGATHER = 3,      /* `count` in, `count` of each rank out */
    PTK_BROADCAST = 4,      /* `count` in `output`, from rank `peer` to all */
    PTK_ALLTOALL = 5,       /* `input_counts` in and `output_counts` out, each packed in rank order */
    PTK_SEND = 6,           /* `count` in, to rank `peer` */
    PTK_RECEIVE = 7,        /* `count` out, from rank `peer` or PTK_ANY_RANK */
} ptk_operation_kind;

enum { PTK_ANY_RANK = -1, PTK_MAX_TAG = 32767 };

typedef struct ptk_message {
    int peer, tag;
    int64_t count;
} ptk_message;

/* Input and output are apart, or in place: at one address for allreduce, and for reduce-scatter and allgather with the
 * smaller at the rank's own part of the larger. Fields that an operation does not use are ignored, but a compression
 * that it cannot have is refused. */
typedef struct ptk_operation {
    size_t struct_size; /* sizeof(ptk_operation); new fields go last, and zero means the default */
    ptk_operation_kind kind;
    ptk_type type;
    const void *input;
    void *output;
    int64_t count;
    ptk_reduction reduction;
    int peer;
    int tag;        /* 0 to PTK_MAX_TAG. Messages with one sender and tag arrive in order. */
    bool on_device; /* input and output are addresses on the communicator's device, and all work on them has ended */
    const int64_t *input_counts, *output_counts;
    ptk_message *received;   /* if set, a receive also takes fewer than `count`, and says here what came */
    const char *algorithm;   /* in the place of the setting of that name */
    const char *compression; /* none, or for sums and means: bf16, fp16, zfp, or zfp:BITS */
    double timeout;          /* seconds, or INFINITY, in the place of the setting. Its end fails the job. */
} ptk_operation;

/** Blocking. */
PTK_API ptk_status ptk_comm_run(ptk_comm *comm, const ptk_operation *operation);
/** Non-blocking: a thread moves the data meanwhile. The buffers are borrowed until the request has ended. */
PTK_API ptk_status ptk_comm_start(ptk_comm *comm, const ptk_operation *operation, ptk_request **out);
/** Persistent: checks and plans once, without other ranks, for any number of starts. Counts and names are copied. */
PTK_API ptk_status ptk_comm_prepare(ptk_comm *comm, const ptk_operation *operation, ptk_request **out);

/** Starts a request that is not running. */
PTK_API ptk_status ptk_request_start(ptk_request *request);
/** Never waits. Once *ended is set, the status is that of the operation. */
PTK_API ptk_status ptk_request_test(ptk_request *request, bool *ended);
PTK_API ptk_status ptk_request_wait(ptk_request *request);
/** Ends the request: it withdraws a receive that no message has matched yet, and says so, and otherwise waits. */
PTK_API ptk_status ptk_request_cancel(ptk_request *request, bool *was_withdrawn);
/** Cancels it first. Accepts NULL. */
PTK_API void ptk_request_destroy(ptk_request *request);
/** For poll and epoll: an eventfd that counts the communicator's requests as they end, well or badly, from now on.
 *  Read it, and then test them. It is closed with the communicator. */
PTK_API ptk_status ptk_comm_descriptor(ptk_comm *comm, int *out);

/* Short forms of ptk_comm_run, for host memory. */
PTK_API ptk_status ptk_barrier(ptk_comm *comm);
PTK_API ptk_status ptk_allreduce(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type,
                                 ptk_reduction reduction);
PTK_API ptk_status ptk_reduce_scatter(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type,
                                      ptk_reduction reduction);
PTK_API ptk_status ptk_allgather(ptk_comm *comm, const void *input, void *output, int64_t count, ptk_type type);
PTK_API ptk_status ptk_broadcast(ptk_comm *comm, void *buffer, int64_t count, ptk_type type, int root);
PTK_API ptk_status ptk_alltoall(ptk_comm *comm, const void *input, const int64_t *input_counts, void *output,
                                const int64_t *output_counts, ptk_type type);
PTK_API ptk_status ptk_send(ptk_comm *comm, const void *input, int64_t count, ptk_type type, int peer, int tag);
PTK_API ptk_status ptk_receive(ptk_comm *comm, void *output, int64_t count, ptk_type type, int peer, int tag,
                               ptk_message *received);

PTK_END_DECLS
