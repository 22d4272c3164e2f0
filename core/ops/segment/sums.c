/* Summing over a segment and adding to all of one are each other's backward pass. */
#include "ops/segment/segment.h"

#include "ops/launch.h"

enum { X = 1, SHARED };

static ptk_segment_args make_args(const ptk_call *call, bool add)
{
    return (ptk_segment_args){ptk_call_rows(call), ptk_call_cols(call, X), call->in[X].shape.type, add};
}

static ptk_status launch_sum(ptk_queue *queue, const ptk_call *call, ptk_view rows, ptk_view sums, bool add)
{
    const ptk_segment_args a = make_args(call, add);
    return ptk_launch_segment_sum(queue, a.rows.segments * a.cols, call->in[0].values, rows, sums, a);
}

static ptk_status launch_broadcast(ptk_queue *queue, const ptk_call *call, ptk_view x, ptk_view shared, ptk_view y,
                                   bool add)
{
    const ptk_segment_args a = make_args(call, add);
    return ptk_launch_segment_broadcast(queue, a.rows.capacity * a.cols, call->in[0].values, x, shared, y, a);
}

static ptk_status infer_sum(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    call->out[0].shape = ptk_matrix(PTK_F32, ptk_call_rows(call).segments, ptk_call_cols(call, X));
    return PTK_OK;
}

static ptk_status forward_sum(ptk_queue *queue, const ptk_call *call)
{
    return launch_sum(queue, call, call->in[X].values, call->out[0].values, false);
}

static ptk_status backward_sum(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *x = &call->in[X];
    return launch_broadcast(queue, call, PTK_NO_VIEW, call->out[0].gradient, x->gradient, x->accumulate);
}

const ptk_op ptk_op_segment_sum = {
    .name = "segment_sum",
    .differentiable = PTK_BIT(X),
    .reduces_segments = true,
    .infer = infer_sum,
    .forward = forward_sum,
    .backward = backward_sum,
};

static ptk_status infer_add(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    PTK_TRY(ptk_expect(call, SHARED, "shared", PTK_F32, ptk_call_rows(call).segments * ptk_call_cols(call, X)));
    call->out[0].shape = call->in[X].shape;
    call->row_use = (ptk_row_use){PTK_BIT(X), .counts_segments = true};
    return PTK_OK;
}

static ptk_status forward_add(ptk_queue *queue, const ptk_call *call)
{
    return launch_broadcast(queue, call, call->in[X].values, call->in[SHARED].values, call->out[0].values, false);
}

static ptk_status backward_add(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *shared = &call->in[SHARED];
    if (!shared->gradient.buffer)
        return PTK_OK;
    return launch_sum(queue, call, call->out[0].gradient, shared->gradient, shared->accumulate);
}

const ptk_op ptk_op_segment_add = {
    .name = "segment_add",
    .differentiable = PTK_BIT(SHARED),
    .addend = X,
    .overwritable = X,
    .infer = infer_add,
    .forward = forward_add,
    .backward = backward_add,
};
