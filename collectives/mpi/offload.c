#include "collectives/mpi/offload.h"

#include "base/memory.h"

#include <limits.h>
#include <string.h>

/* Floats of 16 bits are only moved. */
static const struct {
    ptk_mpi_constant handle;
    int bytes;
} types[] = {
    [PTK_FLOAT32] = {PTK_MPI_FLOAT, 4}, [PTK_BFLOAT16] = {PTK_MPI_INT16_T, 2}, [PTK_FLOAT16] = {PTK_MPI_INT16_T, 2},
    [PTK_INT32] = {PTK_MPI_INT32_T, 4}, [PTK_FLOAT64] = {PTK_MPI_DOUBLE, 8},   [PTK_INT64] = {PTK_MPI_INT64_T, 8},
    [PTK_BYTE] = {PTK_MPI_BYTE, 1},
};

/* MPI has no mean, and does not say what the minimum of a NaN is. */
static bool can_reduce(const ptk_operation *operation)
{
    if (operation->reduction == PTK_SUM)
        return types[operation->type].bytes >= 4;
    return operation->reduction != PTK_MEAN && (operation->type == PTK_INT32 || operation->type == PTK_INT64);
}

static bool takes(const ptk_offload *offload, const ptk_operation *operation)
{
    const int most_for_each = INT_MAX / ((const ptk_mpi_group *)offload)->size;
    if (operation->on_device)
        return false;
    switch (operation->kind) {
    case PTK_ALLREDUCE:
        return operation->count <= INT_MAX && can_reduce(operation);
    case PTK_REDUCE_SCATTER:
        return operation->count <= most_for_each && can_reduce(operation);
    case PTK_ALLGATHER:
        return operation->count <= most_for_each;
    case PTK_BROADCAST:
        return operation->count <= INT_MAX;
    default:
        return false;
    }
}

/* MPI_IN_PLACE must be given by all ranks or none, and ours need not agree on that. */
static ptk_status set_input_apart(ptk_mpi_group *self, const char **input, const char *place, size_t bytes)
{
    if (*input != place)
        return PTK_OK;
    PTK_TRY(PTK_RESERVE(self->scratch, self->scratch_capacity, bytes));
    *input = memcpy(self->scratch, *input, bytes);
    return PTK_OK;
}

static ptk_status post(ptk_mpi_group *self, const ptk_operation *operation)
{
    const ptk_mpi_handle type = ptk_mpi.handles[types[operation->type].handle];
    const ptk_mpi_handle reduction = ptk_mpi.handles[operation->reduction == PTK_MINIMUM   ? PTK_MPI_MIN
                                                     : operation->reduction == PTK_MAXIMUM ? PTK_MPI_MAX
                                                                                           : PTK_MPI_SUM];
    const int count = (int)operation->count;
    const size_t bytes = (size_t)count * (size_t)types[operation->type].bytes, own_part = (size_t)self->rank * bytes;
    const char *input = operation->input;
    char *output = operation->output;
    switch (operation->kind) {
    case PTK_ALLREDUCE:
        PTK_TRY(set_input_apart(self, &input, output, bytes));
        return PTK_MPI_CALL(Iallreduce, input, output, count, type, reduction, self->communicator, &self->request);
    case PTK_REDUCE_SCATTER:
        if (input + own_part == output) {
            PTK_TRY(PTK_RESERVE(self->scratch, self->scratch_capacity, bytes));
            self->destination = output;
            self->destination_bytes = bytes;
            output = self->scratch;
        }
        return PTK_MPI_CALL(Ireduce_scatter_block, input, output, count, type, reduction, self->communicator,
                            &self->request);
    case PTK_ALLGATHER:
        PTK_TRY(set_input_apart(self, &input, output + own_part, bytes));
        return PTK_MPI_CALL(Iallgather, input, count, type, output, count, type, self->communicator, &self->request);
    default:
        return PTK_MPI_CALL(Ibcast, output, count, type, operation->peer, self->communicator, &self->request);
    }
}

static ptk_status start(ptk_offload *offload, const ptk_operation *operation)
{
    ptk_mpi_group *self = (ptk_mpi_group *)offload;
    self->request = 0;
    self->destination = NULL;
    PTK_TRY(post(self, operation));
    self->is_running = true;
    return PTK_OK;
}

static ptk_status test(ptk_offload *offload, bool *ended)
{
    ptk_mpi_group *self = (ptk_mpi_group *)offload;
    *ended = !self->is_running;
    if (*ended)
        return PTK_OK;
    int has_ended = 0;
    ptk_mpi_status status;
    PTK_TRY(PTK_MPI_CALL(Test, &self->request, &has_ended, &status));
    if (has_ended && self->destination)
        memcpy(self->destination, self->scratch, self->destination_bytes);
    *ended = has_ended;
    self->is_running = !has_ended;
    return PTK_OK;
}

/* A collective cannot be cancelled, so one that is running keeps the scratch memory. */
static void close_offload(ptk_offload *offload, bool failed)
{
    (void)failed;
    ptk_mpi_group *self = (ptk_mpi_group *)offload;
    if (!self->is_running)
        free(self->scratch);
    self->scratch = NULL;
    self->scratch_capacity = 0;
}

const ptk_offload ptk_mpi_offload = {"MPI", takes, start, test, close_offload};
