#include "collectives/engine/stages.h"

#include "base/arithmetic.h"
#include "base/random.h"

#include <stdio.h>

static uint64_t key_of(const ptk_request *r)
{
    return ptk_mix(r->hash, r->sequence);
}

static int divisor_of(const ptk_request *r)
{
    return r->operation.reduction == PTK_MEAN ? r->comm->group->size : 1;
}

static size_t bytes_of(const ptk_request *r, int64_t count)
{
    return (size_t)count * ptk_type_size(r->operation.type);
}

static ptk_status stay(ptk_request *r)
{
    ptk_world *world = r->comm->world;
    r->space = r->operation.on_device ? &world->device : &world->host;
    r->input = (ptk_values){(char *)r->operation.input, r->operation.type};
    r->output = (ptk_values){r->operation.output, r->operation.type};
    return PTK_OK;
}

static bool is_root(const ptk_request *r)
{
    return r->operation.kind == PTK_BROADCAST && r->operation.peer == r->comm->group->rank;
}

static ptk_status download(ptk_request *r)
{
    ptk_comm *comm = r->comm;
    const ptk_space *device = &comm->world->device;
    const bool is_broadcast = r->operation.kind == PTK_BROADCAST;
    const size_t input_bytes = bytes_of(r, r->input_count);
    const size_t output_offset = is_broadcast ? 0 : (size_t)ptk_round_up((int64_t)input_bytes, 64);
    PTK_TRY(
        ptk_workspace_reserve(&comm->pinned, device, PTK_MEMORY_PINNED, output_offset + bytes_of(r, r->output_count)));
    r->space = &comm->world->host;
    r->input = (ptk_values){comm->pinned.address, r->operation.type};
    r->output = (ptk_values){comm->pinned.address + output_offset, r->operation.type};
    if (!is_broadcast || is_root(r))
        PTK_TRY(ptk_space_download(device, r->input.address, r->operation.input, input_bytes));
    return ptk_mark_set(&comm->mark, device);
}

static ptk_status drain(ptk_request *r)
{
    return ptk_mark_set(&r->comm->mark, &r->comm->world->device);
}

static ptk_status upload(ptk_request *r)
{
    const size_t bytes = is_root(r) ? 0 : bytes_of(r, r->output_count);
    PTK_TRY(ptk_space_upload(&r->comm->world->device, r->operation.output, r->output.address, bytes));
    return drain(r);
}

static ptk_status await_mark(ptk_request *r, ptk_pace *pace)
{
    PTK_TRY(ptk_mark_test(&r->comm->mark));
    pace->needs_polling = r->comm->mark.is_pending;
    pace->has_ended = !pace->needs_polling;
    return PTK_OK;
}

const ptk_stage ptk_stage_stay = {stay, NULL};
const ptk_stage ptk_stage_download = {download, await_mark};
const ptk_stage ptk_stage_upload = {upload, await_mark};
const ptk_stage ptk_stage_drain = {drain, await_mark};

static ptk_status begin_shared(ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    const int size = r->comm->group->size;
    const bool scatters = o->kind == PTK_REDUCE_SCATTER, gathers = o->kind == PTK_ALLGATHER;
    const bool is_broadcast = o->kind == PTK_BROADCAST;
    const ptk_share share = {.input = r->input,
                             .output = r->output,
                             .cuts = {{0, ptk_max(r->input_count, r->output_count)},
                                      scatters || gathers ? 1 : PTK_GRANULE,
                                      is_broadcast ? 1 : size},
                             .key = key_of(r),
                             .reduction = o->reduction,
                             .divisor = divisor_of(r),
                             .first_owner = is_broadcast ? o->peer : 0,
                             .reduces = !gathers && !is_broadcast,
                             .spreads = !scatters,
                             .input_is_part = gathers,
                             .output_is_part = scatters};
    ptk_sharing_begin(r->comm->sharing, &share);
    return PTK_OK;
}

static ptk_status step_shared(ptk_request *r, ptk_pace *pace)
{
    return ptk_sharing_step(r->comm->sharing, pace);
}

static ptk_errand errand_of(const ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    const bool reduces = ptk_kind_reduces(o->kind) || o->kind == PTK_BARRIER;
    const int64_t value_bytes = (int64_t)ptk_type_size(reduces ? ptk_wide_type(o->type) : o->type);
    return (ptk_errand){.schedule = &r->schedule,
                        .space = r->space,
                        .input = r->input,
                        .output = r->output,
                        .length = r->input_count,
                        .chunk_length = r->signature.chunk_bytes / value_bytes / PTK_GRANULE * PTK_GRANULE,
                        .kept = {r->comm->group->rank * o->count, o->count},
                        .key = key_of(r),
                        .compression = r->compression,
                        .reduction = o->reduction,
                        .divisor = divisor_of(r),
                        .reduces = reduces,
                        .scatters = o->kind == PTK_REDUCE_SCATTER,
                        .is_compressed = r->signature.coding != 0,
                        .is_staged = r->space->is_device && !ptk_reaches_device(r->comm->world)};
}

static ptk_status begin_schedule(ptk_request *r)
{
    const ptk_errand errand = errand_of(r);
    return ptk_courier_begin(&r->comm->courier, &errand);
}

static ptk_status step_schedule(ptk_request *r, ptk_pace *pace)
{
    return ptk_courier_step(&r->comm->courier, pace);
}

const ptk_stage ptk_stage_shared = {begin_shared, step_shared};
const ptk_stage ptk_stage_schedule = {begin_schedule, step_schedule};

/* Into the sums of the schedule that follows. */
static ptk_status begin_node_reduce(ptk_request *r)
{
    PTK_TRY(begin_schedule(r));
    ptk_sharing_begin(r->comm->sharing, &(ptk_share){.input = r->input,
                                                     .output = r->comm->courier.sums,
                                                     .cuts = r->node_cuts,
                                                     .key = key_of(r),
                                                     .reduction = r->operation.reduction,
                                                     .divisor = 1,
                                                     .reduces = true});
    return PTK_OK;
}

static ptk_status has_begun(ptk_request *r)
{
    (void)r;
    return PTK_OK;
}

static ptk_status begin_node_spread(ptk_request *r)
{
    const ptk_share share = {
        .input = r->output, .output = r->output, .cuts = r->node_cuts, .key = key_of(r), .spreads = true};
    ptk_sharing_begin(r->comm->sharing, &share);
    return PTK_OK;
}

const ptk_stage ptk_stage_node_reduce = {begin_node_reduce, step_shared};
const ptk_stage ptk_stage_cross_nodes = {has_begun, step_schedule};
const ptk_stage ptk_stage_node_spread = {begin_node_spread, step_shared};

static ptk_status begin_agree_shared(ptk_request *r)
{
    const ptk_share share = {.cuts = {{0, 0}, 1, 1}, .key = key_of(r), .reduces = true, .spreads = true};
    ptk_sharing_begin(r->comm->sharing, &share);
    return PTK_OK;
}

static ptk_status begin_agree_schedule(ptk_request *r)
{
    const ptk_errand errand = {.schedule = &r->schedule,
                               .space = &r->comm->world->host,
                               .chunk_length = PTK_GRANULE,
                               .key = key_of(r),
                               .reduces = true};
    return ptk_courier_begin(&r->comm->courier, &errand);
}

/* NCCL deadlocks unless all ranks launch in one order, across communicators too. That of the starts is one. */
static ptk_status await_ticket(ptk_request *r, ptk_pace *pace)
{
    ptk_world *world = r->comm->world;
    pace->has_ended = r->ticket == world->tickets_served;
    world->tickets_served += pace->has_ended;
    return PTK_OK;
}

static ptk_status begin_offload(ptk_request *r)
{
    ptk_operation undivided = r->operation;
    undivided.reduction = undivided.reduction == PTK_MEAN ? PTK_SUM : undivided.reduction;
    r->comm->world->variables.counters.native_operations++;
    return r->offload->start(r->offload, &undivided);
}

static ptk_status step_offload(ptk_request *r, ptk_pace *pace)
{
    pace->needs_polling = true;
    if (r->stall.broken_since)
        return PTK_OK;
    const ptk_status status = r->offload->test(r->offload, &pace->has_ended);
    if (status == PTK_ERR_DEVICE)
        return status;
    /* Any other error may be a peer's death, and a roll call knows better than it whose. */
    if (status != PTK_OK)
        *pace = (ptk_pace){.awaited = PTK_NOBODY, .is_broken = true};
    return PTK_OK;
}

static ptk_status divide(ptk_request *r)
{
    return ptk_space_convert(r->space, r->output, r->output, r->output_count, divisor_of(r));
}

/* A failure is the request's alone, so that the job can go on without the offload. */
static ptk_status step_connect(ptk_request *r, ptk_pace *pace)
{
    ptk_watch *watch = &r->comm->world->watch;
    pace->needs_polling = true;
    r->status = r->offload->test(r->offload, &pace->has_ended);
    if (r->status != PTK_OK) {
        snprintf(watch->cause, sizeof watch->cause, "%s", ptk_error_message());
        pace->has_ended = true;
    }
    return PTK_OK;
}

const ptk_stage ptk_stage_agree_shared = {begin_agree_shared, step_shared};
const ptk_stage ptk_stage_agree_schedule = {begin_agree_schedule, step_schedule};
const ptk_stage ptk_stage_queue_up = {has_begun, await_ticket};
const ptk_stage ptk_stage_offload = {begin_offload, step_offload};
const ptk_stage ptk_stage_divide = {divide, NULL};
const ptk_stage ptk_stage_connect = {has_begun, step_connect};
