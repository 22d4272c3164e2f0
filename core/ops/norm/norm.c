#include "ops/norm/norm.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { X = PTK_NORM_X, GAIN, BIAS };
enum { Y, STATISTICS };

static ptk_norm_args make_args(const ptk_call *call)
{
    const ptk_norm_attributes *attributes = call->attributes;
    const int64_t cols = ptk_call_cols(call, X);
    return (ptk_norm_args){
        .rows = ptk_call_rows(call),
        .cols = cols,
        .groups = attributes->by_segment ? ptk_max(1, ptk_shape_count(&call->in[GAIN].shape) / cols) : 1,
        .epsilon = attributes->epsilon,
        .centred = attributes->centred,
        .by_segment = attributes->by_segment,
        .x_type = call->in[X].shape.type,
        .y_type = attributes->type,
        .accumulate = ptk_call_accumulate(call),
    };
}

static ptk_status infer(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    const ptk_norm_args a = make_args(call);
    PTK_TRY(ptk_expect(call, GAIN, "gain", PTK_F32, a.groups * a.cols));
    PTK_TRY(ptk_expect_if_present(call, BIAS, "bias", PTK_F32, a.groups * a.cols));
    if (a.groups > a.rows.segments)
        return ptk_fail(PTK_ERR_ARGUMENT, "there are more rows of gains than segments");
    call->out[Y].shape = ptk_matrix(a.y_type, a.rows.capacity, a.cols);
    call->out[STATISTICS].shape = ptk_matrix(PTK_F32, a.rows.capacity, PTK_NORM_STATISTICS);
    call->out[STATISTICS].saved = true;
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(GAIN));
    return PTK_OK;
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_norm_args a = make_args(call);
    return ptk_launch_norm_forward(queue, a.rows.capacity, in[0].values, in[X].values, in[GAIN].values, in[BIAS].values,
                                   out[Y].values, out[STATISTICS].values, a);
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    const ptk_norm_args a = make_args(call);
    return ptk_launch_norm_backward(queue, a.groups * a.cols + a.rows.capacity, in[0].values, in[X].values,
                                    in[GAIN].values, out[STATISTICS].values, out[Y].gradient, in[X].gradient,
                                    in[GAIN].gradient, in[BIAS].gradient, a);
}

const ptk_op ptk_op_norm = {
    .name = "norm",
    .attribute_size = sizeof(ptk_norm_attributes),
    .differentiable = PTK_BIT(X) | PTK_BIT(GAIN) | PTK_BIT(BIAS),
    .overwritable = X,
    .infer = infer,
    .forward = forward,
    .backward = backward,
};
