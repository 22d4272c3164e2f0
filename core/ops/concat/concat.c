#include "ops/concat/concat.h"

#include "ops/launch.h"

enum { LEFT = PTK_CONCAT_LEFT, RIGHT };

/* The output tells what a pixel is, if it has any. */
static ptk_concat_args make_args(const ptk_call *call)
{
    const ptk_shape *y = &call->out[0].shape;
    const int64_t pixels = ptk_shape_cols(y) / y->dims[y->rank - 1];
    return (ptk_concat_args){ptk_call_rows(call),
                             pixels,
                             ptk_call_cols(call, LEFT) / pixels,
                             ptk_call_cols(call, RIGHT) / pixels,
                             y->type,
                             ptk_call_accumulate(call)};
}

static ptk_status infer(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, LEFT, "left"));
    const ptk_dtype type = call->in[LEFT].shape.type;
    const int64_t rows = ptk_call_rows(call).capacity;
    PTK_TRY(ptk_expect(call, RIGHT, "right", type, rows * ptk_call_cols(call, RIGHT)));
    call->out[0].shape = ptk_matrix(type, rows, ptk_call_cols(call, LEFT) + ptk_call_cols(call, RIGHT));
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

static ptk_status infer_channels(ptk_call *call)
{
    const ptk_concat_attributes *attributes = call->attributes;
    const int64_t pixels = ptk_count_pixels(attributes->extents);
    ptk_shape *y = &call->out[0].shape;
    PTK_TRY(ptk_expect_images(call, pixels));
    PTK_TRY(infer(call));
    if (ptk_shape_cols(y) % pixels != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "right does not have the pixels of left");
    *y = ptk_images(y->type, y->dims[0], attributes->extents, ptk_shape_cols(y) / pixels);
    return PTK_OK;
}

const ptk_op ptk_op_concat_channels = {
    .name = "concat_channels",
    .attribute_size = sizeof(ptk_concat_attributes),
    .differentiable = PTK_BIT(LEFT) | PTK_BIT(RIGHT),
    .infer = infer_channels,
    .forward = forward,
    .backward = backward,
};
