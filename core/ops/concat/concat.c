#include "ops/concat/concat.h"

#include "ops/launch.h"

enum { LEFT = PTK_CONCAT_LEFT, RIGHT };

static ptk_concat_args make_args(const ptk_call *call)
{
    return (ptk_concat_args){ptk_call_rows(call), ptk_call_cols(call, LEFT), ptk_call_cols(call, RIGHT),
                             call->in[LEFT].shape.type, ptk_call_accumulate(call)};
}

static ptk_status infer(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, LEFT, "left"));
    const ptk_concat_args a = make_args(call);
    PTK_TRY(ptk_expect(call, RIGHT, "right", a.type, a.rows.capacity * a.right_cols));
    call->out[0].shape = ptk_matrix(a.type, a.rows.capacity, a.left_cols + a.right_cols);
    call->row_use.inputs = PTK_BIT(LEFT) | PTK_BIT(RIGHT);
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *y = call->out;
    return ptk_launch_concat_forward(queue, ptk_shape_count(&y->shape), in[0].values, in[LEFT].values, in[RIGHT].values,
                                     y->values, make_args(call));
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *y = call->out;
    return ptk_launch_concat_backward(queue, ptk_shape_count(&y->shape), in[0].values, y->gradient, in[LEFT].gradient,
                                      in[RIGHT].gradient, make_args(call));
}

const ptk_op ptk_op_concat = {
    .name = "concat",
    .differentiable = PTK_BIT(LEFT) | PTK_BIT(RIGHT),
    .infer = infer,
    .forward = forward,
    .backward = backward,
};
