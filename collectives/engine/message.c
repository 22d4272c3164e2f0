/* The stage of a send or a receive. A receiver does not know the length beforehand, so a message is never cut up. */
#include "collectives/engine/stages.h"

#include <inttypes.h>

static bool is_staged(const ptk_request *r)
{
    return r->operation.on_device && !r->transfer.on_device;
}

static ptk_status begin(ptk_request *r)
{
    ptk_world *world = r->comm->world;
    const ptk_operation *o = &r->operation;
    const bool is_send = o->kind == PTK_SEND;
    ptk_transfer *transfer = &r->transfer;
    *transfer = (ptk_transfer){.group = r->comm->group,
                               .data = is_send ? (void *)o->input : o->output,
                               .bytes = (size_t)o->count * ptk_type_size(o->type),
                               .tag = (uint64_t)o->tag,
                               .peer = o->peer,
                               .channel = PTK_CHANNEL_TAGGED,
                               .is_send = is_send,
                               .on_device = o->on_device && o->count > 0 && ptk_reaches_device(world)};
    if (is_staged(r)) {
        PTK_TRY(ptk_workspace_reserve(&r->pinned, &world->device, PTK_MEMORY_PINNED, transfer->bytes));
        transfer->data = r->pinned.address;
    }
    /* It waits for the copy, or a later message could overtake this one. */
    if (is_staged(r) && is_send) {
        PTK_TRY(ptk_space_download(&world->device, transfer->data, o->input, transfer->bytes));
        PTK_TRY(ptk_queue_sync(world->device.queue));
    }
    r->space = NULL; /* until what has arrived is taken up */
    ptk_link_start(&world->link, transfer);
    return PTK_OK;
}

static ptk_status check_length(const ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    const ptk_transfer *t = &r->transfer;
    const size_t size = ptk_type_size(o->type);
    const bool is_too_long = t->outcome == PTK_TOO_LONG;
    if (!is_too_long && t->bytes % size == 0 && (o->received || t->bytes == (size_t)o->count * size))
        return PTK_OK;
    const int *members = t->group->members;
    if (t->peer == PTK_ANY_RANK)
        return ptk_fail(PTK_ERR_PEER, "a message with tag %d is longer than the %" PRId64 " %s that rank %d expects",
                        o->tag, o->count, ptk_type_names[o->type], members[t->group->rank]);
    return ptk_fail(PTK_ERR_PEER,
                    "rank %d sent a message with tag %d that is %s than the %" PRId64 " %s that rank %d expects",
                    members[t->peer], o->tag, is_too_long ? "longer" : "shorter", o->count, ptk_type_names[o->type],
                    members[t->group->rank]);
}

static ptk_status take_up(ptk_request *r)
{
    const ptk_operation *o = &r->operation;
    r->space = &r->comm->world->device;
    PTK_TRY(check_length(r));
    if (o->received)
        *o->received = (ptk_message){r->transfer.peer, o->tag, (int64_t)(r->transfer.bytes / ptk_type_size(o->type))};
    if (!is_staged(r))
        return PTK_OK;
    PTK_TRY(ptk_space_upload(r->space, o->output, r->pinned.address, r->transfer.bytes));
    return ptk_mark_set(&r->mark, r->space);
}

static ptk_status step(ptk_request *r, ptk_pace *pace)
{
    ptk_link_test(&r->comm->world->link, &r->transfer);
    const ptk_outcome outcome = r->transfer.outcome;
    pace->awaited = r->operation.peer == PTK_ANY_RANK ? PTK_ANYBODY : r->operation.peer;
    pace->has_moved |= r->transfer.has_moved;
    r->transfer.has_moved = false;
    pace->is_broken = outcome == PTK_BROKEN;
    if (outcome == PTK_PENDING || outcome == PTK_BROKEN)
        return PTK_OK;
    if (!r->transfer.is_send && outcome != PTK_CANCELLED && !r->space)
        PTK_TRY(take_up(r));
    PTK_TRY(ptk_mark_test(&r->mark));
    pace->needs_polling = r->mark.is_pending;
    pace->has_ended = !r->mark.is_pending;
    return PTK_OK;
}

const ptk_stage ptk_stage_message = {begin, step};
