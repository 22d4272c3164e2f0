/* A bad argument is refused at once on the rank that gave it, and the others never know. */
#include "checks/trial.h"

#include <math.h>

enum { ROOM = 256 };

static void assert_refused(ptk_comm *comm, ptk_operation operation, const char *text)
{
    ptk_request *request = (ptk_request *)&operation;
    operation.struct_size = sizeof operation;
    assert_fails(ptk_comm_run(comm, &operation), PTK_ERR_ARGUMENT, text);
    assert_fails(ptk_comm_start(comm, &operation, &request), PTK_ERR_ARGUMENT, text);
    assert_null(request);
    assert_fails(ptk_comm_prepare(comm, &operation, &request), PTK_ERR_ARGUMENT, text);
}

static void check_operations(ptk_comm *comm)
{
    static float in[ROOM], out[ROOM];
    static const int64_t none[MAX_TEST_RANKS], negative[MAX_TEST_RANKS] = {-3};
    const int size = ptk_comm_size(comm);
    const char *past_last = test_text("%d", size);
#define REFUSED(text, ...) assert_refused(comm, (ptk_operation){__VA_ARGS__}, text)
#define WITH_BUFFERS .input = in, .output = out
    REFUSED("99", .kind = (ptk_operation_kind)99);
    REFUSED("-1", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = -1);
    REFUSED("count", .kind = PTK_ALLGATHER, WITH_BUFFERS, .count = INT64_MAX / 2);
    REFUSED("77", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .type = (ptk_type)77);
    REFUSED("55", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .reduction = (ptk_reduction)55);
    REFUSED("byte", .kind = PTK_REDUCE_SCATTER, WITH_BUFFERS, .count = 1, .type = PTK_BYTE);
    REFUSED("input", .kind = PTK_ALLREDUCE, .output = out, .count = 1);
    REFUSED("output", .kind = PTK_ALLREDUCE, .input = in, .count = 1);
    REFUSED("overlap", .kind = PTK_ALLREDUCE, .input = out + 1, .output = out, .count = 2);
    REFUSED("overlap", .kind = PTK_ALLGATHER, .input = out + 1, .output = out, .count = 2);
    REFUSED("device", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .on_device = true);
    REFUSED("ring", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .algorithm = "rign");
    REFUSED("gzip", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .compression = "gzip");
    REFUSED("32", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .compression = "zfp:33");
    REFUSED("4", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .compression = "zfp:3");
    REFUSED("compress", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .compression = "bf16", .type = PTK_INT32);
    REFUSED("compress", .kind = PTK_ALLREDUCE, WITH_BUFFERS, .count = 1, .compression = "bf16",
            .reduction = PTK_MAXIMUM);
    REFUSED("timeout", .kind = PTK_BARRIER, .timeout = -1.0);
    REFUSED("timeout", .kind = PTK_BARRIER, .timeout = NAN);
    REFUSED(past_last, .kind = PTK_BROADCAST, .output = out, .count = 1, .peer = size);
    REFUSED("-1", .kind = PTK_BROADCAST, .output = out, .count = 1, .peer = -1);
    REFUSED("counts", .kind = PTK_ALLTOALL, WITH_BUFFERS, .input_counts = none);
    REFUSED("-3", .kind = PTK_ALLTOALL, WITH_BUFFERS, .input_counts = negative, .output_counts = negative);
    REFUSED("-1", .kind = PTK_SEND, .input = in, .count = 1, .peer = PTK_ANY_RANK);
    REFUSED(past_last, .kind = PTK_RECEIVE, .output = out, .count = 1, .peer = size);
    REFUSED("tag", .kind = PTK_SEND, .input = in, .count = 1, .tag = PTK_MAX_TAG + 1);
    REFUSED("tag", .kind = PTK_RECEIVE, .output = out, .count = 1, .tag = -1);
    assert_fails(ptk_comm_run(comm, &(ptk_operation){.kind = PTK_BARRIER}), PTK_ERR_ARGUMENT, "struct_size");
    assert_fails(ptk_comm_run(comm, NULL), PTK_ERR_ARGUMENT, "");
}

static void check_requests(ptk_comm *comm)
{
    int32_t word = 0;
    ptk_request *request = NULL;
    const ptk_operation receive = message_operation(PTK_RECEIVE, &word, 1, PTK_ANY_RANK, 9);
    assert_ok(ptk_comm_start(comm, &receive, &request));
    assert_fails(ptk_request_start(request), PTK_ERR_ARGUMENT, "running");
    ptk_request_destroy(request);
    ptk_request_destroy(NULL);
    ptk_comm_destroy(NULL);
}

/* Also shows the short forms, and that nothing needs a buffer. */
static void check_still_usable(ptk_comm *comm)
{
    const int rank = ptk_comm_rank(comm), size = ptk_comm_size(comm);
    int64_t in[MAX_TEST_RANKS], out[MAX_TEST_RANKS], ones[MAX_TEST_RANKS];
    for (int peer = 0; peer < size; peer++) {
        in[peer] = 100 * rank + peer;
        ones[peer] = 1;
    }
    assert_ok(ptk_allreduce(comm, NULL, NULL, 0, PTK_FLOAT32, PTK_MEAN));
    assert_ok(ptk_reduce_scatter(comm, in, out, 1, PTK_INT64, PTK_MAXIMUM));
    assert_int_equal(out[0], 100 * (size - 1) + rank);
    assert_ok(ptk_alltoall(comm, in, ones, out, ones, PTK_INT64));
    for (int peer = 0; peer < size; peer++)
        assert_int_equal(out[peer], 100 * peer + rank);
}

void check_arguments(ptk_comm *comm, const char *argument)
{
    (void)argument;
    if (ptk_comm_rank(comm) == ptk_comm_size(comm) / 2) {
        check_operations(comm);
        check_requests(comm);
    }
    check_still_usable(comm);
}
