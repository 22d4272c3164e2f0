#include "ops/segment/segment.h"

#include "ops/launch.h"

enum { X = 1 };

static ptk_flatten_args make_args(const ptk_call *call)
{
    const ptk_flatten_attributes *attributes = call->attributes;
    return (ptk_flatten_args){ptk_call_rows(call), ptk_call_cols(call, X), attributes->slots, call->in[X].accumulate};
}

static ptk_status infer(ptk_call *call)
{
    const ptk_flatten_args a = make_args(call);
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(&call->in[X].shape)));
    if (a.slots < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "there must be at least one slot");
    call->out[0].shape = ptk_matrix(PTK_F32, a.rows.segments, a.slots * a.cols);
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_flatten_args a = make_args(call);
    return ptk_launch_segment_flatten_forward(queue, a.rows.segments * a.slots, call->in[0].values, call->in[X].values,
                                              call->out[0].values, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_flatten_args a = make_args(call);
    return ptk_launch_segment_flatten_backward(queue, a.rows.capacity, call->in[0].values, call->out[0].gradient,
                                               call->in[X].gradient, a);
}

const ptk_op ptk_op_segment_flatten = {
    .name = "segment_flatten",
    .attribute_size = sizeof(ptk_flatten_attributes),
    .differentiable = PTK_BIT(X),
    .reduces_segments = true,
    .infer = infer,
    .forward = forward,
    .backward = backward,
};
