/* The two halves of attention pooling: weights from scores, and the weighted sums. */
#include "ops/segment/segment.h"

#include "ops/launch.h"

enum { X = PTK_POOL_X, WEIGHTS };

static ptk_softmax_args softmax_args(const ptk_call *call)
{
    const ptk_softmax_attributes *attributes = call->attributes;
    return (ptk_softmax_args){ptk_call_rows(call), ptk_call_cols(call, X), attributes->scale, call->in[X].accumulate};
}

static ptk_status infer_softmax(ptk_call *call)
{
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(&call->in[X].shape)));
    call->out[0] = (ptk_operand){.shape = call->in[X].shape, .saved = true};
    return PTK_OK;
}

static ptk_status forward_softmax(ptk_queue *queue, const ptk_call *call)
{
    const ptk_softmax_args a = softmax_args(call);
    return ptk_launch_segment_softmax_forward(queue, a.rows.segments * a.cols, call->in[0].values, call->in[X].values,
                                              call->out[0].values, a);
}

static ptk_status backward_softmax(ptk_queue *queue, const ptk_call *call)
{
    const ptk_softmax_args a = softmax_args(call);
    return ptk_launch_segment_softmax_backward(queue, a.rows.segments * a.cols, call->in[0].values, call->out[0].values,
                                               call->out[0].gradient, call->in[X].gradient, a);
}

const ptk_op ptk_op_segment_softmax = {
    .name = "segment_softmax",
    .attribute_size = sizeof(ptk_softmax_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_softmax,
    .forward = forward_softmax,
    .backward = backward_softmax,
};

static ptk_pool_args pool_args(const ptk_call *call)
{
    return (ptk_pool_args){ptk_call_rows(call), ptk_call_cols(call, X), ptk_call_cols(call, WEIGHTS),
                           call->in[X].shape.type, ptk_call_accumulate(call)};
}

static ptk_status infer_pool(ptk_call *call)
{
    const ptk_pool_args a = pool_args(call);
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    PTK_TRY(ptk_expect(call, WEIGHTS, "weights", PTK_F32, a.rows.capacity * a.heads));
    call->out[0].shape = ptk_matrix(PTK_F32, a.rows.segments, a.heads * a.cols);
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(WEIGHTS));
    return PTK_OK;
}

static double count_pool_flops(const ptk_call *call)
{
    const ptk_pool_args a = pool_args(call);
    return 2.0 * (double)(a.rows.capacity * a.cols * a.heads);
}

static ptk_status forward_pool(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *y = call->out;
    return ptk_launch_segment_pool_forward(queue, ptk_shape_count(&y->shape), in[0].values, in[X].values,
                                           in[WEIGHTS].values, y->values, pool_args(call));
}

static ptk_status backward_pool(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_pool_args a = pool_args(call);
    return ptk_launch_segment_pool_backward(queue, a.rows.capacity * (a.cols + a.heads), in[0].values, in[X].values,
                                            in[WEIGHTS].values, call->out[0].gradient, in[X].gradient,
                                            in[WEIGHTS].gradient, a);
}

const ptk_op ptk_op_segment_pool = {
    .name = "segment_pool",
    .differentiable = PTK_BIT(X) | PTK_BIT(WEIGHTS),
    .reduces_segments = true,
    .infer = infer_pool,
    .flops = count_pool_flops,
    .forward = forward_pool,
    .backward = backward_pool,
};
