#include "collectives/engine/courier.h"

#include "base/arithmetic.h"

enum { ALIGNMENT = 256 };

/* Hands out the parts of a workspace. With no base it only measures. */
typedef struct carver {
    char *base;
    size_t used;
} carver;

static char *carve(carver *c, size_t bytes)
{
    char *part = c->base ? c->base + c->used : NULL;
    c->used += (size_t)ptk_round_up((int64_t)bytes, ALIGNMENT);
    return part;
}

static ptk_values carve_values(carver *c, ptk_type type, int64_t count)
{
    return (ptk_values){carve(c, (size_t)count * ptk_type_size(type)), type};
}

static void lay_out(ptk_courier *c, carver *own, carver *pinned)
{
    const ptk_errand *e = &c->errand;
    const ptk_type type = e->output.type, wide = e->reduces ? ptk_wide_type(type) : type;
    const bool spreads_coded = e->is_compressed && !e->scatters;
    c->partial_wire = e->is_compressed ? e->compression : ptk_plain_wire(wide);
    c->final_wire = spreads_coded ? e->compression : ptk_plain_wire(type);
    c->result = e->scatters ? carve_values(own, type, e->length) : e->output;
    c->sums = wide == type ? c->result : carve_values(own, wide, e->length);
    c->image = spreads_coded ? carve(own, ptk_wire_bytes(c->final_wire, e->length)) : c->result.address;

    const int64_t longest =
        e->reduces ? ptk_min(e->chunk_length, ptk_round_up(e->length, PTK_GRANULE)) : e->chunk_length;
    const size_t chunk_bytes = (size_t)longest * ptk_type_size(wide); /* no wire takes more */
    c->decoded = carve(own, e->is_compressed ? chunk_bytes : 0);
    for (int s = 0; s < 2 * PTK_WINDOW; s++) {
        ptk_slot *slot = &(s % 2 ? &c->in : &c->out)->slots[s / 2];
        slot->coded = carve(own, e->reduces ? chunk_bytes : 0);
        slot->pinned = carve(pinned, e->is_staged ? chunk_bytes : 0);
    }
}

/* The last chunk is always a short one, so ranks that disagree on a length see it in a chunk that both expect. */
static void begin_lane(ptk_lane *lane, const ptk_flow *flow, int64_t chunk_length)
{
    lane->chunks = flow->content == PTK_NOTHING ? 0 : flow->range.count / chunk_length + 1;
    lane->begun = lane->halfway = lane->ended = 0;
}

static void begin_round(ptk_courier *c, int index)
{
    c->round = index;
    if (index >= c->errand.schedule->count)
        return;
    const ptk_round *round = &c->errand.schedule->rounds[index];
    begin_lane(&c->out, &round->send, c->errand.chunk_length);
    begin_lane(&c->in, &round->receive, c->errand.chunk_length);
}

ptk_status ptk_courier_begin(ptk_courier *c, const ptk_errand *errand)
{
    ptk_workspace *workspace = errand->space->is_device ? &c->device_workspace : &c->host_workspace;
    carver own = {0}, pinned = {0};
    c->errand = *errand;
    lay_out(c, &own, &pinned);
    PTK_TRY(ptk_workspace_reserve(workspace, errand->space, PTK_MEMORY_DEVICE, own.used));
    if (errand->is_staged)
        PTK_TRY(ptk_workspace_reserve(&c->pinned_workspace, errand->space, PTK_MEMORY_PINNED, pinned.used));
    lay_out(c, &(carver){workspace->address, 0}, &(carver){c->pinned_workspace.address, 0});
    begin_round(c, 0);
    return PTK_OK;
}

void ptk_courier_release(ptk_courier *c)
{
    for (int s = 0; s < PTK_WINDOW; s++) {
        ptk_mark_release(&c->out.slots[s].mark);
        ptk_mark_release(&c->in.slots[s].mark);
    }
    ptk_workspace_release(&c->host_workspace);
    ptk_workspace_release(&c->device_workspace);
    ptk_workspace_release(&c->pinned_workspace);
}

static ptk_slot *slot_of(ptk_lane *lane, int64_t chunk)
{
    return &lane->slots[chunk % PTK_WINDOW];
}

static ptk_range range_of(const ptk_courier *c, const ptk_flow *flow, int64_t chunk)
{
    const int64_t before = chunk * c->errand.chunk_length;
    return (ptk_range){flow->range.begin + before, ptk_min(c->errand.chunk_length, flow->range.count - before)};
}

static ptk_values own_values(const ptk_courier *c, bool from_input, int64_t begin)
{
    return ptk_values_at(from_input ? c->errand.input : c->sums, begin);
}

static char *image_at(const ptk_courier *c, int64_t begin)
{
    return begin ? c->image + ptk_wire_bytes(c->final_wire, begin) : c->image;
}

static size_t bytes_of(const ptk_courier *c, const ptk_flow *flow, ptk_range range)
{
    return ptk_wire_bytes(flow->content == PTK_PARTIAL ? c->partial_wire : c->final_wire, range.count);
}

/* Both ranks compute the same sum, each from its own copy of the operands. */
static bool is_mutual(const ptk_round *round)
{
    return round->send.content == PTK_PARTIAL && round->receive.content == PTK_PARTIAL &&
           round->send.range.begin == round->receive.range.begin &&
           round->send.range.count == round->receive.range.count;
}

static void aim(const ptk_courier *c, ptk_slot *slot, const ptk_flow *flow, char *data, size_t bytes, bool is_send)
{
    const ptk_errand *e = &c->errand;
    slot->transfer = (ptk_transfer){.group = c->group,
                                    .data = e->is_staged ? slot->pinned : data,
                                    .bytes = bytes,
                                    .tag = e->key,
                                    .peer = flow->peer,
                                    .channel = PTK_CHANNEL_COLLECTIVE,
                                    .is_send = is_send,
                                    .on_device = e->space->is_device && !e->is_staged && bytes > 0};
}

static ptk_status make_ready(ptk_courier *c, const ptk_round *round, int64_t chunk)
{
    const ptk_errand *e = &c->errand;
    const ptk_flow *flow = &round->send;
    const ptk_range range = range_of(c, flow, chunk);
    ptk_slot *slot = slot_of(&c->out, chunk);
    const ptk_values own = own_values(c, flow->from_input, range.begin);
    char *data = flow->content == PTK_FINAL && !flow->from_input ? image_at(c, range.begin) : own.address;
    if (flow->content == PTK_PARTIAL && (c->partial_wire.coding != PTK_PLAIN || c->partial_wire.type != own.type)) {
        data = slot->coded;
        PTK_TRY(ptk_wire_encode(e->space, c->partial_wire, data, own, range.count));
    }
    /* The partner will add what arrives, so this rank must add the same. */
    if (e->is_compressed && is_mutual(round))
        PTK_TRY(ptk_wire_decode(e->space, c->partial_wire, ptk_values_at(c->sums, range.begin), data, range.count));
    aim(c, slot, flow, data, bytes_of(c, flow, range), true);
    if (e->is_staged)
        PTK_TRY(ptk_space_download(e->space, slot->pinned, data, slot->transfer.bytes));
    return ptk_mark_set(&slot->mark, e->space);
}

static char *landing_place(ptk_courier *c, const ptk_flow *flow, int64_t chunk)
{
    return flow->content == PTK_FINAL ? image_at(c, range_of(c, flow, chunk).begin) : slot_of(&c->in, chunk)->coded;
}

static ptk_status combine(ptk_courier *c, const ptk_round *round, ptk_range range, char *arrived)
{
    const ptk_errand *e = &c->errand;
    ptk_values theirs = {arrived, c->partial_wire.type};
    if (c->partial_wire.coding != PTK_PLAIN) {
        theirs = (ptk_values){c->decoded, PTK_FLOAT32};
        PTK_TRY(ptk_wire_decode(e->space, c->partial_wire, theirs, arrived, range.count));
    }
    const bool was_rounded = e->is_compressed && is_mutual(round), is_first = !round->receive.peer_is_first;
    const ptk_values mine = own_values(c, round->receive.from_input && !was_rounded, range.begin);
    return ptk_space_combine(e->space, ptk_values_at(c->sums, range.begin), is_first ? mine : theirs,
                             is_first ? theirs : mine, range.count, e->reduction, 1);
}

static ptk_status take_up(ptk_courier *c, const ptk_round *round, int64_t chunk)
{
    const ptk_errand *e = &c->errand;
    const ptk_flow *flow = &round->receive;
    const ptk_range range = range_of(c, flow, chunk);
    ptk_slot *slot = slot_of(&c->in, chunk);
    char *arrived = landing_place(c, flow, chunk);
    if (slot->transfer.outcome == PTK_TOO_LONG || slot->transfer.bytes != bytes_of(c, flow, range))
        return ptk_fail(PTK_ERR_PEER, "rank %d sends another count than the %lld that rank %d expects of it",
                        c->group->members[flow->peer], (long long)flow->range.count, c->group->members[c->group->rank]);
    if (e->is_staged)
        PTK_TRY(ptk_space_upload(e->space, arrived, slot->pinned, slot->transfer.bytes));
    if (flow->content == PTK_PARTIAL)
        PTK_TRY(combine(c, round, range, arrived));
    else
        PTK_TRY(ptk_wire_decode(e->space, c->final_wire, ptk_values_at(c->result, range.begin), arrived, range.count));
    return ptk_mark_set(&slot->mark, e->space);
}

/* The owner keeps what the others will decode, and they pass on the coded bytes, so all end with the same bits. */
static ptk_status seal(ptk_courier *c, const ptk_round *round, int64_t chunk)
{
    const ptk_errand *e = &c->errand;
    const ptk_range to = range_of(c, &round->receive, chunk);
    const ptk_values own = own_values(c, round->send.from_input, range_of(c, &round->send, chunk).begin);
    const ptk_values result = ptk_values_at(c->result, to.begin);
    if (c->image == c->result.address)
        return ptk_space_convert(e->space, result, own, to.count, e->divisor);
    const ptk_values divided = ptk_values_at(c->sums, to.begin);
    PTK_TRY(ptk_space_convert(e->space, divided, own, to.count, e->divisor));
    PTK_TRY(ptk_wire_encode(e->space, c->final_wire, image_at(c, to.begin), divided, to.count));
    return ptk_wire_decode(e->space, c->final_wire, result, image_at(c, to.begin), to.count);
}

/* Whether the slot's work on the device has ended. */
static ptk_status test_mark(ptk_slot *slot, ptk_pace *pace, bool *has_passed)
{
    PTK_TRY(ptk_mark_test(&slot->mark));
    *has_passed = !slot->mark.is_pending;
    pace->has_moved |= *has_passed;
    pace->needs_polling |= !*has_passed;
    return PTK_OK;
}

/* All are tested, since a rendezvous goes on only when it is. */
static void test_transfers(ptk_courier *c, ptk_lane *lane, int64_t first, int64_t end, ptk_pace *pace)
{
    for (int64_t chunk = first; chunk < end; chunk++) {
        ptk_transfer *transfer = &slot_of(lane, chunk)->transfer;
        const bool has_just_ended = ptk_link_test(c->link, transfer);
        pace->is_broken |= transfer->outcome == PTK_BROKEN;
        pace->has_moved |= has_just_ended && transfer->outcome != PTK_BROKEN;
    }
}

static ptk_status step_out(ptk_courier *c, const ptk_round *round, ptk_pace *pace)
{
    ptk_lane *lane = &c->out;
    if (lane->begun < lane->chunks && lane->begun - lane->ended < PTK_WINDOW) {
        PTK_TRY(make_ready(c, round, lane->begun++));
        pace->has_moved = true;
    }
    for (bool is_ready = true; is_ready && lane->halfway < lane->begun; lane->halfway += is_ready) {
        PTK_TRY(test_mark(slot_of(lane, lane->halfway), pace, &is_ready));
        if (is_ready)
            ptk_link_start(c->link, &slot_of(lane, lane->halfway)->transfer);
    }
    test_transfers(c, lane, lane->ended, lane->halfway, pace);
    while (lane->ended < lane->halfway && slot_of(lane, lane->ended)->transfer.outcome == PTK_DELIVERED)
        lane->ended++;
    return PTK_OK;
}

static ptk_status step_in(ptk_courier *c, const ptk_round *round, ptk_pace *pace)
{
    ptk_lane *lane = &c->in;
    const ptk_flow *flow = &round->receive;
    for (; lane->begun < lane->chunks && lane->begun - lane->ended < PTK_WINDOW; lane->begun++) {
        ptk_slot *slot = slot_of(lane, lane->begun);
        aim(c, slot, flow, landing_place(c, flow, lane->begun), bytes_of(c, flow, range_of(c, flow, lane->begun)),
            false);
        ptk_link_start(c->link, &slot->transfer);
        pace->has_moved = true;
    }
    test_transfers(c, lane, lane->halfway, lane->begun, pace);
    if (lane->halfway < lane->begun) {
        const ptk_outcome outcome = slot_of(lane, lane->halfway)->transfer.outcome;
        const bool is_still_being_sent = is_mutual(round) && c->out.ended <= lane->halfway;
        if ((outcome == PTK_DELIVERED || outcome == PTK_TOO_LONG) && !is_still_being_sent) {
            PTK_TRY(take_up(c, round, lane->halfway++));
            pace->has_moved = true;
        }
    }
    for (bool is_done = true; is_done && lane->ended < lane->halfway; lane->ended += is_done)
        PTK_TRY(test_mark(slot_of(lane, lane->ended), pace, &is_done));
    return PTK_OK;
}

/* A chunk at a time, so that other operations get their turns. */
static ptk_status step_seal(ptk_courier *c, const ptk_round *round, ptk_pace *pace)
{
    ptk_slot *slot = slot_of(&c->in, 0);
    if (c->in.begun < c->in.chunks) {
        PTK_TRY(seal(c, round, c->in.begun++));
        pace->has_moved = true;
        if (c->in.begun < c->in.chunks)
            return PTK_OK;
        PTK_TRY(ptk_mark_set(&slot->mark, c->errand.space));
    }
    bool has_passed;
    PTK_TRY(test_mark(slot, pace, &has_passed));
    if (has_passed)
        c->in.ended = c->out.ended = c->in.chunks;
    return PTK_OK;
}

ptk_status ptk_courier_step(ptk_courier *c, ptk_pace *pace)
{
    const ptk_errand *e = &c->errand;
    if (c->round < e->schedule->count) {
        const ptk_round *round = &e->schedule->rounds[c->round];
        if (round->send.content != PTK_NOTHING && round->send.peer == c->group->rank) {
            PTK_TRY(step_seal(c, round, pace));
        } else {
            PTK_TRY(step_out(c, round, pace));
            PTK_TRY(step_in(c, round, pace));
            pace->awaited = c->in.halfway < c->in.chunks ? round->receive.peer : round->send.peer;
        }
        if (c->out.ended < c->out.chunks || c->in.ended < c->in.chunks)
            return PTK_OK;
        begin_round(c, c->round + 1);
        pace->has_moved = true;
    }
    pace->has_ended = c->round >= e->schedule->count;
    if (pace->has_ended && e->scatters)
        return ptk_space_convert(e->space, e->output, ptk_values_at(c->result, e->kept.begin), e->kept.count, 1);
    return PTK_OK;
}
