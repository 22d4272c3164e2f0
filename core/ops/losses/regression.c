#include "ops/losses/losses.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { Z = 1, TARGETS, SCALE };
enum { LOSSES, PREDICTIONS };

static ptk_regression_args make_error_args(const ptk_call *call)
{
    const ptk_squared_error_attributes *attributes = call->attributes;
    return (ptk_regression_args){ptk_call_rows(call), ptk_call_cols(call, Z), attributes->bound,
                                 call->in[Z].accumulate};
}

static ptk_status infer_error(ptk_call *call)
{
    const ptk_shape *shape = &call->in[Z].shape;
    PTK_TRY(ptk_expect(call, Z, "z", PTK_F32, ptk_shape_count(shape)));
    PTK_TRY(ptk_expect(call, TARGETS, "targets", PTK_F32, ptk_shape_count(shape)));
    PTK_TRY(ptk_expect(call, SCALE, "scale", PTK_F32, 1));
    call->out[LOSSES].shape = ptk_matrix(PTK_F32, shape->dims[0], 1);
    call->out[PREDICTIONS] = (ptk_operand){.shape = *shape, .saved = true};
    ptk_call_save(call, PTK_BIT(TARGETS) | PTK_BIT(SCALE));
    return PTK_OK;
}

static ptk_status forward_error(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_regression_args a = make_error_args(call);
    return ptk_launch_squared_error_forward(queue, a.rows.capacity, in[0].values, in[Z].values, in[TARGETS].values,
                                            in[SCALE].values, out[LOSSES].values, out[PREDICTIONS].values, a);
}

static ptk_status backward_error(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_regression_args a = make_error_args(call);
    return ptk_launch_squared_error_backward(queue, a.rows.capacity * a.cols, in[0].values, out[PREDICTIONS].values,
                                             in[TARGETS].values, in[SCALE].values, out[LOSSES].gradient, in[Z].gradient,
                                             a);
}

const ptk_op ptk_op_squared_error = {
    .name = "squared_error",
    .attribute_size = sizeof(ptk_squared_error_attributes),
    .differentiable = PTK_BIT(Z),
    .infer = infer_error,
    .forward = forward_error,
    .backward = backward_error,
};

enum { PLAIN_LOSSES = 1, WEIGHTS };

static ptk_regression_args make_penalty_args(const ptk_call *call)
{
    const ptk_penalty_attributes *attributes = call->attributes;
    return (ptk_regression_args){ptk_call_rows(call), ptk_shape_count(&call->in[WEIGHTS].shape), attributes->factor,
                                 call->in[WEIGHTS].accumulate};
}

static ptk_status infer_penalty(ptk_call *call)
{
    const ptk_regression_args a = make_penalty_args(call);
    PTK_TRY(ptk_expect(call, PLAIN_LOSSES, "losses", PTK_F32, a.rows.capacity));
    PTK_TRY(ptk_expect(call, WEIGHTS, "weights", PTK_F32, a.cols));
    PTK_TRY(ptk_expect(call, SCALE, "scale", PTK_F32, 1));
    call->out[LOSSES].shape = call->in[PLAIN_LOSSES].shape;
    call->forward_workspace = (size_t)ptk_ceil_div(a.cols, PTK_PENALTY_WEIGHTS) * sizeof(float);
    ptk_call_save(call, PTK_BIT(WEIGHTS) | PTK_BIT(SCALE));
    return PTK_OK;
}

static ptk_status forward_penalty(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_regression_args a = make_penalty_args(call);
    PTK_TRY(ptk_launch_penalty_squares(queue, ptk_ceil_div(a.cols, PTK_PENALTY_WEIGHTS), in[WEIGHTS].values,
                                       call->workspace, a));
    return ptk_launch_penalty_forward(queue, a.rows.capacity, in[0].values, in[PLAIN_LOSSES].values, call->workspace,
                                      in[SCALE].values, call->out[LOSSES].values, a);
}

static ptk_status backward_penalty(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in;
    const ptk_regression_args a = make_penalty_args(call);
    return ptk_launch_penalty_backward(queue, a.cols, in[0].values, in[WEIGHTS].values, in[SCALE].values,
                                       call->out[LOSSES].gradient, in[WEIGHTS].gradient, a);
}

const ptk_op ptk_op_weight_penalty = {
    .name = "weight_penalty",
    .attribute_size = sizeof(ptk_penalty_attributes),
    .differentiable = PTK_BIT(WEIGHTS),
    .addend = PLAIN_LOSSES,
    .infer = infer_penalty,
    .forward = forward_penalty,
    .backward = backward_penalty,
};
