/* What tools can see and steer of the communicators. Variables belong to the process's part of the whole job. */
#pragma once

#include <partikern/comm.h>

PTK_BEGIN_DECLS

typedef enum ptk_variable_kind {
    PTK_SETTING = 0,         /* starts from PTK_<NAME> in the environment, and may be set at any time */
    PTK_STARTUP_SETTING = 1, /* the same, but fixed by ptk_comm_create */
    PTK_COUNTER = 2,         /* a number that may be set to 0 */
    PTK_FACT = 3,            /* what start-up found */
} ptk_variable_kind;

typedef struct ptk_variable {
    const char *name, *description;
    ptk_variable_kind kind;
} ptk_variable;

enum { PTK_VALUE_SIZE = 512 }; /* holds any value */

/** Variable 0, 1, ..., and NULL past the last. Only names are kept from release to release. */
PTK_API const ptk_variable *ptk_comm_variable(int index);
PTK_API ptk_status ptk_comm_get(ptk_comm *comm, const char *name, char value[PTK_VALUE_SIZE]);
/** For all of the job's communicators in this process. Requests that exist keep their plans. Give all ranks the same
 * `algorithm` and `chunk_bytes`. */
PTK_API ptk_status ptk_comm_set(ptk_comm *comm, const char *name, const char *value);
/** Names the transports that reach `peer`, connecting to it if need be. */
PTK_API ptk_status ptk_comm_describe_peer(ptk_comm *comm, int peer, char value[PTK_VALUE_SIZE]);

typedef struct ptk_trace_event {
    const ptk_comm *comm;
    const ptk_request *request; /* pairs an end with its beginning */
    const char *operation, *algorithm;
    int64_t bytes;  /* of the larger of input and output */
    double seconds; /* on CLOCK_MONOTONIC */
    int peer;       /* of a message, or the root */
    ptk_status status;
    bool is_end;
} ptk_trace_event;

typedef void (*ptk_trace_function)(void *context, const ptk_trace_event *event);

/** Calls `function` as each operation of the job's communicators begins and ends; NULL stops that. Calls come one at
 *  a time, from any thread, and must not call into the library. */
PTK_API void ptk_comm_trace(ptk_comm *comm, ptk_trace_function function, void *context);

PTK_END_DECLS
