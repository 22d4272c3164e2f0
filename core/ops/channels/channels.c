#include "ops/channels/channels.h"

#include "base/arithmetic.h"
#include "ops/launch.h"

enum { X = PTK_CHANNELS_X, GAIN, BIAS, RESIDUAL, MOMENTS };
enum { Y, OWN_MOMENTS, UNBIASED };
enum { DIFFERENTIABLE = PTK_BIT(X) | PTK_BIT(GAIN) | PTK_BIT(BIAS) | PTK_BIT(RESIDUAL) };

static ptk_channel_args make_args(const ptk_call *call)
{
    const ptk_channel_attributes *attributes = call->attributes;
    const ptk_rows rows = ptk_call_rows(call);
    const int64_t channels = ptk_max(1, ptk_shape_count(&call->in[BIAS].shape));
    const int64_t pixels = ptk_max(1, ptk_call_cols(call, X) / channels);
    return (ptk_channel_args){
        .rows = rows,
        .pixels = pixels,
        .channels = channels,
        .parts = ptk_min(PTK_MOST_CHANNEL_PARTS, ptk_ceil_div(rows.capacity * pixels, PTK_LEAST_PART_PIXELS)),
        .slope = attributes->slope,
        .epsilon = attributes->epsilon,
        .type = call->in[X].shape.type,
        .accumulate = ptk_call_accumulate(call),
    };
}

static size_t count_part_bytes(ptk_channel_args a, int64_t parts)
{
    return (size_t)(parts * PTK_CHANNEL_SUMS * a.channels) * sizeof(float);
}

/* In the workspace, it follows the parts. */
static ptk_view find_merged(const ptk_call *call, ptk_channel_args a)
{
    return ptk_view_at(call->workspace, count_part_bytes(a, a.parts));
}

static ptk_status infer_map(ptk_call *call)
{
    PTK_TRY(ptk_expect_floats(call, X, "x"));
    const ptk_channel_args a = make_args(call);
    const int64_t count = a.rows.capacity * a.pixels * a.channels;
    PTK_TRY(ptk_expect(call, BIAS, "bias", PTK_F32, a.channels));
    PTK_TRY(ptk_expect(call, X, "x", a.type, count));
    PTK_TRY(ptk_expect_if_present(call, GAIN, "gain", PTK_F32, a.channels));
    PTK_TRY(ptk_expect_if_present(call, RESIDUAL, "residual", a.type, count));
    PTK_TRY(ptk_expect_if_present(call, MOMENTS, "moments", PTK_F32, 2 * a.channels));
    if (!(a.slope >= 0))
        return ptk_fail(PTK_ERR_ARGUMENT, "the slope must not be negative");
    call->out[Y] = (ptk_operand){.shape = call->in[X].shape, .saved = a.slope != 1};
    call->backward_workspace = count_part_bytes(a, a.parts + 1);
    ptk_call_save(call, PTK_BIT(GAIN) | PTK_BIT(MOMENTS) | (ptk_present(&call->in[GAIN]) ? PTK_BIT(X) : 0));
    return PTK_OK;
}

static ptk_status map(ptk_queue *queue, const ptk_call *call, ptk_view moments)
{
    const ptk_operand *in = call->in;
    return ptk_launch_channel_map_forward(queue, ptk_shape_count(&in[X].shape), in[0].values, in[X].values,
                                          in[GAIN].values, in[BIAS].values, in[RESIDUAL].values, moments,
                                          call->out[Y].values, make_args(call));
}

static ptk_status forward_map(ptk_queue *queue, const ptk_call *call)
{
    return map(queue, call, call->in[MOMENTS].values);
}

static ptk_view values_if_saved(const ptk_operand *operand)
{
    return operand->saved ? operand->values : PTK_NO_VIEW;
}

static ptk_status differentiate_parameters(ptk_queue *queue, const ptk_call *call, ptk_view moments)
{
    const ptk_operand *in = call->in, *y = &call->out[Y];
    const ptk_channel_args a = make_args(call);
    PTK_TRY(ptk_launch_channel_sums(queue, a.parts * a.channels, in[0].values, values_if_saved(&in[X]), moments,
                                    values_if_saved(y), y->gradient, call->workspace, a));
    return ptk_launch_merge_channel_sums(queue, a.channels, call->workspace, find_merged(call, a), in[GAIN].gradient,
                                         in[BIAS].gradient, a);
}

static ptk_status differentiate_images(ptk_queue *queue, const ptk_call *call, ptk_view moments, ptk_view merged)
{
    const ptk_operand *in = call->in, *y = &call->out[Y];
    if (!in[X].gradient.buffer && !in[RESIDUAL].gradient.buffer)
        return PTK_OK;
    return ptk_launch_channel_map_backward(
        queue, ptk_shape_count(&y->shape), in[0].values, merged.buffer ? in[X].values : PTK_NO_VIEW, in[GAIN].values,
        moments, merged, values_if_saved(y), y->gradient, in[X].gradient, in[RESIDUAL].gradient, make_args(call));
}

static ptk_status backward_map(ptk_queue *queue, const ptk_call *call)
{
    PTK_TRY(differentiate_parameters(queue, call, call->in[MOMENTS].values));
    return differentiate_images(queue, call, call->in[MOMENTS].values, PTK_NO_VIEW);
}

const ptk_op ptk_op_channel_map = {
    .name = "channel_map",
    .attribute_size = sizeof(ptk_channel_attributes),
    .differentiable = DIFFERENTIABLE,
    .overwritable = X,
    .infer = infer_map,
    .forward = forward_map,
    .backward = backward_map,
};

static const ptk_peers *find_peers(const ptk_call *call)
{
    return ((const ptk_channel_attributes *)call->attributes)->peers;
}

static ptk_status infer_norm(ptk_call *call)
{
    PTK_TRY(infer_map(call));
    const ptk_channel_args a = make_args(call);
    PTK_TRY(ptk_expect(call, GAIN, "gain", PTK_F32, a.channels));
    call->out[OWN_MOMENTS].shape = call->out[UNBIASED].shape = ptk_matrix(PTK_F32, 1, 2 * a.channels);
    call->out[OWN_MOMENTS].saved = true;
    call->forward_workspace = count_part_bytes(a, a.parts + (find_peers(call) ? find_peers(call)->count : 0));
    return PTK_OK;
}

/* Each rank's parts become one part of the whole batch. Sums of squares could be added at once, but would cancel. */
static ptk_status gather_parts(ptk_queue *queue, const ptk_call *call, ptk_channel_args a, ptk_view all)
{
    const ptk_peers *peers = find_peers(call);
    PTK_TRY(ptk_fill_zero(queue, all, count_part_bytes(a, peers->count)));
    PTK_TRY(ptk_launch_merge_moments(queue, a.channels, call->workspace,
                                     ptk_view_at(all, count_part_bytes(a, peers->rank)), PTK_NO_VIEW, PTK_NO_VIEW, a));
    return peers->add_up(peers->context, queue, all, a.channels * PTK_CHANNEL_SUMS * peers->count);
}

static ptk_status forward_norm(ptk_queue *queue, const ptk_call *call)
{
    const ptk_operand *in = call->in, *out = call->out;
    ptk_channel_args a = make_args(call);
    ptk_view parts = call->workspace;
    PTK_TRY(ptk_launch_channel_moments(queue, a.parts * a.channels, in[0].values, in[X].values, parts, a));
    if (find_peers(call)) {
        parts = find_merged(call, a);
        PTK_TRY(gather_parts(queue, call, a, parts));
        a.parts = find_peers(call)->count;
    }
    PTK_TRY(ptk_launch_merge_moments(queue, a.channels, parts, PTK_NO_VIEW, out[OWN_MOMENTS].values,
                                     out[UNBIASED].values, a));
    return map(queue, call, out[OWN_MOMENTS].values);
}

static ptk_status backward_norm(ptk_queue *queue, const ptk_call *call)
{
    const ptk_channel_args a = make_args(call);
    const ptk_peers *peers = find_peers(call);
    const ptk_view moments = call->out[OWN_MOMENTS].values, merged = find_merged(call, a);
    PTK_TRY(differentiate_parameters(queue, call, moments));
    if (peers)
        PTK_TRY(peers->add_up(peers->context, queue, merged, PTK_CHANNEL_SUMS * a.channels));
    return differentiate_images(queue, call, moments, merged);
}

const ptk_op ptk_op_batch_norm = {
    .name = "batch_norm",
    .attribute_size = sizeof(ptk_channel_attributes),
    .differentiable = DIFFERENTIABLE,
    .overwritable = X,
    .describes_batch = true,
    .infer = infer_norm,
    .forward = forward_norm,
    .backward = backward_norm,
};

static ptk_status infer_running(ptk_call *call)
{
    PTK_TRY(ptk_expect(call, X, "x", PTK_F32, ptk_shape_count(&call->in[X].shape)));
    call->out[0].shape = call->in[X].shape;
    return PTK_OK;
}

static ptk_status forward_running(ptk_queue *queue, const ptk_call *call)
{
    const ptk_running_attributes *attributes = call->attributes;
    const ptk_running_args a = {ptk_shape_count(&call->in[X].shape), attributes->share};
    return ptk_launch_running_mean(queue, a.count, call->in[X].values, call->out[0].values, a);
}

const ptk_op ptk_op_running_mean = {
    .name = "running_mean",
    .attribute_size = sizeof(ptk_running_attributes),
    .updates_outputs = true,
    .infer = infer_running,
    .forward = forward_running,
};
