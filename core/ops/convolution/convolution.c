#include "ops/convolution/convolution.h"

#include "base/arithmetic.h"
#include "ops/launch.h"
#include "ops/pixels/pixels.h"

enum { X = 1, WEIGHT };
enum { Y, CORNERS };
/* The parts of a weight's gradient. Together they should stay in cache, and each must stand for enough pixels. */
enum { MOST_PARTS = 256, MOST_PART_FLOATS = 1 << 21, LEAST_PART_PIXELS = 256, LEAST_DEPTHWISE_PART_PIXELS = 32 };

static ptk_convolution_args reverse(ptk_convolution_args a)
{
    ptk_convolution_args back = a;
    back.rule = ptk_reverse_rule(a.rule);
    back.source_channels = a.result_channels;
    back.result_channels = a.source_channels;
    back.source_type = a.result_type;
    back.result_type = a.source_type;
    if (!a.is_depthwise) {
        back.source_step = a.result_step;
        back.result_step = a.source_step;
    }
    return back;
}

static ptk_axis_rule describe_axis(const ptk_convolution_attributes *own, int axis)
{
    const int32_t extent = own->extents[axis], stride = own->strides[axis];
    const int32_t reach = own->dilations[axis] * (own->taps[axis] - 1), halo = own->has_halo[axis] ? reach : 0;
    const int32_t fine = own->is_transposed ? extent * stride : extent;
    const ptk_axis_rule down = {
        .results = (int32_t)ptk_ceil_div(fine - halo, stride),
        .sources = fine,
        .taps = own->taps[axis],
        .scale = stride,
        .offset = -(reach - halo) / 2,
        .step = own->dilations[axis],
        .divisor = 1,
    };
    return own->is_transposed ? ptk_reverse_axis(down) : down;
}

/* From x to y. */
static ptk_convolution_args make_args(const ptk_call *call, bool is_depthwise)
{
    const ptk_convolution_attributes *own = call->attributes;
    ptk_convolution_args a = {
        .rows = ptk_call_rows(call),
        .rule = {describe_axis(own, 0), describe_axis(own, 1), describe_axis(own, 2)},
        .source_channels = (int32_t)(ptk_call_cols(call, X) / ptk_count_pixels(own->extents)),
        .is_depthwise = is_depthwise,
        .source_type = call->in[X].shape.type,
        .result_type = own->type,
        .precision = call->in[X].shape.type,
        .parts = 1,
    };
    const int32_t taps = ptk_count_taps(a.rule), inputs = ptk_count_feeders(a);
    const int32_t outputs = is_depthwise
                                ? a.source_channels
                                : (int32_t)ptk_max(1, ptk_shape_count(&call->in[WEIGHT].shape) / taps / inputs);
    const bool has_inputs_first = own->is_transposed && !is_depthwise;
    a.result_channels = outputs;
    a.tap_step = own->has_taps_first ? inputs * outputs : 1;
    a.source_step = is_depthwise ? 0 : own->has_taps_first ? outputs : has_inputs_first ? outputs * taps : taps;
    a.result_step = own->has_taps_first ? 1 : has_inputs_first ? taps : inputs * taps;
    return a;
}

/* With the coarser image for the results, where every tap counts. The parts do not depend on the capacity. */
static ptk_convolution_args make_correlation_args(const ptk_call *call, bool is_depthwise)
{
    const ptk_convolution_attributes *own = call->attributes;
    ptk_convolution_args a = make_args(call, is_depthwise);
    a = own->is_transposed ? reverse(a) : a;
    const int64_t by_pixels =
        ptk_count_results(a.rule) / (is_depthwise ? LEAST_DEPTHWISE_PART_PIXELS : LEAST_PART_PIXELS);
    const int64_t floats = MOST_PART_FLOATS / (ptk_present(&call->out[CORNERS]) ? PTK_POOL_CORNERS / 2 : 1);
    while (2 * a.parts <= ptk_min(MOST_PARTS, ptk_min(by_pixels, floats / ptk_count_weights(a))))
        a.parts *= 2;
    return a;
}

static ptk_status check_axis(const ptk_convolution_attributes *own, int axis)
{
    const int32_t taps = own->taps[axis], stride = own->strides[axis], dilation = own->dilations[axis];
    if (taps < 1 || taps > PTK_MAX_TAPS || stride < 1 || stride > PTK_MAX_STRIDE || dilation < 1 ||
        dilation > INT16_MAX)
        return ptk_fail(PTK_ERR_ARGUMENT, "axis %d needs 1 to %d taps, a stride of 1 to %d, and a dilation", axis,
                        PTK_MAX_TAPS, PTK_MAX_STRIDE);
    if (own->extents[axis] < 1 ||
        (own->has_halo[axis] && (own->is_transposed || own->extents[axis] <= dilation * (taps - 1))))
        return ptk_fail(PTK_ERR_ARGUMENT, "axis %d has no pixels, or a halo that does not fit", axis);
    return PTK_OK;
}

static ptk_status infer(ptk_call *call, bool is_depthwise)
{
    const ptk_convolution_attributes *own = call->attributes;
    for (int axis = 0; axis < PTK_AXES; axis++)
        PTK_TRY(check_axis(own, axis));
    PTK_TRY(ptk_expect_images(call, ptk_count_pixels(own->extents)));
    const ptk_convolution_args a = make_args(call, is_depthwise);
    PTK_TRY(ptk_expect(call, WEIGHT, "weight", PTK_F32, ptk_count_weights(a)));
    if (ptk_count_results(a.rule) > INT32_MAX || ptk_count_weights(a) > INT32_MAX)
        return ptk_fail(PTK_ERR_ARGUMENT, "int32 cannot count the pixels of y, or the weights");
    const int32_t extents[] = {a.rule.depth.results, a.rule.height.results, a.rule.width.results};
    call->out[Y].shape = ptk_images(a.result_type, a.rows.capacity, extents, a.result_channels);
    const int64_t parts = make_correlation_args(call, is_depthwise).parts;
    call->backward_workspace = parts > 1 ? (size_t)(parts * ptk_count_weights(a)) * sizeof(float) : 0;
    ptk_call_save(call, PTK_BIT(X) | PTK_BIT(WEIGHT));
    return PTK_OK;
}

/* Taps that fall on padding count too. */
static double count_flops(const ptk_call *call, bool is_depthwise)
{
    const ptk_convolution_args a = make_correlation_args(call, is_depthwise);
    return 2.0 * (double)(a.rows.capacity * ptk_count_results(a.rule)) * (double)ptk_count_weights(a);
}

static ptk_status convolve(ptk_queue *queue, const ptk_call *call, ptk_view from, ptk_view corners, ptk_view to,
                           ptk_convolution_args a)
{
    return ptk_launch_convolve(queue, a.rows.capacity * ptk_count_results(a.rule) * a.result_channels,
                               call->in[0].values, from, call->in[WEIGHT].values, to, corners, a);
}

static ptk_status forward(ptk_queue *queue, const ptk_call *call, bool is_depthwise)
{
    return convolve(queue, call, call->in[X].values, PTK_NO_VIEW, call->out[Y].values, make_args(call, is_depthwise));
}

static ptk_status differentiate_weight(ptk_queue *queue, const ptk_call *call, bool is_depthwise)
{
    const ptk_convolution_attributes *own = call->attributes;
    const ptk_operand *weight = &call->in[WEIGHT];
    const ptk_view x = call->in[X].values, dy = call->out[Y].gradient;
    ptk_convolution_args a = make_correlation_args(call, is_depthwise);
    const int64_t weights = ptk_count_weights(a);
    a.add = a.parts == 1 && weight->accumulate;
    PTK_TRY(ptk_launch_correlate(queue, a.parts * weights, call->in[0].values, own->is_transposed ? dy : x,
                                 own->is_transposed ? x : dy, a.parts == 1 ? weight->gradient : call->workspace,
                                 call->out[CORNERS].values, a));
    if (a.parts == 1)
        return PTK_OK;
    return ptk_launch_segment_sum(queue, weights, PTK_NO_VIEW, call->workspace, weight->gradient,
                                  (ptk_segment_args){{a.parts, 1}, weights, PTK_F32, weight->accumulate});
}

static ptk_status backward(ptk_queue *queue, const ptk_call *call, bool is_depthwise)
{
    if (call->in[WEIGHT].gradient.buffer)
        PTK_TRY(differentiate_weight(queue, call, is_depthwise));
    if (!call->in[X].gradient.buffer)
        return PTK_OK;
    ptk_convolution_args a = reverse(make_args(call, is_depthwise));
    a.add = call->in[X].accumulate;
    return convolve(queue, call, call->out[Y].gradient, call->out[CORNERS].values, call->in[X].gradient, a);
}

#define DEFINE_OPERATOR(own, is_depthwise)                                   \
    static ptk_status infer_##own(ptk_call *call)                            \
    {                                                                        \
        return infer(call, is_depthwise);                                    \
    }                                                                        \
    static double count_flops_of_##own(const ptk_call *call)                 \
    {                                                                        \
        return count_flops(call, is_depthwise);                              \
    }                                                                        \
    static ptk_status forward_##own(ptk_queue *queue, const ptk_call *call)  \
    {                                                                        \
        return forward(queue, call, is_depthwise);                           \
    }                                                                        \
    static ptk_status backward_##own(ptk_queue *queue, const ptk_call *call) \
    {                                                                        \
        return backward(queue, call, is_depthwise);                          \
    }                                                                        \
    const ptk_op ptk_op_##own = {                                            \
        .name = #own,                                                        \
        .attribute_size = sizeof(ptk_convolution_attributes),                \
        .differentiable = PTK_BIT(X) | PTK_BIT(WEIGHT),                      \
        .infer = infer_##own,                                                \
        .flops = count_flops_of_##own,                                       \
        .forward = forward_##own,                                            \
        .backward = backward_##own,                                          \
    }

DEFINE_OPERATOR(convolution, false);
DEFINE_OPERATOR(depthwise, true);

static ptk_status infer_pooled(ptk_call *call)
{
    const ptk_convolution_attributes *own = call->attributes;
    bool is_plain = own->has_taps_first && !own->is_transposed && (own->taps[0] == 2 || own->taps[0] == 3);
    for (int axis = 0; axis < PTK_AXES; axis++)
        is_plain &= own->taps[axis] == own->taps[0] && own->strides[axis] == 1 && own->dilations[axis] == 1;
    if (!is_plain)
        return ptk_fail(PTK_ERR_ARGUMENT, "it needs a cube of 2 or 3 taps that come first, with no stride or dilation");
    PTK_TRY(infer(call, false));
    const int64_t *dims = call->out[Y].shape.dims;
    const ptk_pixel_attributes larger = {{(int32_t)dims[1], (int32_t)dims[2], (int32_t)dims[3]}, own->type};
    ptk_call pooling = {.attributes = &larger, .training = call->training, .in[X] = call->out[Y]};
    PTK_TRY(ptk_op_max_pool.infer(&pooling));
    call->out[Y] = pooling.out[Y];
    call->out[CORNERS] = pooling.out[CORNERS];
    return PTK_OK;
}

static ptk_status forward_pooled(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    return ptk_launch_convolve_and_pool(queue, ptk_shape_count(&out[Y].shape), in[0].values, in[X].values,
                                        in[WEIGHT].values, out[Y].values, out[CORNERS].values, make_args(call, false));
}

const ptk_op ptk_op_pooled_convolution = {
    .name = "pooled_convolution",
    .attribute_size = sizeof(ptk_convolution_attributes),
    .differentiable = PTK_BIT(X) | PTK_BIT(WEIGHT),
    .infer = infer_pooled,
    .flops = count_flops_of_convolution,
    .forward = forward_pooled,
    .backward = backward_convolution,
};
