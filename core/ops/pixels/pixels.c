#include "ops/pixels/pixels.h"

#include "ops/launch.h"

enum { X = 1 };
enum { Y, CORNERS };

static const int32_t *extents_of(const ptk_call *call)
{
    return ((const ptk_pixel_attributes *)call->attributes)->extents;
}

static ptk_max_pool_args make_pool_args(const ptk_call *call)
{
    const int32_t *extents = extents_of(call);
    return (ptk_max_pool_args){
        .rows = ptk_call_rows(call),
        .depth = extents[0] / 2,
        .height = extents[1] / 2,
        .width = extents[2] / 2,
        .channels = (int32_t)(ptk_call_cols(call, X) / ptk_count_pixels(extents)),
        .type = call->in[X].shape.type,
        .add = call->in[X].accumulate,
    };
}

static ptk_status infer_pool(ptk_call *call)
{
    const int32_t *extents = extents_of(call);
    PTK_TRY(ptk_expect_images(call, ptk_count_pixels(extents)));
    if ((extents[0] | extents[1] | extents[2]) % 2 != 0)
        return ptk_fail(PTK_ERR_ARGUMENT, "cubes of 2 do not fill %d x %d x %d", extents[0], extents[1], extents[2]);
    const ptk_max_pool_args a = make_pool_args(call);
    const int32_t halved[] = {a.depth, a.height, a.width};
    call->out[Y].shape = ptk_images(a.type, a.rows.capacity, halved, a.channels);
    if (call->training)
        call->out[CORNERS] = (ptk_operand){ptk_images(PTK_BF16, a.rows.capacity, halved, a.channels), .saved = true};
    return PTK_OK;
}

static ptk_status forward_pool(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    return ptk_launch_max_pool_forward(queue, ptk_shape_count(&out[Y].shape), in[0].values, in[X].values, out[Y].values,
                                       out[CORNERS].values, make_pool_args(call));
}

static ptk_status backward_pool(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    return ptk_launch_max_pool_backward(queue, ptk_shape_count(&out[Y].shape), in[0].values, out[CORNERS].values,
                                        out[Y].gradient, in[X].gradient, make_pool_args(call));
}

const ptk_op ptk_op_max_pool = {
    .name = "max_pool",
    .attribute_size = sizeof(ptk_pixel_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_pool,
    .forward = forward_pool,
    .backward = backward_pool,
};

static ptk_pixel_args make_args(const ptk_call *call, const ptk_shape *larger, bool averages, bool add)
{
    const int64_t pixels = ptk_count_pixels(extents_of(call));
    return (ptk_pixel_args){
        ptk_call_rows(call), pixels, ptk_shape_cols(larger) / pixels, averages ? 1 / (float)pixels : 1,
        larger->type,        add};
}

static ptk_status sum(ptk_queue *queue, const ptk_call *call, ptk_view from, ptk_view to, ptk_pixel_args a)
{
    return ptk_launch_sum_pixels(queue, a.rows.capacity * a.channels, call->in[0].values, from, to, a);
}

static ptk_status spread(ptk_queue *queue, const ptk_call *call, ptk_view from, ptk_view to, ptk_pixel_args a)
{
    return ptk_launch_spread_pixels(queue, a.rows.capacity * a.pixels * a.channels, call->in[0].values, from, to, a);
}

static ptk_status infer_mean(ptk_call *call)
{
    PTK_TRY(ptk_expect_images(call, ptk_count_pixels(extents_of(call))));
    const ptk_pixel_args a = make_args(call, &call->in[X].shape, true, false);
    call->out[Y].shape = ptk_images(PTK_F32, a.rows.capacity, (int32_t[]){1, 1, 1}, a.channels);
    return PTK_OK;
}

static ptk_status forward_mean(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *x = &call->in[X];
    return sum(queue, call, x->values, call->out[Y].values, make_args(call, &x->shape, true, false));
}

static ptk_status backward_mean(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *x = &call->in[X];
    return spread(queue, call, call->out[Y].gradient, x->gradient, make_args(call, &x->shape, true, x->accumulate));
}

const ptk_op ptk_op_pixel_mean = {
    .name = "pixel_mean",
    .attribute_size = sizeof(ptk_pixel_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_mean,
    .forward = forward_mean,
    .backward = backward_mean,
};

static ptk_status infer_spread(ptk_call *call)
{
    const ptk_pixel_attributes *attributes = call->attributes;
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(&call->in[X].shape)));
    if (ptk_count_pixels(attributes->extents) < 1)
        return ptk_fail(PTK_ERR_ARGUMENT, "y would have no pixels");
    call->out[Y].shape =
        ptk_images(attributes->type, ptk_call_rows(call).capacity, attributes->extents, ptk_call_cols(call, X));
    return PTK_OK;
}

static ptk_status forward_spread(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *y = &call->out[Y];
    return spread(queue, call, call->in[X].values, y->values, make_args(call, &y->shape, false, false));
}

static ptk_status backward_spread(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *x = &call->in[X], *y = &call->out[Y];
    return sum(queue, call, y->gradient, x->gradient, make_args(call, &y->shape, false, x->accumulate));
}

const ptk_op ptk_op_pixel_spread = {
    .name = "pixel_spread",
    .attribute_size = sizeof(ptk_pixel_attributes),
    .differentiable = PTK_BIT(X),
    .infer = infer_spread,
    .forward = forward_spread,
    .backward = backward_spread,
};
