#include "emulator/driver/nccl_work.h"

#include "emulator/driver/calls.h"
#include "emulator/driver/launch.h"
#include "emulator/driver/statistics.h"

#include <string.h>

enum { INPUT, OUTPUT };

static size_t element_bytes(int type)
{
    if (type == PTK_NCCL_INT32 || type == PTK_NCCL_FLOAT32)
        return 4;
    return type == PTK_NCCL_INT64 || type == PTK_NCCL_FLOAT64 ? 8 : type == PTK_NCCL_UINT8;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): types */
#define REDUCE_AS(element, summand)                                                                 \
    for (size_t i = 0; i < c->count; i++) {                                                         \
        const element x = ((element *)to)[i], y = ((const element *)from)[i];                       \
        const element picked = (y < x) == (c->rule == PTK_NCCL_MIN) ? y : x;                        \
        ((element *)to)[i] = c->rule == PTK_NCCL_SUM ? (element)((summand)x + (summand)y) : picked; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void reduce(const emu_collective *c, void *to, const void *from)
{
    if (c->type == PTK_NCCL_INT32)
        REDUCE_AS(int32_t, uint32_t)
    else if (c->type == PTK_NCCL_INT64)
        REDUCE_AS(int64_t, uint64_t)
    else if (c->type == PTK_NCCL_FLOAT32)
        REDUCE_AS(float, float)
    else
        REDUCE_AS(double, double)
}

static bool is_ready(const emu_work *work, char *const *places)
{
    const emu_collective_call *call = work->details;
    return !call->meeting->board ||
           emu_exchange(call->meeting, &call->collective, places[INPUT], work->accesses[INPUT].bytes);
}

static void run_collective(const emu_work *work, char *const *places)
{
    const emu_collective_call *call = work->details;
    const emu_meeting *meeting = call->meeting;
    const emu_collective *c = &call->collective;
    if (!meeting->board)
        return;
    const size_t part = c->count * element_bytes(c->type);
    const size_t skipped = c->kind == PTK_REDUCE_SCATTER ? (size_t)meeting->rank * part : 0;
    memcpy(places[OUTPUT], emu_posted_input(meeting, c->root) + skipped, part);
    for (int rank = 1; rank < meeting->size && c->kind != PTK_BROADCAST; rank++) {
        if (c->kind == PTK_ALLGATHER)
            memcpy(places[OUTPUT] + (size_t)rank * part, emu_posted_input(meeting, rank), part);
        else
            reduce(c, places[OUTPUT], emu_posted_input(meeting, rank) + skipped);
    }
    emu_end_exchange(meeting);
    emu_count_launch(work->name);
}

static emu_error check_collective(const emu_collective *c, int size)
{
    const bool reduces = c->kind == PTK_ALLREDUCE || c->kind == PTK_REDUCE_SCATTER;
    const bool is_integer = c->type == PTK_NCCL_INT32 || c->type == PTK_NCCL_INT64;
    const bool has_rule =
        c->rule == PTK_NCCL_SUM || (is_integer && (c->rule == PTK_NCCL_MIN || c->rule == PTK_NCCL_MAX));
    if (!element_bytes(c->type) || (reduces && (c->type == PTK_NCCL_UINT8 || !has_rule)))
        return emu_complain(EMU_INVALID_VALUE, "the emulator lacks type %d, or its reduction %d", c->type, c->rule);
    if (c->root < 0 || c->root >= size)
        return emu_complain(EMU_INVALID_VALUE, "the root is %d, of %d ranks", c->root, size);
    if (c->count == 0 || c->count > EMU_MOST_POSTED_BYTES / element_bytes(c->type) / (size_t)size)
        return emu_complain(EMU_INVALID_VALUE, "the emulator does not take a count of %zu", c->count);
    return EMU_OK;
}

emu_error emu_describe_collective(const emu_collective_call *call, const void *input, void *output, emu_work *out)
{
    static const char *const NAMES[] = {[PTK_ALLREDUCE] = "ncclAllReduce",
                                        [PTK_REDUCE_SCATTER] = "ncclReduceScatter",
                                        [PTK_ALLGATHER] = "ncclAllGather",
                                        [PTK_BROADCAST] = "ncclBroadcast"};
    const emu_collective *c = &call->collective;
    EMU_TRY(check_collective(c, call->meeting->size));
    *out = (emu_work){.name = NAMES[c->kind],
                      .is_ready = is_ready,
                      .run = run_collective,
                      .access_count = 2,
                      .details = call,
                      .details_bytes = sizeof *call,
                      .microseconds = EMU_KERNEL_MICROSECONDS};
    const size_t element = element_bytes(c->type), part = c->count * element, all = part * (size_t)call->meeting->size;
    const size_t input_bytes = c->kind == PTK_REDUCE_SCATTER ? all : part, own = part * (size_t)call->meeting->rank;
    const size_t output_bytes = c->kind == PTK_ALLGATHER ? all : part;
    const uintptr_t from = (uintptr_t)input, to = (uintptr_t)output;
    if (c->kind != PTK_BROADCAST || c->root == call->meeting->rank)
        EMU_TRY(emu_find_range(EMU_DEVICE_MEMORY, "the input", from, input_bytes, &out->accesses[INPUT]));
    EMU_TRY(emu_find_range(EMU_DEVICE_MEMORY, "the output", to, output_bytes, &out->accesses[OUTPUT]));
    out->accesses[OUTPUT].writes = true;
    const bool is_in_place = from + (input_bytes > part ? own : 0) == to + (output_bytes > part ? own : 0);
    if (from < to + output_bytes && to < from + input_bytes && !is_in_place)
        return emu_complain(EMU_INVALID_VALUE, "the input and the output overlap, but are not in place");
    if ((from | to) & (element - 1))
        return emu_complain(EMU_INVALID_VALUE, "a buffer is not aligned to its elements");
    return EMU_OK;
}
