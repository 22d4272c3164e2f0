#include "ops/halo/halo.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

#include <string.h>

enum { X = 1 };

/* Planes across the axis, from `first` on, in a tensor that has `extent` of them. */
typedef struct planes {
    ptk_view values;
    int64_t extent, first;
} planes;

static int64_t count_runs(const ptk_halo_attributes *own)
{
    int64_t runs = 1;
    for (int axis = 0; axis < own->axis; axis++)
        runs *= own->extents[axis];
    return runs;
}

static size_t count_plane_bytes(const ptk_call *call)
{
    const ptk_halo_attributes *own = call->attributes;
    return ptk_shape_bytes(&call->in[X].shape) / (size_t)own->extents[own->axis];
}

static ptk_status copy_planes(ptk_queue *queue, const ptk_call *call, planes to, planes from, int64_t count, bool add)
{
    const ptk_halo_attributes *own = call->attributes;
    const int64_t runs = count_runs(own), size = ptk_call_cols(call, X) / runs / own->extents[own->axis];
    const ptk_slab_args a = {
        .rows = ptk_call_rows(call),
        .runs = runs,
        .length = count * size,
        .from_run = from.extent * size,
        .from_first = from.first * size,
        .to_run = to.extent * size,
        .to_first = to.first * size,
        .type = call->in[X].shape.type,
        .add = add,
    };
    if (count == 0 || (add && !from.values.buffer))
        return PTK_OK;
    return ptk_launch_copy_slab(queue, a.rows.capacity * runs * a.length, call->in[0].values, from.values, to.values,
                                a);
}

/* All ranks send `from` one step along the axis, and take what arrives, or zeros, for `to`. */
static ptk_status shift(ptk_queue *queue, const ptk_call *call, planes to, planes from, int64_t count, bool goes_up,
                        bool add)
{
    const ptk_halo_attributes *own = call->attributes;
    const int taker = goes_up ? own->upper_rank : own->lower_rank, giver = goes_up ? own->lower_rank : own->upper_rank;
    planes parcel = {call->workspace, count, 0};
    if (own->peers && count > 0) {
        PTK_TRY(copy_planes(queue, call, parcel, from, taker == PTK_NO_PEER ? 0 : count, false));
        PTK_TRY(own->peers->pass_on(own->peers->context, queue, parcel.values, (size_t)count * count_plane_bytes(call),
                                    taker, giver));
    }
    if (!own->peers || giver == PTK_NO_PEER)
        parcel.values = PTK_NO_VIEW;
    return copy_planes(queue, call, to, parcel, count, add);
}

static ptk_status infer(ptk_call *call)
{
    const ptk_halo_attributes *own = call->attributes;
    PTK_TRY(ptk_expect_images(call, ptk_count_pixels(own->extents)));
    const int64_t widest = ptk_max(own->low, own->high);
    if (own->axis < 0 || own->axis >= PTK_AXES || own->low < 0 || own->high < 0 ||
        (own->peers && widest > own->extents[own->axis]))
        return ptk_fail(PTK_ERR_ARGUMENT, "there is no such axis, or the halo reaches past the next rank");
    int32_t extents[PTK_AXES];
    memcpy(extents, own->extents, sizeof extents);
    extents[own->axis] += own->low + own->high;
    call->out[0].shape = ptk_images(call->in[X].shape.type, ptk_call_rows(call).capacity, extents,
                                    ptk_call_cols(call, X) / ptk_count_pixels(own->extents));
    call->forward_workspace = call->backward_workspace = own->peers ? (size_t)widest * count_plane_bytes(call) : 0;
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_halo_attributes *own = call->attributes;
    const int64_t inner = own->extents[own->axis], outer = own->low + inner + own->high;
    const ptk_view x = call->in[X].values, y = call->out[0].values;
    PTK_TRY(copy_planes(queue, call, (planes){y, outer, own->low}, (planes){x, inner, 0}, inner, false));
    PTK_TRY(shift(queue, call, (planes){y, outer, 0}, (planes){x, inner, inner - own->low}, own->low, true, false));
    return shift(queue, call, (planes){y, outer, own->low + inner}, (planes){x, inner, 0}, own->high, false, false);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_halo_attributes *own = call->attributes;
    const int64_t inner = own->extents[own->axis], outer = own->low + inner + own->high;
    const ptk_view dx = call->in[X].gradient, dy = call->out[0].gradient;
    PTK_TRY(
        copy_planes(queue, call, (planes){dx, inner, 0}, (planes){dy, outer, own->low}, inner, call->in[X].accumulate));
    PTK_TRY(shift(queue, call, (planes){dx, inner, 0}, (planes){dy, outer, own->low + inner}, own->high, true, true));
    return shift(queue, call, (planes){dx, inner, inner - own->low}, (planes){dy, outer, 0}, own->low, false, true);
}

const ptk_op ptk_op_halo = {
    .name = "halo",
    .attribute_size = sizeof(ptk_halo_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer,
    .forward = forward,
    .backward = backward,
};

static ptk_status infer_sum(ptk_call *call)
{
    const ptk_shape *shape = &call->in[X].shape;
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(shape)));
    call->out[0].shape = *shape;
    call->forward_workspace = call->backward_workspace = ptk_shape_bytes(shape);
    return PTK_OK;
}

/* Dead rows take part as zeros, since only the device knows which they are. */
static ptk_status add_up(ptk_queue *queue, const ptk_call *call, ptk_view to, ptk_view from, bool add)
{
    const ptk_peers *peers = ((const ptk_rank_sum_attributes *)call->attributes)->peers;
    const int64_t cols = ptk_call_cols(call, X), count = ptk_shape_count(&call->in[X].shape);
    ptk_slab_args a = {ptk_call_rows(call), 1, cols, .from_run = cols, .to_run = cols, .type = PTK_F32};
    PTK_TRY(ptk_fill_zero(queue, call->workspace, ptk_shape_bytes(&call->in[X].shape)));
    PTK_TRY(ptk_launch_copy_slab(queue, count, call->in[0].values, from, call->workspace, a));
    if (peers)
        PTK_TRY(peers->add_up(peers->context, queue, call->workspace, count));
    a.add = add;
    return ptk_launch_copy_slab(queue, count, call->in[0].values, call->workspace, to, a);
}

static ptk_status forward_sum(ptk_queue *queue, const ptk_call *call)
{
    return add_up(queue, call, call->out[0].values, call->in[X].values, false);
}

static ptk_status backward_sum(ptk_queue *queue, const ptk_call *call)
{
    return add_up(queue, call, call->in[X].gradient, call->out[0].gradient, call->in[X].accumulate);
}

const ptk_op ptk_op_rank_sum = {
    .name = "rank_sum",
    .attribute_size = sizeof(ptk_rank_sum_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_sum,
    .forward = forward_sum,
    .backward = backward_sum,
};
