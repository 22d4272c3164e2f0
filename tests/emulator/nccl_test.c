/* The provider for NCCL and RCCL, on their stand-in. */
#include "backends/gpu/device.h"
#include "backends/registry.h"
#include "collectives/provider.h"
#include "emulator/executor/host_memory.h"
#include "ranks/forked.h"
#include "serial/serial.h"

#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

enum { HALF_BYTES = 1 << 16, MOST_RANKS = 3, PATIENT_POLLS = 200 };

/* One rank's. Inputs lie in the first half of the memory, and outputs in the second. */
static struct {
    const ptk_device_library *library;
    ptk_comm_options options;
    ptk_device *device;
    ptk_queue *queue;
    ptk_buffer *memory;
    ptk_offload *offload;
} the;

static void gather(const void *mine, void *all, size_t bytes)
{
    assert_int_equal(the.options.allgather(the.options.allgather_context, mine, all, bytes), 0);
}

static void meet(void)
{
    char all[MOST_RANKS];
    gather("", all, 1);
}

static ptk_status begin_to_connect(void)
{
    char id[PTK_OFFLOAD_ID_SIZE] = "", ids[MOST_RANKS][PTK_OFFLOAD_ID_SIZE];
    if (the.options.rank == 0)
        assert_ok(the.library->make_id(id));
    gather(id, ids, sizeof id);
    return the.library->open(the.device, ids[0], the.options.rank, the.options.size, &the.offload);
}

static ptk_status await_end(void)
{
    for (bool ended = false; !ended; sched_yield())
        PTK_TRY(the.offload->test(the.offload, &ended));
    return PTK_OK;
}

static void connect_ranks(void)
{
    assert_ok(begin_to_connect());
    assert_ok(await_end());
}

static void assert_does_not_end(void)
{
    for (int poll = 0; poll < PATIENT_POLLS; poll++) {
        bool ended = true;
        assert_ok(the.offload->test(the.offload, &ended));
        assert_false(ended);
    }
}

static ptk_operation sum_of(int64_t count)
{
    char *memory = ptk_view_address((ptk_view){the.memory, 0});
    return (ptk_operation){.kind = PTK_ALLREDUCE, .input = memory, .output = memory, .count = count, .on_device = true};
}

static void start_sum(int64_t count)
{
    const ptk_operation sum = sum_of(count);
    assert_ok(the.offload->start(the.offload, &sum));
}

static void check_case(const serial_case *c, bool is_in_place)
{
    _Alignas(int64_t) static char host[HALF_BYTES];
    const int rank = the.options.rank;
    const size_t size = type_size(c->type), own = (size_t)(rank * c->count) * size;
    ptk_view input = {the.memory, size}, output = {the.memory, HALF_BYTES + size};
    if (is_in_place && c->kind == PTK_REDUCE_SCATTER)
        output = ptk_view_at(input, own);
    else if (is_in_place || c->kind == PTK_BROADCAST)
        input = ptk_view_at(output, c->kind == PTK_ALLGATHER ? own : 0);
    ptk_operation operation = serial_operation(c);
    operation.input = c->kind == PTK_BROADCAST ? NULL : ptk_view_address(input);
    operation.output = ptk_view_address(output);
    assert_false(the.offload->takes(the.offload, &operation));
    operation.on_device = true;

    const bool reduces = c->kind == PTK_ALLREDUCE || c->kind == PTK_REDUCE_SCATTER;
    const bool has_rule = type_is_float(c->type) ? c->reduction == PTK_SUM : c->reduction != PTK_MEAN;
    assert_int_equal(the.offload->takes(the.offload, &operation), !reduces || (size >= 4 && has_rule));
    if (!the.offload->takes(the.offload, &operation)) {
        assert_fails(the.offload->start(the.offload, &operation), PTK_ERR_ARGUMENT, "does not take");
        return;
    }
    const size_t output_bytes = (size_t)serial_output_count(c, rank) * size;
    serial_fill(c, rank, host);
    assert_ok(ptk_upload(the.queue, input, host,
                         c->kind == PTK_BROADCAST ? output_bytes : (size_t)serial_input_count(c, rank) * size));
    assert_ok(the.offload->start(the.offload, &operation));
    assert_ok(await_end());
    assert_ok(ptk_download(the.queue, host, output, output_bytes));
    serial_check(c, rank, host, is_in_place ? "in place" : "apart");
}

static void all_that_it_takes_has_the_serial_result(void)
{
    connect_ranks();
    serial_case c = {.size = the.options.size};
    for (c.kind = PTK_ALLREDUCE; c.kind <= PTK_BROADCAST; c.kind++)
        for (c.type = PTK_FLOAT32; c.type <= PTK_BYTE; c.type++)
            for (c.reduction = PTK_SUM; c.reduction <= (c.kind < PTK_ALLGATHER ? PTK_MAXIMUM : 0); c.reduction++)
                for (int variant = 0; variant < 2; variant++, c.seed++) {
                    c.count = c.seed % 3 ? 601 : 1;
                    c.root = (int)(c.seed % (uint64_t)c.size);
                    check_case(&c, variant);
                }
    the.offload->close(the.offload, false);
}

static void closing_needs_no_other_rank(void)
{
    connect_ranks();
    if (the.options.rank == 0)
        the.offload->close(the.offload, false);
    meet();
    if (the.options.rank != 0)
        the.offload->close(the.offload, false);
}

static void connecting_does_not_wait_for_a_missing_rank(void)
{
    char id[PTK_OFFLOAD_ID_SIZE];
    assert_ok(the.library->make_id(id));
    assert_ok(the.library->open(the.device, id, 0, 2, &the.offload));
    assert_does_not_end();
    the.offload->close(the.offload, false);
}

static void a_mismatch_can_be_polled_and_closed(void)
{
    connect_ranks();
    start_sum(1 + the.options.rank);
    assert_does_not_end();
    meet();
    assert_does_not_end();
    the.offload->close(the.offload, true);
}

static void a_collective_without_its_peer_can_be_closed(void)
{
    connect_ranks();
    if (the.options.rank == 0) {
        start_sum(1);
        assert_does_not_end();
    }
    the.offload->close(the.offload, the.options.rank != 0);
}

static void an_abort_that_hangs_is_abandoned(void)
{
    connect_ranks();
    the.offload->close(the.offload, true);
    _exit(0); /* what was abandoned would count as a leak */
}

static void freeing_a_buffer_of_a_stalled_collective_is_a_mistake(void)
{
    connect_ranks();
    if (the.options.rank == 0) {
        start_sum(1);
        assert_does_not_end();
        ptk_buffer_destroy(the.memory);
        the.memory = NULL;
    }
    the.offload->close(the.offload, true);
}

static void host_memory_is_a_mistake(void)
{
    float value = 0;
    ptk_operation sum = sum_of(1);
    sum.output = &value;
    connect_ranks();
    assert_fails(the.offload->start(the.offload, &sum), PTK_ERR_DEVICE, "failed to start a collective");
    the.offload->close(the.offload, true);
}

static void a_cpu_is_refused(void)
{
    ptk_device *cpu;
    assert_ok(ptk_open_chosen_device("cpu", 1, &cpu));
    assert_fails(the.library->open(cpu, (char[PTK_OFFLOAD_ID_SIZE]){0}, 0, 1, &the.offload), PTK_ERR_ARGUMENT, "a GPU");
    ptk_device_close(cpu);
}

typedef struct nccl_case {
    void (*body)(void);
    const char *environment;
    int size;
    int status;          /* of the job, or of the first call that fails in run_until_failure */
    const char *message; /* on standard error, or of that call */
} nccl_case;

static const nccl_case *present;

static ptk_status run_one_sum(void)
{
    PTK_TRY(the.library->load());
    PTK_TRY(begin_to_connect());
    PTK_TRY(await_end());
    const ptk_operation sum = sum_of(1);
    PTK_TRY(the.offload->start(the.offload, &sum));
    return await_end();
}

static void run_until_failure(void)
{
    assert_fails(run_one_sum(), (ptk_status)present->status, present->message);
    assert_contains(ptk_error_message(), present->status == PTK_ERR_UNSUPPORTED ? the.library->name : "failed to");
    if (the.offload)
        the.offload->close(the.offload, true);
}

static void be_rank(ptk_comm_options options, const void *argument)
{
    int count;
    present = argument;
    the.options = options;
    the.library = ptk_accelerator_collectives();
    assert_ok(ptk_count_accelerators(&count));
    assert_ok(ptk_device_select(test_text("gpu:%d", options.rank % count), &the.device));
    assert_ok(ptk_queue_create(the.device, &the.queue));
    assert_ok(ptk_buffer_create(the.device, PTK_MEMORY_DEVICE, 2 * HALF_BYTES, &the.memory));
    present->body();
    meet();
    ptk_buffer_destroy(the.memory);
    ptk_queue_destroy(the.queue);
    ptk_device_close(the.device);
}

static void run_case(void **state)
{
    const nccl_case *c = *state;
    const bool is_mistake = c->status == EMU_EXIT_STATUS;
    test_job job;
    start_forked_ranks(&job, c->size, c->environment, be_rank, c);
    if (job_wait(&job) != (is_mistake ? EMU_EXIT_STATUS : 0) || (is_mistake && !job_count_text(&job, c->message)))
        job_fail(&job, test_text("it ended with status %d", job.status));
    job_release(&job);
}

#define CASE(name, ...) ((struct CMUnitTest){name, run_case, NULL, NULL, &(nccl_case){__VA_ARGS__}})
#define PASSES(body, size, environment) CASE(#body " on " #size, body, environment, size, 0, "")
#define MISTAKE(body, size, message) CASE(#body, body, "", size, EMU_EXIT_STATUS, message)
#define FAILS(environment, size, status, message) \
    CASE(environment, run_until_failure, environment, size, status, message)

int main(void)
{
    const struct CMUnitTest tests[] = {
        PASSES(all_that_it_takes_has_the_serial_result, 1, ""),
        PASSES(all_that_it_takes_has_the_serial_result, 2, ""),
        PASSES(all_that_it_takes_has_the_serial_result, 3, "PTK_EMULATOR_NCCL=exclusive PTK_EMULATOR_DEVICE_COUNT=3"),
        PASSES(closing_needs_no_other_rank, 2, ""),
        PASSES(connecting_does_not_wait_for_a_missing_rank, 1, ""),
        PASSES(a_mismatch_can_be_polled_and_closed, 2, ""),
        PASSES(a_collective_without_its_peer_can_be_closed, 2, ""),
        PASSES(an_abort_that_hangs_is_abandoned, 1, "PTK_EMULATOR_NCCL=stuck"),
        PASSES(a_cpu_is_refused, 1, ""),
        MISTAKE(freeing_a_buffer_of_a_stalled_collective_is_a_mistake, 2, "waits with no deadline"),
        MISTAKE(host_memory_is_a_mistake, 1, "is not in device memory"),
        FAILS("PTK_EMULATOR_NCCL=absent", 1, PTK_ERR_UNSUPPORTED, "cannot be loaded (it does not give its version"),
        FAILS("PTK_EMULATOR_NCCL=old", 1, PTK_ERR_UNSUPPORTED, "too old). Put release 2.14 or later"),
        FAILS("NCCL_COMM_BLOCKING=1", 1, PTK_ERR_UNSUPPORTED, "no deadline. Unset it"),
        FAILS("PTK_EMULATOR_NCCL=exclusive", 2, PTK_ERR_DEVICE, "on CUDA device 0. It refuses two ranks on one GPU"),
        FAILS("PTK_EMULATOR_FAIL=ncclCommInitRankConfig:1:2", 1, PTK_ERR_DEVICE, "ranks: unhandled system error"),
        FAILS("PTK_EMULATOR_FAIL=ncclAllReduce:1:3", 1, PTK_ERR_DEVICE, "internal error (error 3). NCCL_DEBUG=WARN"),
        FAILS("PTK_EMULATOR_FAIL=ncclCommGetAsyncError:7:6", 1, PTK_ERR_PEER, "run a collective: remote process"),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
