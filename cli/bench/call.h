/* What a benchmark repeats: some operations of the library, in one of its three modes. */
#pragma once

#include "base/status.h"

#include <partikern/comm.h>

typedef enum call_mode { BLOCKING, NONBLOCKING, PERSISTENT } call_mode;
/* By call_mode, and ended by NULL. */
extern const char *const mode_names[];

enum { MAX_WINDOW = 256 };

typedef struct call {
    ptk_comm *comm;
    call_mode mode;
    int repeats;
    int count;
    int overlapped; /* so many of the first operations are under way together; the others follow one by one */
    ptk_operation operations[MAX_WINDOW + 1];
    ptk_request *requests[MAX_WINDOW + 1];
} call;

/* Once the operations are set. */
ptk_status prepare_call(call *c);
/* Makes the call that `state` points to, `repeats` times. */
ptk_status repeat_call(void *state);
/* Leaves it without operations. */
void clear_call(call *c);
