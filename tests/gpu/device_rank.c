#include "device_rank.h"

#include "backends/registry.h"
#include "hal/address.h"

#include <stdlib.h>
#include <string.h>

ptk_status join_with_device(device_rank *self, ptk_comm_options options, const char *settings)
{
    int count;
    *self = (device_rank){.rank = options.rank, .size = options.size};
    assert_ok(ptk_count_accelerators(&count));
    assert_ok(ptk_device_select(test_text("gpu:%d", options.rank % count), &self->device));
    assert_ok(ptk_queue_create(self->device, &self->queue));
    assert_ok(ptk_buffer_create(self->device, PTK_MEMORY_DEVICE, TWIN_BYTES, &self->twin));
    self->address = ptk_buffer_address(self->twin);
    options.device = self->device;
    options.settings = settings;
    return ptk_comm_create(&options, &self->comm);
}

void leave_with_device(device_rank *self)
{
    /* Before the communicator, since a request that has ended, even badly, must have given its buffers back. */
    ptk_buffer_destroy(self->twin);
    ptk_comm_destroy(self->comm);
    ptk_queue_destroy(self->queue);
    ptk_device_close(self->device);
}

static ptk_status run_in_mode(ptk_comm *comm, const ptk_operation *operation, trial_mode mode)
{
    if (mode == BLOCKING)
        return ptk_comm_run(comm, operation);
    ptk_request *request;
    PTK_TRY((mode == PERSISTENT ? ptk_comm_prepare : ptk_comm_start)(comm, operation, &request));
    ptk_status status = mode == PERSISTENT ? ptk_request_start(request) : PTK_OK;
    /* Testing leaves more of the work to the library's thread than waiting does. */
    for (bool ended = mode == PERSISTENT; status == PTK_OK && !ended; test_sleep(20e-6))
        status = ptk_request_test(request, &ended);
    if (status == PTK_OK)
        status = ptk_request_wait(request);
    ptk_request_destroy(request);
    return status;
}

static void check_replicas(const device_rank *self, const staged_trial *staged)
{
    char *first = malloc(staged->output_bytes + 1);
    assert_non_null(first);
    memcpy(first, staged->operation.output, staged->output_bytes);
    assert_ok(ptk_broadcast(self->comm, first, (int64_t)staged->output_bytes, PTK_BYTE, 0));
    if (memcmp(first, staged->operation.output, staged->output_bytes) != 0)
        test_fail("%s, algorithm %s: ranks 0 and %d have different bits", serial_describe(&staged->plan.what),
                  staged->plan.algorithm, self->rank);
    free(first);
}

void run_device_trial(const device_rank *self, const trial *plan, trial_mode mode)
{
    trial_arena arena = open_arena(self->comm, 0);
    staged_trial staged;
    stage_trial(&arena, plan, &staged);
    ptk_operation operation = staged.operation;
    operation.on_device = true;
    operation.input = operation.input ? self->address + ((const char *)operation.input - staged.block) : NULL;
    operation.output = self->address + ((char *)operation.output - staged.block);

    const ptk_view twin = {self->twin, 0};
    assert_ok(ptk_upload(self->queue, twin, staged.block, staged.block_bytes));
    if (run_in_mode(self->comm, &operation, mode) != PTK_OK)
        test_fail("%s, algorithm %s: %s", serial_describe(&staged.plan.what), plan->algorithm, ptk_error_message());
    assert_ok(ptk_download(self->queue, staged.block, twin, staged.block_bytes));
    verify_trial(&staged, "on the device");
    if (operation.kind == PTK_ALLREDUCE)
        check_replicas(self, &staged);
    release_trial(&staged);
}

ptk_operation device_allreduce(const device_rank *self, ptk_type type, int64_t count)
{
    return (ptk_operation){.struct_size = sizeof(ptk_operation),
                           .kind = PTK_ALLREDUCE,
                           .type = type,
                           .input = self->address,
                           .output = self->address,
                           .count = count,
                           .on_device = true};
}
