#include "cli/bench/call.h"

const char *const mode_names[] = {
    [BLOCKING] = "blocking", [NONBLOCKING] = "nonblocking", [PERSISTENT] = "persistent", NULL};

ptk_status prepare_call(call *c)
{
    for (int o = 0; o < c->count && c->mode == PERSISTENT; o++)
        PTK_TRY(ptk_comm_prepare(c->comm, &c->operations[o], &c->requests[o]));
    return PTK_OK;
}

static ptk_status begin(call *c, int o)
{
    return c->mode == PERSISTENT ? ptk_request_start(c->requests[o])
                                 : ptk_comm_start(c->comm, &c->operations[o], &c->requests[o]);
}

static ptk_status end(call *c, int o)
{
    PTK_TRY(ptk_request_wait(c->requests[o]));
    if (c->mode != PERSISTENT) {
        ptk_request_destroy(c->requests[o]);
        c->requests[o] = NULL;
    }
    return PTK_OK;
}

static ptk_status call_with_requests(call *c)
{
    for (int o = 0; o < c->overlapped; o++)
        PTK_TRY(begin(c, o));
    for (int o = 0; o < c->count; o++) {
        if (o >= c->overlapped)
            PTK_TRY(begin(c, o));
        PTK_TRY(end(c, o));
    }
    return PTK_OK;
}

ptk_status repeat_call(void *state)
{
    call *c = state;
    if (c->mode != BLOCKING) {
        for (int left = c->repeats; left > 0; left--)
            PTK_TRY(call_with_requests(c));
        return PTK_OK;
    }
    for (int left = c->repeats; left > 0; left--)
        for (int o = 0; o < c->count; o++)
            PTK_TRY(ptk_comm_run(c->comm, &c->operations[o]));
    return PTK_OK;
}

void clear_call(call *c)
{
    for (int o = 0; o < c->count; o++) {
        ptk_request_destroy(c->requests[o]);
        c->requests[o] = NULL;
    }
    c->count = c->overlapped = 0;
}
