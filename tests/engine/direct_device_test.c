/* The path on which UCX is handed a device's addresses. No UCX knows an emulated GPU's memory, so the device is the
 * deferred backend, whose memory UCX can reach. Its work is as late as can be, so a send that does not wait for it
 * carries NaN. */
#include "collectives/engine/world.h"
#include "deferred_backend.h"
#include "ranks/forked.h"
#include "serial/serial.h"

#include <stdlib.h>

enum { LONGER_THAN_SHORT = 40003 };

static void try_case(ptk_comm *comm, const serial_case *c, const char *algorithm)
{
    const int rank = ptk_comm_rank(comm);
    const size_t size = type_size(c->type);
    char *input = malloc(size * (size_t)serial_input_count(c, rank) + 1);
    char *output = malloc(size * (size_t)serial_output_count(c, rank));
    assert_true(input && output);
    serial_fill(c, rank, c->kind == PTK_BROADCAST ? output : input);
    ptk_operation operation = serial_operation(c);
    operation.input = input;
    operation.output = output;
    operation.algorithm = algorithm;
    operation.on_device = true;
    assert_ok(ptk_comm_run(comm, &operation));
    serial_check(c, rank, output, algorithm);
    free(input);
    free(output);
}

static void try_cases(ptk_comm *comm)
{
    static const serial_case CASES[] = {
        {PTK_ALLREDUCE, PTK_FLOAT32, PTK_MEAN, .values = SERIAL_EXACT},
        {PTK_ALLREDUCE, PTK_BFLOAT16, PTK_SUM, .values = SERIAL_EXACT},
        {PTK_ALLREDUCE, PTK_FLOAT32, PTK_SUM, SERIAL_RANDOM, .compression = "fp16"},
        {PTK_REDUCE_SCATTER, PTK_INT64, .reduction = PTK_MAXIMUM},
        {PTK_ALLGATHER, .type = PTK_FLOAT64},
        {PTK_BROADCAST, PTK_INT32, .root = 1},
    };
    static const char *const ALGORITHMS[] = {"doubling", "halving", "ring", "tree"};
    for (int k = 0; k < PTK_COUNT(CASES); k++) {
        for (int a = 0; a < PTK_COUNT(ALGORITHMS); a++) {
            serial_case c = CASES[k];
            c.count = LONGER_THAN_SHORT;
            c.size = ptk_comm_size(comm);
            try_case(comm, &c, ALGORITHMS[a]);
        }
    }
}

static int64_t copies_in_allreduce(ptk_comm *comm)
{
    const serial_case c = {PTK_ALLREDUCE, .count = LONGER_THAN_SHORT, .size = ptk_comm_size(comm)};
    assert_ok(ptk_comm_set(comm, "device_copies", "0"));
    try_case(comm, &c, "ring");
    return comm->world->variables.counters.device_copies;
}

static void be_rank(ptk_comm_options options, const void *unused)
{
    (void)unused;
    ptk_comm *comm;
    assert_ok(ptk_device_open(&ptk_backend_deferred, &(ptk_device_options){.threads = 1}, &options.device));
    options.settings = "provider=ucx,chunk_bytes=8192,timeout=60";
    assert_ok(ptk_comm_create(&options, &comm));
    comm->world->link.transport->moves_device_memory = true;
    try_cases(comm);
    assert_int_equal(copies_in_allreduce(comm), 0);
    assert_ok(ptk_comm_set(comm, "device_direct", "no"));
    assert_true(copies_in_allreduce(comm) > 0);
    ptk_comm_destroy(comm);
    ptk_device_close(options.device);
}

static void device_memory_goes_to_ucx_without_copies(void **state)
{
    (void)state;
    run_forked_ranks(3, "", be_rank, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(device_memory_goes_to_ucx_without_copies)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
